"""Check words that name a state, such as `pending` or `sunny`, against the fields that hold one."""

import re
from collections.abc import Iterator
from itertools import pairwise
from operator import or_

from groundstream.evidence.dossier import cumulative
from groundstream.evidence.ledger import Ledger
from groundstream.findings import Confirmed, Finding, fault
from groundstream.linking.scope import Scopes
from groundstream.linking.turn import LinkedTurn
from groundstream.text.sentences import Range
from groundstream.text.states import ACTIONS, IRREAL, STATE_PHRASES, STATE_SETS
from groundstream.text.words import is_negation, stem_set

_STATE_WORDS = 3
_ANY_STATE = frozenset[str]().union(*STATE_SETS)
_STEP_DONE = re.compile(r"\b(?:change|update|modification|swap|switch)s? (?:is|are) (?:now )?(?:completed?|done)$")
_OBJECT = re.compile(r" (?:the|an?|your|it|them|this|that)\b")
_FAILURES = stem_set("failed failure")


def states(turn: LinkedTurn) -> Iterator[Finding | Confirmed]:
    """A state, colour or size where the field holds another of its kind.

    Result: {"type": "train", "status": "delayed"}
    Answer: The train is on time.
    """
    # The answer names one state, a field holds another of the same set, and the answer never names that one.
    scopes, outcomes = turn.scopes, turn.outcomes
    answer, ledger = scopes.answer, scopes.ledger
    said = [(word.stem, (word.start, word.end)) for word in answer.words if word.stem in _ANY_STATE]
    for i, pair in enumerate(pairwise(answer.stems)):
        if pair in STATE_PHRASES:
            said.append((STATE_PHRASES[pair], (answer.words[i].start, answer.words[i + 1].end)))
    if not said:
        return
    heard = _heard(ledger)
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
        yield from (Confirmed(*place, is_loose=True) for place in synonyms)
        if not (unheard := named - returned):
            continue
        held = ((at, {states[word] for word in ledger.fields[at].stems if word in states}) for at in _stating(ledger))
        unsaid = [at for at, own in held if own and not own & named]
        for word, place in said if unsaid else ():
            if states.get(word) in unheard and _is_asserted(scopes, place):
                at = unsaid[scopes.relevance(place)[unsaid].argmax()]
                # What was `submitted successfully` may well be pending.
                is_manner = answer.text[slice(*place)].lower() == "successfully"
                # So may an order whose `change is complete`.
                is_manner = is_manner or bool(_STEP_DONE.search(answer.text, max(0, place[0] - 30), place[1]))
                if not is_manner or "failed" in map(states.get, ledger.fields[at].stems):
                    found[place] = fault("other_state", *place, ledger.cite(at))
    yield from found.values()


@cumulative(or_)
def _heard(ledger: Ledger, first: int) -> set[str]:
    sheets = ledger.sheets_of("result", "source", "user", first=first)
    return {word for sheet in sheets for word in sheet.all_words & _ANY_STATE}


@cumulative()
def _stating(ledger: Ledger, first: int) -> list[int]:
    """Outside a list, `success` is about the call, and not about the thing that it acted on."""
    return [
        at
        for at, field in ledger.returned_from(first)
        if field.fact.path and len(field.stems) <= _STATE_WORDS and not _ANY_STATE.isdisjoint(field.stems)
        if field.stems != ("success",) or any(isinstance(step, int) for step in field.fact.path)
    ]


def _is_asserted(scopes: Scopes, place: Range) -> bool:
    own = scopes.word_at(place)
    if own.stem in ACTIONS and not own.text.lower().endswith("ed"):
        return False
    before = scopes.answer.words_in(scopes.clause(place)[0], place[0])
    # `Opening the window` is a thing to do.
    if not before and own.text.endswith("ing") and _OBJECT.match(scopes.answer.text, place[1]):
        return False
    # `All done!` closes a task, and is no record's state.
    if own.text.lower() == "done" and all(word.stem == "all" for word in before):
        return False
    return not any(is_negation(word.text) or word.stem in IRREAL for word in before)
