"""Fit a profile's word heads. `claim_stage` fits what stands on them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import combinations
from typing import Any

from groundstream.errors import GroundstreamError
from groundstream.fitting.bands import narrowest_band
from groundstream.fitting.branches import LexicalFit, ModelFit, fit_blend, fit_lexical, fit_model, fit_turn
from groundstream.fitting.examples import Example, draw
from groundstream.fitting.features import read_features
from groundstream.fitting.plan import Plan
from groundstream.fitting.rows import FOLDS, Row, count_connectives, measure_precisions, observed_rows
from groundstream.fitting.thresholds import best_threshold
from groundstream.profiles.profile import Manifest, Profile, blend_name
from groundstream.progress import Track, untracked
from groundstream.readers import load_detector, load_pass
from groundstream.readers.base import LEXICAL, Backbone, Floats, Tuning
from groundstream.scoring.scores import score_turn
from groundstream.settings import ScoringSettings

_MIN_GROUPS = 10
# From this many groups, one fold is enough for the heads, so the encoder is tuned twice and not five times.
_MANY_GROUPS = 300


def fit_profile(
    name: str,
    backbones: dict[str, Backbone],
    examples: Sequence[Example],
    plan: Plan,
    settings: ScoringSettings,
    track: Track = untracked,
) -> Profile:
    backbones = {branch: backbone for branch, backbone in backbones.items() if backbone.kind != "entailment"}
    tuned = {branch: backbone for branch, backbone in backbones.items() if backbone.kind == "tuned"}
    # A model that cannot be had is reported before any long work.
    detectors = {branch: load_detector(own, settings) for branch, own in backbones.items() if branch not in tuned}
    for backbone in tuned.values():
        load_pass(backbone, settings)
    rows = list(observed_rows(track(plan.training_examples(examples), "Checking and rewriting turns"), plan))
    places = [i for i, row in enumerate(rows) if not backbones or plan.is_read_by_models(row.example)]
    require_enough([rows[i] for i in places])
    tunes_once = bool(tuned) and len({rows[i].example.group for i in places}) >= _MANY_GROUPS
    places = [i for i in places if not tunes_once or rows[i].fold == 0]
    connectives, read = count_connectives(rows), [rows[i] for i in places]
    readings, tunings = {}, {}
    for branch, backbone in tuned.items():
        from groundstream.fitting.tuned_branch import fit_tuned

        tunings[branch], readings[branch] = fit_tuned(backbone, rows, read, connectives, plan, settings, track)
    readings |= {branch: read_features(branch, detector, read, track) for branch, detector in detectors.items()}
    if tunes_once:
        read = [replace(row, fold=int(draw(row.example.group, plan.seed + 2) * FOLDS)) for row in read]
    models = {branch: fit_model(branch, read, readings[branch], plan.seed, track) for branch in backbones}
    lexical = fit_lexical(rows, connectives, plan.seed, track)
    return assemble(
        name, backbones, rows, connectives, lexical, models, plan, dict(zip(places, read, strict=True)), tunings
    )


def assemble(
    name: str,
    backbones: dict[str, Backbone],
    rows: Sequence[Row],
    connectives: dict[str, float],
    lexical: LexicalFit,
    models: Mapping[str, ModelFit],
    plan: Plan,
    read_rows: Mapping[int, Row] | None = None,
    tunings: Mapping[str, Tuning] | None = None,
) -> Profile:
    """Fit the turn heads, the blend of all branches and of each set with one left out, the threshold and the band.

    `read_rows` are those that the models read, by their place in `rows`.
    """
    precisions, tunings = measure_precisions(rows), tunings or {}
    read_rows = read_rows or {i: row for i, row in enumerate(rows) if not models or plan.is_read_by_models(row.example)}
    places, read = list(read_rows), list(read_rows.values())
    logits = {LEXICAL: [lexical.logits[i] for i in places]} | {branch: fit.logits for branch, fit in models.items()}
    linear = {f"{LEXICAL}.turn": fit_turn(rows, lexical.logits, precisions)}
    for branch, fit in models.items():
        linear |= {f"{branch}.word": fit.word, f"{branch}.turn": fit_turn(read, fit.logits, None)}
    blends = {LEXICAL: logits[LEXICAL]}

    def tuned_among(branches: Sequence[str]) -> list[list[Floats]]:
        """Tuning teaches which claims are wrong, and a blend that is fitted word by word loses some of that."""
        return [logits[branch] for branch in sorted(tunings) if branch in branches]

    for branches in (*combinations(logits, len(logits) - 1), tuple(logits)):
        if len(branches) > 1:
            blend = blend_name(branches)
            linear[f"{blend}.word"], blends[blend] = fit_blend(read, {own: logits[own] for own in branches}, plan.seed)
            linear[f"{blend}.turn"] = fit_turn(
                read, blends[blend], precisions if LEXICAL in branches else None, tuned_among(branches)
            )

    def scores(branches: list[str]) -> list[float]:
        blend = blend_name(branches) if len(branches) > 1 else LEXICAL
        head, each = linear[f"{blend}.turn"], zip(read, blends[blend], *tuned_among(branches), strict=True)
        return [score_turn(row.seen, own, head, precisions, beside).turn for row, own, *beside in each]

    whole = scores(list(logits))
    threshold = best_threshold(read, whole, plan.max_flag_rates)
    # Profiles name their costliest pass last.
    *cheaper, costliest = logits
    is_cascade = bool(tunings) and costliest not in tunings
    bands = {costliest: narrowest_band(read, scores(cheaper), whole, threshold)} if is_cascade else {}
    manifest = Manifest(
        format=2 if tunings else 1,
        name=name,
        backbones=backbones,
        threshold=threshold,
        provenance=_provenance(rows, read if models else [], plan),
        precisions=precisions,
        blocks={branch: fit.blocks for branch, fit in models.items()},
        lexical_features=lexical.features,
        connectives=connectives,
        hints=next((list(tuning.hints) for tuning in tunings.values()), []),
        bands=bands,
    )
    adapters = {branch: fit.adapter for branch, fit in models.items() if fit.adapter}
    return Profile(manifest, lexical.trees, linear, adapters, {branch: own.weights for branch, own in tunings.items()})


def require_enough(rows: Sequence[Row]) -> None:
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
