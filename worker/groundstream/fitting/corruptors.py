"""Seeded rewrites that put one error into a clean answer. Each gives None where it has nothing to change."""

import random
import re

from groundstream.answer.structure import Answer, Word
from groundstream.events import SpanType
from groundstream.evidence.sheet import Field
from groundstream.fitting.examples import Example
from groundstream.fitting.material import Material, plain_statements
from groundstream.fitting.placement import insert_sentence
from groundstream.linking.match import SupportFinder
from groundstream.text.opposites import OPPOSITES
from groundstream.text.sentences import Range
from groundstream.text.words import is_content, is_negation, stem
from groundstream.transcripts import LabelledSpan
from groundstream.values.types import Name

_WRONG: SpanType = "tool_output_contradiction"
_NEGATED = {
    "is": "is not",
    "are": "are not",
    "was": "was not",
    "has": "does not have",
    "offers": "does not offer",
    "provides": "does not provide",
    "accepts": "does not accept",
}
_TRAILING_ZEROS = re.compile(r"\.0+$")


def change_digit(material: Material, rng: random.Random) -> Example | None:
    """Chosen by spelling alone, so that the value checks have no say in which errors are made."""
    returned = {_bare(word) for word in material.returned}
    words = [
        word
        for word in material.answer.words
        if sum(map(str.isdecimal, word.text)) >= 2 and _bare(word.stem) in returned
    ]
    if not words:
        return None
    word = rng.choice(words)
    at = rng.choice([i for i, char in enumerate(_TRAILING_ZEROS.sub("", word.text)) if char.isdecimal()])
    digit = rng.choice([digit for digit in ("0123456789" if at else "123456789") if digit != word.text[at]])
    return _contradicting(material, {(word.start, word.end): word.text[:at] + digit + word.text[at + 1 :]})


def swap_values(material: Material, rng: random.Random) -> Example | None:
    """Exchange the same field of two records."""
    ledger, text = material.review.scopes.ledger, material.answer.text
    finder = SupportFinder(ledger)
    placed: list[tuple[Range, int]] = []
    for value, standing in material.review.values.standings[:60]:
        holders = finder.find(value).exact
        # A common word that a field happens to hold, such as `display`, is a label and no value.
        is_value = standing == "stated" and not text[value.start].islower()
        if is_value and len(holders) == 1 and ledger.is_retrieved[holder := min(holders)]:
            placed += [((value.start, value.end), holder)] if ledger.is_single[holder] else []
    clauses = {place: material.review.scopes.word_at(place).clause for place, _ in placed}
    pairs = [
        (one, other)
        for one, first in placed
        for other, second in placed
        if one[1] <= other[0]
        and _keys(ledger.fields[first]) == _keys(ledger.fields[second])
        and ledger.parents[first] != ledger.parents[second]
        and clauses[one] != clauses[other]
    ]
    if not pairs:
        return None
    one, other = rng.choice(pairs)
    return _contradicting(material, {one: text[slice(*other)], other: text[slice(*one)]})


def replace_name(material: Material, rng: random.Random) -> Example | None:
    own = [
        (value.start, value.end)
        for value, standing in material.review.values.standings
        if isinstance(value, Name) and standing == "stated" and material.answer.text[value.start].isupper()
    ]
    own = [place for place in own if all(word.stem in material.returned for word in material.answer.words_in(*place))]
    if not own:
        return None
    names = [
        donor.text[run[0].start : run[-1].end]
        for donor in material.donors.answers(material.example, rng)
        for run in _proper_runs(donor)
        if not any(word.stem in material.known for word in run)
    ]
    return _contradicting(material, {rng.choice(own): rng.choice(names)}) if names else None


def flip_boolean(material: Material, rng: random.Random) -> Example | None:
    """Negate what is said of a true or false field, or give a returned word its opposite."""
    answer = material.answer
    fields = material.review.scopes.ledger.fields
    flags = {stem(field.key[-1]) for field in fields if isinstance(field.fact.value, bool) and field.key}
    states = {word for field in fields if not field.is_prose and len(field.stems) <= 2 for word in field.stems}
    changes: list[tuple[Range, str]] = []
    for word in answer.words:
        place, lowered = (word.start, word.end), word.text.lower()
        if not material.is_stated(place):
            continue
        is_flag_value = lowered in ("yes", "no", "true", "false") and bool(flags)
        if lowered in OPPOSITES and (word.stem in states & material.returned or word.stem in flags or is_flag_value):
            if lowered != "no" or answer.text[: word.start].rstrip("* ").endswith(":"):
                changes.append((place, OPPOSITES[lowered].capitalize() if word.text.istitle() else OPPOSITES[lowered]))
        elif word.stem in flags:
            clause = answer.words_in(*answer.clauses[word.clause])
            verb = next((other for other in clause if other.text in _NEGATED and other.end < word.start), None)
            if verb and not any(is_negation(other.text) for other in clause):
                changes.append(((verb.start, word.end), _NEGATED[verb.text] + answer.text[verb.end : word.end]))
    return _contradicting(material, dict([rng.choice(changes)])) if changes else None


def add_unsupported(material: Material, rng: random.Random) -> Example | None:
    """Borrow a statement from another answer: of those that the evidence lacks, the nearest in subject."""
    candidates = []
    for donor in material.donors.answers(material.example, rng):
        for sentence in plain_statements(donor):
            content = [word for word in donor.words_in(sentence.start, sentence.end) if is_content(word.text)]
            unknown = [word for word in content if word.stem not in material.known]
            if len(unknown) >= max(3, 0.4 * len(content)):
                candidates.append((len(unknown) / len(content), donor.text[sentence.start : sentence.end]))
    if not candidates:
        return None
    text, start, end = insert_sentence(material.example.turn.answer, rng.choice(sorted(candidates)[:4])[1], rng)
    return material.example.rewritten(text, [LabelledSpan(start, end, "overgeneration")])


def _contradicting(material: Material, changes: dict[Range, str]) -> Example | None:
    text, spans = material.edited(changes, _WRONG)
    return material.example.rewritten(text, spans) if text != material.example.turn.answer else None


def _keys(field: Field) -> list[str]:
    return [step for step in field.fact.path or () if isinstance(step, str)]


def _bare(number: str) -> str:
    return _TRAILING_ZEROS.sub("", number.replace(",", ""))


def _proper_runs(answer: Answer) -> list[list[Word]]:
    runs: list[list[Word]] = []
    for before, word in zip(answer.words, answer.words[1:], strict=False):
        if word.text.istitle() and word.text.isalpha() and is_content(word.text) and before.sentence == word.sentence:
            if runs and runs[-1][-1] is before and word.start - before.end == 1:
                runs[-1].append(word)
            else:
                runs.append([word])
    return [run for run in runs if not answer.text[run[-1].end :].lstrip("*").startswith(":")]
