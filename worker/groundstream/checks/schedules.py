"""Check what the answer says of days of the week, alone or in ranges, against a result that lists hours by day."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from groundstream.evidence.ledger import Ledger
from groundstream.evidence.normalize import json_path
from groundstream.facts import Fact
from groundstream.findings import Confirmed, Finding, fault
from groundstream.linking.scope import Scopes
from groundstream.linking.turn import LinkedTurn
from groundstream.text.sentences import Range
from groundstream.text.states import WEEKDAYS
from groundstream.text.weekdays import Days, find_days, weekday_named
from groundstream.text.words import is_negation
from groundstream.values.types import Time

_MIN_DAYS = 3
# Some count Friday into the weekend, and Sunday out of it.
_BORDER_DAYS = {4, 6}
_OPEN = re.compile(r"\b(?:open|operat\w+|hours)\b", re.IGNORECASE)
_SCHEDULE_WORD = re.compile(r"\b(?:open(?:s|ing)?|clos(?:e[sd]?|ing))\b", re.IGNORECASE)
_CLOSED = re.compile(r"\b(?:closed|except|excluding)\b", re.IGNORECASE)
_CLOSED_BEFORE = re.compile(r"\bclosed(?: on| every|:)?[ *]*$", re.IGNORECASE)
_CLOSED_AFTER = re.compile(r"[:* –-]*(?:is |are )?closed\b(?! on)", re.IGNORECASE)
_LOOSE = re.compile(
    r"\b(?:var(?:y|ies|ying|ied|ious)|differ\w*|rang\w+|most|some|typically|generally|usually|earliest|latest"
    r"|as (?:early|late) as|\d or \d+)\b",
    re.IGNORECASE,
)
_TIME_JOINT = re.compile(r"[\s*]*(?:[-–—]|to|until|till|and|through)[\s*]*")


@dataclass
class _Day:
    position: int
    minutes: set[int] = field(default_factory=set)


_Week = dict[int, _Day]


def schedules(turn: LinkedTurn) -> Iterator[Finding | Confirmed]:
    """Days or hours that differ from a returned week of opening hours.

    Result: {"Mon": "9:00-17:00", "Tue": "9:00-17:00", "Wed": "9:00-13:00"}
    Answer: It is open Monday to Wednesday from 9 AM to 5 PM.
    """
    # With several schedules in the evidence, a sentence is wrong only if it fits none.
    scopes = turn.scopes
    answer = scopes.answer
    # A week of hours takes at least as many fields with times as days.
    mentions = list(find_days(answer.text)) if len(scopes.ledger.holding(Time)) >= _MIN_DAYS else []
    weeks = _weeks(scopes.ledger) if mentions else []
    by_sentence: dict[Range, list[Days]] = defaultdict(list)
    for days in mentions if weeks else ():
        by_sentence[scopes.sentence((days.start, days.end))].append(days)
    for sentence, own in by_sentence.items():
        hours = _time_groups(scopes, sentence)
        if not hours and not any(pattern.search(answer.text, *sentence) for pattern in (_OPEN, _CLOSED)):
            continue
        findings = min((list(_faults(scopes, week, sentence, own, hours)) for week in reversed(weeks)), key=len)
        yield from findings
        places = [(days.start, days.end) for days in own]
        places += [word.span() for word in _SCHEDULE_WORD.finditer(answer.text, *sentence)]
        yield from () if findings else (Confirmed(*place) for place in places)


def _weeks(ledger: Ledger) -> list[_Week]:
    """A day is named by a key above its hours, by a field beside them, or by their first word."""
    named = {
        ledger.parents[at]: day
        for at, own in enumerate(ledger.fields)
        if len(own.stems) == 1 and own.fact.path and isinstance(own.fact.path[-1], str)
        if (day := weekday_named(own.fact.value)) is not None
    }
    weeks: dict[object, _Week] = defaultdict(dict)
    for at, own in enumerate(ledger.fields):
        path = own.fact.path or ()
        keyed = ((path[:i], weekday_named(step)) for i, step in enumerate(path) if isinstance(step, str))
        container, day = next((entry for entry in keyed if entry[1] is not None), (path[:-2], None))
        day = named.get(ledger.parents[at]) if day is None else day
        if day is None and own.stems:
            container, day = path[:-1], weekday_named(own.fact.value.partition(":")[0])
        if day is not None and ledger.is_retrieved[at]:
            entry = weeks[ledger.owners[at], own.fact.document, container].setdefault(day, _Day(at))
            minutes = {minute for value in own.values if isinstance(value, Time) for minute in value.minutes}
            entry.position = at if minutes and not entry.minutes else entry.position
            entry.minutes |= minutes
    return [week for week in weeks.values() if sum(len(day.minutes) > 1 for day in week.values()) >= _MIN_DAYS]


def _time_groups(scopes: Scopes, sentence: Range) -> list[list[Time]]:
    groups: list[list[Time]] = []
    for time in (value for value in scopes.values_in(sentence) if isinstance(value, Time)):
        if groups and len(groups[-1]) == 1 and _TIME_JOINT.fullmatch(scopes.answer.text, groups[-1][0].end, time.start):
            groups[-1].append(time)
        else:
            groups.append([time])
    return groups


def _faults(
    scopes: Scopes, week: _Week, sentence: Range, mentions: list[Days], hours: list[list[Time]]
) -> Iterator[Finding]:
    text, ledger = scopes.answer.text, scopes.ledger
    closures = [days for days in mentions if _is_closure(text, days)]
    for days in closures:
        if open_days := [week[day] for day in sorted(days.days) if day in week and len(week[day].minutes) > 1]:
            yield fault("wrong_days", days.start, days.end, ledger.cite(open_days[0].position))
    served = [days for days in mentions if days not in closures]
    is_loose = bool(_LOOSE.search(text, *sentence))
    for days in served:
        before = scopes.answer.words_in(scopes.clause((days.start, days.end))[0], days.start)
        if any(is_negation(word.text) or _CLOSED.fullmatch(word.text) for word in before):
            continue
        # A narrower mention is an exception to a wider one.
        meant = sorted(days.days.difference(*(other.days for other in mentions if len(other.days) < len(days.days))))
        paired = _paired(days, served, hours)
        shut = [day for day in meant if day not in week or not week[day].minutes]
        if shut and (paired or _OPEN.search(text, sentence[0], days.end + 30)):
            cited = week.get(shut[0])
            evidence = ledger.cite(cited.position) if cited else _cite_week(ledger, week)
            yield fault("wrong_days", days.start, days.end, evidence)
        elif paired and not is_loose and not shut:
            misfits = [[day for day in meant if not _fits(times, week[day])] for times in paired]
            times, wrong = min(zip(paired, misfits, strict=True), key=lambda entry: len(entry[1]))
            if wrong:
                # Hours that fit none of the days are wrong. Where they fit some, the range of days is.
                fits_none = len(wrong) == len(meant)
                words = next(time for time in times if not _fits([time], week[wrong[0]])) if fits_none else days
                is_border = text[days.start : days.start + 4].lower() == "week" and _BORDER_DAYS.issuperset(wrong)
                kind = "loose_hours" if is_border else "wrong_hours"
                yield fault(kind, words.start, words.end, ledger.cite(week[wrong[0]].position))


def _is_closure(text: str, days: Days) -> bool:
    return bool(_CLOSED_BEFORE.search(text, max(0, days.start - 20), days.start) or _CLOSED_AFTER.match(text, days.end))


def _paired(days: Days, mentions: list[Days], hours: list[list[Time]]) -> list[list[Time]]:
    """The hours that may go with these days: one group where days and hours alternate, else both neighbours."""
    order = sorted([*((own.start, -1) for own in mentions), *((own[0].start, i) for i, own in enumerate(hours))])
    kinds = "".join("d" if i < 0 else "t" for _, i in order)
    if len(mentions) == len(hours) and "dd" not in kinds and "tt" not in kinds:
        return [hours[mentions.index(days)]]
    here = order.index((days.start, -1))
    return [hours[i] for _, i in order[max(0, here - 1) : here + 2] if i >= 0]


def _fits(times: list[Time], day: _Day) -> bool:
    return all(time.names_zone or not day.minutes.isdisjoint(time.minutes) for time in times)


def _cite_week(ledger: Ledger, week: _Week) -> Fact:
    paths = [ledger.fields[day.position].fact.path or () for day in week.values()]
    shared = tuple(steps[0] for steps in takewhile(lambda steps: len(set(steps)) == 1, zip(*paths, strict=False)))
    listed = [WEEKDAYS[day].title() for day in sorted(week)]
    return ledger.cite_computed(week[min(week)].position, json_path(shared) if paths[0] else None, listed)
