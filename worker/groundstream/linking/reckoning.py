"""Accept a number that one step of arithmetic gives, where it is unlikely to do so by chance.

With enough operands any number can be made. So operations are tried from the plainest on, and only for as long as they
give few of the number's neighbours too. That share bounds how often a wrong number passes.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, combinations

import numpy as np
from numpy.typing import NDArray

from groundstream.findings import Finding
from groundstream.linking.arithmetic import CHANGE_WORDS, TOTAL_WORDS
from groundstream.linking.match import usual_unit
from groundstream.linking.scope import Scopes
from groundstream.text.words import stem_set
from groundstream.values.types import Amount, Number
from groundstream.values.units import CENT, PERCENT, conversions

Sizes = NDArray[np.float64]

_NEIGHBOURS = np.array([step for step in range(-30, 31) if step])
# The most often that a wrong number may pass, and one that stands where an unstated field should.
_CHANCE = 0.15
_CHANCE_OF_A_SLIP = 0.08
_CHANCE_UNANNOUNCED = 0.035
_LABEL = re.compile(r":[ *]*$")
_ANNOUNCING = TOTAL_WORDS | CHANGE_WORDS | stem_set("than per each leave over under short come work gross net share")
_BASIS_POINTS = (" basis point", " bp")
_WHOLE_WORDS = stem_set("total share all account")
_DOUBLING = stem_set("round both twice double pair")
_PARTY = 6
_CLOSE = 4
_FIELDS = 12
_RECORDS = 4
_MAX_TERMS = 50
_MAX_NUMBERS = 400


class Reckoner:
    def __init__(self, scopes: Scopes, series: Sequence[tuple[int, list[float]]]) -> None:
        self._scopes, self._ledger = scopes, scopes.ledger
        self._sums = np.array([abs(sum(sizes)) for _, sizes in series[-_FIELDS:]])
        short = (sizes for _, sizes in series[-_FIELDS:] if len(sizes) <= _FIELDS and min(sizes) > 0)
        self._shares = np.array([100 * size / sum(sizes) for sizes in short for size in sizes])

    def accepts(self, number: Number, stated: list[Number], relevance: np.ndarray, finding: Finding) -> bool:
        """`finding` is what the number would be otherwise. Where that names an unstated field, a slip is likelier."""
        answer, place = self._scopes.answer, (number.start, number.end)
        start, end = self._scopes.sentence(place)
        beside, limit = [own.size for own in stated if start <= own.start < end], _CHANCE
        rings = (self._scopes.clause(place), *self._scopes.column(place))
        is_announced = any(word.stem in _ANNOUNCING for ring in rings for word in answer.words_in(*ring))
        given = [own.size for own in stated] if is_announced else beside
        if finding.fact and finding.fact.value not in given:
            if not is_announced and (not beside or _LABEL.search(answer.text, start, number.start)):
                return False
            limit = _CHANCE_OF_A_SLIP if is_announced else _CHANCE_UNANNOUNCED
        return self._chance(number, stated, relevance) <= limit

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
        ranked = sorted(self._held, key=lambda own: (-relevance[own[0]], -own[0]))
        scales = self._scales(number, ranked[:_FIELDS])

        def scaled(results: Sizes) -> Sizes:
            return np.outer(scales, results).ravel()

        alike = [own for own in stated if (own.unit, bool(own.currencies)) == (number.unit, bool(number.currencies))]
        following = [own.size for own in alike if own.start > number.start][:_MAX_TERMS]
        yield np.append(scaled(self._sums) if number.unit != PERCENT else [], list(accumulate(following))[1:])
        words = {word.stem for word in self._scopes.answer.words_in(start, end)}
        if number.unit == PERCENT and words & _WHOLE_WORDS:
            yield self._shares
        elif self._scopes.answer.text.startswith(_BASIS_POINTS, number.end):
            yield 100 * _added(_sizes(near), _sizes(near))
        close = _sizes([own for own in near if own in alike])
        if words & _DOUBLING:
            yield 2 * close
        yield _added(close, close)
        yield _steps(number, near, near + self._asked)
        if number.currencies and words & TOTAL_WORDS:
            # A difference in price, for each of a party.
            prices = _sizes(sorted(alike, key=lambda own: abs(own.start - number.start))[:_PARTY])
            yield np.outer(
                list({size for _, _, size in self._ledger.lists if 1 < size <= _PARTY}), _added(prices, prices)
            ).ravel()
        for group in self._groups(ranked, self._ledger.parents):
            yield scaled(_steps(number, group, group))
        for group in self._groups(ranked, self._ledger.columns):
            yield scaled(_steps(number, group, group, only_adds=True))
        sums = [Number(0, 0, (Amount(float(size), 0.0),)) for size in self._sums]
        yield _steps(number, near[:2] + self._asked, [held for _, held in ranked[:_FIELDS]] + sums)
        yield np.append(self._weighted_sums, _added(self._sums, self._sums))
        products = np.outer(_sizes(near), _sizes(near + self._asked)).ravel()
        yield np.append(np.add.outer(products, _sizes(near)), np.add.outer(products, products) / 100)

    def _scales(self, number: Number, held: list[tuple[int, Number]]) -> list[float]:
        """What takes a field's unit to the number's."""
        if number.unit in (None, PERCENT, CENT):
            return [1.0]
        units = {own.unit or usual_unit(self._ledger.fields[at].key) for at, own in held}
        others = (unit for unit in units if unit and unit != number.unit)
        factors = [by for unit in others for by, offset in conversions(unit, number.unit or "") if not offset]
        return [*factors, *([1.0] if number.unit in units or not factors else [])]

    def _groups(self, ranked: list[tuple[int, Number]], groups: np.ndarray) -> Iterator[list[Number]]:
        """The numbers of the records, or of the columns, that are most pointed at."""
        members: dict[int, list[Number]] = defaultdict(list)
        for at, held in ranked:
            members[int(groups[at])].append(held)
        return (own[:_FIELDS] for own in [own for own in members.values() if len(own) > 1][:_RECORDS])

    @cached_property
    def _held(self) -> list[tuple[int, Number]]:
        ledger = self._ledger
        return [own for own in ledger.numbers[-_MAX_NUMBERS:] if ledger.is_retrieved[own[0]] and own[1].size]

    @cached_property
    def _asked(self) -> list[Number]:
        sheets = (*self._ledger.sheets_of("user")[-1:], *list(self._ledger.arguments.values())[-1:])
        fields = (field for sheet in sheets for field in sheet.fields)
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


def _steps(number: Number, one: Sequence[Number], other: Sequence[Number], only_adds: bool = False) -> Sizes:
    """An operand of 1 would only copy the other."""
    a, b = (side.ravel() for side in np.meshgrid(_sizes(one), _sizes(other)))
    a, b = a[a != b], b[a != b]
    if number.unit == PERCENT:
        return np.concatenate([100 * own for own in (a / b, b / a, 1 - b / a, a / b - 1, (a - b)[(a < 1) & (b < 1)])])
    added = _added(*(_sizes([own for own in side if _is_term_of(number, own)]) for side in (one, other)))
    scaling = (a != 1) & (b != 1) & (not only_adds)
    return np.concatenate([added, (a * b)[scaling], (a / b)[scaling], (b / a)[scaling]])


def _is_term_of(total: Number, term: Number) -> bool:
    """A humidity less a temperature is no temperature."""
    if total.currencies or term.currencies:
        return {total.unit, term.unit} <= {None, CENT}
    if total.unit and term.unit:
        return total.unit == term.unit or bool(conversions(term.unit, total.unit))
    return term.unit != PERCENT
