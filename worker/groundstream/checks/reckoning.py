"""Accept a number that one step of arithmetic gives, where it is unlikely to do so by chance.

With enough operands any number can be made. So operations are tried from the plainest on, and only for as long as they
give few of the number's neighbours too. That share bounds how often a wrong number passes.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, combinations

import numpy as np
from numpy.typing import NDArray

from groundstream.checks.arithmetic import CHANGE_WORDS, TOTAL_WORDS
from groundstream.checks.findings import Finding
from groundstream.checks.scope import Scopes
from groundstream.text.words import stem_set
from groundstream.values.types import Number
from groundstream.values.units import CENT, PERCENT, conversions

Sizes = NDArray[np.float64]

_NEIGHBOURS = np.array([step for step in range(-30, 31) if step])
# The most often that a wrong number may pass, and one that stands where an unstated field should.
_CHANCE = 0.15
_CHANCE_OF_A_SLIP = 0.08
_ANNOUNCING = TOTAL_WORDS | CHANGE_WORDS | stem_set("than per each leave over under short come work gross net share")
_CLOSE = 4
_FIELDS = 12
_RECORDS = 4
_MAX_TERMS = 50
_MAX_NUMBERS = 400


class Reckoner:
    def __init__(self, scopes: Scopes, series: Sequence[tuple[int, list[float]]]) -> None:
        self._scopes, self._ledger = scopes, scopes.ledger
        self._sums = np.array([abs(sum(sizes)) for _, sizes in series[-_FIELDS:]])

    def accepts(self, number: Number, stated: list[Number], relevance: np.ndarray, finding: Finding) -> bool:
        """`finding` is what the number would be otherwise. Where that names a field, a word must announce the step."""
        words = self._scopes.answer.words_in(*self._scopes.clause((number.start, number.end)))
        if finding.evidence and not any(word.stem in _ANNOUNCING for word in words):
            return False
        return self._chance(number, stated, relevance) <= (_CHANCE_OF_A_SLIP if finding.evidence else _CHANCE)

    def _chance(self, number: Number, stated: list[Number], relevance: np.ndarray) -> float:
        """The share of its neighbours that steps as plain as its own give, or 1 where no step gives it."""
        size, step = number.amounts[0]
        if not 0 < size < 1e15:
            return 1.0
        neighbours = size + _NEIGHBOURS * _spacing(size, step)
        neighbours = neighbours[(neighbours > size / 2) & (neighbours < 2 * size)]
        wanted, is_given = np.append(neighbours, size), np.zeros(len(neighbours) + 1, dtype=bool)
        with np.errstate(all="ignore"):
            for results in self._families(number, stated, relevance):
                is_given |= (np.abs(np.abs(results)[:, None] - wanted) <= step / 2).any(0)
                if is_given[-1]:
                    # A number with few neighbours proves little.
                    return float(max(is_given[:-1].sum(), 0.5) / max(len(neighbours), 1))
        return 1.0

    def _families(self, number: Number, stated: list[Number], relevance: np.ndarray) -> Iterator[Sizes]:
        start, end = self._scopes.sentence((number.start, number.end))
        near = sorted(stated, key=lambda own: (not start <= own.start < end, abs(own.start - number.start)))[:_CLOSE]
        said, asked = _sizes(near), _sizes(self._asked)
        ranked = sorted(self._held, key=lambda own: (-relevance[own[0]], -own[0]))
        fields = _sizes([held for _, held in ranked[:_FIELDS]])
        scales = self._scales(number, [held for _, held in ranked[:_FIELDS]])

        def scaled(results: Sizes) -> Sizes:
            return np.outer(scales, results).ravel()

        alike = [own for own in stated if (own.unit, bool(own.currencies)) == (number.unit, bool(number.currencies))]
        following = [own.size for own in alike if own.start > number.start][:_MAX_TERMS]
        yield np.append(scaled(self._sums) if number.unit != PERCENT else [], list(accumulate(following))[1:])
        close = _sizes([own for own in near if own in alike])
        yield _added(close, close)
        yield _steps(number, said, np.append(said, asked))
        for group in self._groups(ranked, self._ledger.parents):
            yield scaled(_steps(number, group, group))
        for group in self._groups(ranked, self._ledger.columns):
            yield scaled(_steps(number, group, group) if number.unit == PERCENT else _added(group, group))
        yield _steps(number, np.append(said[:2], asked), np.append(fields, self._sums))
        yield np.append(self._weighted_sums, _added(self._sums, self._sums))
        products = np.outer(said, np.append(said, asked)).ravel()
        yield np.append(np.add.outer(products, said), np.add.outer(products, products) / 100)

    def _scales(self, number: Number, held: list[Number]) -> list[float]:
        """What takes a field's unit to the number's."""
        if number.unit in (None, PERCENT, CENT):
            return [1.0]
        units = {own.unit for own in held if own.unit and own.unit != number.unit}
        return [1.0, *(by for unit in units for by, offset in conversions(unit, number.unit or "") if not offset)]

    def _groups(self, ranked: list[tuple[int, Number]], groups: np.ndarray) -> Iterator[Sizes]:
        """The numbers of the records, or of the columns, that are most pointed at."""
        members: dict[int, list[Number]] = defaultdict(list)
        for at, held in ranked:
            members[int(groups[at])].append(held)
        return (_sizes(own[:_FIELDS]) for own in [own for own in members.values() if len(own) > 1][:_RECORDS])

    @cached_property
    def _held(self) -> list[tuple[int, Number]]:
        ledger = self._ledger
        return [own for own in ledger.numbers[-_MAX_NUMBERS:] if ledger.is_retrieved[own[0]] and own[1].size]

    @cached_property
    def _asked(self) -> list[Number]:
        fields = (field for sheet in self._ledger.sheets_of("user")[-1:] for field in sheet.fields)
        return [value for field in fields for value in field.values if isinstance(value, Number)][:_CLOSE]

    @cached_property
    def _weighted_sums(self) -> Sizes:
        """One field times another as a percentage, over a list."""
        ledger, records, sums = self._ledger, defaultdict(list), defaultdict[tuple[int, int], float](float)
        for at, held in self._held:
            records[int(ledger.parents[at])].append((int(ledger.columns[at]), held.size))
        for record in (own for parent, own in records.items() if parent >= 0):
            for (one, a), (other, b) in combinations(record[:6], 2):
                sums[one, other] += a * b / 100
        return np.array(list(sums.values()))


def _spacing(size: float, step: float) -> float:
    """The neighbours of a round number are as round as it is."""
    while step * 100 <= size and round(size / step) % 10 == 0:
        step *= 10
    return step


def _sizes(numbers: Sequence[Number]) -> Sizes:
    return np.array(list(dict.fromkeys(own.size for own in numbers if own.size)))


def _added(one: Sizes, other: Sizes) -> Sizes:
    is_pair = np.not_equal.outer(one, other)
    return np.append(np.subtract.outer(one, other)[is_pair], np.add.outer(one, other)[is_pair])


def _steps(number: Number, one: Sizes, other: Sizes) -> Sizes:
    """An operand of 1 would only copy the other."""
    a, b = (side.ravel() for side in np.meshgrid(one, other))
    a, b = a[a != b], b[a != b]
    if number.unit == PERCENT:
        return np.concatenate([100 * own for own in (a / b, b / a, 1 - b / a, a / b - 1, (a - b)[(a < 1) & (b < 1)])])
    scaling = (a != 1) & (b != 1)
    return np.concatenate([a + b, a - b, (a * b)[scaling], (a / b)[scaling], (b / a)[scaling]])
