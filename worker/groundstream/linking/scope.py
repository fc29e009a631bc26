"""What a place in the answer is talking about, as labels that reach fields of the ledger."""

import math
from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from groundstream.answer.structure import Answer, Word
from groundstream.evidence.ledger import Ledger, Positions
from groundstream.evidence.sheet import MAX_NAME_WORDS, cue, labels_of, name_key
from groundstream.text.memo import by_word
from groundstream.text.sentences import Range
from groundstream.text.words import is_content, stem
from groundstream.values import find_values
from groundstream.values.types import Date, Identifier, Name, Value

_Labelled = tuple[int, int, str]

_NEARNESS = 0.7
_MAX_REACH_CHARS = 400


class Scopes:
    """The values that an answer states, and the widening rings of text around each."""

    def __init__(self, answer: Answer, ledger: Ledger) -> None:
        self.answer = answer
        self.ledger = ledger
        stated = [value for value in find_values(answer.unnumbered) if answer.word_range(value.start, value.end)]
        self.values = _outermost([*stated, *self._names()])
        self._starts = [value.start for value in self.values]
        self._ring_labels: dict[Range, list[_Labelled]] = {}
        self._pointers: dict[str, tuple[Positions, float, float]] = {}

    def word_at(self, place: Range) -> Word:
        return self.answer.word_from(place[0])

    def clause(self, place: Range) -> Range:
        return _near(self.answer.clauses[self.word_at(place).clause], place)

    def sentence(self, place: Range) -> Range:
        sentence = self.answer.sentences[self.word_at(place).sentence]
        return _near((sentence.start, sentence.end), place)

    def values_in(self, ring: Range) -> list[Value]:
        return self.values[bisect_left(self._starts, ring[0]) : bisect_left(self._starts, ring[1])]

    def rings(self, place: Range) -> list[Range]:
        """The clause, the sentence up to it, the sentence, the line up to it, then the lines that it stands under."""
        sentence = self.answer.sentences[self.word_at(place).sentence]
        clause, whole = self.clause(place), _near((sentence.start, sentence.end), place)
        line = _near((sentence.line[0], whole[1]), place)
        above = [(start, min(end, start + _MAX_REACH_CHARS)) for start, end in sentence.outline]
        return list(dict.fromkeys([clause, *self.column(place), (whole[0], clause[1]), whole, line, *above]))

    def labels(self, ring: Range, place: Range) -> set[str]:
        """The ring's labels, apart from those of the place itself."""
        if ring not in self._ring_labels:
            known = self.ledger.labels
            values = [
                (own.start, own.end, label)
                for own in self.values_in(ring)
                for label in labels_of(own)
                if label in known
            ]
            self._ring_labels[ring] = values + [
                (word.start, word.end, label)
                for word in self.answer.words_in(*ring)
                for label in _labels_of_word(word.text)
                if label in known
            ]
        first, last = place
        return {label for start, end, label in self._ring_labels[ring] if end <= first or start >= last}

    def relevance(self, place: Range) -> np.ndarray:
        """For each field, how strongly the text around the place points at it. Rare and near labels count most."""
        reaches, weights, seen = [], [], set[str]()
        for distance, ring in enumerate(self.rings(place)):
            for label in sorted(self.labels(ring, place) - seen):
                seen.add(label)
                reach, weight, rarity = self._pointers.get(label) or self._pointer(label)
                reaches.append(reach)
                weights.append(weight * _NEARNESS**distance * rarity)
        if not reaches:
            return np.zeros(len(self.ledger.fields))
        shares = np.array(weights).repeat(list(map(len, reaches)))
        return np.bincount(np.concatenate(reaches), shares, len(self.ledger.fields))

    def _pointer(self, label: str) -> tuple[Positions, float, float]:
        reach, weight = self.ledger.reach(label), 0.5 if label.startswith("word:") else 1.0
        self._pointers[label] = reach, weight, 1 + 0.2 * math.log(len(self.ledger.fields) / len(reach))
        return self._pointers[label]

    def column(self, place: Range) -> list[Range]:
        """The heading of a table cell's column."""
        sentence = self.answer.sentences[self.word_at(place).sentence]
        if not sentence.table_header:
            return []
        start, end = sentence.table_header
        cells = self.answer.text[start:end].split("|")
        number = self.answer.text.count("|", sentence.line[0], place[0])
        start += sum(len(cell) + 1 for cell in cells[:number])
        return [(start, start + len(cells[number]))] if number < len(cells) else []

    def row(self, place: Range) -> list[Range]:
        """The first cell of a table cell's row."""
        sentence = self.answer.sentences[self.word_at(place).sentence]
        end = self.answer.text.find("|", sentence.line[0] + 1, place[0]) if sentence.table_header else -1
        return [(sentence.line[0], end)] if end > 0 else []

    def _names(self) -> Iterator[Name]:
        lengths, words, stems = self.ledger.name_lengths, self.answer.words, self.answer.stems
        reached = 0
        for position in [position for position, own in enumerate(stems) if own in lengths]:
            if position < reached:
                continue
            following = stems[position : position + MAX_NAME_WORDS]
            sizes = (size for size in lengths[following[0]] if size <= len(following))
            if size := max((size for size in sizes if name_key(following[:size]) in self.ledger.names), default=0):
                yield Name(words[position].start, words[position + size - 1].end, name_key(following[:size]))
                reached = position + size


@by_word
def _labels_of_word(word: str) -> tuple[str, ...]:
    return (cue(word), f"word:{stem(word)}") if is_content(word) else ()


def _outermost(values: list[Value]) -> list[Value]:
    """The `4` of a name such as `Terminal 4` is no number, and a word inside a URL is no name."""
    kept: list[Value] = []
    for value in sorted(values, key=lambda value: (value.start, -value.end)):
        is_inside = bool(kept) and value.end <= kept[-1].end
        if not is_inside or (isinstance(kept[-1], Name) and isinstance(value, Identifier | Date)):
            kept.append(value)
    return kept


def _near(ring: Range, place: Range) -> Range:
    if place[0] - ring[0] <= _MAX_REACH_CHARS >= ring[1] - place[1]:
        return ring
    return max(ring[0], place[0] - _MAX_REACH_CHARS), min(ring[1], place[1] + _MAX_REACH_CHARS)
