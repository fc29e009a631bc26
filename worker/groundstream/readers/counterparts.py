"""Look from each line back at the field that it stands for. New words matter more where that field is left out."""

from itertools import pairwise

import numpy as np

from groundstream.answer.structure import Sentence, Word
from groundstream.evidence.dossier import cumulative
from groundstream.evidence.ledger import Ledger
from groundstream.evidence.sheet import cue
from groundstream.review import Review
from groundstream.text.words import is_content

_LABEL_WORDS = 5
_MAX_LINES = 300
_MAX_PASSAGE_WORDS = 60
_MAX_PASSAGES = 400
_MIN_SHARED = 2


def counterparts(review: Review, is_novel: np.ndarray) -> dict[str, np.ndarray]:
    """Each column is from 0 to 1, and is 0 where a word has no counterpart.

    - `label_kept`, `label_lost`: in `Label: value`, how much of the field with that key the value gives, and lacks.
    - `label_borrowed`: how much more it gives of the same field in another record.
    - `passage_kept`, `passage_lost`: how much of the nearest text a sentence gives, and the whole answer lacks.
    """
    answer = review.scopes.answer
    names = ("label_kept", "label_lost", "label_borrowed", "passage_kept", "passage_lost")
    columns = {name: np.zeros(len(answer.words), dtype=np.float32) for name in names}
    reader = _Reader(review)
    for sentence in answer.sentences[:_MAX_LINES]:
        places = answer.word_range(sentence.start, sentence.end)
        words = answer.words[places.start : places.stop]
        if (size := _label_size(answer.text, words)) and (
            found := reader.by_label(words[:size], words[size:], sentence)
        ):
            own = slice(places.start + size, places.stop)
            columns["label_kept"][own], columns["label_borrowed"][own] = found
            columns["label_lost"][own] = 1 - found[0]
        own = slice(places.start, places.stop)
        if is_novel[own].any():
            columns["passage_kept"][own], columns["passage_lost"][own] = reader.by_wording(words)
    return columns


def _label_size(text: str, words: list[Word]) -> int:
    gaps = (text[word.end : after.start] for word, after in pairwise(words[: _LABEL_WORDS + 1]))
    return next((size for size, gap in enumerate(gaps, 1) if ":" in gap and " " in gap), 0)


class _Reader:
    def __init__(self, review: Review) -> None:
        self._review, self._ledger = review, review.scopes.ledger
        self._keyed: dict[frozenset[str], list[int]] = {}
        self._said = {word.stem for word in review.scopes.answer.words}

    def by_label(self, label: list[Word], value: list[Word], sentence: Sentence) -> tuple[float, float] | None:
        fields = self._fields_for(frozenset(cue(word.text) for word in label if is_content(word.text)))
        if not fields:
            return None
        said, holders = {word.stem for word in value}, self._review.values.holders
        stated = self._review.scopes.values_in((value[0].start, sentence.end))
        held = {position for own in stated for position in holders.get(own.start, ())}
        shares = np.array([1.0 if at in held else _share(self._ledger.fields[at].stems, said) for at in fields])
        if shares.min() == shares.max():
            return float(shares[0]), 0.0
        relevance = self._review.scopes.relevance((value[0].start, sentence.end))[fields]
        kept = float(shares[relevance >= relevance.max() - 1e-6].max())
        return kept, float(shares.max()) - kept

    def _fields_for(self, cues: frozenset[str]) -> list[int]:
        """The fields whose key is most like the label. Flags have no wording to compare."""
        if cues not in self._keyed:
            ledger, likeness = self._ledger, {}
            for at in {int(at) for own in cues for at in ledger.reach(own)[-_MAX_PASSAGES:]}:
                field = ledger.fields[at]
                key = set(map(cue, field.key))
                if ledger.is_retrieved[at] and (field.stems or field.values) and 2 * len(key & cues) >= len(cues):
                    likeness[at] = len(key & cues) / len(key | cues)
            best = max(likeness.values(), default=0)
            self._keyed[cues] = sorted(at for at, own in likeness.items() if own == best)
        return self._keyed[cues]

    def by_wording(self, words: list[Word]) -> tuple[float, float]:
        said = {word.stem for word in words}
        near = [(own, size) for own in _passages(self._ledger) if (size := len(own & said)) >= _MIN_SHARED]
        nearest = max(near, key=lambda entry: entry[1] ** 2 / len(entry[0]), default=(None, 0))[0]
        if nearest is None:
            return 0.0, 0.0
        return len(nearest & said) / len(nearest), len(nearest - self._said) / len(nearest)


@cumulative(lambda earlier, later: (earlier + later)[-_MAX_PASSAGES:])
def _passages(ledger: Ledger, first: int) -> list[set[str]]:
    fitting = [own for _, own in ledger.returned_from(first) if _MIN_SHARED < len(own.stems) <= _MAX_PASSAGE_WORDS]
    return [set(filter(is_content, own.stems)) for own in fitting[-_MAX_PASSAGES:]]


def _share(stems: tuple[str, ...], said: set[str]) -> float:
    return sum(stem in said for stem in stems) / len(stems) if stems else 0.0
