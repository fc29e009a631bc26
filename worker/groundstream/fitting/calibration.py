"""Set thresholds from clean turns alone, with a finite-sample (conformal) quantile."""

import logging
import math
from collections.abc import Sequence

from scipy.stats import binom

from groundstream.errors import GroundstreamError
from groundstream.pipeline import Pipeline
from groundstream.profiles.profile import Profile
from groundstream.progress import Track
from groundstream.transcripts import Turn

log = logging.getLogger(__name__)

_BLUNT_THRESHOLD = 0.95
_SLACK, _RISK = 1.6, 0.05


def calibrated(
    pipeline: Pipeline, clean: Sequence[Turn], target_fpr: float, track: Track, groups: int | None = None
) -> Profile:
    """Answers set the threshold on the score, and calls with logprobs set those on entropy and varentropy.

    `groups` is how many independent sources the turns have. Turns of one conversation are not independent.
    """
    scores: list[float] = []
    doubts: list[tuple[float, float]] = []
    for assessment in track(pipeline.assess(clean), "Scoring", len(clean)):
        pipeline.complete_verdict(assessment)
        score = pipeline.rule_on_text(assessment).score
        scores += [score] if score is not None and assessment.seen else []
        doubts += [assessment.calls.worst_doubt] if assessment.calls.doubts else []
    # Either of two thresholds can flag a call, so each gets half of the rate.
    wanted = {"threshold": (scores, target_fpr, "answers")} if scores or not doubts else {}
    for name, own in zip(("entropy_threshold", "varentropy_threshold"), zip(*doubts, strict=True), strict=False):
        wanted[name] = (list(own), target_fpr / 2, "calls with logprobs")
    thresholds, shortages = {}, {}
    for name, (values, rate, what) in wanted.items():
        if len(values) < (needed := _needed(rate)):
            shortages[what] = _too_few(len(values), what, target_fpr, needed)
        else:
            thresholds[name] = conformal_threshold(values, rate)
            if name == "threshold":
                thresholds[name] = max(thresholds[name], holding_threshold(values, rate, groups or len(values)))
            log.info("%s %.4f, from %d %s", name, thresholds[name], len(values), what)
    if not thresholds:
        raise GroundstreamError("\n".join(shortages.values()))
    for shortage in shortages.values():
        log.warning("%s Their thresholds stay as they were.", shortage)
    if thresholds.get("threshold", 0) > _BLUNT_THRESHOLD:
        log.warning("a threshold this high misses most errors; read the turns that score highest, which may be wrong")
    record = {"target_fpr": target_fpr, "answers": len(scores), "calls": len(doubts), "from": pipeline.profile.version}
    return pipeline.profile.changed(
        **thresholds, provenance=pipeline.profile.manifest.provenance | {"calibration": record}
    )


def conformal_threshold(clean_scores: Sequence[float], target_fpr: float) -> float:
    """A new clean turn, drawn as these were, scores above this with a probability of at most `target_fpr`."""
    count = len(clean_scores)
    require_enough(count, target_fpr)
    return sorted(clean_scores)[-min(count, math.floor(round(target_fpr * (count + 1), 9)))]


def holding_threshold(clean_scores: Sequence[float], target_fpr: float, groups: int) -> float:
    """The conformal rate holds on average over samples. This one stays within 1.6 times the target for 19 in 20."""
    groups, bearable = min(groups, len(clean_scores)), min(1.0, _SLACK * target_fpr)
    above = int(binom.ppf(_RISK, groups, bearable)) - 1
    if above < 0:
        wanted = math.ceil(math.log(_RISK) / math.log1p(-bearable))
        log.warning("%d groups are few: it takes %d for the rate to hold on new turns", groups, wanted)
    return sorted(clean_scores)[-1 - max(0, above) * len(clean_scores) // groups]


def require_enough(count: int, target_fpr: float) -> None:
    if count < _needed(target_fpr):
        raise GroundstreamError(_too_few(count, "turns", target_fpr, _needed(target_fpr)))


def _needed(rate: float) -> int:
    return math.ceil(round(1 / rate, 9)) - 1


def _too_few(count: int, what: str, target_fpr: float, needed: int) -> str:
    return (
        f"{count} clean {what} that can be checked are too few for a false-positive rate of {target_fpr:g}: "
        f"it takes at least {needed}. Add transcripts, or raise --target-fpr."
    )
