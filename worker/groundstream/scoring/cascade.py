"""Run a costly pass only for the turns that the cheaper signals leave in doubt."""

from collections.abc import Mapping

import numpy as np

from groundstream.profiles.profile import Profile
from groundstream.readers.base import Floats
from groundstream.readers.observation import Observation
from groundstream.scoring.opinions import Opinion, fuse
from groundstream.scoring.scores import Scores

# A pass fades in over this much of its band, so rounding noise at an edge cannot make a score jump.
_FADE = 0.08


def say(cheap_scores: Floats, band: tuple[float, float]) -> Floats:
    """How much the costly pass counts: 0 outside its band of cheaper scores, and 1 well inside it."""
    shares: Floats = np.clip(np.minimum(cheap_scores - band[0], band[1] - cheap_scores) / _FADE, 0, 1)
    return shares


def is_settled(profile: Profile, branch: str, seen: Observation, opinions: Mapping[str, Opinion]) -> bool:
    band = profile.manifest.bands.get(branch)
    return band is not None and not say(np.array(fuse(profile, seen, opinions).turn), band)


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
