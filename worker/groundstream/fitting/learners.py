"""Fit with scikit-learn, and keep only the numbers."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from groundstream.errors import GroundstreamError
from groundstream.profiles.heads import Linear, Trees
from groundstream.profiles.profile import Profile
from groundstream.readers.base import Floats
from groundstream.readers.observation import Flags

# The logit of an output that had no example of being wrong.
_NEVER = -9.0


def fit_linear(rows: Floats, labels: Flags, weights: Floats, inverse_penalty: float) -> Linear:
    """One logistic regression for each column of `labels`, over one scaler."""
    scaler = StandardScaler().fit(rows)
    # A feature that barely varies in the fit would magnify rounding noise when serving.
    scaler.scale_ = np.maximum(scaler.scale_, 0.02)
    scaled = scaler.transform(rows)
    slopes = np.zeros((rows.shape[1], labels.shape[1]))
    bias = np.where(labels.all(0), -_NEVER, _NEVER)
    for output in np.flatnonzero(labels.any(0) & ~labels.all(0)):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LogisticRegression(C=inverse_penalty, max_iter=150).fit(scaled, labels[:, output], weights)
        slopes[:, output], bias[output] = model.coef_[0], model.intercept_[0]
    return Linear(*(array.astype(np.float32) for array in (scaler.mean_, scaler.scale_, slopes, bias)))


def export_pipelines(profile: Profile, folder: Path) -> None:
    """Each branch's scaler and regression, which turn `fusion.scores.turn_inputs` into its probability."""
    for branch in profile.voters:
        head = profile.linear[f"{branch}.turn"]
        scaler, model = StandardScaler(), LogisticRegression()
        scaler.mean_, scaler.scale_, scaler.var_ = head.mean, head.scale, head.scale**2
        model.coef_, model.intercept_, model.classes_ = head.weights.T, head.bias, np.array([0, 1])
        scaler.n_features_in_ = model.n_features_in_ = len(head.mean)
        joblib.dump(make_pipeline(scaler, model), folder / f"{branch}.joblib")


def fit_trees(
    rows: Floats,
    labels: Flags,
    weights: Floats,
    directions: Sequence[int],
    seed: int,
    rounds: int = 100,
    rate: float = 0.14,
) -> Any:
    """`directions` is 1 for a feature that can only raise the logit, -1 for one that can only lower it, else 0.

    Gives None where the labels hold only one class.
    """
    if labels.all() or not labels.any():
        return None
    return HistGradientBoostingClassifier(
        learning_rate=rate,
        max_iter=rounds,
        max_depth=7,
        max_leaf_nodes=24,
        min_samples_leaf=int(np.clip(len(rows) // 2000, 10, 80)),
        l2_regularization=20.0,
        max_features=0.4,
        max_bins=32,
        monotonic_cst=list(directions),
        early_stopping=False,
        random_state=seed,
    ).fit(rows, labels, weights)


def tree_logits(model: Any, rows: Floats) -> Floats:
    return np.full(len(rows), _NEVER) if model is None else np.asarray(model.decision_function(rows))


def as_trees(model: Any, sample: Floats) -> Trees:
    if model is None:
        leaf = np.zeros(1, dtype=np.intp)
        return Trees(leaf, leaf, np.zeros(1), np.zeros((1, 2), np.intp), np.zeros(1), np.array([_NEVER]), leaf)
    trees = _tabulated(model)
    # The table is read from private attributes, which a scikit-learn release may change.
    if not np.allclose(trees.logits(sample), model.decision_function(sample), atol=1e-3):
        raise GroundstreamError("this version of scikit-learn stores trees in a way that groundstream cannot read")
    return trees


def _tabulated(model: Any) -> Trees:
    tables = [predictor.nodes for (predictor,) in model._predictors]
    roots = np.cumsum([0, *map(len, tables[:-1])])
    nodes = np.concatenate(tables)
    children = np.stack([nodes["left"], nodes["right"]], 1) + np.repeat(roots, list(map(len, tables)))[:, None]
    is_leaf = nodes["is_leaf"].astype(bool)
    children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
    return Trees(
        roots=roots,
        feature=np.where(is_leaf, 0, nodes["feature_idx"]).astype(np.intp),
        threshold=nodes["num_threshold"].copy(),
        children=children,
        value=nodes["value"].astype(np.float32),
        bias=model._baseline_prediction.ravel().astype(np.float32),
        depth=np.array([nodes["depth"].max()], dtype=np.intp),
    )
