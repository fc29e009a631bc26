"""Adapt a profile to a few rows, such as marks from the monitor. Its heads stay, and what they are told changes."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from groundstream.findings import FINDING_TYPES, OTHER_KINDS
from groundstream.fitting.claim_rows import ClaimRow
from groundstream.fitting.plan import Plan
from groundstream.profiles.profile import Profile
from groundstream.scoring.claims import ClaimScorer

# The profile's own precision for a kind of finding counts as this many cases.
_PRIOR_CASES = 6
# A word that true answers use without evidence in this many groups is taken for the agent's way of talking.
_HABIT_GROUPS = 3
_KEPT_CATCHES = 0.94
_MIN_CATCHES = 10


def adapted(profile: Profile, rows: Sequence[ClaimRow], _plan: Plan) -> Profile:
    real = [own for own in rows if not own.example.made_by and not own.is_made_up]
    changed = profile.changed(precisions=_precisions(profile, real), claim_connectives=_connectives(profile, real))
    # The word heads know nothing of this agent's habits.
    changed = changed.changed(report_lift=0.0)
    wrong = [own for own in real if own.example.hallucinated and _score(profile, own) > profile.manifest.threshold]
    alarms = [_score(changed, own) for own in real if own.example.is_labelled and not own.example.hallucinated]
    if len(wrong) < _MIN_CATCHES or not alarms:
        return changed
    # As high as it takes to quiet the false alarms, for as long as nearly all of the catches stay.
    highest = np.quantile([_score(changed, own) for own in wrong], 1 - _KEPT_CATCHES)
    return changed.changed(threshold=round(max(profile.manifest.threshold, float(min(highest, max(alarms)))), 3))


def _score(profile: Profile, own: ClaimRow) -> float:
    scorer = ClaimScorer(profile)
    cheap = scorer.first_look(own.row.seen, own.stated, own.logits)
    return scorer.turn(cheap.logits if own.words is None else scorer.logits(own.stated, cheap, own.words, own.readings))


def _precisions(profile: Profile, rows: Sequence[ClaimRow]) -> dict[str, float]:
    known, cases = profile.manifest.precisions, defaultdict(list)
    for row in (own.row for own in rows if own.example.is_labelled):
        for kind, words in row.seen.findings:
            if (is_right := bool(row.labels[words.start : words.stop].any())) or not row.example.hallucinated:
                cases[kind].append(is_right)
    priors = {
        kind: known.get(kind, 0 if FINDING_TYPES[kind] == "missing_tool" else known[OTHER_KINDS]) for kind in cases
    }
    return known | {
        kind: round((sum(own) + _PRIOR_CASES * priors[kind]) / (len(own) + _PRIOR_CASES), 3)
        for kind, own in cases.items()
    }


def _connectives(profile: Profile, rows: Sequence[ClaimRow]) -> dict[str, float]:
    groups, known = defaultdict(set), profile.manifest.claim_connectives
    for row in (own.row for own in rows if not own.example.hallucinated):
        for word in np.flatnonzero(row.seen.is_novel).tolist():
            groups[row.seen.stems[word]].add(row.example.group)
    rated = {
        stem: round(min(1.0, len(own) / _HABIT_GROUPS), 2) for stem, own in sorted(groups.items()) if stem.isalpha()
    }
    return known | {stem: own for stem, own in rated.items() if own > known.get(stem, 0)}
