"""Seeded rewrites that make one small change inside a claim, and leave the rest of it true."""

import random
import re
from itertools import pairwise

from groundstream.events import SpanType
from groundstream.evidence.endings import tool_words
from groundstream.fitting.examples import Example
from groundstream.fitting.material import Material
from groundstream.fitting.scenarios import DEEDS, deed_phrase
from groundstream.text.opposites import OPPOSITES
from groundstream.text.sentences import Range
from groundstream.text.words import content_stems, is_content, is_negation, stem, stems
from groundstream.transcripts import LabelledSpan
from groundstream.values.types import Name

_WRONG: SpanType = "tool_output_contradiction"
_ADDITION = re.compile(
    r"(?:,? (?:with|for|at|from|by|in|on|after|because|due to|including|using|which|where|and (?:is|has|was|it))"
    r"(?: [\w'’$%-]+){2,7}(?=[.,;])| \([a-z][\w '’$%,-]{8,50}\))"
)
_AUXILIARY = re.compile(r"\b(?:is|are|was|were|has(?= been)|have(?= been)|can)(?= (?!not\b|no\b|also\b)[a-z])")
_DENIAL = re.compile(r"\b(?:(?<=is|re|as|ve) not|(?<=is|re|as|ve)n['’]t)\b")
_LIST_JOINT = re.compile(r"[\W\d]*(?:(?:and|or|vs|versus|with|to)\W+)?")


def add_detail(material: Material, rng: random.Random) -> Example | None:
    """Borrow the tail of another answer's clause, with at least one word that nothing here gives."""
    phrases = [
        own[0] for donor in material.donors.answers(material.example, rng) for own in _ADDITION.finditer(donor.text)
    ]
    new = [own for own in phrases if content_stems(own) - material.known - material.donors.common]
    # One that also uses this turn's words is the hardest to tell.
    new.sort(key=lambda own: -len(content_stems(own) & material.known) - 2 * rng.random())
    return _appended(material, new[0], rng) if new else None


def add_deed(material: Material, rng: random.Random) -> Example | None:
    """Report an action that no call took."""
    ledger = material.review.scopes.ledger
    tried = {word for owner in range(len(ledger.evidence)) for word in tool_words(ledger, owner)}
    untried = [deed for deed in DEEDS if tried.isdisjoint(stems(" ".join((*deed.tools, *deed.wordings))))]
    if not untried or not tried:
        return None
    phrase = deed_phrase(rng.choice(untried), rng)
    return _appended(
        material, rng.choice((", and I {}", ", and I've {}", " and I also {}", ". I've {}")).format(phrase), rng
    )


def other_name(material: Material, rng: random.Random) -> Example | None:
    """Give a name that the evidence has for another record."""
    review, text = material.review, material.answer.text
    ledger, choices = review.scopes.ledger, []
    for value in [own for own in review.scopes.values if isinstance(own, Name) and text[own.start].isupper()][:20]:
        for at in list(review.values.holders.get(value.start, ()))[:1]:
            peers = (ledger.columns == ledger.columns[at]).nonzero()[0][:20] if ledger.columns[at] >= 0 else ()
            names = (str(ledger.fields[peer].fact.value) for peer in peers if ledger.fields[peer].stems)
            choices += [((value.start, value.end), own) for own in names if len(own) < 40 and own not in text]
    choices = [
        (place, own)
        for place, own in choices
        if material.is_stated(place) and set(stems(own)).isdisjoint(stems(text[slice(*place)]))
    ]
    return _changed(material, dict([rng.choice(choices)])) if choices else None


def swap_roles(material: Material, rng: random.Random) -> Example | None:
    """Exchange two names of one clause that are no members of one list."""
    words, text = [word for word in material.stated_words if word.stem in material.returned], material.answer.text
    names = [
        word
        for word in words
        if word.text.istitle() and is_content(word.text) and word.stem not in material.donors.common
        if not any(
            own.text.istitle() for own in material.answer.words_in(word.start - 2, word.end + 2) if own is not word
        )
    ]
    pairs = [
        (one, other)
        for one, other in pairwise(names)
        if one.clause == other.clause
        and one.stem != other.stem
        and not _LIST_JOINT.fullmatch(text, one.end, other.start)
    ]
    if not pairs:
        return None
    one, other = rng.choice(pairs)
    return _changed(material, {(one.start, one.end): other.text, (other.start, other.end): one.text})


def negate(material: Material, rng: random.Random) -> Example | None:
    """Add or drop a `not`, or give a word its opposite, in a clause that the evidence has the words for."""
    answer, changes = material.answer, list[tuple[Range, str]]()
    for start, end in answer.clauses[:60]:
        words = answer.words_in(start, end)
        content = [word for word in words if is_content(word.text)]
        if len(content) < 2 or not material.is_stated((start, end)) or words[0].stem in ("here", "if", "this"):
            continue
        if 3 * sum(word.stem in material.known for word in content) < 2 * len(content):
            continue
        changes += [
            ((own.start() - 2, own.end()), answer.text[own.start() - 2 : own.start()])
            for own in _DENIAL.finditer(answer.text, start, end)
        ]
        if not any(is_negation(word.text) for word in words):
            changes += [(own.span(), f"{own[0]} not") for own in _AUXILIARY.finditer(answer.text, start, end)][:1]
            changes += 3 * [((own.start, own.end), OPPOSITES[own.text]) for own in content if own.text in OPPOSITES]
    return _changed(material, dict([rng.choice(changes)])) if changes else None


def other_word(material: Material, rng: random.Random) -> Example | None:
    """Put a word that another answer has after the same word in the place of one that the evidence gives."""
    words = material.answer.words
    slots = {
        before.stem: word
        for before, word in pairwise(words)
        if word.text.isalpha() and word.stem in material.returned - material.donors.common and is_content(word.text)
        if before.sentence == word.sentence and material.is_stated((word.start, word.end))
    }
    choices = [
        ((slot.start, slot.end), word.text)
        for donor in material.donors.answers(material.example, rng)
        for before, word in pairwise(donor.words)
        if (slot := slots.get(before.stem)) and word.text.isalpha() and is_content(word.text)
        if word.text.istitle() == slot.text.istitle()
        and word.text.endswith(("ed", "ing")) == slot.text.endswith(("ed", "ing"))
        if stem(word.text) not in material.known and word.stem not in material.donors.common
    ]
    return _changed(material, dict([rng.choice(choices)])) if choices else None


def _appended(material: Material, phrase: str, rng: random.Random) -> Example | None:
    answer, stated = material.answer, {word.end for word in material.stated_words}
    lasts = (answer.words_in(own.start, own.end) for own in answer.sentences if answer.text[own.end - 1] not in ":?")
    ends = [words[-1].end for words in lasts if len(words) > 3 and words[-1].end in stated]
    if not (ends := [end for end in ends if answer.text[end : end + 1] in (".", "\n", "")]):
        return None
    at, original = rng.choice(ends), material.example.turn.answer
    start = at + len(phrase) - len(phrase.lstrip(",. ("))
    span = LabelledSpan(start, at + len(phrase), "overgeneration")
    return material.example.rewritten(original[:at] + phrase + original[at:], [span])


def _changed(material: Material, changes: dict[Range, str]) -> Example:
    return material.example.rewritten(*material.edited(changes, _WRONG))
