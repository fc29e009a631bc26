"""Check weekdays by the calendar, and accept the names of returned dates' months."""

import calendar
from collections.abc import Iterator

from groundstream.findings import Confirmed, Finding, fault
from groundstream.linking.scope import Scopes
from groundstream.linking.turn import LinkedTurn
from groundstream.text.states import WEEKDAYS
from groundstream.text.words import stem
from groundstream.values.types import Date, Day

_WEEKDAYS = [stem(day) for day in WEEKDAYS]
_NAMES = "January February March April May June July August September October November December".split()
_MONTHS = {name: number for number, name in enumerate(_NAMES, 1)}
_BESIDE_CHARS = 4


def weekdays(turn: LinkedTurn) -> Iterator[Finding | Confirmed]:
    """A weekday that the calendar does not give to the date beside it.

    Result: {"day": "2027-03-01"}
    Answer: It is on Friday, March 1.
    """
    # A weekday beside a returned date is right or wrong by the calendar.
    scopes, report = turn.scopes, turn.values
    answer, ledger = scopes.answer, scopes.ledger
    wrong = {finding.start for finding in report.findings}
    for date in [value for value, standing in report.standings if isinstance(value, Date) and standing == "stated"]:
        beside = answer.words_in(max(0, date.start - _BESIDE_CHARS), date.end + _BESIDE_CHARS)
        words = [
            word
            for word in beside
            if word.stem in _WEEKDAYS and word.sentence == scopes.word_at((date.start, date.end)).sentence
        ]
        held = [
            (at, calendar.weekday(day.year, day.month, day.day))
            for at, value in (ledger.by_key.get(("month", date.days[0].month), ()) if words else ())
            if isinstance(value, Date) and len(value.days) == 1 and (day := value.days[0]).agrees(date.days[0])
            if day.year and day.day and day.day <= calendar.monthrange(day.year, day.month)[1]
        ]
        for word in words if held and date.days[0].day else ():
            is_right = _WEEKDAYS.index(word.stem) in [weekday for _, weekday in held]
            is_quoted = any(word.stem in sheet.all_words for sheet in ledger.sheets)
            if is_right:
                yield Confirmed(word.start, word.end)
            elif not is_quoted:
                wrong.add(word.start)
                yield fault("wrong_weekday", word.start, word.end, ledger.cite(held[0][0]))
    named = [word for word in answer.words if word.stem in _WEEKDAYS and word.start not in wrong]
    returned = _returned_weekdays(scopes) if named else set()
    yield from (Confirmed(own.start, own.end, is_loose=True) for own in named if _WEEKDAYS.index(own.stem) in returned)
    months = [word for word in answer.words if word.text in _MONTHS and not scopes.values_in((word.start, word.end))]
    held_months = {day.month for day in _days(scopes)} if months else set()
    yield from (Confirmed(own.start, own.end, is_loose=True) for own in months if _MONTHS[own.text] in held_months)


def _days(scopes: Scopes) -> set[Day]:
    fields = (scopes.ledger.fields[at] for at in scopes.ledger.holding(Date))
    return {day for field in fields for value in field.values if isinstance(value, Date) for day in value.days}


def _returned_weekdays(scopes: Scopes) -> set[int]:
    """A date with no year is taken to be in the latest that the conversation gives."""
    days = _days(scopes)
    prompted = (own for sheet in scopes.ledger.sheets_of("system") for field in sheet.fields for own in field.values)
    given = [own.days[0] for own in prompted if isinstance(own, Date)] if any(not own.year for own in days) else []
    latest = max((day.year for day in (*days, *given) if day.year), default=None)
    return {
        calendar.weekday(year, day.month, day.day)
        for day in days
        if (year := day.year or latest) and day.day and day.day <= calendar.monthrange(year, day.month)[1]
    }
