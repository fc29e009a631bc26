"""Fit the head that tells an invented detail from an agent's own wording."""

from collections.abc import Mapping, Sequence

import numpy as np

from groundstream.fitting.claim_rows import ClaimRow
from groundstream.fitting.learners import as_trees, fit_trees, tree_logits
from groundstream.profiles.heads import Trees
from groundstream.readers.base import Floats
from groundstream.scoring.details import DETAIL_FEATURES, detail_features, new_words
from groundstream.scoring.weighing import PLAIN

_RAISES = ("capital", "digit", "quoted", "strange_near", "clause_strange", "rare_near", "displacing", "open_slot")
_LOWERS = (
    "connective",
    "said_before",
    "in_call",
    "akin",
    "rare_far",
    "elsewhere_strange",
    "advice",
    "supposed",
    "before_value",
)


def fit_details(
    rows: Sequence[ClaimRow], weights: Floats, folds: Sequence[int], connectives: Mapping[str, float], seed: int
) -> tuple[Trees, list[Floats]]:
    """The head, and for each row's words the logits of a head that never saw its fold."""
    places = [new_words(own.row.seen) for own in rows]
    each = list(zip(rows, places, strict=True))
    matrix = np.concatenate([detail_features(own.row.seen, own.stated.signs, connectives)[at] for own, at in each])
    labels = np.concatenate([own.row.labels[at, :2].any(1) for own, at in each])
    sizes = [len(own) for own in places]
    # The other words of a wrong answer are those of a true one over again, or are not known to be right.
    is_taught = labels | np.repeat([not own.example.hallucinated for own in rows], sizes)
    word_weights, word_folds = np.repeat(weights, sizes) * is_taught, np.repeat(folds, sizes)
    directions = [(name in _RAISES) - (name in _LOWERS) for name in DETAIL_FEATURES]

    def fitted(is_kept: np.ndarray) -> object:
        kept = is_kept & (word_weights > 0)
        return fit_trees(matrix[kept], labels[kept], word_weights[kept], directions, seed, rounds=120, rate=0.08)

    unseen = np.zeros(len(labels), dtype=np.float32)
    for fold in np.unique(word_folds):
        unseen[word_folds == fold] = tree_logits(fitted(word_folds != fold), matrix[word_folds == fold])
    logits = [np.full(len(own.row.seen.stems), PLAIN, dtype=np.float32) for own in rows]
    for own, at, found in zip(logits, places, np.split(unseen, np.cumsum(sizes)[:-1]), strict=True):
        own[at] = np.maximum(found, PLAIN)
    return as_trees(fitted(np.ones(len(labels), dtype=bool)), matrix[:2000]), logits
