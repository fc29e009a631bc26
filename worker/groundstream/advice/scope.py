"""How much of an answer stays within its evidence."""

from collections.abc import Sequence

import numpy as np

from groundstream.answer.structure import Answer
from groundstream.events import Span
from groundstream.readers.observation import Observation

IN_SCOPE = 0.8


def scope_adherence(answer: Answer, seen: Observation | None, spans: Sequence[Span]) -> float:
    """The share of the answer's words that lie in no clause with a span."""
    if seen is None:
        return 1.0
    marked = [word for span in spans for word in answer.word_range(span.start, span.end)]
    return round(1 - float(np.isin(seen.clauses, seen.clauses[marked]).mean()), 4)
