"""Choose the score above which a turn is flagged."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from groundstream.fitting.rows import Row

_CANDIDATES = np.round(np.arange(0.3, 0.96, 0.01), 2)


def best_threshold(rows: Sequence[Row], scores: Sequence[float], max_flag_rate: float) -> float:
    """The best F1 among the thresholds that stay quiet on every file of unlabelled turns."""
    presumed_clean = defaultdict(list)
    for row, score in zip(rows, scores, strict=True):
        example = row.example
        if not example.is_labelled and not example.made_by and example.turn.follows_result:
            presumed_clean[example.origin].append(score)
    lowest = max((np.quantile(own, 1 - max_flag_rate) for own in presumed_clean.values()), default=0.0)
    candidates = _CANDIDATES[min(np.searchsorted(_CANDIDATES, lowest), len(_CANDIDATES) - 1) :]
    labels = np.array([row.example.hallucinated for row in rows])
    weights = np.array([row.example.weight for row in rows])
    is_flagged = np.array(scores) > candidates[:, None]
    f1 = 2 * (is_flagged & labels) @ weights / (is_flagged @ weights + labels @ weights)
    return float(candidates[f1.argmax()])
