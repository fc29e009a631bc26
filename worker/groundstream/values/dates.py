"""Dates and times of day, in numbers or in words."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache

from babel.dates import get_month_names

from groundstream.text.words import letter_runs
from groundstream.values.types import Date, Day, Time

_LANGUAGES = ("es", "fr", "de", "pt", "it", "nl", "pl", "ru", "tr", "en")
_YEAR = r"(?P<year>[12]\d{3})(?!\d)"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th|er)?"
_NUMERIC = [
    re.compile(
        r"(?<![\w.-])\+?(?P<y>[012]\d{3})(?P<mark>[-/.])(?P<m>\d\d?)(?P=mark)(?P<d>\d\d?)(?:T(?=\d)|(?![\w]))", re.ASCII
    ),
    re.compile(
        r"(?<![\w./-])(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)(?P=mark)(?P<y>[12]\d{3}|(?<=/)\d\d)(?![\w/])", re.ASCII
    ),
    re.compile(r"(?<!\d)(?:(?P<y>\d{4}) ?[年년] ?)?(?P<m>\d\d?) ?[月월](?: ?(?P<d>\d\d?) ?[日일号])?"),
    re.compile(r"(?<![\w.-])(?P<y>(?:19|20)\d\d)-(?P<m>0\d|1[012])(?![\w-])"),
]
_RANGE_END = re.compile(rf"[-–]{_DAY}(?![\w%]|[.,:]\d| ?[AaPp]\.?[Mm]\b)")
_MERIDIEM = r" ?(?P<half>[AaPp])(?:\.[Mm]\b\.?|[Mm]\b)"
_TIME = re.compile(
    r"(?<![A-Za-z\d.])(?<!\d:)(?P<hour>[0-2]?\d)"
    r"(?:(?::|h(?=\d\d\b)|\.(?=\d\d ?(?:[AaPp][Mm]\b|Uhr)))(?P<minute>[0-5]?\d)(?::[0-5]\d(?:\.\d+)?)?(?![\d])"
    r"(?P<offset>Z\b|(?<=:\d\d:\d\d)[-+]\d\d:?\d\d(?![:\d])|(?<=\.\d{3})[-+]\d\d:\d\d)?"
    r"|[時时](?!間)(?:(?P<cjk_minute>\d\d?)分)?|(?= ?[AaPp]\.?[Mm]\b)|(?=(?: ?[-–] ?| to )\d\d? ?[AaPp]\.?[Mm]\b))"
    rf"(?:{_MERIDIEM})?(?=(?P<zone> \(?(?:[A-Z]{{1,3}}T|UTC|local|Eastern|Pacific|Central))?)"
)
# `Around noon` and `before midnight` name no exact time.
_NAMED_TIME = re.compile(r"(?:\b(?:at|to|until|till|from) |[-–] ?)(noon|midnight)\b", re.IGNORECASE)
# Quick tests that spare most texts the patterns above.
_MAY_BE_DATE = re.compile(r"\d(?:[-/.]\d\d?[-/.]\d|\d{3}-[01]\d| ?[月월])")
_MAY_BE_TIME = re.compile(r"\d(?:[:h]\d|[時时]| ?(?:[AaPp]\.?[Mm]|Uhr))")
_LETTERS = re.compile(r"[^\W\d_]{3,}")
_EPOCH_SECONDS = (3e8, 4.2e9)
_PER_SECOND = (1, 10**3, 10**6, 10**9)


@cache
def _months() -> dict[str, int]:
    months = {name.lower(): n for code in _LANGUAGES for n, name in get_month_names("wide", locale=code).items()}
    return months | {name.lower(): n for n, name in get_month_names("abbreviated", locale="en").items()} | {"sept": 9}


@cache
def _ascii_months() -> frozenset[bytes]:
    return frozenset(name.encode() for name in _months())


def _names_month(text: str) -> bool:
    if text.isascii():
        return not _ascii_months().isdisjoint(letter_runs(text))
    return not _months().keys().isdisjoint(_LETTERS.findall(text.lower()))


@cache
def _worded() -> list[re.Pattern[str]]:
    # The verb `may` is told from the month by its case.
    month = rf"\b(?!may\b)(?P<month>(?i:{'|'.join(sorted(_months(), key=len, reverse=True))}))\b"
    year = rf"(?:\.?,? (?:de |of )?{_YEAR})"
    # This spares most words the long list of names.
    before_digit = r"\b(?=\w++\.?,? +(?:the |de |of )?\d)"
    return [
        re.compile(rf"{before_digit}{month}\.?  ?(?:the )?{_DAY}(?![\w%]|[.,:]\d){year}?"),
        # In `1. Sep 12`, the first number belongs to a list.
        re.compile(
            rf"(?=\d)(?<![\w.:,]){_DAY}(?:\.(?! \w+\.? \d\d?(?![\d:])))?[ -](?:of |de )?{month}"
            rf"(?:(?:\.?,? |-)(?:de |of )?{_YEAR})?"
        ),
        re.compile(rf"{_YEAR}, {month}(?: {_DAY}\b)?"),
        re.compile(rf"{before_digit}{month}{year}"),
    ]


def find_dates(text: str) -> Iterator[Date]:
    patterns = _NUMERIC if _MAY_BE_DATE.search(text) else []
    found = [date for pattern in patterns for match in pattern.finditer(text) if (date := _numeric(match))]
    if _names_month(text):
        found += [date for pattern in _worded() for match in pattern.finditer(text) if (date := _in_words(match))]
    position = 0
    for date in sorted(found, key=lambda date: (date.start, -date.end)) if len(found) > 1 else found:
        if date.start >= position:
            position = date.end
            yield date
            if last := _range_end(text, date):
                position = last.end
                yield last


def _range_end(text: str, first: Date) -> Date | None:
    """The `28` of `Feb 1–28`."""
    match = _RANGE_END.match(text, first.end)
    ends_in_day = bool(first.parts) and text[first.start].isalpha() and first.days[0].year is None
    if not match or not ends_in_day or not (first.days[0].day or 31) < int(match["day"]) <= 31:
        return None
    return Date(match.start("day"), match.end(), (first.days[0]._replace(day=int(match["day"])),))


def find_times(text: str) -> Iterator[Time]:
    for match in _TIME.finditer(text) if _MAY_BE_TIME.search(text) else ():
        hour, minute = int(match["hour"]), int(match["minute"] or match["cjk_minute"] or 0)
        if hour > 24:
            continue
        if match["half"] and hour <= 12:
            hours = [hour % 12 + (12 if match["half"] in "Pp" else 0)]
        else:
            hours = [hour % 24, (hour + 12) % 24] if hour <= 12 and match["hour"][0] != "0" else [hour % 24]
        yield Time(*match.span(), tuple(hour * 60 + minute for hour in hours), bool(match["zone"]))


def find_named_times(text: str) -> Iterator[Time]:
    lowered = text.lower()
    for match in _NAMED_TIME.finditer(text) if "noon" in lowered or "midnight" in lowered else ():
        yield Time(*match.span(1), (720,) if match[1].lower() == "noon" else (0, 1439))


def from_epoch(number: float) -> tuple[Date, Time] | None:
    """The UTC date and time, where the number could count seconds, milli-, micro- or nanoseconds since 1970."""
    if number <= _EPOCH_SECONDS[0]:
        return None
    seconds = next((s for per in _PER_SECOND if _EPOCH_SECONDS[0] < (s := number / per) < _EPOCH_SECONDS[1]), None)
    if seconds is None:
        return None
    moment = datetime.fromtimestamp(seconds, UTC)
    return Date(0, 0, (Day(moment.year, moment.month, moment.day),)), Time(0, 0, (moment.hour * 60 + moment.minute,))


def _numeric(match: re.Match[str]) -> Date | None:
    parts = {name: int(text) for name, text in match.groupdict().items() if text and name != "mark"}
    year = parts["y"] + 2000 * (len(match["y"]) == 2) if "y" in parts else None
    orders = [("a", "b"), ("b", "a")] if "a" in parts else [("m", "d")]
    days = tuple(day for m, d in orders if _exists(day := Day(year, parts[m], parts.get(d))))
    return Date(*match.span(), days) if days else None


def _in_words(match: re.Match[str]) -> Date | None:
    found = match.groupdict()
    year, day = (int(found[name]) if found.get(name) else None for name in ("year", "day"))
    reading = Day(year, _months().get(found["month"].lower(), 0), day)
    parts = tuple(match.span(name) if found.get(name) else None for name in ("year", "month", "day"))
    return Date(*match.span(), (reading,), parts) if _exists(reading) else None


def _exists(day: Day) -> bool:
    return 1 <= day.month <= 12 and (day.day is None or 1 <= day.day <= 31)
