"""Give each stated claim, and the turn that they make up, its probability of being wrong."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from groundstream.findings import DOUBTFUL_KINDS, FINDING_TYPES
from groundstream.profiles.heads import logit, sigmoid
from groundstream.profiles.profile import Profile
from groundstream.readers.base import CLAIMS, Floats
from groundstream.readers.lexical import as_matrix
from groundstream.readers.observation import Observation
from groundstream.readers.pairs import PairReading
from groundstream.scoring.claim_features import Stated, blend_features, blended, claim_features, pooled, steadied
from groundstream.scoring.details import detail_features, new_words
from groundstream.scoring.scores import CONTRADICTION, MISSING_TOOL, OVERGENERATION, Scores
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

# In a flagged turn, another claim than the worst is marked from this probability.
_MARKED_CLAIM = 0.3
# A word that the word heads are this sure of needs no help from the reader to be placed.
_PLACED = 0.3
# The logarithm of one more than 15 facts, and the logit of a claim that a believed check disputes.
_FEW_FACTS, _BELIEVED = 2.8, 1.2
_STRONG_DOUBT = 0.75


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
        is_final = f"{CLAIMS}.claim" not in self.profile.linear
        if seen.columns["evidence_size"][0] > _FEW_FACTS or (look.signals is None and not is_final):
            return look
        # A check that had only a few facts to go by is believed.
        is_disputed = np.zeros(len(seen.stems), dtype=bool)
        for kind, words in seen.findings:
            is_disputed[words.start : words.stop] |= (
                kind not in DOUBTFUL_KINDS and FINDING_TYPES[kind] != "missing_tool"
            )
        is_disputed |= doubts >= _STRONG_DOUBT
        floors = np.array([_BELIEVED if is_disputed[own].any() else -np.inf for own in stated.words], np.float32)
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
