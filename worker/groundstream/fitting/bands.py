"""Choose the cheaper scores for which the cascade runs its costly pass."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from groundstream.fitting.rows import Row
from groundstream.scoring.cascade import say

# Of the wrong turns that every pass together flags, the cascade may miss this share more than it gains.
# The same holds for the right turns that they leave alone.
_TOLERANCE = 0.005
_REACHES = np.arange(0.15, 1.2, 0.05)


def narrowest_band(
    rows: Sequence[Row], cheap: Sequence[float], whole: Sequence[float], threshold: float
) -> tuple[float, float]:
    """The band around the threshold that holds the fewest turns while recall and false alarms hold."""
    before, after = np.array(cheap), np.array(whole)
    is_wrong = np.array([row.example.hallucinated for row in rows])
    weights = np.array([row.example.weight for row in rows])
    was_right = (after > threshold) == is_wrong

    def holds(band: tuple[float, float]) -> bool:
        is_right = (before + say(before, band) * (after - before) > threshold) == is_wrong
        kinds = (weights * is_wrong, weights * ~is_wrong)
        return all(own @ is_right >= (1 - _TOLERANCE) * (own @ was_right) for own in kinds)

    # The widest band reaches past 0 and 1, so it always holds.
    bands = [(round(threshold - below, 2), round(threshold + above, 2)) for below, above in product(_REACHES, repeat=2)]
    low, high = min(filter(holds, bands), key=lambda band: (weights @ (say(before, band) > 0), band[1] - band[0]))
    return float(low), float(high)
