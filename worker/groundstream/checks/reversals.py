"""Doubt a denial, or a report of failure, for which the evidence gives no cause."""

import re
from collections.abc import Iterator
from itertools import pairwise

from groundstream.answer.structure import Word
from groundstream.evidence.endings import only_looks, tool_words
from groundstream.findings import Doubt
from groundstream.linking.turn import LinkedTurn
from groundstream.text.actions import ACTIONS, base_stem
from groundstream.text.sentences import Range
from groundstream.text.words import is_content, is_negation, stem_set

_NOT_DONE = re.compile(
    r"(?:(?:\b(?:has|have|was|were|could|did|is|are)(?: not|n['’]t)(?: yet)?(?: been| be| able to)?"
    r"|\b(?:unable|failed) to)(?: successfully)?) (?P<verb>[a-z]+)"
)
_FAILURE = re.compile(
    r"\b(?:failed|an error|unsuccessful|(?:was|were) unavailable|timed out|(?:was|were) (?:declined|rejected))\b"
)
_SETBACKS = stem_set("fail failure error unsuccessful unavailable timeout declined rejected denied invalid exception")
_SUPPOSING = stem_set("if unless whether when")
_MAX_CLAIMS, _MAX_HOLDERS = 40, 24


def reversals(turn: LinkedTurn) -> Iterator[Doubt]:
    """An action denied though its call went through, a failure that no call had, or a denial of what a result says.

    Result: Event deleted.
    Answer: The meeting could not be cancelled.
    """
    ledger, answer = turn.scopes.ledger, turn.answer
    states = {own.state for own in turn.outcomes}
    changes = [own for own in turn.outcomes if not only_looks(ledger, own.owner)]
    for said in list(_NOT_DONE.finditer(answer.text))[:_MAX_CLAIMS] if changes and "failed" not in states else ():
        verb = base_stem(said["verb"])
        akin = {verb}.union(*(own for own in ACTIONS if verb in own))
        if _is_supposed(turn, said.start()) or _is_quoted(turn, said.span()):
            continue
        objects = {word.stem for word in answer.words_in(*turn.scopes.clause(said.span())) if is_content(word.text)}
        for own in changes:
            tool = set(tool_words(ledger, own.owner))
            asked = ledger.arguments[own.owner].all_words if own.owner in ledger.arguments else set()
            if verb in tool | asked or akin & tool or (len(akin) > 1 and len(changes) == 1):
                fact = None if own.position is None else ledger.cite(own.position)
                strength = 1.0 + bool(akin & tool or verb in asked) + bool(objects & asked - {verb})
                yield Doubt("denied_deed", *said.span(), strength, fact)
                break
    has_setback = "failed" in states or any(
        _SETBACKS & own.words for own in ledger.sheets_of("result", "source", "user")
    )
    for said in [] if has_setback or not states else list(_FAILURE.finditer(answer.text))[:_MAX_CLAIMS]:
        yield from () if _is_supposed(turn, said.start()) else [Doubt("unseen_failure", *said.span())]
    denials = [word for word in answer.words if is_negation(word.text)]
    for word in denials[:_MAX_CLAIMS] if states.isdisjoint(("failed", "empty")) else ():
        yield from filter(None, [None if _is_supposed(turn, word.start) else _denied_fact(turn, word)])


def _is_supposed(turn: LinkedTurn, place: int) -> bool:
    before = turn.answer.words_in(turn.scopes.sentence((place, place + 1))[0], place)
    return any(word.stem in _SUPPOSING for word in before)


def _is_quoted(turn: LinkedTurn, place: Range) -> bool:
    pairs = set(pairwise(word.stem for word in turn.answer.words_in(*place)))
    ledger = turn.scopes.ledger
    return any(pairs <= own.pairs for own in (*ledger.sheets, *ledger.arguments.values()))


def _denied_fact(turn: LinkedTurn, denial: Word) -> Doubt | None:
    """What follows the denial stands in a result, and no passage that has it denies anything."""
    ledger, place = turn.scopes.ledger, (denial.start, denial.end)
    denied = [word for word in turn.answer.words_in(denial.end, turn.scopes.clause(place)[1]) if is_content(word.text)][
        :2
    ]
    holders = [own for word in denied for own in turn.passages.holding(word.stem)]
    keyed = [int(at) for word in denied[:1] for at in ledger.reach(f"key:{word.stem[:6]}")[:_MAX_HOLDERS]]
    if any(is_negation(word) for own in holders for word in own.passage.stems):
        return None
    if any(not ledger.fields[at].fact.value for at in keyed):
        return None
    returned = [own for own in holders if not own.is_argument and ledger.evidence[own.owner].is_retrieved]
    if not denied or not (returned or keyed):
        return None
    at = ledger.starts[returned[0].owner] + returned[0].passage.field if returned else keyed[0]
    is_next = bool(keyed) or denied[0].stem in returned[0].passage.terms
    return Doubt("denied_fact", denial.start, denied[0].end, 1.0 + is_next, ledger.cite(at))
