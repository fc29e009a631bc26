"""Check words that name a state, such as `pending` or `sunny`, and weekdays, against the fields that hold one."""

import calendar
import re
from collections.abc import Iterator

from groundstream.evidence.endings import Outcome
from groundstream.findings import Finding
from groundstream.linking.scope import Scopes
from groundstream.linking.values import ValueReport
from groundstream.text.sentences import Range
from groundstream.text.states import ACTIONS, IRREAL, STATE_PHRASES, STATE_SETS, WEEKDAYS
from groundstream.text.words import is_negation, stem, stem_set
from groundstream.values.types import Date, Name

_STATE_WORDS = 3
_ANY_STATE = frozenset[str]().union(*STATE_SETS)
_WEEKDAYS = [stem(day) for day in WEEKDAYS]
_STEP_DONE = re.compile(r"\b(?:change|update|modification|swap|switch)s? (?:is|are) (?:now )?(?:completed?|done)$")
_BESIDE_CHARS = 4
_FAILURES = stem_set("failed failure")


def check_states(scopes: Scopes, report: ValueReport, outcomes: list[Outcome]) -> Iterator[Finding]:
    """The answer names one state, a field holds another of the same set, and the answer never names that one."""
    answer, ledger = scopes.answer, scopes.ledger
    said = [(word.stem, (word.start, word.end)) for word in answer.words if word.stem in _ANY_STATE]
    for first, second in zip(answer.words, answer.words[1:], strict=False):
        if state := STATE_PHRASES.get((first.stem, second.stem)):
            said.append((state, (first.start, second.end)))
    settled = {value.start for value, standing in report.standings if standing == "derived"}
    said = [(word, place) for word, place in said if place[0] not in settled]
    if not said:
        return
    heard = {word for sheet in ledger.sheets_of("result", "source", "user") for word in sheet.all_words & _ANY_STATE}
    # An error need not hold the word `failed`.
    if any(outcome.state == "failed" for outcome in outcomes):
        said = [(word, place) for word, place in said if word not in _FAILURES]
    found: dict[Range, Finding] = {}
    for states in STATE_SETS:
        named = {states[word] for word, _ in said if word in states}
        if not named:
            continue
        returned = {states[word] for word in states.keys() & heard}
        # `Late` is another word for `delayed`.
        synonyms = (place for word, place in said if word not in heard and states.get(word) in returned)
        report.standings += [(Name(*place, ""), "loose") for place in synonyms]
        if not (unheard := named - returned):
            continue
        # Outside a list, `success` is about the call, and not about the thing that it acted on.
        unsaid = [
            at
            for at, field in enumerate(ledger.fields)
            if ledger.is_retrieved[at] and field.fact.path and len(field.stems) <= _STATE_WORDS
            if field.stems != ("success",) or any(isinstance(step, int) for step in field.fact.path)
            if (own := {states[word] for word in field.stems if word in states}) and not own & named
        ]
        for word, place in said if unsaid else ():
            if states.get(word) in unheard and _is_asserted(scopes, place):
                at = unsaid[scopes.relevance(place)[unsaid].argmax()]
                # What was `submitted successfully` may well be pending.
                is_manner = answer.text[slice(*place)].lower() == "successfully"
                # So may an order whose `change is complete`.
                is_manner = is_manner or bool(_STEP_DONE.search(answer.text, max(0, place[0] - 30), place[1]))
                if not is_manner or "failed" in map(states.get, ledger.fields[at].stems):
                    found[place] = Finding("other_state", *place, ledger.cite(at))
    yield from found.values()


def check_weekdays(scopes: Scopes, report: ValueReport) -> None:
    """A weekday beside a returned date is right or wrong by the calendar."""
    answer, ledger = scopes.answer, scopes.ledger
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
                report.standings.append((Date(word.start, word.end, date.days), "derived"))
            elif not is_quoted:
                report.findings.append(Finding("wrong_weekday", word.start, word.end, ledger.cite(held[0][0])))
    wrong = {finding.start for finding in report.findings}
    named = [word for word in answer.words if word.stem in _WEEKDAYS and word.start not in wrong]
    returned = _returned_weekdays(scopes) if named else set()
    report.standings += [(Name(w.start, w.end, ""), "loose") for w in named if _WEEKDAYS.index(w.stem) in returned]


def _returned_weekdays(scopes: Scopes) -> set[int]:
    fields = (scopes.ledger.fields[at] for at in scopes.ledger.holding(Date))
    days = {day for field in fields for value in field.values if isinstance(value, Date) for day in value.days}
    return {
        calendar.weekday(day.year, day.month, day.day)
        for day in days
        if day.year and day.day and day.day <= calendar.monthrange(day.year, day.month)[1]
    }


def _is_asserted(scopes: Scopes, place: Range) -> bool:
    own = scopes.word_at(place)
    if own.stem in ACTIONS and not own.text.lower().endswith("ed"):
        return False
    before = scopes.answer.words_in(scopes.clause(place)[0], place[0])
    # `All done!` closes a task, and is no record's state.
    if own.text.lower() == "done" and all(word.stem == "all" for word in before):
        return False
    return not any(is_negation(word.text) or word.stem in IRREAL for word in before)
