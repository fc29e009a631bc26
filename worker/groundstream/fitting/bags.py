"""Logistic regression over claims where the label is the answer's: it is wrong if one of its claims is."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from groundstream.profiles.heads import Linear, sigmoid
from groundstream.readers.base import Floats
from groundstream.readers.observation import Flags

# An answer's logit is a soft maximum of its claims'. At 1 their odds add up, and higher is nearer to the worst alone.
_SHARPNESS = 1.5
_BOUNDS = {1: (0.0, None), -1: (None, 0.0), 0: (None, None)}


def fit_bags(
    bags: Sequence[Floats], labels: Flags, weights: Floats, directions: Sequence[int], penalties: Floats
) -> Linear:
    """Each bag is [claim, feature]. `directions` is as for `fit_trees`, and `penalties` are each weight's L2."""
    rows, sizes = np.concatenate(bags).astype(float), np.array([len(own) for own in bags])
    mean, scale, starts = rows.mean(0), np.maximum(rows.std(0), 0.1), np.cumsum(sizes) - sizes
    rows, penalties = np.c_[(rows - mean) / scale, np.ones(len(rows))], np.append(penalties, 0)

    def loss(slopes: Floats) -> tuple[float, Floats]:
        odds = np.exp(np.clip(_SHARPNESS * (rows @ slopes), -60, 60))
        totals = np.add.reduceat(odds, starts)
        logits = np.log(totals) / _SHARPNESS
        errors = np.repeat(weights * (sigmoid(logits) - labels) / totals, sizes) * odds
        total = weights @ (np.logaddexp(0, logits) - labels * logits) + penalties @ slopes**2 / 2
        return float(total), rows.T @ errors + penalties * slopes

    bounds = [_BOUNDS[own] for own in (*directions, 0)]
    slopes = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return Linear(*(own.astype(np.float32) for own in (mean, scale, slopes[:-1, None], slopes[-1:])))
