"""Tune a branch's encoder, and get its logits for rows that it was not tuned on."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import safetensors.numpy

from groundstream.fitting.features import read_features
from groundstream.fitting.lessons import Lesson, lessons_of
from groundstream.fitting.plan import Plan
from groundstream.fitting.rows import Row
from groundstream.fitting.tuning import tune
from groundstream.progress import Track
from groundstream.readers.base import Backbone, Floats, Reading, Tuning
from groundstream.readers.hints import HINTS, ClaimMaker
from groundstream.readers.runtime import Runtime
from groundstream.readers.tuned import TunedDetector, load_tagger
from groundstream.settings import ScoringSettings

_MOST_EPOCHS = 2
# Part of every stored tuning's key. Raise it whenever tuning computes something else.
_TUNING_VERSION = 1


def fit_tuned(
    backbone: Backbone,
    rows: Sequence[Row],
    read: Sequence[Row],
    connectives: Mapping[str, float],
    plan: Plan,
    settings: ScoringSettings,
    track: Track,
) -> tuple[Tuning, list[Reading]]:
    """Each fold of `read` is read by a tuning on the other folds. The tuning that is kept learns from all."""
    runtime = Runtime.choose(settings)
    maker = ClaimMaker(HINTS, connectives)
    lessons = list(lessons_of(track(rows, "Choosing claims", len(rows)), maker, plan))

    def tuned(own: Sequence[Lesson]) -> Tuning:
        claims = min(plan.tuning_claims, _MOST_EPOCHS * len(own))
        file = _stored_at(settings.feature_cache, [backbone, claims, plan.seed, runtime.dtype], own)
        try:
            weights: dict[str, Floats] = safetensors.numpy.load_file(file or "")
        except (OSError, safetensors.SafetensorError):
            weights = tune(load_tagger(backbone, runtime, len(HINTS)), own, claims, plan.seed, track, runtime.dtype)
            if file:
                safetensors.numpy.save_file(weights, file)
        return Tuning(HINTS, connectives, weights)

    readings: dict[int, Reading] = {}
    for fold in sorted({row.fold for row in read}):
        tuning = tuned([lesson for lesson in lessons if lesson.fold != fold])
        places = [i for i, row in enumerate(read) if row.fold == fold]
        detector = TunedDetector(backbone, runtime, tuning)
        readings.update(zip(places, read_features("spans", detector, [read[i] for i in places], track), strict=True))
    return tuned(lessons), [readings[i] for i in range(len(read))]


def _stored_at(folder: Path | None, settings: list[object], lessons: Sequence[Lesson]) -> Path | None:
    if folder is None:
        return None
    digest = hashlib.sha256(repr([_TUNING_VERSION, *settings]).encode())
    for lesson in lessons:
        digest.update(repr((lesson.claim.text, lesson.weight)).encode())
        digest.update(lesson.claim.hints.tobytes() + lesson.labels.tobytes() + lesson.is_taught.tobytes())
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / f"tuning-{digest.hexdigest()[:32]}.safetensors"
