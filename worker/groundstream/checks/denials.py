"""Check a clause that repeats a result's prose for a `not` that was added or dropped."""

from collections.abc import Iterator
from operator import or_

from groundstream.evidence.dossier import cumulative
from groundstream.evidence.ledger import Ledger
from groundstream.findings import Finding, fault
from groundstream.linking.turn import LinkedTurn
from groundstream.text.sentences import clauses, sentences
from groundstream.text.states import IRREAL
from groundstream.text.words import is_content, is_negation, stem, stem_set, stems, word_pattern

_MIN_WORDS = 3
_MAX_FIELDS = 8
_MAX_FIELD_CHARS = 2000
# With one of these, a clause may deny and affirm the same words.
_QUALIFIERS = (IRREAL - stem_set("be can to will")) | stem_set("only except all every always after than just yet")
_VEILED_DENIALS = stem_set("non unable fail free avoid prevent stop hardly rarely refuse instead zero")
_UNCLEAR = _QUALIFIERS | _VEILED_DENIALS


def denials(turn: LinkedTurn) -> Iterator[Finding]:
    """A sentence repeated from a result with a `not` added or dropped.

    Result: Opened software is not refundable.
    Answer: Opened software is refundable.
    """
    scopes = turn.scopes
    answer, ledger = scopes.answer, scopes.ledger
    for clause in answer.clauses if ledger.has_prose else ():
        words = answer.words_in(*clause)
        topic = {word.stem for word in words if is_content(word.text)}
        if len(topic) < _MIN_WORDS or not topic <= _prose_words(ledger):
            continue
        sentence = answer.words_in(*scopes.sentence(clause))
        denials = [word for word in words if is_negation(word.text)]
        # A denial earlier in the sentence may reach this clause too.
        earlier = any(is_negation(word.text) for word in sentence if word.end <= clause[0])
        if earlier or any(word.stem in _UNCLEAR for word in sentence):
            continue
        rarest, *others = sorted((ledger.reach(f"word:{own}") for own in topic), key=len)
        holders = rarest[ledger.is_retrieved[rarest]]
        for reach in others:
            holders = holders[ledger.among(holders, reach)] if len(holders) else holders
        if not 0 < len(holders) <= _MAX_FIELDS:
            continue
        readings = {own for at in holders for own in _denies(ledger.fields[at].fact.value, topic)}
        if readings == {not denials}:
            place = (denials[0].start, denials[0].end) if denials else (words[0].start, words[-1].end)
            yield fault("flipped_claim", *place, ledger.cite(int(holders[0])))


@cumulative(or_)
def _prose_words(ledger: Ledger, first: int) -> set[str]:
    return set[str]().union(*(own.stems for _, own in ledger.returned_from(first) if own.is_prose))


def _denies(text: str, topic: set[str]) -> Iterator[bool | None]:
    """For each clause on the topic, whether it denies it, or None where that is unclear."""
    pattern = word_pattern(text)
    for sentence in sentences(text, (0, min(len(text), _MAX_FIELD_CHARS))):
        for clause in clauses(text, sentence) if topic.issubset(stems(text[slice(*sentence)])) else ():
            words = pattern.findall(text, *clause)
            held = list(map(stem, words))
            if not topic.issubset(held):
                continue
            denials = sum(map(is_negation, words))
            extra = {own for own, word in zip(held, words, strict=True) if is_content(word)} - topic
            whole = pattern.findall(text, *sentence)
            is_plain = _UNCLEAR.isdisjoint(map(stem, whole)) and text[sentence[1] - 1] != "?"
            is_plain = is_plain and denials == sum(map(is_negation, whole)) < 2
            yield bool(denials) if is_plain and len(extra) <= 1 else None
