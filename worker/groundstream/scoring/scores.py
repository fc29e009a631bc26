"""Word scores and turn probabilities. Fitting and serving both go through these functions.

A word has a probability for each span type, in the order of `SPAN_TYPES`. Heads give logits for the first two.
The third comes from the offer check alone, so it depends on the declared tools and on nothing that a model saw.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from groundstream.events import SpanType
from groundstream.findings import FINDING_TYPES, OTHER_KINDS
from groundstream.profiles.heads import Linear, group_means, logit, sigmoid
from groundstream.readers.base import Floats
from groundstream.readers.observation import Observation

SPAN_TYPES: tuple[SpanType, ...] = get_args(SpanType)
CONTRADICTION, OVERGENERATION, MISSING_TOOL = range(3)
# A finding of a kind that is right this often stands, whatever the heads make of it.
_DECISIVE = 0.6


@dataclass(frozen=True)
class Scores:
    words: Floats
    turn: float


def blend_inputs(seen: Observation, logits: Sequence[Floats]) -> Floats:
    """Each branch's logits for the word, and their means over its clause and its sentence."""
    own = np.clip(np.hstack(logits), -9, 7)
    return np.hstack([own, group_means(own, seen.clauses), group_means(own, seen.sentences)])


def word_probabilities(seen: Observation, logits: Floats, precisions: Mapping[str, float] | None) -> Floats:
    """Only a statement can be wrong by a head's word. With `precisions`, the checks' findings count too."""
    words = np.zeros((len(logits), len(SPAN_TYPES)), dtype=np.float32)
    words[:, :MISSING_TOOL] = sigmoid(logits) * (seen.is_statement if precisions is None else seen.is_checked)[:, None]
    for column, place, floor in _floors(seen, precisions):
        words[place, column] = np.maximum(words[place, column], floor)
    return words


def turn_inputs(seen: Observation, words: Floats) -> Floats:
    """The worst word, clause and sentence, and how many words are wrong. Each is continuous in the word scores."""
    wrong = words[:, :MISSING_TOOL]
    either = 1 - (1 - wrong).prod(1, keepdims=True)
    worst = [either.max(), group_means(either, seen.clauses).max(), group_means(either, seen.sentences).max()]
    by_type = np.array([wrong[:, CONTRADICTION].max(), group_means(wrong, seen.sentences)[:, OVERGENERATION].max()])
    amounts = np.log1p((wrong**2).sum(0))
    return np.hstack([logit(0.002 + 0.996 * np.array(worst)), -np.log(1.01 - by_type), amounts]).astype(np.float32)


def stacked_inputs(seen: Observation, logits: Sequence[Floats], precisions: Mapping[str, float] | None) -> Floats:
    return np.hstack([turn_inputs(seen, word_probabilities(seen, own, precisions)) for own in logits])


def score_turn(
    seen: Observation,
    logits: Floats,
    head: Linear,
    precisions: Mapping[str, float] | None,
    beside: Sequence[Floats] = (),
) -> Scores:
    """A blend's head may also weigh the logits of its branches, `beside` its own."""
    words = word_probabilities(seen, logits, precisions)
    is_judged = (seen.is_statement if precisions is None else seen.is_checked).any()
    inputs = turn_inputs(seen, words)
    inputs = np.hstack([inputs, stacked_inputs(seen, beside, precisions)]) if beside else inputs
    stated = float(sigmoid(head.logits(inputs))[0]) if is_judged else 0.0
    stated = max([stated, *(floor for column, _, floor in _floors(seen, precisions) if column != MISSING_TOOL)])
    return Scores(words, 1 - (1 - stated) * (1 - float(words[:, MISSING_TOOL].max())))


def with_findings(seen: Observation, scores: Scores, precisions: Mapping[str, float] | None) -> Scores:
    """Scores raised to what the decisive findings alone would give."""
    found = word_probabilities(seen, np.full((len(scores.words), MISSING_TOOL), -np.inf), precisions)
    return Scores(np.maximum(scores.words, found), max(scores.turn, float(found.max())))


def _floors(seen: Observation, precisions: Mapping[str, float] | None) -> list[tuple[int, slice, float]]:
    known = precisions or {}
    found = [
        (FINDING_TYPES[kind], known.get(kind, known.get(OTHER_KINDS, 0.0)), words) for kind, words in seen.findings
    ]
    return [
        (SPAN_TYPES.index(span_type), slice(words.start, words.stop), precision)
        for span_type, precision, words in found
        if precision >= _DECISIVE or span_type == "missing_tool"
    ]
