"""Fit the heads that score claims and turns. Each learns from the last one's view of families that it never saw."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from groundstream.findings import FINDING_TYPES, OTHER_KINDS
from groundstream.fitting.bags import fit_bags
from groundstream.fitting.claim_rows import ClaimRow
from groundstream.fitting.detail_head import fit_details
from groundstream.fitting.learners import as_trees, fit_linear, fit_trees, tree_logits
from groundstream.fitting.plan import Plan
from groundstream.fitting.rows import FOLDS, count_connectives
from groundstream.profiles.heads import Linear, sigmoid
from groundstream.profiles.profile import Profile
from groundstream.readers.base import CLAIMS, Floats
from groundstream.readers.lexical import as_matrix
from groundstream.readers.observation import Flags
from groundstream.readers.pairs import PairReading
from groundstream.scoring.cascade import worth_reading
from groundstream.scoring.claim_features import claim_features, pooled, steadied
from groundstream.scoring.weighing import (
    FIRST_DIRECTIONS,
    READ_DIRECTIONS,
    by_kind_of_turn,
    doubted,
    first_signals,
    read_logits,
    read_signals,
)

# Scores are probabilities on traffic in which this share of the answers is wrong.
WRONG_SHARE = 0.25
# The threshold flags this share of the true answers that it is set on, and about half as many again of another agent's.
_FLAGGED_SHARE = 0.035
# A kind of finding has a precision of its own from this many cases, and starts with as many imagined ones.
_MIN_CASES = 5
# An unlabelled answer may be wrong, and a made-up error is easier than a real one.
_PRESUMED_WEIGHT = 0.3
# The word heads saw the public rows that these heads learn from, so their say cannot be fitted on those rows.
_REPORT_LIFT = 0.6
_OTHER_WRITERS = 0.15
# On a signal's weight for every turn, and on its two for one kind of turn. A smaller fit has less.
_PENALTIES, _MANY_ROWS = (3.0, 10.0, 10.0), 3000
_RAISES = (
    "contradiction overgeneration overgeneration_mass disputed unfounded finding worked_out strange strangest "
    "strange_name strange_close strange_deed strange_in_gap strange_share free_contrast "
    "wrong opposite_returned label_lost label_borrowed"
).split()
# Released profiles name these. They let an answer that is wrong throughout excuse itself.
_RETIRED = ("strange_elsewhere", "findings_elsewhere", "strange_contrast")
_LOWERS = ("worded_freely", "advice", "modal", "supposed_share")


def with_claim_heads(profile: Profile, rows: Sequence[ClaimRow], plan: Plan) -> Profile:
    """The models' views come from the rows that have `words`."""
    precisions = {
        kind: own for kind, own in profile.manifest.precisions.items() if FINDING_TYPES.get(kind) == "missing_tool"
    }
    precisions |= claim_precisions(rows)
    by_family = (
        replace(own.row, example=replace(own.example, origin=plan.family(own.example) or own.example.origin))
        for own in rows
    )
    connectives = count_connectives(list(by_family))
    features = [claim_features(own.row.seen, own.stated, own.logits, precisions, connectives) for own in rows]
    names, sizes = [own for own in features[0] if own not in _RETIRED], [len(own.stated.words) for own in rows]
    matrix = np.concatenate([as_matrix(own, names) for own in features])
    labels, folds = np.concatenate([own.labels for own in rows]), np.repeat(_folds(rows, plan), sizes)
    weights = np.concatenate([own.is_taught * _weight(own) for own in rows])
    directions = [(name in _RAISES) - (name in _LOWERS) for name in names]

    def fitted(is_kept: np.ndarray) -> object:
        kept = is_kept & (weights > 0)
        return fit_trees(matrix[kept], labels[kept], weights[kept], directions, plan.seed, rounds=120, rate=0.08)

    cheap = np.zeros(len(labels), dtype=np.float32)
    for fold in np.unique(folds):
        cheap[folds == fold] = tree_logits(fitted(folds != fold), matrix[folds == fold])
    cheap = steadied(cheap, dict(zip(names, matrix.T, strict=True)))
    row_weights = np.array([_weight(own) for own in rows])
    by_agents = row_weights * _favouring_agents(rows, plan)
    detail_trees, details = fit_details(rows, by_agents / by_agents.max(), _folds(rows, plan), connectives, plan.seed)
    signals = [
        first_signals(own.stated, by_trees, features[at], details[at], doubted(own.row.seen, own.stated))
        for at, (own, by_trees) in enumerate(zip(rows, np.split(cheap, np.cumsum(sizes)[:-1]), strict=True))
    ]
    linear = {name: head for name, head in profile.linear.items() if not name.startswith(f"{CLAIMS}.")}
    first = linear[f"{CLAIMS}.first"] = _summed(rows, signals, FIRST_DIRECTIONS)
    logits = {at: first.logits(by_kind_of_turn(own.stated, signals[at]))[:, 0] for at, own in enumerate(rows)}
    if read := {
        at: read_signals(own.stated, signals[at], own.words, _due(own, logits[at]))
        for at, own in enumerate(rows)
        if own.words is not None
    }:
        head = linear[f"{CLAIMS}.claim"] = _summed([rows[at] for at in read], list(read.values()), READ_DIRECTIONS)
        logits = {at: read_logits(head, rows[at].stated, own) for at, own in read.items()}
    scored = [rows[at] for at in logits]
    linear[f"{CLAIMS}.turn"], scores = _turn_head(scored, list(logits.values()))
    trees = as_trees(fitted(np.ones(len(labels), dtype=bool)), matrix[:2000])
    threshold = _threshold(scored, scores, plan)
    # These heads were fitted without the costliest pass, so the cascade has no use for it.
    band = (threshold, threshold)
    return replace(profile, linear=linear, claim_trees=(trees, detail_trees)).changed(
        format=4,
        precisions=precisions,
        claim_features=names,
        claim_connectives=connectives,
        threshold=threshold,
        report_lift=_REPORT_LIFT,
        bands=dict.fromkeys(profile.manifest.bands, band),
    )


def claim_precisions(rows: Sequence[ClaimRow]) -> dict[str, float]:
    """How often each kind of finding lay on wrong words. Kinds that the data hardly reached share one figure."""
    hits, cases = Counter[str](), Counter[str]()
    for row in (own.row for own in rows if own.row.has_word_labels):
        for kind, words in row.seen.findings:
            is_right = bool(row.labels[words.start : words.stop].any())
            # A rewrite repeats its original's false alarms, and span labels on a wrong answer are often incomplete.
            if FINDING_TYPES[kind] != "missing_tool" and (
                is_right or not (row.example.made_by or row.example.hallucinated)
            ):
                hits[kind] += is_right
                cases[kind] += 1
    exact = [kind for kind in cases if FINDING_TYPES[kind] == "tool_output_contradiction"]
    usual = (sum(hits[kind] for kind in exact) + 1) / (sum(cases[kind] for kind in exact) + 2)
    measured = {
        kind: (hits[kind] + _MIN_CASES * usual) / (count + _MIN_CASES)
        for kind, count in cases.items()
        if count >= _MIN_CASES
    }
    return {kind: round(own, 3) for kind, own in sorted((measured | {OTHER_KINDS: usual}).items())}


def _weight(own: ClaimRow) -> float:
    return own.row.weight * (
        1 if own.example.is_labelled and not (own.example.made_by or own.is_made_up) else _PRESUMED_WEIGHT
    )


def _folds(rows: Sequence[ClaimRow], plan: Plan) -> list[int]:
    """Whole families, where there are several. Other rows go by their group."""
    sizes, loads, folds = Counter(filter(None, (plan.family(own.example) for own in rows))), [0] * FOLDS, {}
    for family, size in sizes.most_common() if len(sizes) > 2 else ():
        folds[family] = loads.index(min(loads))
        loads[folds[family]] += size
    return [folds.get(plan.family(own.example), own.row.fold) for own in rows]


def _favouring_agents(rows: Sequence[ClaimRow], plan: Plan) -> Floats:
    """Writers who only describe one record word things otherwise than agents do."""
    return np.array([1.0 if plan.family(own.example) else _OTHER_WRITERS for own in rows])


def _due(row: ClaimRow, first: Floats) -> dict[int, PairReading]:
    """The head learns from the readings that the cascade would have."""
    due = worth_reading(row.stated, first)
    return {number: own for number, own in row.readings.items() if number in due}


def _summed(rows: Sequence[ClaimRow], signals: Sequence[Floats], directions: Sequence[int]) -> Linear:
    """A wrong answer stands for its wrong claims alone, so that it is not found out by a false alarm."""
    kept = [at for at, own in enumerate(rows) if own.labels.any() or not own.example.hallucinated]
    labels = np.array([rows[at].labels.any() for at in kept])
    bags = [by_kind_of_turn(rows[at].stated, signals[at])[rows[at].labels | ~rows[at].labels.any()] for at in kept]
    weights = _balanced([rows[at] for at in kept], labels)
    penalties = np.repeat(_PENALTIES, len(directions)) * min(1.0, weights.sum() / _MANY_ROWS)
    return fit_bags(bags, labels, weights, 3 * list(directions), penalties)


def _balanced(rows: Sequence[ClaimRow], labels: Flags) -> Floats:
    """Each file's own share of wrong answers says how it was made, and nothing about real traffic."""
    weights, origins = np.array([_weight(own) for own in rows]), np.array([own.example.origin for own in rows])
    for is_own in (origins == origin for origin in np.unique(origins)):
        if 0 < (share := np.average(labels[is_own], weights=weights[is_own] + 1e-9)) < 1:
            weights[is_own] *= np.where(labels[is_own], WRONG_SHARE / share, (1 - WRONG_SHARE) / (1 - share))
    return weights


def _turn_head(rows: Sequence[ClaimRow], logits: Sequence[Floats]) -> tuple[Linear, Floats]:
    inputs, labels = np.array([pooled(own) for own in logits]), np.array([own.labels.any() for own in rows])
    weights = _balanced(rows, labels)
    head = fit_linear(inputs, labels[:, None], weights, _inverse_penalty(weights))
    return head, sigmoid(head.logits(inputs))[:, 0]


def _inverse_penalty(weights: Floats) -> float:
    """A fixed penalty would outweigh a small file, and hold every score below the threshold."""
    return max(0.05, 60 / max(float(weights.sum()), 1.0))


def _threshold(rows: Sequence[ClaimRow], scores: Floats, plan: Plan) -> float:
    """Where few of the agents' true answers are flagged, and no answer is that is twice as likely right as wrong."""
    true = [
        (own.example, score)
        for own, score in zip(rows, scores, strict=True)
        if not own.example.hallucinated and not own.example.made_by
    ]
    labelled = [score for example, score in true if example.is_labelled and plan.family(example)]
    if len(labelled) >= 1 / _FLAGGED_SHARE:
        lowest = np.quantile(labelled, 1 - _FLAGGED_SHARE)
    else:
        origins = {example.origin for example, _ in true}
        rates = {origin: max(0.0, 1 - plan.max_flag_rates.get(origin, 0.05)) for origin in origins}
        lowest = max((np.quantile([s for e, s in true if e.origin == own], rates[own]) for own in origins), default=0.5)
        lowest = max(lowest, 0.5)
    return round(float(np.clip(lowest, 0.35, 0.95)), 2)
