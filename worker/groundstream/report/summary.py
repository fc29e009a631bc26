"""What the page shows, gathered verdict by verdict so that a long file is never held whole."""

import heapq
from collections import Counter, defaultdict

from groundstream.events import ProfileStamp, Verdict

WORST_ANSWERS = 50


class Summary:
    def __init__(self) -> None:
        self.statuses = Counter[str]()
        self.by_agent: dict[str | None, Counter[str]] = defaultdict(Counter)
        # Hallucinated turns with each type of finding. One turn can count for several.
        self.by_kind = Counter[str]()
        self.reasons = Counter[str]()
        self.profile: ProfileStamp | None = None
        self._worst: list[tuple[float, int, Verdict]] = []

    def add(self, verdict: Verdict) -> None:
        self.profile = verdict.profile
        self.statuses[verdict.status] += 1
        self.by_agent[verdict.agent][verdict.status] += 1
        if verdict.status == "unverifiable":
            self.reasons[verdict.reason or "no reason was given"] += 1
        elif verdict.status == "hallucinated":
            self.by_kind.update({span.type for span in verdict.spans})
            self.by_kind.update({finding.type for call in verdict.calls for finding in call.findings})
            # Among equal scores, the earliest stay.
            heapq.heappush(self._worst, (verdict.score or 0.0, -self.statuses.total(), verdict))
            if len(self._worst) > WORST_ANSWERS:
                heapq.heappop(self._worst)

    @property
    def worst(self) -> list[Verdict]:
        return [verdict for _, _, verdict in sorted(self._worst, reverse=True)]
