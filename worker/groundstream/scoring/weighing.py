"""The few signals that are summed into a claim's logit, before the models read it and after.

Each signal has a weight for every turn, one for plain reports of one result, and one for the other turns.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from groundstream.findings import DOUBTS
from groundstream.profiles.heads import Linear, logit, sigmoid
from groundstream.readers.base import Floats
from groundstream.readers.observation import Observation
from groundstream.readers.pairs import PairReading
from groundstream.scoring.claim_features import Stated

# The logit of a word that the evidence has, and of a claim that the reader left out.
PLAIN = -4.0
# For each signal, 1 where more of it can only make a claim likelier to be wrong, -1 for the reverse, else 0.
FIRST_DIRECTIONS = (1, 1, 1, 1, 1, 1, 1, 1, -1, -1, 0)
READ_DIRECTIONS = (*FIRST_DIRECTIONS, 1, 1, 1, 1, 1, 1, 1, 1, 0)
# What comes off the reader's logit for a word of advice or guesswork, which it takes for unsupported.
_SUPPOSED = 2.0
_EXACT = 0.9
_MANY_CLAIMS, _MOST_FREELY = 16, 0.5
# A signal that saw nothing should not outvote one that did, so each is also given cut off at this logit.
_NO_SIGN = -1.0
_CONTRADICTED = len(FIRST_DIRECTIONS) + 3
# The highest logit that the reader gives a claim by itself.
_READER_ALONE = 1.5


@dataclass(frozen=True)
class FirstLook:
    """What the checks and the lexical heads make of a turn's claims."""

    logits: Floats
    # [claim, signal]. A profile of format 3 has none.
    signals: Floats | None = None
    # [word, span type]: where the details and the doubts lie.
    marks: Floats | None = None
    # The lowest logit that each claim may come to, whatever the models say.
    floors: Floats | None = None


def doubted(seen: Observation, stated: Stated) -> Floats:
    """For each word, its strongest doubt. A plain word in another's place may be a synonym, and is a detail."""
    strongest = np.zeros(len(seen.stems), dtype=np.float32)
    for kind in stated.signs.keys() & DOUBTS:
        counts = seen.columns["capital"] if kind == "displaced_word" else True
        np.maximum(strongest, stated.signs[kind] * counts, out=strongest)
    return strongest


def first_signals(
    stated: Stated, trees: Floats, features: Mapping[str, Floats], details: Floats, doubts: Floats
) -> Floats:
    """`details` are logits and `doubts` are strengths, both for each word."""
    detail, doubt = (np.array([own[words].max() for words in stated.words]) for own in (details, doubts))
    count = len(stated.words)
    columns = (
        trees,
        detail,
        np.maximum(detail, _NO_SIGN),
        doubt,
        doubt**2,
        features["finding"],
        # The word heads know only the kinds of finding that their own fit had.
        np.maximum(features["contradiction"], _EXACT * features["worked_out"]),
        features["overgeneration"],
        # A long answer has more chances to look wrong, but no length excuses a finding.
        np.full(count, np.log(min(count, _MANY_CLAIMS))),
        # An agent that words its other claims freely is likely doing so in this one.
        np.log(np.minimum(features["worded_freely"], _MOST_FREELY) + 0.03),
        np.ones(count),
    )
    return np.array(columns, dtype=np.float32).T


def marks_of(stated: Stated, details: Floats, doubts: Floats) -> Floats:
    is_cited = stated.signs.get("cited", 0) >= np.maximum(doubts, 1e-6)
    return np.stack([doubts * is_cited, np.maximum(sigmoid(details) * (details > PLAIN), doubts * ~is_cited)], 1)


def read_signals(stated: Stated, first: Floats, words: Floats, readings: Mapping[int, PairReading]) -> Floats:
    """`words` are the word heads' blend."""
    passes = [(*words[own, :2].max(0), words[own, 1].mean()) for own in stated.words]
    read = np.full((len(first), 3), PLAIN)
    for number, reading in readings.items():
        contradicted, supported, unsupported, no_claim = reading.classes
        right = np.logaddexp(supported, no_claim)
        worst = np.max(reading.words - _SUPPOSED * stated.signs["supposed"][stated.words[number]])
        read[number] = contradicted - right, np.logaddexp(contradicted, unsupported) - right, worst
    is_read = [[number in readings] for number in range(len(first))]
    signals = (first, logit(0.005 + 0.99 * np.array(passes)), read, np.maximum(read[:, 1:], _NO_SIGN), is_read)
    return np.hstack(signals, dtype=np.float32)


def by_kind_of_turn(stated: Stated, signals: Floats) -> Floats:
    return np.hstack([signals, signals * stated.is_report, signals * (not stated.is_report)])


def read_logits(head: Linear, stated: Stated, signals: Floats) -> Floats:
    """In a plain report, a contradiction that only the reader can see stands."""
    logits: Floats = head.logits(by_kind_of_turn(stated, signals))[:, 0]
    contradicted = signals[:, _CONTRADICTED]
    is_standing = stated.is_report & stated.is_recombined & (contradicted > 1)
    return np.where(is_standing, np.maximum(logits, np.minimum(contradicted, _READER_ALONE)), logits)
