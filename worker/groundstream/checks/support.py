"""Find the fields that state a value, in whatever spelling, rounding or unit."""

import calendar
import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import product

from groundstream.checks.ledger import Ledger, lookup_keys
from groundstream.values.identifiers import compact
from groundstream.values.types import Amount, Date, Identifier, Name, Number, Time, Value
from groundstream.values.units import CENT, PERCENT, USUAL_RAW_UNITS, conversions, unit_named

_HEDGED_SHARE = 0.05
_BOUND_SHARE = 0.25
_MIN_TAIL_DIGITS = 4
_PHONE_DIGITS = 7
_TEMPERATURES = frozenset("temp temperature feels".split())
_DATE_PARTS = frozenset("year month week day hour min s c f l h".split())
_LIMIT_KEYS = frozenset("limit window allowance deadline".split())
_CLOCK = re.compile(r"\d\d?(?::\d\d){1,2}")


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
    slack = step / 2 + size * 1e-13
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
        self._found: dict[Hashable, Support] = {}

    @cached_property
    def _by_unit(self) -> dict[str | None, list[tuple[float, int]]]:
        rows: dict[str | None, list[tuple[float, int]]] = defaultdict(list)
        units = self._ledger.unit_fields
        for i, (at, number) in enumerate(self._ledger.numbers):
            declared = number.unit or units.get(int(self._ledger.parents[at]))
            declared = declared or usual_unit(self._ledger.fields[at].key)
            for unit, amount in product({number.unit, declared}, number.amounts):
                rows[unit].append((amount.size, i))
        return {unit: sorted(own) for unit, own in rows.items()}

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
        exact = {position: held for position, held in candidates if _agrees(value, held)}
        if isinstance(value, Date) and _is_other_year(value, exact, candidates):
            return Support()
        asked = any(_agrees(value, held) for held in self._asked)
        return Support(exact, asked or (not exact and self._is_part(value)))

    def _number(self, number: Number) -> Support:
        exact = dict(entry for amount in number.amounts for entry in self._within(number, *accepted(number, amount)))
        if number.hedge in ("over", "under"):
            exact = {at: held for at, held in exact.items() if not self._is_other_limit(number, at, held)}
        if exact or not number.size.is_integer():
            return Support(exact)
        if in_cents := dict(self._in_cents(number)):
            return Support(in_cents)
        digits = f"{number.size:.0f}"
        is_plain = not (number.currencies or number.unit)
        is_tail = is_plain and len(digits) >= _MIN_TAIL_DIGITS and digits in self._coded_text
        # A flight's number is often given without its airline's code.
        is_tail = is_tail or (is_plain and len(digits) == 3 and any(own.endswith(digits) for own in self._short_codes))
        is_amount = number.currencies or number.is_spelled or number.unit == PERCENT
        is_fragment = not is_amount and number.size in self._fragments
        is_fragment = is_fragment or (is_plain and len(digits) > 2 and digits in self._named_in_calls)
        return Support(exact, is_tail or is_fragment or self._is_clocked(number))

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

    def _is_clocked(self, number: Number) -> bool:
        """`7:21` and `00:07:21` can be lengths of time."""
        if number.unit not in ("second", "minute"):
            return False
        timed = (self._ledger.fields[at].fact.value for at in self._ledger.holding(Time))
        clocks = (text.split(":") for text in timed if isinstance(text, str) and _CLOCK.fullmatch(text))
        return any(number.size == sum(int(part) * 60**i for i, part in enumerate(reversed(own))) for own in clocks)

    def _within(self, number: Number, low: float, high: float) -> Iterator[tuple[int, Number]]:
        for unit, sizes in self._by_unit.items():
            for factor, offset in dict.fromkeys([(1.0, 0.0), *_scalings(number, unit)]):
                signed = (-high, -low) if offset and number.sign < 0 else (low, high)
                first, last = sorted(abs((bound - offset) / factor) if offset else bound / factor for bound in signed)
                for _, i in sizes[bisect_left(sizes, (first, -1)) : bisect_left(sizes, (last, math.inf))]:
                    yield self._ledger.numbers[i]

    def _is_part(self, value: Value) -> bool:
        match value:
            case Identifier():
                # A prefix that the writer adds, such as a country code or `v`, changes nothing.
                key = compact(value.key)
                if key.isdigit() and len(key) < _PHONE_DIGITS:
                    # A few digits in a row, as of a version, stand in any text by chance.
                    return any(key in compact(held) for held in self._ledger.by_key if isinstance(held, str))
                endings = (key[-10:],) if key.isdigit() else (key.removeprefix("v"),)
                return any(text in self._compact_text for text in (key, *endings))
            case Time():
                # `3:45` can be a length of time, and a named zone moves the hour.
                held = [key[1] for key in self._ledger.by_key if isinstance(key, tuple) and key[0] == "minute"]
                in_zone = (
                    value.names_zone and self._has_zoned_time and any((m - value.minutes[0]) % 30 == 0 for m in held)
                )
                return in_zone or self._is_asked_hour(value) or self._is_length(value) or self._is_packed(value)
            case Date():
                packed = (f"{day.year}{day.month:02}{day.day or 0:02}" for day in value.days)
                return (
                    any(own in self._compact_text for own in packed)
                    or self._is_in_parts(value)
                    or self._is_in_shorthand(value)
                )
        return False

    def _is_packed(self, time: Time) -> bool:
        """Timetables write 3:15 PM as `1515`. One that could be a year proves nothing."""
        packed = (f"{minute // 60:02}{minute % 60:02}" for minute in time.minutes)
        sheets = self._ledger.sheets_of("result")
        return any(own in sheet.words for own in packed if not "1990" < own < "2040" for sheet in sheets)

    def _is_length(self, time: Time) -> bool:
        for at, number in self._ledger.numbers if time.minutes[0] else ():
            size = number.size * (60 if "hour" in self._ledger.fields[at].key else 1)
            if size == time.minutes[0] or (number.unit == "millisecond" and abs(size / 1000 - time.minutes[0]) < 1):
                return True
        return False

    def _is_in_parts(self, date: Date) -> bool:
        """A card's `exp_month` and `exp_year` are one date."""
        ledger = self._ledger
        parts = {(ledger.parents[at], ledger.fields[at].key[-1:], held.size) for at, held in ledger.numbers}
        wanted = [((name,), size) for name, size in date.days[0]._asdict().items() if size]
        records = {record for record, key, _ in parts if key == ("month",)}
        return any(all((record, *part) in parts for part in wanted) for record in records)

    def _is_in_shorthand(self, date: Date) -> bool:
        """`4/15`, a card's `02/25` and `12JUN` are not read as dates, since they may as well be fractions or codes."""
        year, month, day = date.days[0]
        name = calendar.month_abbr[month].upper()
        forms = (
            f"0?{month}/0?{day}|0?{day}/0?{month}|0?{day}{name}" if day else f"0?{month}/(?:20)?{(year or 0) % 100:02}"
        )
        spelled = re.compile(rf"(?<![\d/])(?:{forms})(?![\d/])")
        texts = (
            own.fact.value
            for own in self._ledger.fields
            if own.stems and ("/" in own.fact.value or name in own.fact.value)
        )
        return any(map(spelled.search, texts))

    def _is_asked_hour(self, time: Time) -> bool:
        """The user's `at 7` is 7 AM or 7 PM."""
        hour, minute = divmod(time.minutes[0], 60)
        return not minute and any(("at", str(hour % 12 or 12)) in own.pairs for own in self._ledger.sheets_of("user"))

    @cached_property
    def _asked(self) -> list[Value]:
        """Dates, times and ids say what a call was about. An amount in its arguments supports nothing."""
        sheets = self._ledger.arguments.values()
        return [v for sheet in sheets for own in sheet.fields for v in own.values if not isinstance(v, Number)]

    @cached_property
    def _has_zoned_time(self) -> bool:
        timed = (self._ledger.fields[position].fact.value for position in self._ledger.holding(Time))
        return any(map(is_utc, timed))

    @cached_property
    def _fragments(self) -> set[float]:
        return set[float]().union(*(sheet.fragments for sheet in self._ledger.sheets))

    @cached_property
    def _named_in_calls(self) -> set[str]:
        """The words of short names that were asked for, such as the course `CHEM 102`."""
        fields = (field for sheet in self._ledger.arguments.values() for field in sheet.fields)
        return {word for own in fields if any(isinstance(v, Name) for v in own.values) for word in own.stems}

    @cached_property
    def _short_codes(self) -> list[str]:
        return [key for key in self._ledger.by_key if isinstance(key, str) and len(key) == 5 and key[0].isalpha()]

    @cached_property
    def _coded_text(self) -> str:
        return " ".join(sheet.coded_text for sheet in self._ledger.sheets)

    @cached_property
    def _compact_text(self) -> str:
        return " ".join(sheet.compact_text for sheet in self._ledger.sheets)


@lru_cache(maxsize=4096)
def usual_unit(key: tuple[str, ...]) -> str | None:
    """What a key such as `temp` or `kg` suggests. It is enough to accept a number, and never to dispute one."""
    if _TEMPERATURES.intersection(key):
        return "degC"
    return unit_named(key[0]) if len(key) == 1 and key[0] not in _DATE_PARTS else None


def is_utc(time: object) -> bool:
    """Of a field that holds a time. A number is an epoch."""
    return not isinstance(time, str) or time.endswith(("Z", "+00:00", "UTC"))


def _meaning(value: Value) -> Hashable:
    match value:
        case Number():
            return value.amounts, value.sign, value.unit, value.currencies, value.hedge, value.is_spelled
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


def _agrees(stated: Value, held: Value) -> bool:
    if isinstance(stated, Date) and isinstance(held, Date):
        return any(one.agrees(other) and (other.day or not one.day) for one in stated.days for other in held.days)
    return not set(lookup_keys(stated)).isdisjoint(lookup_keys(held))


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
