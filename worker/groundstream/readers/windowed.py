"""Make a detector of a model pass: cut answers into windows, and pool the tokens back into words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from groundstream.answer.structure import Answer
from groundstream.evidence.pieces import Exhibit
from groundstream.linking.windows import Window, windows
from groundstream.readers.base import Floats, ModelPass, Pooling, Reading, TokenFeatures


@dataclass(frozen=True)
class WindowedDetector:
    model: ModelPass
    evidence_bytes: int

    def read(self, exhibits: Sequence[Exhibit]) -> list[Reading]:
        plans = [windows(exhibit, self.evidence_bytes) for exhibit in exhibits]
        tokens = iter(self.model.run([window for own, _ in plans for window in own]))
        return [
            Reading(self._pooled(exhibit.answer, own, [next(tokens) for _ in own]), coverage)
            for exhibit, (own, coverage) in zip(exhibits, plans, strict=True)
        ]

    def _pooled(self, answer: Answer, own: list[Window], tokens: list[TokenFeatures]) -> dict[str, Floats]:
        offsets = np.concatenate([part.offsets + window.offset for window, part in zip(own, tokens, strict=True)])
        first = np.searchsorted(offsets[:, 1], [word.start for word in answer.words], side="right")
        first = np.minimum(first, len(offsets) - 1)
        stop = np.maximum(np.searchsorted(offsets[:, 0], [word.end for word in answer.words]), first + 1)
        return {
            name: _pool(np.concatenate([part.blocks[name] for part in tokens]), first, stop, how)
            for name, how in self.model.pooling.items()
        }


def _pool(rows: Floats, first: np.ndarray, stop: np.ndarray, how: Pooling) -> Floats:
    pooled: Floats = rows[first]
    reduce = {"mean": np.mean, "max": np.max, "min": np.min}[how]
    for word in np.flatnonzero(stop - first > 1):
        pooled[word] = reduce(rows[first[word] : stop[word]].astype(np.float32), axis=0)  # type: ignore[operator]
    return pooled
