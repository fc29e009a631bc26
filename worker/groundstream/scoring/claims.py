"""Give each stated claim, and the turn that they make up, its probability of being wrong."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from groundstream.findings import DOUBTFUL_KINDS, FINDING_TYPES
from groundstream.profiles.heads import logit, sigmoid
from groundstream.profiles.profile import Profile
from groundstream.readers.base import CLAIMS, Floats
from groundstream.readers.lexical import as_matrix
from groundstream.readers.observation import Flags, Observation
from groundstream.readers.pairs import PairReading
from groundstream.scoring.claim_features import Stated, blend_features, blended, claim_features, pooled, steadied
from groundstream.scoring.details import detail_features, new_words
from groundstream.scoring.placing import placed_words as placed_words
from groundstream.scoring.scores import MISSING_TOOL, Scores
from groundstream.scoring.weighing import (
    PLAIN,
    FirstLook,
    by_kind_of_turn,
    doubted,
    first_signals,
    marks_of,
    read_logits,
    read_signals,
)

# The logarithm of one more than 15 facts, and the logit of a claim that a believed check disputes.
_FEW_FACTS, _BELIEVED = 2.8, 1.2
_STRONG_DOUBT, _FEW_CLAIMS = 0.75, 2
_THROUGHOUT_CLAIMS, _THROUGHOUT_SHARE = 3, 0.75


@dataclass(frozen=True)
class ClaimScorer:
    profile: Profile

    def first_look(self, seen: Observation, stated: Stated, lexical: Floats) -> FirstLook:
        """From the checks and the lexical word heads alone."""
        manifest, heads = self.profile.manifest, self.profile.claim_trees
        if not stated.claims:
            return FirstLook(np.zeros(0, dtype=np.float32))
        features = claim_features(seen, stated, lexical, manifest.precisions, manifest.claim_connectives)
        look = FirstLook(steadied(heads[0].logits(as_matrix(features, manifest.claim_features)), features))
        doubts = np.zeros(len(seen.stems), dtype=np.float32)
        if len(heads) > 1:
            details, new = np.full(len(seen.stems), PLAIN, dtype=np.float32), new_words(seen)
            if len(new):
                rows = detail_features(seen, stated.signs, manifest.claim_connectives)[new]
                details[new] = np.maximum(heads[1].logits(rows), PLAIN)
            doubts = doubted(seen, stated)
            signals = first_signals(stated, look.logits, features, details, doubts)
            logits = self.profile.linear[f"{CLAIMS}.first"].logits(by_kind_of_turn(stated, signals))[:, 0]
            look = FirstLook(logits, signals, marks_of(stated, details, doubts))
        if look.signals is None and f"{CLAIMS}.claim" in self.profile.linear:
            return look
        floors = np.where(_believed(seen, stated, doubts), _BELIEVED, -np.inf).astype(np.float32)
        return replace(look, logits=np.maximum(look.logits, floors), floors=floors)

    def cheap_logits(self, seen: Observation, stated: Stated, lexical: Floats) -> Floats:
        return self.first_look(seen, stated, lexical).logits

    def logits(
        self, stated: Stated, cheap: FirstLook | Floats, words: Floats, readings: Mapping[int, PairReading]
    ) -> Floats:
        look = cheap if isinstance(cheap, FirstLook) else FirstLook(cheap)
        if (head := self.profile.linear.get(f"{CLAIMS}.claim")) is None or not stated.claims:
            return look.logits
        if look.signals is None:
            return blended(head, stated, blend_features(stated, look.logits, words, readings))
        logits = read_logits(head, stated, read_signals(stated, look.signals, words, readings))
        return logits if look.floors is None else np.maximum(logits, look.floors)

    def turn(self, logits: Floats) -> float:
        return float(sigmoid(self.profile.linear[f"{CLAIMS}.turn"].logits(pooled(logits)))[0]) if len(logits) else 0.0

    def lifted(self, wrong: float, by_words: Scores) -> float:
        """A plain report's score, drawn up towards that of the word heads, which were fitted on such answers."""
        unoffered = 1 - (1 - by_words.turn) / max(1 - float(by_words.words[:, MISSING_TOOL].max()), 1e-6)
        own, other = logit(np.array([wrong, unoffered]))
        return float(sigmoid(own + self.profile.manifest.report_lift * max(other - own, 0)))

    def claims(self, logits: Floats, turn: float) -> Floats:
        """On the turn's scale, so that the worst claim has the turn's score."""
        return sigmoid(logits - logits.max() + logit(np.array(turn))) if len(logits) else logits


def _believed(seen: Observation, stated: Stated, doubts: Floats) -> Flags:
    """The disputed claims, where a short answer rests on a few facts, or the checks dispute nearly all of it."""
    is_disputed = np.zeros(len(seen.stems), dtype=bool)
    for kind, words in seen.findings:
        is_disputed[words.start : words.stop] |= kind not in DOUBTFUL_KINDS and FINDING_TYPES[kind] != "missing_tool"
    # Each further claim is another chance of a false alarm.
    has_few_facts = seen.columns["evidence_size"][0] <= _FEW_FACTS and len(stated.words) <= _FEW_CLAIMS
    is_disputed |= has_few_facts & (doubts >= _STRONG_DOUBT)
    claims: Flags = np.array([is_disputed[own].any() for own in stated.words])
    is_throughout = claims.sum() >= _THROUGHOUT_CLAIMS and claims.mean() > _THROUGHOUT_SHARE
    return claims & bool(has_few_facts or is_throughout)
