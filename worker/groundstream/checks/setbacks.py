"""Check an answer that passes over the one call among several that failed or found nothing."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from groundstream.answer.acts import Act
from groundstream.answer.reports import DEED, SUCCESS, admits_setback, is_asserted, reported_deeds
from groundstream.answer.structure import Word
from groundstream.evidence.endings import LOOKS_UP, Outcome, only_looks, tool_words
from groundstream.evidence.ledger import Ledger
from groundstream.findings import Finding, fault
from groundstream.linking.scope import Scopes
from groundstream.text.actions import base_stem
from groundstream.text.words import is_content, stem, stem_set
from groundstream.values.types import Date

_IS_SO = re.compile(
    r"(?:\b(?:is|are)|['’](?:s|re)) (?:now|(?:all )?set|ready|live|up to date)\b"
    r"|\b(?:ha(?:s|ve)|can) now\b|\bnow (?:have|[a-z]+s)\b"
)
_ANY_SUCCESS = ("went through", "succeeded", "is complete", "is done", "is confirmed", "is all set", "are all set")
# Any change can be reported with these.
_CHANGES = stem_set("add create update change switch mark save remove delete apply")
_EXISTS = re.compile(
    r"\b(?:I(?:['’]ve| have)? found|there(?:['’]s| is| are| was| were)|ha(?:s|ve) (?:an?|one|some|several)|^Yes)\b",
    re.IGNORECASE,
)
# An empty result is good news as often as bad, and is then told without a denial.
_NOTHING_THERE = stem_set("clear free off out quiet clean still yet await only instead available booked unused safe")
_ANY_RESULT = stem_set("result item data row entry record api tool")


def check_setbacks(scopes: Scopes, acts: Sequence[Act], outcomes: list[Outcome]) -> Iterator[Finding]:
    for setback in outcomes:
        if setback.state in ("failed", "empty") and setback.position is not None:
            others = [own for own in outcomes if own is not setback]
            is_look_up = setback.state == "empty" or only_looks(scopes.ledger, setback.owner)
            kind = "found_in_empty" if setback.state == "empty" else "false_success"
            places = _found(scopes, setback, others) if is_look_up else _carried_on(scopes, setback, others)
            for place in places:
                if is_asserted(scopes.answer, acts, place):
                    yield fault(kind, *place, scopes.ledger.cite(setback.position))
                    break


def _carried_on(scopes: Scopes, failed: Outcome, others: list[Outcome]) -> Iterator[tuple[int, int]]:
    """A tool that is named by a noun may be a look-up, so an answer that ignores its failure is read both ways."""
    yield from _done(scopes, failed, others)
    ledger, answer = scopes.ledger, scopes.answer
    said = {word.stem for word in answer.words}
    asked = ledger.argument_words(failed.owner)
    elsewhere = set(tool_words(ledger, failed.owner)).union(asked, *(ledger.sheets[own.owner].words for own in others))
    reasons = set(filter(is_content, ledger.sheets[failed.owner].words - elsewhere))
    if failed.is_partial or admits_setback(answer) or said & reasons:
        return
    if all(
        own.state == "failed" or only_looks(ledger, own.owner) or len(tool_words(ledger, own.owner)) < 2
        for own in others
    ):
        yield from (claim.span() for claim in SUCCESS.finditer(answer.text) if claim[0].lower() in _ANY_SUCCESS)
    subject = _subject(ledger, failed, others)
    for claim in _IS_SO.finditer(answer.text):
        if any(word.stem in subject for word in answer.words_in(*scopes.clause(claim.span()))):
            yield claim.span()
    yield from _found(scopes, failed, others) if others and len(tool_words(ledger, failed.owner)) == 1 else ()


def _done(scopes: Scopes, failed: Outcome, others: list[Outcome]) -> Iterator[tuple[int, int]]:
    """Claims that the action was taken. Where another call changed something too, they must name this one's object."""
    ledger, answer = scopes.ledger, scopes.answer
    acted = [own for own in others if own.state != "failed" and not only_looks(ledger, own.owner)]
    verbs, subject = set(tool_words(ledger, failed.owner)), _subject(ledger, failed, acted)
    own_verbs = verbs.difference(*(tool_words(ledger, own.owner) for own in acted))
    told = set[str]().union(*(ledger.sheets[own.owner].words for own in others))
    is_silent = not admits_setback(answer)
    for claim in chain(DEED.finditer(answer.text), reported_deeds(answer)):
        verb = base_stem(claim["verb"])
        said = {word.stem for word in answer.words_in(*scopes.clause(claim.span("verb")))}
        is_its_verb = verb in verbs - LOOKS_UP or (is_silent and (verb in _CHANGES or bool(SUCCESS.match(claim[0]))))
        if acted or failed.is_partial:
            is_its_own = not said.isdisjoint(subject) or (verb in own_verbs and not failed.is_partial)
            is_meant = is_its_own and (is_its_verb or (is_silent and verb not in told))
        else:
            is_meant = is_its_verb and verb not in told
        if is_meant and (is_silent or not _was_done_before(ledger, failed, verb)):
            yield claim.span() if claim.re is DEED else (claim.start("verb"), scopes.clause(claim.span("verb"))[1])


def _was_done_before(ledger: Ledger, failed: Outcome, verb: str) -> bool:
    """`It was cancelled on Monday` may be why it cannot be cancelled now."""
    fields = (field for sheet in ledger.sheets[: failed.owner + 1] for field in sheet.fields)
    return any(
        (verb in field.stems and ("alreadi" in field.stems or not field.is_prose))
        or (verb in map(stem, field.key) and any(isinstance(value, Date) for value in field.values))
        for field in fields
    )


def _subject(ledger: Ledger, failed: Outcome, others: list[Outcome]) -> set[str]:
    """The words that tell what failed from what did not: of the batch's item, or else of the call's arguments."""
    at = failed.position or 0
    if any(isinstance(step, int) for step in ledger.fields[at].fact.path or ()) and failed.is_partial:
        owned = range(*ledger.starts[failed.owner : failed.owner + 2])
        item = set(np.flatnonzero(ledger.parents == ledger.parents[at]).tolist())
        own, rest = (
            {word for i in part for word in ledger.fields[i].stems or (str(ledger.fields[i].fact.value),)}
            for part in ([i for i in item if not ledger.fields[i].is_prose], set(owned) - item)
        )
        return set(filter(is_content, own - rest))
    asked = [ledger.argument_words(own.owner) for own in (failed, *others)]
    returned = (ledger.sheets[own.owner].words for own in others)
    return set(filter(is_content, asked[0].difference(*asked[1:], *returned)))


def _found(scopes: Scopes, setback: Outcome, others: list[Outcome]) -> Iterator[tuple[int, int]]:
    """With no word of the setback, a sentence on what was looked for says that there is some."""
    ledger, answer = scopes.ledger, scopes.answer
    good_news = _NOTHING_THERE - ledger.known_words
    if admits_setback(answer) or any(word.stem in good_news for word in answer.words):
        return
    topic = {*tool_words(ledger, setback.owner), *map(stem, ledger.fields[setback.position or 0].key)}
    topic -= LOOKS_UP.union(_ANY_RESULT, *(tool_words(ledger, own.owner) for own in others))
    topic = topic.difference(*(ledger.sheets[own.owner].all_words for own in others))
    for clause in answer.clauses:
        words = answer.words_in(*clause)
        is_on_topic = any(word.stem in topic and is_content(word.text) for word in words)
        exists = bool(_EXISTS.search(answer.text, *clause))
        new = _new_words(ledger, words)
        if ((is_on_topic or not others) and exists and new) or (is_on_topic and others and new > 1):
            yield words[0].start, words[-1].end


def _new_words(ledger: Ledger, words: list[Word]) -> int:
    return sum(is_content(word.text) and word.stem not in ledger.known_words for word in words)
