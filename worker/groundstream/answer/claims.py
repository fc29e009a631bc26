"""An answer as claims: each a sentence, a list item or a table row, with what it is about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from groundstream.answer.structure import Answer, Sentence
from groundstream.facts import Fact, Link
from groundstream.text.sentences import Range, pieces
from groundstream.values.types import Value

_CLAIM_BYTES = 320
_SUBJECT_CHARS = 70
_DECORATION = re.compile(r"[*_`#]{2,}|[*`#]")


@dataclass(frozen=True, slots=True)
class Claim:
    """Offsets count code points in the whole answer. The linker fills in the last three fields."""

    start: int
    end: int
    text: str
    # The headings, lead-ins or column names that it stands under.
    subject: str | None = None
    # The numbers, dates, times, ids and names in it.
    mentions: tuple[Value, ...] = ()
    links: tuple[Link, ...] = ()
    # The few facts that bear on it most, the best first.
    facts: tuple[Fact, ...] = ()


def find_claims(answer: Answer) -> Iterator[Claim]:
    """Every word of the answer lies in one, talk included."""
    for sentence in answer.sentences:
        for start, end in _parts(answer, sentence):
            if answer.word_range(start, end):
                yield Claim(start, end, answer.text[start:end], _subject(answer, sentence, start))


def plain(text: str) -> str:
    return " ".join(_DECORATION.sub("", text).split())


def _parts(answer: Answer, sentence: Sentence) -> Iterator[Range]:
    """A long sentence is cut between clauses where it can be, and never inside a word."""
    start, words = sentence.start, answer.words_in(sentence.start, sentence.end)
    while (first := next(pieces(answer.text, (start, sentence.end), _CLAIM_BYTES)))[1] < sentence.end:
        inside = answer.words_in(start, first[1])
        if not inside or inside[-1] is words[-1]:
            break
        opening = next(word for word in inside if word.clause == inside[-1].clause)
        cut = opening.start if opening.start > (start + first[1]) // 2 else answer.word_from(inside[-1].end).start
        yield start, start + len(answer.text[start:cut].rstrip())
        start = cut
    yield start, sentence.end


def _subject(answer: Answer, sentence: Sentence, start: int) -> str | None:
    if sentence.table_header:
        return plain(answer.text[slice(*sentence.table_header)])[: 2 * _SUBJECT_CHARS]
    parts = [_ending(answer.text[slice(*parent)]) for parent in reversed(sentence.outline[:2])]
    parts = parts if sentence.is_item or not parts or parts[-1].endswith(":") else parts[-1:]
    if sentence.is_item and start > sentence.line[0]:
        parts = [*parts[-1:], plain(answer.text[sentence.line[0] : start][: 2 * _SUBJECT_CHARS])[:_SUBJECT_CHARS]]
    return " ".join(parts) or None


def _ending(line: str) -> str:
    """A lead-in names its list last."""
    text = plain(line[-4 * _SUBJECT_CHARS :]).rpartition(". ")[2]
    return text if len(text) <= _SUBJECT_CHARS else text[-_SUBJECT_CHARS:].partition(" ")[2]
