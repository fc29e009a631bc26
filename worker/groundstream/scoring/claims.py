"""Give each stated claim, and the turn that they make up, its probability of being wrong."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from groundstream.findings import DOUBTFUL_KINDS
from groundstream.profiles.heads import logit, sigmoid
from groundstream.profiles.profile import Profile
from groundstream.readers.base import CLAIMS, Floats
from groundstream.readers.lexical import as_matrix
from groundstream.readers.observation import Observation
from groundstream.readers.pairs import PairReading
from groundstream.scoring.claim_features import Stated, blend_features, blended, claim_features, pooled, steadied
from groundstream.scoring.scores import CONTRADICTION, MISSING_TOOL, OVERGENERATION

# In a flagged turn, another claim than the worst is marked from this probability.
_MARKED_CLAIM = 0.3
# A word that the word heads are this sure of needs no help from the reader to be placed.
_PLACED = 0.3
# The logarithm of one more than 15 facts, and the logit of a claim that a believed check disputes.
_FEW_FACTS, _BELIEVED = 2.8, 1.2


@dataclass(frozen=True)
class ClaimScorer:
    profile: Profile

    def cheap_logits(self, seen: Observation, stated: Stated, lexical: Floats) -> Floats:
        """From the checks and the lexical word heads alone."""
        manifest = self.profile.manifest
        if not stated.claims:
            return np.zeros(0, dtype=np.float32)
        features = claim_features(seen, stated, lexical, manifest.precisions, manifest.claim_connectives)
        logits = steadied(self.profile.claim_trees[0].logits(as_matrix(features, manifest.claim_features)), features)
        if f"{CLAIMS}.claim" in self.profile.linear or seen.columns["evidence_size"][0] > _FEW_FACTS:
            return logits
        # With no reader to weigh in, a check that had only a few facts to go by is believed.
        is_disputed = np.zeros(len(seen.stems), dtype=bool)
        for kind, words in seen.findings:
            is_disputed[words.start : words.stop] |= kind not in DOUBTFUL_KINDS
        return np.where(
            np.array([is_disputed[own].any() for own in stated.words]), np.maximum(logits, _BELIEVED), logits
        )

    def logits(self, stated: Stated, cheap: Floats, words: Floats, readings: Mapping[int, PairReading]) -> Floats:
        if (blend := self.profile.linear.get(f"{CLAIMS}.claim")) is None:
            return cheap
        return blended(blend, stated, blend_features(stated, cheap, words, readings))

    def turn(self, logits: Floats) -> float:
        return float(sigmoid(self.profile.linear[f"{CLAIMS}.turn"].logits(pooled(logits)))[0]) if len(logits) else 0.0

    def claims(self, logits: Floats, turn: float) -> Floats:
        """On the turn's scale, so that the worst claim has the turn's score."""
        return sigmoid(logits - logits.max() + logit(np.array(turn))) if len(logits) else logits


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
