"""Turns with their labels, and the split by group."""

import hashlib
import random
from collections.abc import Iterable
from dataclasses import dataclass, replace

from groundstream.settings import SEED
from groundstream.transcripts import LabelledSpan, Turn


@dataclass(frozen=True, slots=True)
class Example:
    turn: Turn
    hallucinated: bool
    spans: tuple[LabelledSpan, ...]
    group: str
    weight: float = 1.0
    # The file that it came from, and the rewrite that made it, if any.
    origin: str = ""
    made_by: str = ""
    # False where a turn has no label and is only presumed clean.
    is_labelled: bool = True
    # The type of finding that a wrong call should get.
    fault: str | None = None

    def random(self, purpose: str, seed: int) -> random.Random:
        """Random numbers that do not depend on which other rows there are."""
        return random.Random(f"{seed}:{purpose}:{self.turn.transcript.digest}:{self.turn.index}")

    def rewritten(self, answer: str, spans: Iterable[LabelledSpan]) -> "Example":
        own = tuple(spans)
        return replace(self, turn=self.turn.answering(answer), hallucinated=bool(own), spans=own)


def draw(group: str, seed: int = SEED) -> float:
    """A group's fixed place between 0 and 1. The lowest are held out, in every file alike."""
    return int(hashlib.sha256(f"{seed}:{group}".encode()).hexdigest()[:8], 16) / 2**32
