"""Set a threshold from clean turns alone, with a finite-sample (conformal) quantile."""

import logging
import math
from collections.abc import Sequence

from groundstream.errors import DetectorError, GroundstreamError
from groundstream.pipeline import Pipeline
from groundstream.profile import Profile
from groundstream.progress import Track
from groundstream.transcripts import Turn

log = logging.getLogger(__name__)

_BLUNT_THRESHOLD = 0.95


def calibrated(pipeline: Pipeline, clean: Sequence[Turn], target_fpr: float, track: Track) -> Profile:
    scores = []
    for assessment in track(pipeline.assess(clean), "Scoring", len(clean)):
        verdict = pipeline.verdict(assessment)
        if verdict.failure:
            raise DetectorError(f"transcript {verdict.transcript_id} could not be scored ({verdict.failure})")
        scores += [] if verdict.score is None else [verdict.score]
    if len(scores) < len(clean):
        log.info("left out %d unverifiable turns", len(clean) - len(scores))
    threshold = conformal_threshold(scores, target_fpr)
    if threshold > _BLUNT_THRESHOLD:
        log.warning(
            "a threshold this high misses most errors; score the file and read the worst turns, which may be wrong"
        )
    record = {"target_fpr": target_fpr, "turns": len(scores), "from_version": pipeline.profile.version}
    provenance = pipeline.profile.manifest.provenance | {"calibration": record}
    return pipeline.profile.changed(threshold=threshold, provenance=provenance)


def conformal_threshold(clean_scores: Sequence[float], target_fpr: float) -> float:
    """A new clean turn, drawn as these were, scores above this with a probability of at most `target_fpr`."""
    return sorted(clean_scores)[-require_enough(len(clean_scores), target_fpr)]


def require_enough(count: int, target_fpr: float) -> int:
    """The threshold's rank among `count` clean scores, from the top."""
    rank = math.floor(round(target_fpr * (count + 1), 9))
    if rank < 1:
        raise GroundstreamError(
            f"{count} clean turns are too few for a false-positive rate of {target_fpr:g}: it takes at least "
            f"{math.ceil(round(1 / target_fpr, 9)) - 1}. Add transcripts, or raise --target-fpr."
        )
    return min(rank, count)
