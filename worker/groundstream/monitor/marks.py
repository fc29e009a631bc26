"""What people have said of verdicts. Every monitor holds all the marks, and so agrees on the rates."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from groundstream.events import FaultPattern, Mark, MarkedSpan, MarkLabel, RecordSource, Status
from groundstream.monitor.patterns import Pattern, patterns_of
from groundstream.monitor.readings import Reading, digest, rfc_3339
from groundstream.monitor.settings import MonitorSettings
from groundstream.monitor.state import Sighting, Window, window_at
from groundstream.monitor.tallies import Subject

KEPT_MARKS = 50_000
_SPANS = 100


def labels_for(status: Status) -> tuple[MarkLabel, ...]:
    return ("false_alarm", "true_catch") if status == "hallucinated" else ("missed_error",)


def make_mark(reading: Reading, label: MarkLabel, place: RecordSource, arrived: float, now: float) -> Mark:
    return Mark(
        verdict_id=reading.id,
        label=label,
        time=rfc_3339(now),
        verdict=place,
        tenant=reading.tenant,
        agent=reading.agent,
        turn_time=rfc_3339(reading.moment(arrived) or arrived),
        transcript_id=reading.transcript_id,
        turn=reading.turn,
        source=reading.source,
        answer_digest=digest(reading.answer) if reading.answer else None,
        spans=[MarkedSpan(start=own.start, end=own.end, type=own.type) for own in reading.spans[:_SPANS]],
        patterns=[FaultPattern(**own._asdict()) for own in patterns_of(reading)],
    )


def read_mark(value: bytes) -> Mark | None:
    try:
        mark = Mark.model_validate_json(value)
        for time in (mark.time, mark.turn_time):
            datetime.fromisoformat(time).timestamp()
    except (ValueError, OverflowError):
        return None
    return mark


class Marks:
    def __init__(self, settings: MonitorSettings) -> None:
        self._settings = settings
        self._by_id: dict[str, Mark] = {}
        self._false_alarms: dict[str, dict[str, Mark]] = {}
        self._precision: dict[str, list[dict[str, Any]]] | None = None
        # Rises with every change.
        self.version = 0

    def change(self, verdict_id: str, mark: Mark | None) -> None:
        """None undoes a mark."""
        if mark and mark.verdict.topic != self._settings.verdict_topic:
            return
        if (old := self._by_id.pop(verdict_id, None)) and old.label == "false_alarm":
            del self._false_alarms[name := self._window_of(old)][verdict_id]
            if not self._false_alarms[name]:
                del self._false_alarms[name]
        if mark:
            self._by_id[verdict_id] = mark
            if mark.label == "false_alarm":
                self._false_alarms.setdefault(self._window_of(mark), {})[verdict_id] = mark
        self.version, self._precision = self.version + 1, None
        if len(self._by_id) > KEPT_MARKS:
            self.change(next(iter(self._by_id)), None)

    def label(self, verdict_id: str) -> MarkLabel | None:
        return self._by_id[verdict_id].label if verdict_id in self._by_id else None

    def counts(self) -> Counter[str]:
        return Counter(mark.label for mark in self._by_id.values())

    def false_alarms(self, window: Window) -> Mapping[str, Mark]:
        return self._false_alarms.get(window.name, {}) if self._false_alarms else {}

    def sightings(self, windows: Iterable[Window]) -> list[Sighting]:
        """One agent's patterns without its false alarms, the commonest first."""
        merged: dict[Pattern, Sighting] = {}
        for window in windows:
            excused = Counter(own for mark in self.false_alarms(window).values() for own in _patterns(mark))
            for own in window.sightings:
                if (count := own.count - excused[own.pattern]) > 0:
                    known = merged.get(own.pattern, own._replace(count=0))
                    merged[own.pattern] = Sighting(own.pattern, known.count + count, min(known.first, own.first))
        return sorted(merged.values(), key=lambda own: (-own.count, own.pattern.key))

    def precision(self) -> dict[str, list[dict[str, Any]]]:
        """For each agent and each check, the most marked first."""
        if self._precision is None:
            agents: dict[Subject, Counter[str]] = defaultdict(Counter)
            checks: dict[str, Counter[str]] = defaultdict(Counter)
            for mark in self._by_id.values():
                agents[Subject(mark.tenant, mark.agent)][mark.label] += 1
                for check in {own.check or own.type for own in mark.patterns}:
                    checks[check][mark.label] += 1
            self._precision = {
                "agents": _ranked((own.named, counts) for own, counts in agents.items()),
                "checks": _ranked(({"check": check}, counts) for check, counts in checks.items()),
            }
        return self._precision

    def _window_of(self, mark: Mark) -> str:
        time = datetime.fromisoformat(mark.turn_time).timestamp()
        return window_at(Subject(mark.tenant, mark.agent), time, self._settings.window_seconds)[0]


def _patterns(mark: Mark) -> Iterable[Pattern]:
    return (Pattern(own.type, own.check, own.tool, own.field) for own in mark.patterns)


def _ranked(rows: Iterable[tuple[dict[str, Any], Counter[str]]]) -> list[dict[str, Any]]:
    ranked = []
    for name, counts in sorted(rows, key=lambda row: (-row[1].total(), str(row[0]))):
        judged = counts["true_catch"] + counts["false_alarm"]
        figures = {label: counts[label] for label in ("true_catch", "false_alarm", "missed_error")}
        ranked.append(name | figures | {"precision": counts["true_catch"] / judged if judged else None})
    return ranked
