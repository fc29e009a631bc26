"""Check weekdays by the calendar."""

import calendar
from collections.abc import Iterator

from groundstream.findings import Confirmed, Finding, fault
from groundstream.linking.scope import Scopes
from groundstream.linking.turn import LinkedTurn
from groundstream.text.states import WEEKDAYS
from groundstream.text.words import stem
from groundstream.values.types import Date

_WEEKDAYS = [stem(day) for day in WEEKDAYS]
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


def _returned_weekdays(scopes: Scopes) -> set[int]:
    fields = (scopes.ledger.fields[at] for at in scopes.ledger.holding(Date))
    days = {day for field in fields for value in field.values if isinstance(value, Date) for day in value.days}
    return {
        calendar.weekday(day.year, day.month, day.day)
        for day in days
        if day.year and day.day and day.day <= calendar.monthrange(day.year, day.month)[1]
    }
