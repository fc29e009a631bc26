"""Find a value inside something else, as a card's last digits are. That supports it, and binds it to no field."""

import calendar
import re
from functools import cached_property
from operator import or_

from groundstream.evidence.dossier import cumulative
from groundstream.evidence.ledger import Ledger
from groundstream.evidence.sheet import labels_of
from groundstream.values import find_values
from groundstream.values.identifiers import compact, is_long_integer
from groundstream.values.types import Date, Identifier, Name, Number, Time, Value
from groundstream.values.units import PERCENT

_MIN_TAIL_DIGITS = 4
# More digits than this are a whole id with some missing.
_MAX_TAIL_DIGITS = 12
_PHONE_DIGITS = 7
_MAX_KEYS = 20
_CLOCK = re.compile(r"\d\d?(?::\d\d){1,2}")


class Traces:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def of_number(self, number: Number) -> bool:
        digits = f"{number.size:.0f}"
        # `4.7 × 10⁶` and `2K` spell no digits that a code or a date could hold.
        is_in_digits = number.amounts[0].step == 1
        is_plain = is_in_digits and not (number.currencies or number.unit)
        is_tail = is_plain and len(digits) >= _MIN_TAIL_DIGITS and digits in self._coded_text
        is_tail = is_tail and (len(digits) <= _MAX_TAIL_DIGITS or self._is_whole_run(digits))
        # A flight's number is often given without its airline's code.
        is_tail = is_tail or (is_plain and len(digits) == 3 and any(own.endswith(digits) for own in self._short_codes))
        is_amount = number.currencies or number.is_spelled or number.unit == PERCENT
        is_fragment = is_in_digits and not is_amount and number.size in _fragments(self._ledger)
        is_fragment = is_fragment or (is_plain and len(digits) > 2 and digits in self._named_in_calls)
        return is_tail or is_fragment or self._is_clocked(number)

    def of(self, value: Value) -> bool:
        match value:
            case Identifier() if is_long_integer(value):
                return self._is_whole_run(value.key)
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
                    self._is_key(value)
                    or any(own in self._compact_text for own in packed)
                    or self._is_in_parts(value)
                    or self._is_in_shorthand(value)
                )
        return False

    def _is_whole_run(self, digits: str) -> bool:
        """Whether the digits stand somewhere with no more on either side, as in `order_…` or in groups of four."""
        if digits not in self._compact_text:
            return False
        run = re.compile(rf"(?<!\d){'[ -]?'.join(digits)}(?!\d)")
        texts = (str(part) for own in self._ledger.fields for part in (own.fact.value, *(own.fact.path or ())))
        return any(map(run.search, texts))

    def _is_key(self, date: Date) -> bool:
        """A series is often an object whose keys are its days."""
        ledger, labels = self._ledger, [own for own in labels_of(date) if own in self._ledger.labels]
        paths = (ledger.fields[at].fact.path or () for label in labels for at in ledger.reach(label)[:_MAX_KEYS])
        keys = (step for path in paths for step in path if isinstance(step, str) and any(map(str.isdigit, step)))
        days = (day for key in keys for own in find_values(key[:200]) if isinstance(own, Date) for day in own.days)
        return any(day.agrees(said) for day in days for said in date.days)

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
    def _has_zoned_time(self) -> bool:
        timed = (self._ledger.fields[position].fact.value for position in self._ledger.holding(Time))
        return any(map(is_utc, timed))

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

    def _is_clocked(self, number: Number) -> bool:
        """`7:21` and `00:07:21` can be lengths of time."""
        if number.unit not in ("second", "minute"):
            return False
        timed = (self._ledger.fields[at].fact.value for at in self._ledger.holding(Time))
        clocks = (text.split(":") for text in timed if isinstance(text, str) and _CLOCK.fullmatch(text))
        return any(number.size == sum(int(part) * 60**i for i, part in enumerate(reversed(own))) for own in clocks)


@cumulative(or_)
def _fragments(ledger: Ledger, first: int) -> set[float]:
    return set[float]().union(*(sheet.fragments for sheet in ledger.sheets[first:]))


def is_utc(time: object) -> bool:
    """Of a field that holds a time. A number is an epoch."""
    return not isinstance(time, str) or time.endswith(("Z", "+00:00", "UTC"))
