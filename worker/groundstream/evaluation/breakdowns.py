"""How the verdicts fare on whole answers: over a file, for each agent, and for each kind of fault."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from groundstream.evaluation.intervals import Figure, figure
from groundstream.evaluation.metrics import aurocs, character_counts, ratio
from groundstream.evaluation.results import Result
from groundstream.readers.base import Floats
from groundstream.readers.observation import Flags

_MAX_AGENTS = 40
_SURE = 0.9


class Breakdowns:
    def __init__(self, results: Sequence[Result], weightings: Floats) -> None:
        self._results, self._weightings = results, weightings
        self._scores = np.array([own.verdict.score or 0.0 for own in results])
        self._is_wrong = self._each(lambda own: own.example.hallucinated)
        self._is_flagged = self._each(lambda own: own.verdict.status == "hallucinated")
        self._is_safe = self._each(lambda own: own.verdict.recommendation == "safe")
        self._has_spans = self._each(lambda own: own.example.spans)
        self._is_located = self._each(lambda own: character_counts(own.verdict.spans, own.example.spans)[0])

    def figures(self) -> dict[str, Any]:
        agents = sorted({own.verdict.agent for own in self._results if own.verdict.agent})
        faults = sorted({own.example.fault for own in self._results if own.example.fault and own.example.spans})
        by_agent = {
            name: np.array([own.verdict.agent == name for own in self._results]) for name in agents[:_MAX_AGENTS]
        }
        by_fault = {name: np.array([own.example.fault == name for own in self._results]) for name in faults}
        return {
            "answers": self._among(np.ones(len(self._results), dtype=bool)),
            "by_agent": {name: self._among(own) for name, own in by_agent.items()},
            "by_fault": {name: self._among(own) for name, own in by_fault.items()},
        }

    def _among(self, chosen: Flags) -> dict[str, Any]:
        wrong, true = chosen & self._is_wrong, chosen & ~self._is_wrong
        areas = aurocs(self._is_wrong[chosen], self._scores[chosen], self._weightings[:, chosen])
        return {
            "turns": int(chosen.sum()),
            "auroc": figure(areas),
            "true_flagged": self._share(self._is_flagged, true),
            "wrong_flagged": self._share(self._is_flagged, wrong),
            "errors_located": self._share(self._is_located, wrong & self._has_spans),
            "wrong_safe": self._share(self._is_safe, wrong),
            "true_safe": self._share(self._is_safe, true),
            "wrong_among_sure": self._share(self._is_wrong, chosen & (self._scores >= _SURE)) if true.any() else None,
        }

    def _share(self, has: Flags, among: Flags) -> Figure:
        return figure(list(map(ratio, self._weightings @ (has & among), self._weightings @ among)))

    def _each(self, holds: Callable[[Result], object]) -> Flags:
        return np.array([bool(holds(own)) for own in self._results], dtype=bool)
