"""The fitted parts of a profile, as plain arrays. They run on numpy alone and load without pickle."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from groundstream.profiles.sieve import Sieve
from groundstream.readers.base import Floats
from groundstream.readers.observation import Indexes

_WORDS_AT_ONCE = 512


@dataclass(frozen=True)
class Linear:
    """A scikit-learn `StandardScaler` followed by one `LogisticRegression` for each output."""

    mean: Floats
    scale: Floats
    weights: Floats
    bias: Floats

    def logits(self, rows: Floats) -> Floats:
        return ((rows - self.mean) / self.scale) @ self.weights + self.bias


@dataclass(frozen=True)
class Trees:
    """Boosted trees in one table of nodes. A leaf is its own child, and no walk takes more than `depth` steps."""

    roots: Indexes
    feature: Indexes
    threshold: Floats
    # [node, side]: the child for a value up to the threshold, and for one above it.
    children: Indexes
    value: Floats
    bias: Floats
    depth: Indexes

    def logits(self, rows: Floats) -> Floats:
        starts = range(0, len(rows), _WORDS_AT_ONCE)
        return np.concatenate([self._sieve.sums(rows[start : start + _WORDS_AT_ONCE]) for start in starts]) + self.bias

    @cached_property
    def _sieve(self) -> Sieve:
        return Sieve(self.roots, self.feature, self.threshold, self.children, self.value)


@dataclass(frozen=True)
class Adapter:
    """A trained layer over an encoder's states. It judges each word together with the mean of its sentence."""

    down: Floats
    down_bias: Floats
    up: Floats
    up_bias: Floats

    def logits(self, states: Floats, sentences: Indexes) -> Floats:
        hidden = np.maximum(states @ self.down + self.down_bias, 0)
        logits: Floats = np.hstack([hidden, group_means(hidden, sentences)]) @ self.up + self.up_bias
        return logits


def group_means(rows: Floats, groups: Indexes) -> Floats:
    """For each word, the mean row of its group. A group's words are consecutive."""
    is_edge = np.ones(len(groups) + 1, dtype=bool)
    is_edge[1:-1] = groups[1:] != groups[:-1]
    (edges,) = is_edge.nonzero()
    sizes = edges[1:] - edges[:-1]
    means: Floats = np.add.reduceat(rows, edges[:-1]) / sizes[:, None].astype(np.float32)
    return means.repeat(sizes, axis=0)


def sigmoid(logits: Floats) -> Floats:
    probabilities: Floats = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return probabilities


def logit(probabilities: Floats) -> Floats:
    clipped = np.clip(probabilities, 1e-5, 1 - 1e-5)
    odds: Floats = np.log(clipped / (1 - clipped))
    return odds
