"""What a rewrite works from: one clean turn, and sentences and names borrowed from other groups."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from groundstream.answer.acts import Act, read_acts
from groundstream.answer.structure import Answer, Sentence, Word
from groundstream.events import SpanType
from groundstream.evidence.pieces import Exhibit
from groundstream.fitting.examples import Example
from groundstream.review import Review, review
from groundstream.text.sentences import Range
from groundstream.text.words import content_stems, is_content
from groundstream.transcripts import LabelledSpan

_DRAWS = 40
_DONORS = 8
_READ_CHARS = 1000
_COUNTED_ANSWERS = 600
_COMMON_SHARE = 0.05


class Donors:
    """Text from other answers of the same file. It is in the same style, so only the evidence tells it apart."""

    def __init__(self, examples: Iterable[Example]) -> None:
        self._answers: dict[str, list[Example]] = defaultdict(list)
        for example in examples:
            self._answers[example.origin].append(example)

    def answers(self, taker: Example, rng: random.Random) -> list[Answer]:
        pool = self._answers[taker.origin]
        drawn = rng.sample(pool, min(_DRAWS, len(pool)))
        others = [donor for donor in drawn if donor.group != taker.group]
        return [_opening(donor.turn.answer[:_READ_CHARS]) for donor in others[:_DONORS]]

    def names(self, taker: Example, rng: random.Random) -> list[str]:
        pairs = (pair for donor in self.answers(taker, rng) for pair in pairwise(donor.words))
        named = (word for before, word in pairs if before.sentence == word.sentence and word.text.istitle())
        return [
            word.text
            for word in named
            if word.text.isalpha() and is_content(word.text) and word.stem not in self.common
        ]

    @cached_property
    def common(self) -> set[str]:
        """The stems that the answers of many groups use, whatever they are about."""
        common = set()
        for pool in self._answers.values():
            answers = list({own.group: own.turn.answer for own in pool}.values())[:_COUNTED_ANSWERS]
            uses = Counter(own for answer in answers for own in content_stems(answer[:_READ_CHARS]))
            common |= {own for own, count in uses.items() if count > max(3, _COMMON_SHARE * len(answers))}
        return common


@lru_cache(maxsize=4096)
def _opening(answer: str) -> Answer:
    return Answer(answer)


def plain_statements(answer: Answer, acts: Sequence[Act] | None = None) -> list[Sentence]:
    """Whole sentences of running text that only state things."""
    acts = acts or read_acts(answer)[0]
    return [
        sentence
        for sentence in answer.sentences
        if not sentence.is_item
        and answer.text[sentence.end - 1] == "."
        and answer.text[sentence.start].isupper()
        and 4 <= len(words := answer.word_range(sentence.start, sentence.end)) <= 40
        and all(acts[word] == Act.STATEMENT for word in words)
    ]


@dataclass
class Material:
    example: Example
    exhibit: Exhibit
    donors: Donors

    @property
    def answer(self) -> Answer:
        return self.exhibit.answer

    @cached_property
    def review(self) -> Review:
        return review(self.exhibit)

    @cached_property
    def returned(self) -> set[str]:
        """The stems in tool results and sources."""
        return {word for sheet in self.review.scopes.ledger.sheets_of("result", "source") for word in sheet.words}

    @cached_property
    def known(self) -> set[str]:
        """The stems anywhere in the evidence."""
        return {word for sheet in self.review.scopes.ledger.sheets for word in sheet.all_words}

    @cached_property
    def stated_words(self) -> list[Word]:
        return [
            word for word, act in zip(self.answer.words, self.review.turn.acts, strict=True) if act == Act.STATEMENT
        ]

    def is_stated(self, place: Range) -> bool:
        words = self.answer.word_range(*place)
        return bool(words) and self.review.turn.acts[words.start] == Act.STATEMENT

    def edited(self, changes: dict[Range, str], kind: SpanType | None) -> tuple[str, list[LabelledSpan]]:
        """The answer with these places replaced, and the new text's spans if it is wrong."""
        original, text, done = self.example.turn.answer, "", 0
        spans = []
        for (start, end), new in sorted(changes.items()):
            text += original[done:start]
            spans += [LabelledSpan(len(text), len(text) + len(new), kind)] if kind else []
            text, done = text + new, end
        return text + original[done:], spans
