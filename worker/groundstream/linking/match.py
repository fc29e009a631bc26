"""Find the fields that state a value, in whatever spelling, rounding or unit."""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from operator import add, or_

import numpy as np

from groundstream.evidence.dossier import cumulative, join_each
from groundstream.evidence.ledger import Ledger, lookup_keys
from groundstream.linking.traces import Traces
from groundstream.values.types import Amount, Date, Number, Time, Value
from groundstream.values.units import CENT, PERCENT, USUAL_RAW_UNITS, conversions, unit_named

_HEDGED_SHARE = 0.05
_BOUND_SHARE = 0.25
_TEMPERATURES = frozenset("temp temperature feels".split())
_DATE_PARTS = frozenset("year month week day hour min s c f l h".split())
_LIMIT_KEYS = frozenset("limit window allowance deadline".split())

# Sizes in order, and the place of each in the ledger's `numbers`.
_Sizes = tuple["array[float]", "array[int]"]


@dataclass(frozen=True)
class Support:
    """Fields that hold the value itself, with what each holds. `is_loose` covers it being part of something else."""

    exact: Mapping[int, Value] = field(default_factory=dict)
    is_loose: bool = False

    def __bool__(self) -> bool:
        return bool(self.exact) or self.is_loose


def accepted(number: Number, amount: Amount) -> tuple[float, float]:
    """The true sizes for which a careful reader accepts this spelling."""
    size, step = amount
    if number.hedge or size % 1000 == 0:
        while 0 < step * 10 <= size and size % (step * 10) == 0 and step < size * _HEDGED_SHARE * 2:
            step *= 10
    # Room for a float's own error, but never so much that a whole number's last digit could differ.
    slack = step / 2 + min(size * 1e-13, 0.25 if step == 1 else math.inf)
    if number.hedge == "over":
        return size - amount.step / 2, size + max(step, size * _BOUND_SHARE if step > amount.step else 0)
    if number.hedge == "under":
        return size - max(step, size * _BOUND_SHARE if step > amount.step else 0), size + amount.step / 2
    # Writers cut digits off as often as they round them, but no one cuts a whole number.
    above = step * 0.999 if step != 1 or number.hedge else slack
    # Zeros at the end may stand for rounding, but `40,000` is no way to write 45,750.
    farthest = size * _HEDGED_SHARE * (2 if number.hedge else 1) if step > amount.step else math.inf
    return size - min(slack, max(farthest, amount.step / 2)), size + min(above, max(farthest, amount.step))


class SupportFinder:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._traces = Traces(ledger)
        self._found: dict[Hashable, Support] = {}

    def find(self, value: Value) -> Support:
        # A long answer repeats its dates and names, and each may be held by many fields.
        placeless = _meaning(value)
        if placeless not in self._found:
            self._found[placeless] = self._search(value)
        return self._found[placeless]

    def _search(self, value: Value) -> Support:
        if isinstance(value, Number):
            return self._number(value)
        candidates = [entry for key in lookup_keys(value) for entry in self._ledger.by_key.get(key, ())]
        # Dates, times and ids say what a call was about. An amount in its arguments supports nothing.
        if isinstance(value, Date):
            exact = {position: held for position, held in candidates if _agrees(value, held)}
            if _is_other_year(value, exact, candidates):
                return Support()
            asked = any(_agrees(value, held) for held in _asked_dates(self._ledger))
        else:
            exact, asked = dict(candidates), not _asked_keys(self._ledger).isdisjoint(lookup_keys(value))
        return Support(exact, asked or (not exact and self._traces.of(value)))

    def _number(self, number: Number) -> Support:
        exact = dict(entry for amount in number.amounts for entry in self._within(number, *accepted(number, amount)))
        if number.hedge in ("over", "under"):
            exact = {at: held for at, held in exact.items() if not self._is_other_limit(number, at, held)}
        if exact and (number.currencies or number.ticker):
            return Support({at: held for at, held in exact.items() if not _is_unscaled(number, held)})
        if exact or not number.size.is_integer():
            return Support(exact)
        if in_cents := dict(self._in_cents(number)):
            return Support(in_cents)
        return Support(exact, self._traces.of_number(number))

    def _is_other_limit(self, number: Number, position: int, held: Number) -> bool:
        """A wait of 45 days is `within 60 days`, but a limit of 45 days is no limit of 60."""
        is_limit = held.hedge == number.hedge or not _LIMIT_KEYS.isdisjoint(self._ledger.fields[position].key)
        is_alike = held.unit == number.unit or not (held.unit and number.unit)
        return is_limit and is_alike and _HEDGED_SHARE < abs(held.size / (number.size or 1) - 1) <= 2 * _BOUND_SHARE

    def _in_cents(self, number: Number) -> Iterator[tuple[int, Number]]:
        """Payment services count an `amount` in cents, and name its currency beside it."""
        ledger = self._ledger
        for at, held in ledger.numbers if number.currencies and ledger.currency_fields else ():
            if held.size == 100 * number.size and "amount" in ledger.fields[at].key:
                yield at, held

    def _within(self, number: Number, low: float, high: float) -> Iterator[tuple[int, Number]]:
        for unit, (sizes, places) in _by_unit(self._ledger).items():
            for factor, offset in dict.fromkeys([(1.0, 0.0), *_scalings(number, unit)]):
                signed = (-high, -low) if offset and number.sign < 0 else (low, high)
                first, last = sorted(abs((bound - offset) / factor) if offset else bound / factor for bound in signed)
                for i in places[bisect_left(sizes, first) : bisect_right(sizes, last)]:
                    yield self._ledger.numbers[i]


def _in_order(sizes: "array[float]", places: "array[int]") -> _Sizes:
    order = np.argsort(sizes, kind="stable")
    return array("d", np.take(sizes, order).tobytes()), array("q", np.take(places, order).tobytes())


@cumulative(join_each(lambda earlier, later: _in_order(*map(add, earlier, later))))
def _by_unit(ledger: Ledger, first: int) -> dict[str | None, _Sizes]:
    rows: dict[str | None, _Sizes] = defaultdict(lambda: (array("d"), array("q")))
    units, anywhere, start = ledger.unit_fields, _units_by_result(ledger, first), ledger.numbers_from(first)
    for i, (at, number) in enumerate(ledger.numbers[start:], start):
        declared = number.unit or (units.get(int(ledger.parents[at])) if units else None)
        declared = declared or usual_unit(ledger.fields[at].key) or anywhere.get(ledger.owners[at])
        for unit in (declared,) if declared == number.unit else (number.unit, declared):
            sizes, places = rows[unit]
            for size, _ in number.amounts:
                sizes.append(size)
                places.append(i)
    return {unit: _in_order(*own) for unit, own in rows.items()}


@cumulative()
def _asked_dates(ledger: Ledger, first: int) -> list[Date]:
    fields = (own for _, sheet in ledger.arguments_from(first) for own in sheet.fields)
    return [value for own in fields for value in own.values if isinstance(value, Date)]


@cumulative(or_)
def _asked_keys(ledger: Ledger, first: int) -> set[Hashable]:
    fields = (own for _, sheet in ledger.arguments_from(first) for own in sheet.fields)
    return {key for own in fields for value in own.values for key in lookup_keys(value)}


def _is_unscaled(number: Number, held: Number) -> bool:
    """A balance of 4,825 cents is not $4,825."""
    ranges = (accepted(number, amount) for amount in number.amounts)
    return held.whole_size is not None and not any(low <= held.whole_size <= high for low, high in ranges)


def _units_by_result(ledger: Ledger, first: int) -> dict[int, str]:
    """A unit that a result names once, as in `duration_unit`, may be that of any of its numbers."""
    if not any("unit" in sheet.all_words for sheet in ledger.sheets[first:]):
        return {}
    named = (
        (at, own)
        for at, own in ledger.fields_from(first)
        if own.stems and "unit" in (*own.key[-1:], *(own.fact.path or ())[-3:-2])
    )
    return {ledger.owners[at]: unit for at, own in named if (unit := unit_named(own.fact.value))}


@lru_cache(maxsize=4096)
def usual_unit(key: tuple[str, ...]) -> str | None:
    """What a key such as `temp` or `kg` suggests. It is enough to accept a number, and never to dispute one."""
    if _TEMPERATURES.intersection(key):
        return "degC"
    if key[-1:] == ("us",) or key[:2] == ("ns", "per"):
        return "microsecond" if key[-1] == "us" else "nanosecond"
    return unit_named(key[0]) if len(key) == 1 and key[0] not in _DATE_PARTS else None


def _meaning(value: Value) -> Hashable:
    match value:
        case Number():
            return value.amounts, value.sign, value.unit, value.currencies, value.hedge, value.is_spelled, value.ticker
        case Date():
            return Date, value.days
        case Time():
            return Time, value.minutes, value.names_zone
    return type(value), *lookup_keys(value)


def _is_other_year(date: Date, exact: Mapping[int, Value], candidates: list[tuple[int, Value]]) -> bool:
    """The user's `May 17` supports no year, where a result gives that day in another."""
    year, month, day = date.days[0]
    if not (year and day and exact) or any(isinstance(held, Date) and held.days[0].year for held in exact.values()):
        return False
    return any(
        isinstance(held, Date) and held.days[0].year and held.days[0][1:] == (month, day) for _, held in candidates
    )


def _agrees(stated: Date, held: Value) -> bool:
    days = held.days if isinstance(held, Date) else ()
    return any(one.agrees(other) and (other.day or not one.day) for one in stated.days for other in days)


def _scalings(stated: Number, unit: str | None) -> Iterator[tuple[float, float]]:
    """Each (factor, offset) that could take a field in `unit` to the stated number."""
    if stated.unit == PERCENT and unit is None:
        yield 100.0, 0.0
    elif unit == CENT or (unit is None and stated.currencies and stated.amounts[0].step < 1):
        yield 0.01, 0.0
    elif stated.unit == CENT:
        yield 100.0, 0.0
    elif stated.unit == "week" and unit is None:
        yield from conversions("day", "week")
    elif stated.unit and unit != stated.unit:
        for source in [unit] if unit else USUAL_RAW_UNITS:
            yield from conversions(source, stated.unit)
