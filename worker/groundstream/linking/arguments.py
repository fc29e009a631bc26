"""Accept a number that only a call's arguments hold, where the result bears it out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from groundstream.evidence.endings import latest_results, only_looks, outcome_of
from groundstream.evidence.sheet import cue
from groundstream.linking.money import MONEY_KEYS, Money
from groundstream.linking.scope import Scopes
from groundstream.values.types import Number
from groundstream.values.units import unit_named

# No result vouches for a page size, or for what went into a calculator.
_UNCONFIRMED_KEYS = frozenset("limit top page offset results expression thought".split())
_BOUND = re.compile(r"\b(?:last|past|next|within|over|under|above|below|than|at least|at most) \**$")
_YEAR = re.compile(r"(?:(?<=\bin )|(?<=\bfor )|(?<=\bsince ))(?:19|20)\d\d")
_MAX_ARGUMENTS = 200
_MAX_CALLS = 50


@dataclass(frozen=True, slots=True)
class _Argument:
    size: float
    unit: str | None
    is_money: bool
    # The call did as it was told. Otherwise it only looked something up by this number.
    is_applied: bool


class Arguments:
    def __init__(self, scopes: Scopes, money: Money) -> None:
        self._scopes = scopes
        self._money = money

    def confirm(self, number: Number) -> bool:
        """`I sent $250` after a bare success, or `orders over $500` after a query with that bound."""
        text = self._scopes.answer.text
        is_bound = bool(_BOUND.search(text[max(0, number.start - 14) : number.start]))
        is_bound = (
            is_bound or number.hedge in ("over", "under") or bool(_YEAR.fullmatch(text, number.start, number.end))
        )
        return any(own.size == number.size and (own.is_applied or is_bound) for own in self._arguments)

    def lead_to(self, number: Number, stated: list[Number], relevance: np.ndarray) -> bool:
        """A balance or an allowance, after what a call added to it or took from it."""
        applied = [own for own in self._arguments if own.is_applied]
        if number.currencies:
            moves = [own.size for own in applied if own.is_money]
            levels = self._money.pointed_at(relevance)[:4] if moves else []
        else:
            moves = [own.size for own in applied if own.unit and own.unit == number.unit]
            held = (own for _, own in reversed(self._scopes.ledger.numbers)) if moves else ()
            levels = [own.size for own in (*stated, *held) if own.unit == number.unit][:8]
        return any(abs(abs(level - number.size) - move) < 1e-6 for level in levels for move in moves[:3])

    @cached_property
    def _arguments(self) -> list[_Argument]:
        ledger = self._scopes.ledger
        # A change made earlier in the conversation may be reported again.
        owners = [own for own in ledger.arguments if own in latest_results(ledger) or not only_looks(ledger, own)]
        owners = owners[-_MAX_CALLS:]
        return [own for owner in owners for own in self._of_call(owner)][-_MAX_ARGUMENTS:]

    def _of_call(self, owner: int) -> Iterator[_Argument]:
        ledger = self._scopes.ledger
        given = [(own.key, v) for own in ledger.arguments[owner].fields for v in own.values if isinstance(v, Number)]
        if not given or (state := outcome_of(ledger, owner).state) == "failed":
            return
        fields = ledger.sheets[owner].fields
        figures = {own.key for own in fields if any(isinstance(value, Number) for value in own.values)}
        has_items = any(isinstance(step, int) for own in fields for step in own.fact.path or ())
        is_applied = not has_items and (state == "succeeded" or (state == "answered" and not figures))
        is_applied = is_applied or not (has_items or state == "empty" or only_looks(ledger, owner) or len(figures) > 1)
        returned = {word for key in figures for word in key if len(key) < 2 or not unit_named(word)}
        for key, number in given:
            # Where the result gives its own figure for a key, that figure counts.
            if _UNCONFIRMED_KEYS.isdisjoint(key) and returned.isdisjoint(key):
                is_money = bool(number.currencies) or not MONEY_KEYS.isdisjoint(map(cue, key))
                unit = number.unit or (unit_named(key[-1]) if key else None)
                yield _Argument(number.size, unit, is_money, is_applied)
