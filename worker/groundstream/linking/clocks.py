"""Accept a time of day that the evidence implies, or the length of time between two of its times or dates."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from itertools import combinations, pairwise, permutations

import numpy as np

from groundstream.linking.match import Support
from groundstream.linking.scope import Scopes
from groundstream.linking.traces import is_utc
from groundstream.values.types import Date, Day, Number, Time, Value

_DAY_MINUTES = 1440
_LENGTH_KEYS = frozenset("duration length delay eta".split())
_MINUTES = {"second": 1 / 60, "minute": 1, "hour": 60, None: 1}
_ROUGHLY = re.compile(r"\b(?:about|around|roughly|approximately|(?:just|shortly|a little) (?:after|before|past)) \**$")
# A wait runs from one time in a result to the next.
_WAIT = re.compile(r"\b(?:layover|connection|stopover|gap|break)\b")
_MAX_TIMES = 60
_ROUGH_MINUTES = 15
_LONGEST_GAP = 6 * 60
_ZONE = re.compile(r"\b(?:[A-Z][a-z]+|local|your) time\b|\b(?:[ECMP][SD]?T|BST|CES?T|IST|JST|AE[SD]T)\b")
_ELSEWHERE = re.compile(r"\** (?:in [A-Z]|(?:in )?your (?:local )?time|for you\b|[A-Z]\w+ time)")


def shifted_times(scopes: Scopes, support_of: Callable[[Value], Support]) -> list[Time]:
    """The answer's times, where they are the evidence's UTC times in one other zone."""
    ledger, times = scopes.ledger, [own for own in scopes.values if isinstance(own, Time)]
    new = [own for own in times if not support_of(own).exact]
    zoned = (ledger.fields[at] for at in (ledger.holding(Time) if new else ()) if is_utc(ledger.fields[at].fact.value))
    held = {value.minutes[0] for field in zoned for value in field.values if isinstance(value, Time)}
    # One time alone fits some zone, and so do a few where the evidence has a time for every hour.
    needed = 1 if _ZONE.search(scopes.answer.text) else max(2, len(held) // 4)
    for shift in range(30, _DAY_MINUTES, 30) if held and len({own.minutes for own in new}) >= needed else ():
        fitting = [own for own in times if any((said - shift) % _DAY_MINUTES in held for said in own.minutes)]
        if set(new) <= set(fitting):
            return fitting
    return []


def is_implied_moment(scopes: Scopes, value: Time | Date, right: list[Time]) -> bool:
    return is_implied_time(scopes, value, right) if isinstance(value, Time) else _is_next_day(scopes, value)


def _is_next_day(scopes: Scopes, said: Date) -> bool:
    """In another zone it may be the next day or the last, and a query's period often ends before its bound."""
    ledger, sentence = scopes.ledger, scopes.answer.text[slice(*scopes.sentence((said.start, said.end)))]
    bounds = [field for sheet in ledger.arguments.values() for field in sheet.fields if "<" in str(field.fact.value)]
    timed = (ledger.fields[at] for at in (ledger.holding(Date) if _ZONE.search(sentence) else ()))
    zoned = [field for field in timed if is_utc(field.fact.value)]
    for fields, gaps in ((bounds, (1,)), (zoned, (1, -1))):
        days = {value.days[0] for field in fields for value in field.values if isinstance(value, Date)}
        if any(
            day_number(day, day.year) - day_number(said.days[0], day.year) in gaps for day in days if said.days[0].day
        ):
            return True
    return False


def day_number(day: Day, usual_year: int | None) -> int:
    return date(day.year or usual_year or 2000, day.month, 1).toordinal() + (day.day or 1)


def is_implied_time(scopes: Scopes, time: Time, right: list[Time]) -> bool:
    """`right` holds the times of the answer that the evidence states."""
    start, end = scopes.sentence((time.start, time.end))
    beside = [other for other in right if start <= other.start < end]
    is_elsewhere = _ELSEWHERE.match(scopes.answer.text, time.end)
    for other in beside:
        is_converted = other.names_zone and is_elsewhere
        if is_converted and (time.minutes[0] - other.minutes[0]) % 30 == 0:
            return True
    ledger = scopes.ledger
    timed = ledger.holding(Time)
    if _ROUGHLY.search(scopes.answer.text, max(0, time.start - 20), time.start):
        held = (value for at in timed for value in ledger.fields[at].values if isinstance(value, Time))
        if any(abs(own.minutes[0] - said) <= _ROUGH_MINUTES for own in held for said in time.minutes):
            return True
    # `01:30` may be the time between two others.
    is_bare = time.end - time.start == len("00:00") and time.minutes[0] < _LONGEST_GAP
    if is_bare and any(
        abs(a.minutes[0] - b.minutes[0]) == time.minutes[0] for a, b in combinations(right[:_MAX_TIMES], 2)
    ):
        return True
    # An end is often a stated start, and a length that the user or a call asked for.
    if any(_after(own, length) in time.minutes for own in beside for length in _asked_lengths(scopes)):
        return True
    for at, length in ledger.numbers:
        # `Arrive 10 minutes early`, in the notes of a record.
        is_noted = length.unit == "minute" and ledger.fields[at].is_prose and ledger.parents.item(at) >= 0
        if is_noted or (_LENGTH_KEYS.intersection(ledger.fields[at].key) and length.unit in _MINUTES):
            record = timed[ledger.parents[timed] == ledger.parents[at]]
            starts = (value for own in record for value in ledger.fields[own].values if isinstance(value, Time))
            if any(_after(own, length, way) in time.minutes for own in starts for way in (1, -1)[: 1 + is_noted]):
                return True
    return False


def _asked_lengths(scopes: Scopes) -> list[Number]:
    sheets = (*scopes.ledger.sheets_of("user")[-1:], *scopes.ledger.arguments.values())
    numbers = ((field, own) for sheet in sheets for field in sheet.fields for own in field.values)
    lengths = ((field, own) for field, own in numbers if isinstance(own, Number))
    return [
        own
        for field, own in lengths
        if own.unit in ("minute", "hour") or (not own.unit and _LENGTH_KEYS.intersection(field.key))
    ]


def lengths_of_time(scopes: Scopes, number: Number, relevance: np.ndarray) -> Iterator[float]:
    """In the number's unit."""
    ledger, kind = scopes.ledger, Time if number.unit in ("minute", "hour") else Date
    holders = ledger.holding(kind)
    best = holders[np.argsort(relevance[holders], kind="stable")[::-1][:6]]
    values = [value for position in best for value in ledger.fields[position].values]
    values += scopes.values_in((number.start - 300, number.end + 300))
    if kind is Time:
        minutes = list({value.minutes[0] for value in values if isinstance(value, Time)})[:20]
        yield from ((a - b) % _DAY_MINUTES / _MINUTES[number.unit] for a, b in permutations(minutes, 2))
        if _WAIT.search(scopes.answer.text, *scopes.clause((number.start, number.end))):
            held = [own for at in holders[-_MAX_TIMES:] for own in ledger.fields[at].values if isinstance(own, Time)]
            yield from ((b.minutes[0] - a.minutes[0]) % _DAY_MINUTES / _MINUTES[number.unit] for a, b in pairwise(held))
        return
    days = {value.days[0] for value in (*values, *_today(scopes)) if isinstance(value, Date)}
    year = max((day.year for day in days if day.year), default=2000)
    ordinals = [day_number(day, year) for day in sorted(days, key=str)[:20]]
    for a, b in combinations(ordinals, 2):
        gap = abs(a - b)
        if number.unit == "month":
            yield gap / 30.44
        else:
            yield from (gap // 365.25,) if number.unit == "year" else (gap, gap + 1, gap / 7)


def _today(scopes: Scopes) -> list[Date]:
    """The date that the instructions give as today's."""
    fields = (field for sheet in scopes.ledger.sheets_of("system") for field in sheet.fields)
    dated = (field for field in fields if "today" in field.stems or "current" in field.stems)
    return [value for field in dated for value in field.values if isinstance(value, Date)][:1]


def _after(start: Time, length: Number, way: int = 1) -> int:
    return round(start.minutes[0] + way * length.size * _MINUTES[length.unit]) % _DAY_MINUTES
