"""Tune the claim reader so that every agent's rows can be read by a tuning that never saw that agent.

One tuning learns from the rows that name no agent. Two go on from it, each with half of the families of agents. The
scorer learns from what each half makes of the other's rows, and the profile holds the mean of the two.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice

from groundstream.fitting import scenarios
from groundstream.fitting.claim_lessons import ClaimLesson, claim_lessons, lessons_of
from groundstream.fitting.examples import Example
from groundstream.fitting.families import Dealt
from groundstream.fitting.material import Donors
from groundstream.fitting.plan import Plan
from groundstream.fitting.reader_tuning import Weights, tune_reader
from groundstream.progress import Track
from groundstream.readers.base import Backbone, Floats
from groundstream.readers.runtime import Runtime

SIDES = (0, 1)
_COMMON_SHARE = 0.28
_LESSONS_IN_A_TURN = 6
# Of each half's lessons, these are common ones, so that it keeps what it has learned.
_REVISED_SHARE = 0.22


def tune_halves(
    backbone: Backbone, start: Mapping[str, Floats], dealt: Dealt, plan: Plan, runtime: Runtime, track: Track
) -> list[Weights]:
    """`start` is the tuning of the profile that the fit goes on from, or is empty."""
    if dealt.common or not start:
        start = tune_reader(backbone, start, common_lessons(dealt, plan), runtime, plan.seed, track)
    return [
        tune_reader(backbone, start, half_lessons(dealt, side, plan), runtime, plan.seed + side + 1, track)
        for side in SIDES
    ]


def common_lessons(dealt: Dealt, plan: Plan) -> list[ClaimLesson]:
    return _drawn(dealt.common, round(_COMMON_SHARE * _wanted(dealt, plan)), plan, plan.seed, with_scenarios=True)


def half_lessons(dealt: Dealt, side: int, plan: Plan) -> list[ClaimLesson]:
    wanted, seed = (1 - _COMMON_SHARE) / 2 * _wanted(dealt, plan), plan.seed + 10 * (side + 1)
    own = _drawn(dealt.halves[side], round((1 - _REVISED_SHARE) * wanted), plan, seed, with_scenarios=False)
    revised = round(len(own) * _REVISED_SHARE / (1 - _REVISED_SHARE))
    return own + _drawn(dealt.common, revised, plan, seed, with_scenarios=True)


def _wanted(dealt: Dealt, plan: Plan) -> int:
    """Few turns cannot give many different lessons."""
    return min(plan.reader_claims, _LESSONS_IN_A_TURN * sum(map(len, (dealt.common, *dealt.halves))))


def _drawn(examples: Sequence[Example], wanted: int, plan: Plan, seed: int, with_scenarios: bool) -> list[ClaimLesson]:
    by_origin = defaultdict(list)
    for example in examples:
        by_origin[example.origin].append(example)
    shares = {
        origin: plan.reader_shares.get(origin, 1.0) for origin in [*by_origin, *[scenarios.ORIGIN] * with_scenarios]
    }
    quotas = {origin: round(wanted * share / (sum(shares.values()) or 1)) for origin, share in shares.items()}
    made_up = lessons_of(scenarios.scenarios(seed), None, seed)
    lessons, donors = list(islice(made_up, quotas.get(scenarios.ORIGIN, 0))), Donors(examples)
    for origin, own in sorted(by_origin.items()):
        lessons += claim_lessons(own, donors, quotas[origin], seed)
    return lessons
