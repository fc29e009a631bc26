"""The words of many rows as one table, and fitting on it fold by fold."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from groundstream.fitting.rows import FOLDS, Row
from groundstream.progress import Track
from groundstream.readers.base import Floats
from groundstream.readers.hints import suspect_words
from groundstream.readers.observation import Flags
from groundstream.scoring.scores import MISSING_TOOL

Head = TypeVar("Head")

# Most words are plainly right. A sample of them, weighted up, teaches as much in less time.
_PLAIN_SHARE = 0.12
_MANY_WORDS = 50_000


class WordTable:
    def __init__(self, rows: Sequence[Row], is_judged: Sequence[Flags], seed: int) -> None:
        sizes = [len(row.labels) for row in rows]
        labels = np.concatenate([row.labels for row in rows])
        self.starts = np.cumsum([0, *sizes])
        self.labels = labels[:, :MISSING_TOOL]
        self.folds = np.repeat([row.fold for row in rows], sizes)
        self.weights = np.repeat([row.weight * row.has_word_labels for row in rows], sizes).astype(np.float32)
        self.weights *= np.concatenate(is_judged) & ~labels[:, MISSING_TOOL]
        is_plain = ~self.labels.any(1) & ~np.concatenate([suspect_words(row.seen) for row in rows])
        share = _PLAIN_SHARE if len(labels) > _MANY_WORDS else 1.0
        is_drawn = np.random.default_rng(seed).random(len(labels)) < share
        self.sampled_weights = (self.weights * np.where(is_plain, is_drawn / share, 1)).astype(np.float32)

    def split(self, values: Floats) -> list[Floats]:
        return np.split(values, self.starts[1:-1])

    def cross_fit(
        self, fit: Callable[[Flags], Head], predict: Callable[[Head, Flags], Floats], what: str, track: Track
    ) -> tuple[Head, Floats]:
        """A head fitted on every word, and each word's logits from a head that never saw its group."""
        logits = np.zeros(self.labels.shape, dtype=np.float32)
        for fold in track(range(FOLDS + 1), what, FOLDS + 1):
            is_tested = self.folds == fold
            if is_tested.any() or fold == FOLDS:
                head = fit(~is_tested)
            if is_tested.any():
                logits[is_tested] = predict(head, is_tested)
        return head, logits
