"""Apply a profile's heads: features to each branch's scores, and those to the fused scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from groundstream.profiles.heads import sigmoid
from groundstream.profiles.profile import Profile, blend_name
from groundstream.readers.base import LEXICAL, Floats, Reading
from groundstream.readers.lexical import as_matrix, describe
from groundstream.readers.observation import Observation
from groundstream.scoring.scores import Scores, blend_inputs, score_turn, with_findings, word_probabilities

ADAPTED_BLOCKS = ("state", "gap")
# The reference recipe's mark of a token that does not look at its evidence.
_LOW_LOOKBACK = 0.22


@dataclass(frozen=True)
class Opinion:
    """One branch's view of a turn. With no logits, it is reported and does not vote."""

    scores: Scores
    logits: Floats | None


def lexical_opinion(profile: Profile, seen: Observation) -> Opinion:
    rows = as_matrix(describe(seen, profile.manifest.connectives), profile.manifest.lexical_features)
    logits = np.stack([trees.logits(rows) for trees in profile.trees], axis=1)
    return Opinion(score_turn(seen, logits, profile.linear[f"{LEXICAL}.turn"], profile.manifest.precisions), logits)


def model_opinion(profile: Profile, branch: str, seen: Observation, reading: Reading) -> Opinion:
    if f"{branch}.word" not in profile.linear:
        return _unfitted_opinion(seen, reading)
    rows = stack_blocks(reading, profile.manifest.blocks[branch])
    if adapter := profile.adapters.get(branch):
        rows = np.hstack([rows, adapter.logits(stack_blocks(reading, ADAPTED_BLOCKS), seen.sentences)])
    logits = profile.linear[f"{branch}.word"].logits(rows)
    return Opinion(score_turn(seen, logits, profile.linear[f"{branch}.turn"], None), logits)


def fuse(profile: Profile, seen: Observation, opinions: Mapping[str, Opinion], calibrated: bool = True) -> Scores:
    """The calibrated blend where the profile has one for these branches, else the mean of those that vote."""
    voters = {name: opinion for name, opinion in opinions.items() if opinion.logits is not None}
    name = blend_name(voters)
    precisions = profile.manifest.precisions if LEXICAL in voters else None
    if not calibrated or f"{name}.word" not in profile.linear:
        votes = [opinion.scores for opinion in voters.values()]
        words = np.mean([vote.words for vote in votes], axis=0)
        mean = Scores(words, float(np.mean([vote.turn for vote in votes])))
        return with_findings(seen, mean, precisions) if calibrated else mean
    own = {branch: opinion.logits for branch, opinion in sorted(voters.items()) if opinion.logits is not None}
    logits = blended_logits(seen, own, profile.linear[f"{name}.word"].logits(blend_inputs(seen, list(own.values()))))
    beside = [own[branch] for branch in sorted(profile.tunings) if branch in own]
    return score_turn(seen, logits, profile.linear[f"{name}.turn"], precisions, beside)


def blended_logits(seen: Observation, own: Mapping[str, Floats], blend: Floats) -> Floats:
    """The models were fitted on statements, so other words keep their lexical logits."""
    return np.where(seen.is_statement[:, None], blend, own[LEXICAL]) if LEXICAL in own else blend


def stack_blocks(reading: Reading, names: Sequence[str]) -> Floats:
    return np.hstack([reading.blocks[name] for name in names], dtype=np.float32)


def _unfitted_opinion(seen: Observation, reading: Reading) -> Opinion:
    """A token classifier votes with its own probabilities. A causal model reports its share of low lookback."""
    if "unsupported" in reading.blocks:
        log_odds = reading.blocks["unsupported"].astype(np.float32)
        logits = np.hstack([np.full_like(log_odds, -np.inf), log_odds])
        words = word_probabilities(seen, logits, None)
        return Opinion(Scores(words, float(words.max())), logits)
    lookback = reading.blocks["lookback"].astype(np.float32).mean(1)
    share = float(sigmoid(50 * (_LOW_LOOKBACK - lookback)).mean())
    return Opinion(Scores(np.zeros((len(lookback), 3), dtype=np.float32), share), None)
