"""Choose the words to mark within the claims that were scored as wrong."""

from collections.abc import Mapping

import numpy as np

from groundstream.profiles.heads import sigmoid
from groundstream.readers.base import Floats
from groundstream.readers.pairs import PairReading
from groundstream.scoring.claim_features import Stated
from groundstream.scoring.scores import CONTRADICTION, MISSING_TOOL, OVERGENERATION
from groundstream.scoring.weighing import FirstLook

# In a flagged turn, another claim than the worst is marked from this probability.
_MARKED_CLAIM = 0.3
# A word that the word heads are this sure of needs no help from the reader to be placed.
_PLACED = 0.3


def with_marks(stated: Stated, words: Floats, look: FirstLook) -> Floats:
    """In a plain report, the word heads know best where an error lies. They were fitted on such answers."""
    if look.marks is None:
        return words
    marked = words.copy()
    for own in stated.words:
        if not stated.is_report or words[own].max() < _PLACED:
            # A word that is surely contradicted is not merely unsupported.
            is_open = words[own, CONTRADICTION] < _PLACED
            marked[own, :MISSING_TOOL] = np.maximum(words[own, :MISSING_TOOL], look.marks[own] * is_open[:, None])
    return marked


def in_a_report(stated: Stated, placed: Floats, words: Floats, claims: Floats) -> Floats:
    """Where the word heads mark something, their marks stand, and beside them only those of the worst claim."""
    if words[:, :MISSING_TOOL].max() < _PLACED or stated.is_foreign.any():
        return placed
    kept, worst = words.copy(), stated.words[int(claims.argmax())]
    if words[worst, :MISSING_TOOL].max() < _PLACED:
        kept[worst] = placed[worst]
    return kept


def placed_words(stated: Stated, claims: Floats, words: Floats, readings: Mapping[int, PairReading]) -> Floats:
    """The word scores of the claims that are to be marked, and 0 for the words of the others."""
    placed = np.zeros_like(words)
    placed[:, MISSING_TOOL] = words[:, MISSING_TOOL]
    for number in np.flatnonzero(claims >= min(_MARKED_CLAIM, claims.max(initial=0))).tolist():
        own = words[stated.words[number], :MISSING_TOOL].copy()
        if stated.is_foreign[number] and own[:, CONTRADICTION].max() >= _PLACED:
            # Every word of another language looks unsupported.
            own[:, OVERGENERATION] = 0
        if own.max() < _PLACED:
            # No word stands out enough to be called the wrong one, so the clause is marked as unsupported.
            own = own.sum(1, keepdims=True) * np.array([0, 1], dtype=own.dtype)
        if (reading := readings.get(number)) and own.max() < 2 * _PLACED:
            column = CONTRADICTION if reading.classes[0] > reading.classes[2] else OVERGENERATION
            read = sigmoid(reading.words)
            own[:, column] = np.maximum(own[:, column], read / read.max() * max(read.max(), _PLACED))
        # The claim's worst word is as likely to be wrong as the claim is.
        own += 1e-4 * (not own.any()) * np.array([0, 1])
        placed[stated.words[number], :MISSING_TOOL] = own * max(1, max(claims[number], _PLACED) / own.max())
    return placed
