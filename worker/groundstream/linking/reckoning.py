"""A number that may have been worked out, with all that it could have been worked out from."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, zip_longest

import numpy as np

from groundstream.evidence.ledger import Ledger
from groundstream.linking.match import usual_unit
from groundstream.linking.operands import Operands
from groundstream.linking.scope import Scopes
from groundstream.text.words import stem_set
from groundstream.values.types import Number
from groundstream.values.units import CENT, PERCENT, conversions

# An operation, and what it gives on the operands that fit.
Family = tuple[str, Iterable[float]]

TOTAL_WORDS = stem_set("total sum add altogether combined overall subtotal together all both spent average mean")
CHANGE_WORDS = stem_set(
    "difference differ more less fewer extra additional refund save savings remaining left increase decrease change "
    "longer shorter sooner later faster slower cheaper higher lower above below up down by rose fell drop "
    "gain grew growth margin ahead gap balance after"
)
# How many of the nearest numbers are combined freely, and the most terms of a sum.
CLOSE, MAX_TERMS = 4, 50
MAX_RESULTS = 5000
LABEL = re.compile(r":[ *]*$")


@dataclass(frozen=True)
class Case:
    scopes: Scopes
    operands: Operands
    number: Number
    # The answer's other right numbers, in order, and the nearest of them, those of its own sentence first.
    stated: list[Number]
    near: list[Number]
    relevance: np.ndarray
    cues: set[str]

    @property
    def ledger(self) -> Ledger:
        return self.scopes.ledger

    def alike(self, numbers: Iterable[Number]) -> list[float]:
        return [own.size for own in numbers if _same_measure(own, self.number)]

    def running_sums(self, numbers: Iterable[Number]) -> Iterator[float]:
        """Of the first term, the first two and so on. One that stops partway down a list has left an item out."""
        answer, terms = self.scopes.answer, [own for own in numbers if _same_measure(own, self.number)][:MAX_TERMS]
        homes = [answer.sentences[self.scopes.word_at((own.start, own.end)).sentence] for own in terms]
        own = answer.sentences[self.scopes.word_at((self.number.start, self.number.end)).sentence]
        for total, one, following in zip_longest(accumulate(term.size for term in terms), homes, homes[1:]):
            goes_on = following and one.is_item and following.is_item and following.line != one.line
            if own.is_item or not (goes_on and following.outline == one.outline):
                yield total


def unit_factors(ledger: Ledger, number: Number, held: list[tuple[int, Number]]) -> list[float]:
    """What takes a field's unit to the number's."""
    if number.unit in (None, PERCENT, CENT):
        return [1.0]
    units = {
        own.unit or ledger.unit_fields.get(int(ledger.parents[at])) or usual_unit(ledger.fields[at].key)
        for at, own in held
    }
    others = sorted(unit for unit in units if unit and unit != number.unit)
    factors = [by for unit in others for by, offset in conversions(unit, number.unit or "") if not offset]
    return [*factors, *([1.0] if number.unit in units or not factors else [])]


def _same_measure(one: Number, other: Number) -> bool:
    return bool(one.currencies) == bool(other.currencies) and (one.unit == other.unit or not (one.unit and other.unit))
