"""Metrics over weighted turns. Each gives NaN where it is undefined, such as AUROC with one class."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from sklearn.metrics import auc, roc_curve

from groundstream.readers.base import Floats
from groundstream.readers.observation import Flags

_CALIBRATION_BINS = 10


class Typed(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def type(self) -> str: ...


@dataclass(frozen=True)
class Predictions:
    labels: Flags
    scores: Floats
    flagged: Flags
    # [turn, (characters in both, marked, labelled)]
    characters: Floats

    def roc(self, weights: Floats) -> tuple[Floats, Floats]:
        """False and true positive rates at each distinct score, from the highest."""
        if not _has_both(self.labels, weights):
            return np.full(1, np.nan), np.full(1, np.nan)
        false_rates, true_rates, _ = roc_curve(self.labels, self.scores, sample_weight=weights, drop_intermediate=False)
        return false_rates, true_rates

    def reliability(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """For each bin of scores that has turns: its mean score, its share of hallucinated turns, and its weight."""
        bins = np.minimum((self.scores * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
        mass, said, found = (np.bincount(bins, weights * each) for each in (1, self.scores, self.labels))
        return said[mass > 0] / mass[mass > 0], found[mass > 0] / mass[mass > 0], mass[mass > 0].astype(float)

    def f1(self, weights: Floats) -> float:
        wrong = weights @ self.labels
        return ratio(2 * weights @ (self.flagged & self.labels), wrong and weights @ self.flagged + wrong)

    def metrics(self, weights: Floats) -> dict[str, float]:
        false_rates, true_rates = self.roc(weights)
        has_both = not np.isnan(false_rates[0] + true_rates[0])
        both, marked, labelled = weights @ self.characters
        said, found, mass = self.reliability(weights)
        return {
            "accuracy": ratio(weights @ (self.flagged == self.labels), weights.sum()),
            "f1": self.f1(weights),
            "auroc": float(auc(false_rates, true_rates)) if has_both else np.nan,
            "span_f1": ratio(2 * both, labelled and marked + labelled),
            "tpr": ratio(weights @ (self.flagged & self.labels), weights @ self.labels),
            "fpr": ratio(weights @ (self.flagged & ~self.labels), weights @ ~self.labels),
            "tpr_at_1_fpr": float(true_rates[false_rates <= 0.01].max()) if has_both else np.nan,
            "tpr_at_5_fpr": float(true_rates[false_rates <= 0.05].max()) if has_both else np.nan,
            "calibration_error": ratio(mass @ np.abs(said - found), mass.sum() * has_both),
        }


def aurocs(labels: Flags, scores: Floats, weightings: Floats) -> list[float]:
    """One for each row of weights. scikit-learn takes one row a call, which takes minutes over many agents."""
    order, ranked = np.argsort(scores), np.sort(scores)
    ties = np.flatnonzero(np.append(True, ranked[1:] != ranked[:-1]))
    wrong, true = (np.add.reduceat((weightings * side)[:, order], ties, axis=1) for side in (labels, ~labels))
    return list(map(ratio, (wrong * (true.cumsum(1) - true / 2)).sum(1), wrong.sum(1) * true.sum(1)))


def _has_both(labels: Flags, weights: Floats) -> bool:
    return bool(weights @ labels and weights @ ~labels)


def ratio(part: Any, whole: Any) -> float:
    return float(part / whole) if whole else np.nan


def character_counts(marked: Iterable[Typed], labelled: Iterable[Typed]) -> tuple[int, int, int]:
    ours, theirs = ({at for span in spans for at in range(span.start, span.end)} for spans in (marked, labelled))
    return len(ours & theirs), len(ours), len(theirs)


def type_counts(marked: Iterable[Typed], labelled: Sequence[Typed]) -> tuple[int, int]:
    """Of the marked spans that meet a labelled one: how many have the type of the one they meet most, and all."""
    right = found = 0
    for span in marked:
        shared, span_type = max(
            ((min(span.end, other.end) - max(span.start, other.start), other.type) for other in labelled),
            default=(0, ""),
        )
        found += shared > 0
        right += shared > 0 and span_type == span.type
    return right, found
