"""95% intervals, from resampling a file's groups."""

from collections.abc import Sequence

import numpy as np

from groundstream.evaluation.results import Result
from groundstream.readers.base import Floats
from groundstream.settings import SEED

_RESAMPLES = 500

Figure = dict[str, float] | None


def resampled(results: Sequence[Result]) -> Floats:
    """The turns' own weights, then those weights under each resampling of the groups."""
    groups, members = np.unique([result.example.group for result in results], return_inverse=True)
    counts = np.random.default_rng(SEED).multinomial(len(groups), np.full(len(groups), 1 / len(groups)), _RESAMPLES)
    weightings: Floats = np.vstack([np.ones(len(results)), counts[:, members]]) * [r.example.weight for r in results]
    return weightings


def figure(values: Sequence[float]) -> Figure:
    if np.isnan(values[0]):
        return None
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return {"value": round(values[0], 4), "low": round(float(low), 4), "high": round(float(high), 4)}
