"""Choose the score above which a turn is flagged."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from groundstream.fitting.rows import Row

_MAX_FLAG_RATE = 0.05
# A turn that is more likely right than wrong pages nobody.
_CANDIDATES = np.round(np.arange(0.5, 0.96, 0.01), 2)


def best_threshold(rows: Sequence[Row], scores: Sequence[float], max_flag_rates: Mapping[str, float]) -> float:
    """The best F1 among the thresholds that stay quiet on every file of unlabelled turns."""
    presumed_clean = defaultdict(list)
    for row, score in zip(rows, scores, strict=True):
        example = row.example
        if not example.is_labelled and not example.made_by and example.turn.follows_result:
            presumed_clean[example.origin].append(score)
    quiet = {name: max(0.0, 1 - max_flag_rates.get(name, _MAX_FLAG_RATE)) for name in presumed_clean}
    lowest = max((np.quantile(own, quiet[name]) for name, own in presumed_clean.items()), default=0.0)
    candidates = _CANDIDATES[min(np.searchsorted(_CANDIDATES, lowest), len(_CANDIDATES) - 1) :]
    labels = np.array([row.example.hallucinated for row in rows])
    weights = np.array([row.example.weight for row in rows])
    is_flagged = np.array(scores) > candidates[:, None]
    f1 = 2 * (is_flagged & labels) @ weights / (is_flagged @ weights + labels @ weights)
    return float(candidates[f1.argmax()])
