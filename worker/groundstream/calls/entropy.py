"""How unsure the model was while it wrote a call, from the log probabilities that came with it."""

import json
import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from groundstream.transcripts import Call, Token

_MAX_ARGUMENTS = 100
_BARE_VALUE = re.compile(r"[^,}\n]*")


@dataclass(frozen=True, slots=True)
class Doubt:
    """The highest entropy (in nats) and varentropy among the tokens of a call's name, or of one argument."""

    call: int
    argument: str | None
    entropy: float
    varentropy: float


def entropy_of(logprobs: Sequence[float]) -> tuple[float, float]:
    """The mean and the variance of surprisal.

    Probability that the listed tokens leave over is put on as few other tokens as could hold it, none likelier
    than the last one listed. So the entropy is exact for a whole distribution, and a lower bound for its top.
    """
    shares = np.exp(logprobs)
    shares /= max(1.0, shares.sum())
    left, least = 1 - shares.sum(), shares.min()
    masses, sizes = [*shares], [*shares]
    if left > 1e-9:
        least = least if len(shares) > 1 and least > 1e-12 else left
        remainder = math.fmod(left, least)
        masses, sizes = [*masses, left - remainder, remainder], [*sizes, least, remainder]
    surprisals = -np.log(np.maximum(sizes, 1e-300))
    entropy = float(np.dot(masses, surprisals))
    return entropy, float(np.dot(masses, (surprisals - entropy) ** 2))


def doubts_in(calls: Sequence[Call], tokens: Sequence[Token]) -> list[Doubt]:
    """Empty where the tokens do not spell the calls, as when a provider gives logprobs for the text alone."""
    written = "".join(token.text for token in tokens)
    ends = list(accumulate(len(token.text) for token in tokens))
    doubts, position = [], max(0, written.find("<tool_call>"))
    for number, call in enumerate(calls):
        found = list(_places(call, written, position))
        for argument, start, end in found:
            own = tokens[bisect_right(ends, start) : bisect_left(ends, end) + 1]
            if measured := [entropy_of(token.logprobs) for token in own if token.logprobs]:
                doubts.append(Doubt(number, argument, *map(float, np.max(measured, axis=0))))
        position = max([position, *(end for _, _, end in found)])
    return doubts


def _places(call: Call, written: str, position: int) -> Iterator[tuple[str | None, int, int]]:
    name = re.compile(rf"""["']name["']\s*:\s*["']({re.escape(call.name)})""").search(written, position)
    if name and call.name:
        yield None, *name.span(1)
    for key in list(call.parsed() or ())[:_MAX_ARGUMENTS]:
        # An argument may be called `name` too.
        pattern = re.compile(rf'"{re.escape(key)}"\s*:\s*')
        member = (name and pattern.search(written, name.end())) or pattern.search(written, position)
        if member:
            yield key, member.end(), _value_end(written, member.end())


def _value_end(written: str, start: int) -> int:
    try:
        return json.JSONDecoder().raw_decode(written, start)[1]
    except (ValueError, RecursionError):
        bare = _BARE_VALUE.match(written, start)
        return bare.end() if bare else start
