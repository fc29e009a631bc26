"""Run a costly pass only for the turns that the cheaper signals leave in doubt."""

from collections.abc import Mapping

import numpy as np

from groundstream.profiles.profile import Profile
from groundstream.readers.base import Floats
from groundstream.readers.observation import Observation
from groundstream.readers.pairs import Pair, pair_of
from groundstream.scoring.assessment import Assessment
from groundstream.scoring.claim_features import Stated
from groundstream.scoring.opinions import Opinion, fuse
from groundstream.scoring.scores import Scores

# A pass fades in over this much of its band, so rounding noise at an edge cannot make a score jump.
_FADE = 0.08
MAX_READ_CLAIMS = 64
# These are logits at first look.
_PLAINLY_WRONG, _PLAINLY_RIGHT, _NEAR_THE_WORST = 1.0, -4.0, 1.0
_WORST_CLAIMS, _CLAIMS_FOR_ANOTHER, _MOST_CLAIMS = 2, 5, 6


def say(cheap_scores: Floats, band: tuple[float, float]) -> Floats:
    """How much the costly pass counts: 0 outside its band of cheaper scores, and 1 well inside it."""
    shares: Floats = np.clip(np.minimum(cheap_scores - band[0], band[1] - cheap_scores) / _FADE, 0, 1)
    return shares


def worth_reading(stated: Stated, first: Floats) -> list[int]:
    """The claims that look most wrong at first, unless one is plainly wrong. The reader seldom lifts another.

    In a plain report it also takes those that recombine prose, since no check can judge them.
    """
    if first.max(initial=-np.inf) > _PLAINLY_WRONG:
        return []
    due = np.flatnonzero(~stated.is_foreign & ~stated.is_copied)
    due = due[np.argsort(-first[due], kind="stable")]
    # The word passes have read a report too.
    most = 1 + len(due) // _CLAIMS_FOR_ANOTHER if stated.is_report else _WORST_CLAIMS
    lowest = max(_PLAINLY_RIGHT, first[due[:1]].sum() - _NEAR_THE_WORST)
    is_worst = (np.arange(len(due)) < most) & (first[due] >= lowest)
    chosen: list[int] = due[is_worst | (stated.is_recombined[due] & stated.is_report)][:_MOST_CLAIMS].tolist()
    return chosen


def passes_have_a_say(stated: Stated) -> bool:
    """The word passes were fitted on answers about one result, and add nothing on those that draw on several."""
    return stated.results <= 1


def claims_to_read(assessment: Assessment, cascades: bool) -> dict[int, Pair]:
    """By their place among the stated claims. Where all are due, those past a limit are marked as unread."""
    review, seen, stated = assessment.review, assessment.seen, assessment.stated
    assert review is not None and seen is not None and stated is not None
    if cascades and assessment.look is not None and assessment.look.signals is not None:
        chosen = worth_reading(stated, assessment.look.logits)
        return {number: pair_of(review, seen, stated.claims[number]) for number in chosen}
    due = np.flatnonzero(~stated.is_foreign & ~(stated.is_copied & cascades))
    if assessment.cheap is not None:
        due = due[np.argsort(-assessment.cheap[due], kind="stable")]
    assessment.unread = set(due[MAX_READ_CLAIMS:].tolist())
    return {number: pair_of(review, seen, stated.claims[number]) for number in due[:MAX_READ_CLAIMS].tolist()}


def fuse_in_cascade(profile: Profile, seen: Observation, opinions: Mapping[str, Opinion]) -> Scores:
    whole = fuse(profile, seen, opinions)
    for branch, band in profile.manifest.bands.items():
        if branch in opinions and (others := {name: own for name, own in opinions.items() if name != branch}):
            cheap = fuse(profile, seen, others)
            share = float(say(np.array(cheap.turn), band))
            return Scores(
                cheap.words + share * (whole.words - cheap.words), cheap.turn + share * (whole.turn - cheap.turn)
            )
    return whole
