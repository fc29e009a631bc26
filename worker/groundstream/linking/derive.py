"""Derive a number from the facts, by an operation that fits what its claim says.

With enough operands any number can be made. So an operation is tried first where a word announces it, and otherwise
only where it is unlikely to give the number by chance.
"""

import re
from itertools import islice

import numpy as np

from groundstream.findings import Finding
from groundstream.linking.announced import announced
from groundstream.linking.chance import Sizes, unlikely_by_chance
from groundstream.linking.match import accepted
from groundstream.linking.money import Money
from groundstream.linking.operands import Operands
from groundstream.linking.reckoning import CHANGE_WORDS, MAX_RESULTS, MAX_TERMS, TOTAL_WORDS, Case, Family
from groundstream.linking.scope import Scopes
from groundstream.text.words import stem_set
from groundstream.values.types import Number

__all__ = ["CHANGE_WORDS", "TOTAL_WORDS", "Deriver", "Family", "Sizes"]

# These announce a change only where nothing speaks against one.
_FAINT_CUES = stem_set("after all both up down by")
# `After 27 games` and `up to 10` announce no change.
_IDLE_CUE = re.compile(r"\b(after|up)(?: to)? \**$", re.IGNORECASE)
_NEAR = 10
_SLIP = 0.2


class Deriver:
    def __init__(self, scopes: Scopes, money: Money) -> None:
        self._scopes, self._money = scopes, money
        self.operands = Operands(scopes.ledger)

    def cues(self, number: Number) -> set[str]:
        sentence = self._scopes.sentence((number.start, number.end))
        return {word.stem for word in self._scopes.answer.words_in(*sentence)}

    def derive(self, number: Number, stated: list[Number], relevance: np.ndarray, finding: Finding) -> str | None:
        """The operation that gives the number. `finding` is what it would be otherwise."""
        start, end = self._scopes.sentence((number.start, number.end))
        order = sorted(
            stated[-10 * MAX_TERMS :], key=lambda own: (not start <= own.start < end, abs(own.start - number.start))
        )
        is_held = finding.kind in ("wrong_record", "wrong_field", "wrong_line", "wrong_count")
        case = self._case(number, stated, order, relevance, is_held or finding.kind == "near_miss")
        bounds = [accepted(number, amount) for amount in number.amounts]
        for operation, results in announced(case):
            if any(low <= result <= high for result in results for low, high in bounds):
                return operation
        if is_held:
            return None
        return "difference" if self._money.implies(number, stated, relevance) else unlikely_by_chance(case, finding)

    def nearest(self, number: Number, stated: list[Number], relevance: np.ndarray) -> float | None:
        """What a wrong number should have been: the one announced result that lies close to it."""
        order = sorted(stated[-MAX_TERMS:], key=lambda own: abs(own.start - number.start))
        families = announced(self._case(number, stated, order, relevance, has_rival=True))
        results = {round(own, 6) for _, results in families for own in islice(results, MAX_RESULTS)}
        close = [own for own in results - {other.size for other in stated} if abs(own - number.size) <= _SLIP * own]
        return close[0] if len(close) == 1 else None

    def _case(
        self, number: Number, stated: list[Number], order: list[Number], relevance: np.ndarray, has_rival: bool
    ) -> Case:
        return Case(
            self._scopes, self.operands, number, stated, order[:_NEAR], relevance, self._cues(number, has_rival)
        )

    def _cues(self, number: Number, has_rival: bool) -> set[str]:
        """A slip in a field that the answer points at is likelier than a sum that only a faint word announces."""
        answer, cues = self._scopes.answer, self.cues(number)
        if idle := _IDLE_CUE.search(answer.text, max(0, number.start - 8), number.start):
            cues.discard(idle[1].lower())
        close = {word.stem for word in answer.words_in(*self._scopes.clause((number.start, number.end)))}
        return cues - _FAINT_CUES - (CHANGE_WORDS - close) if has_rival else cues
