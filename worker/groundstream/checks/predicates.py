"""Doubt the state that a clause gives its subject, where the subject's own record or line holds another."""

import re
from collections.abc import Iterator

from groundstream.answer.structure import Word
from groundstream.evidence.endings import only_looks
from groundstream.evidence.passages import Passage, Placed, as_name, term_of
from groundstream.findings import Doubt
from groundstream.linking.turn import LinkedTurn
from groundstream.text.opposites import OPPOSITE_STEMS
from groundstream.text.states import IRREAL, PASSED_THROUGH, STATE_SETS
from groundstream.text.words import is_content, is_negation

_PREDICATE = re.compile(
    r"(?:\b(?P<verb>is|are|was|were|has|have|remains?|shows? as)|['’](?:s|re))"
    r"(?: (?:now|still|also|already|currently|been|an?))*"
    r"[ *`'\"]+(?P<word>[A-Za-z]{3,})"
)
_STATE_KEYS = frozenset("status state stage phase result outcome conclusion".split())
_MAX_CLAIMS, _MAX_HOLDERS, _SUBJECT_WORDS = 40, 4, 8


def predicates(turn: LinkedTurn) -> Iterator[Doubt]:
    """A state that is not the one in the record or line of its subject.

    Result: washer finished\\ndryer stopped, 38 min left
    Answer: The dryer is running.
    """
    answer = turn.answer
    for said in list(_PREDICATE.finditer(answer.text))[:_MAX_CLAIMS]:
        word = answer.word_from(said.start("word"))
        before = answer.words_in(turn.scopes.sentence(said.span())[0], said.start())[-_SUBJECT_WORDS:]
        own_clause = [own for own in before if own.clause == word.clause]
        if not is_content(word.text) or any(is_negation(own.text) or own.stem in IRREAL for own in own_clause):
            continue
        if holders := _subject(turn, own_clause or before):
            yield from filter(None, [_other_state(turn, word, holders, said["verb"] in ("was", "were"))])


def _subject(turn: LinkedTurn, words: list[Word]) -> list[Placed]:
    """The few passages that the nearest name, id or telling word points at."""
    if not words:
        return []
    evidence, values = turn.scopes.ledger.evidence, turn.scopes.values_in((words[0].start, words[-1].end))
    terms = [*filter(None, map(term_of, reversed(values))), *(own.stem for own in reversed(words))]
    for term in terms:
        holders = [*turn.passages.holding(term), *turn.passages.holding(as_name(term))]
        holders = [own for own in holders if not own.is_argument and evidence[own.owner].is_retrieved]
        if 0 < len(holders) <= _MAX_HOLDERS:
            return holders
    return []


def _other_state(turn: LinkedTurn, word: Word, holders: list[Placed], is_past: bool) -> Doubt | None:
    ledger, owner = turn.scopes.ledger, holders[-1].owner
    about = [own for holder in holders for own in _about(holder.passage)]
    held = {stem for own in about for stem in own.stems}
    sets = [states for states in STATE_SETS if word.stem in states]
    if word.stem in held or any(states.get(own) == states[word.stem] for states in sets for own in held):
        return None
    if (is_past and word.stem in PASSED_THROUGH) or _was_done_since(turn, owner):
        return None
    said = {own.stem for own in turn.answer.words_in(*turn.scopes.sentence((word.start, word.end)))}
    rivals = {OPPOSITE_STEMS.get(word.stem), *(own for states in sets for own in states)} - said
    for passage in _about(holders[-1].passage):
        at = ledger.starts[owner] + passage.field
        is_state = passage.is_whole_field and not _STATE_KEYS.isdisjoint(ledger.fields[at].key[-1:])
        is_left_out = is_state and len(passage.stems) in (1, 2) and set(turn.answer.stems).isdisjoint(passage.stems)
        is_rival = not rivals.isdisjoint(passage.stems) and not any(map(is_negation, passage.stems))
        if is_rival or (is_left_out and sets and not word.text.endswith("ly")):
            fact = ledger.cite(at) if passage.is_whole_field else ledger.cite_line(at, passage.text)
            return Doubt("other_predicate", word.start, word.end, 0.75 if is_rival else 0.3, fact)
    return None


def _about(passage: Passage) -> list[Passage]:
    return passage.fellows[:40] if passage.is_whole_field else [passage]


def _was_done_since(turn: LinkedTurn, owner: int) -> bool:
    """A later call may have changed the state, and say so in other words."""
    ledger = turn.scopes.ledger
    later = (own for own in turn.outcomes if own.owner > owner and own.state != "failed")
    return any(not only_looks(ledger, own.owner) for own in later)
