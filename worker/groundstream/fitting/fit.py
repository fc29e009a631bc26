"""Fit a whole profile."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import combinations, groupby
from typing import Any

from groundstream.context.cache import ContextCache
from groundstream.context.evidence import gather
from groundstream.detectors import load_detector
from groundstream.detectors.base import Backbone, Detector, Reading
from groundstream.errors import GroundstreamError
from groundstream.fitting.branches import LexicalFit, ModelFit, fit_blend, fit_lexical, fit_model, fit_turn
from groundstream.fitting.examples import Example
from groundstream.fitting.plan import Plan
from groundstream.fitting.rows import Row, count_connectives, measure_precisions, observed_rows
from groundstream.fitting.thresholds import best_threshold
from groundstream.fusion.scores import LEXICAL, score_turn
from groundstream.profile import Manifest, Profile, blend_name
from groundstream.progress import Track, untracked
from groundstream.settings import ScoringSettings

_MIN_GROUPS = 10
_READ_TURNS = 32


def fit_profile(
    name: str,
    backbones: dict[str, Backbone],
    examples: Sequence[Example],
    plan: Plan,
    settings: ScoringSettings,
    track: Track = untracked,
) -> Profile:
    # A model that cannot be had is reported before any long work.
    detectors = {branch: load_detector(backbone, settings) for branch, backbone in backbones.items()}
    rows = list(observed_rows(track(plan.training_examples(examples), "Checking and rewriting turns"), plan))
    read = [row for row in rows if not backbones or plan.is_read_by_models(row.example)]
    _require_enough(read)
    models = {
        branch: fit_model(branch, read, read_features(branch, detector, read, track), plan.seed, track)
        for branch, detector in detectors.items()
    }
    connectives = count_connectives(rows)
    lexical = fit_lexical(rows, connectives, plan.seed, track)
    return assemble(name, backbones, rows, connectives, lexical, models, plan)


def read_features(branch: str, detector: Detector, rows: Sequence[Row], track: Track) -> list[Reading]:
    """Rows of one group go through together, since they often share their evidence."""
    order = sorted(range(len(rows)), key=lambda i: rows[i].example.group)
    cache = ContextCache()

    def readings() -> Iterator[Reading]:
        for _, members in groupby(order, key=lambda i: rows[i].example.group):
            turns = [rows[i].example.turn for i in members]
            for start in range(0, len(turns), _READ_TURNS):
                yield from detector.read(gather(turns[start : start + _READ_TURNS], cache))

    found = dict(zip(order, track(readings(), f"Running the {branch} pass", len(rows)), strict=True))
    return [found[i] for i in range(len(rows))]


def assemble(
    name: str,
    backbones: dict[str, Backbone],
    rows: Sequence[Row],
    connectives: dict[str, float],
    lexical: LexicalFit,
    models: Mapping[str, ModelFit],
    plan: Plan,
) -> Profile:
    """Fit the turn heads, the blend of all branches and of each set with one left out, and the threshold."""
    precisions = measure_precisions(rows)
    places = [i for i, row in enumerate(rows) if not models or plan.is_read_by_models(row.example)]
    read = [rows[i] for i in places]
    logits = {LEXICAL: [lexical.logits[i] for i in places]} | {branch: fit.logits for branch, fit in models.items()}
    linear = {f"{LEXICAL}.turn": fit_turn(rows, lexical.logits, precisions)}
    for branch, fit in models.items():
        linear |= {f"{branch}.word": fit.word, f"{branch}.turn": fit_turn(read, fit.logits, None)}
    last, fused = LEXICAL, logits[LEXICAL]
    for branches in (*combinations(logits, len(logits) - 1), tuple(logits)):
        if len(branches) > 1:
            last = blend_name(branches)
            linear[f"{last}.word"], fused = fit_blend(read, {branch: logits[branch] for branch in branches}, plan.seed)
            linear[f"{last}.turn"] = fit_turn(read, fused, precisions if LEXICAL in branches else None)
    scores = [
        score_turn(row.seen, own, linear[f"{last}.turn"], precisions).turn for row, own in zip(read, fused, strict=True)
    ]
    manifest = Manifest(
        name=name,
        backbones=backbones,
        threshold=best_threshold(read, scores, plan.max_flag_rates),
        provenance=_provenance(rows, read if models else [], plan),
        precisions=precisions,
        blocks={branch: fit.blocks for branch, fit in models.items()},
        lexical_features=lexical.features,
        connectives=connectives,
    )
    adapters = {branch: fit.adapter for branch, fit in models.items() if fit.adapter}
    return Profile(manifest, lexical.trees, linear, adapters)


def _require_enough(rows: Sequence[Row]) -> None:
    taught = [row for row in rows if row.has_word_labels and row.seen.is_statement.any()]
    groups = len({row.example.group for row in taught})
    if groups < _MIN_GROUPS or len({row.fold for row in taught}) < 2:
        raise GroundstreamError(
            f"too little to fit on: {groups} groups that are not held out have a tool result and an answer that is "
            f"clean or has `spans`. It takes at least {_MIN_GROUPS}, and hundreds to fit well."
        )
    if len({row.has_wrong_statement for row in rows}) < 2:
        raise GroundstreamError("a fit needs both clean and wrong answers, and these files give only one kind")


def _provenance(rows: Sequence[Row], read: Sequence[Row], plan: Plan) -> dict[str, Any]:
    def counted(own: Sequence[Row]) -> dict[str, int]:
        return dict(Counter(f"rewrite:{e.made_by}" if e.made_by else e.origin for e in (row.example for row in own)))

    plan_fields = {**asdict(plan), "left_out_rewrites": list(plan.left_out_rewrites)}
    return {"fit": plan_fields, "turns": counted(rows), "turns_read_by_models": counted(read)}
