"""What the page shows: the whole group's saved windows and alerts, the marks, and the latest records."""

import heapq
import math
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from groundstream.events import Alert
from groundstream.monitor.marks import Marks
from groundstream.monitor.page.letters import Letters
from groundstream.monitor.page.recent import Recent
from groundstream.monitor.patterns import Pattern
from groundstream.monitor.settings import MonitorSettings
from groundstream.monitor.state import Incident, PastIncident, Sighting, Window, read_record
from groundstream.monitor.tallies import PIPELINE, Subject

_CHART_WINDOWS = 36
_CHARTS = 12
_CHOICES = 500
_FIELDS = 8
_PATTERNS = 5
_ALERTS = 20
_PRECISIONS = 12
# Summing up that takes longer than this is given a tenth of the monitor's time.
_SLOW_SECONDS = 0.05


@dataclass(frozen=True)
class _Summary:
    """One agent's windows in view."""

    subject: Subject
    end: float
    windows: list[Window]
    sums: Counter[str]
    sightings: list[Sighting]
    fields: Counter[str]


class Board:
    def __init__(self, settings: MonitorSettings, marks: Marks | None = None) -> None:
        self._settings, self.marks = settings, marks or Marks(settings)
        self.recent, self.letters = Recent(), Letters(not settings.no_text)
        self.start_loading()

    def start_loading(self) -> None:
        self.is_loading = True
        # By the agent's key. A window changes far more often than it is looked at, so it is read only then.
        self._windows: dict[str, dict[str, Window | bytes]] = {}
        self._alerts: dict[str, Incident | PastIncident] = {}
        self._summaries: dict[str, _Summary] = {}
        self._changed: set[str] = set()
        self._summed_for, self._rests_until = (0.0, -1), 0.0

    def change(self, key: str, value: bytes | None) -> None:
        _, sort, owner, *_ = *key.split("/"), "", ""
        if sort == "window":
            self._changed.add(owner)
            if value is None:
                self._windows.get(owner, {}).pop(key, None)
            else:
                self._windows.setdefault(owner, {})[key] = value
        elif value is None:
            self._alerts.pop(key, None)
        elif sort in ("incident", "past") and isinstance(record := read_record(key, value), Incident | PastIncident):
            self._alerts[key] = record

    def windows_of(self, owner: str) -> list[Window]:
        held = self._windows.get(owner, {})
        for key, value in list(held.items()):
            if not isinstance(value, bytes):
                continue
            if isinstance(window := read_record(key, value), Window):
                for track in window.tracks.values():
                    track.examples.clear()
                held[key] = window
            else:
                del held[key]
        windows = [own for own in held.values() if isinstance(own, Window)]
        for window in windows:
            # The shard's own figure follows a beat later.
            window.excused = len(self.marks.false_alarms(window))
        return windows

    def overview(self, now: float, chosen: str, pattern: str = "") -> dict[str, Any]:
        """`chosen` is the key of an agent that must have a chart, and `pattern` that of one of its patterns."""
        self._sum_up(now)
        agents = {key: own for key, own in self._summaries.items() if not own.subject.is_pipeline}
        incidents = [own for own in self._alerts.values() if isinstance(own, Incident)]
        past = [own for own in self._alerts.values() if isinstance(own, PastIncident)]
        firing = {own.subject for own in incidents}

        def rank(own: _Summary) -> tuple[Any, ...]:
            total, count = own.sums["total"], own.sums["hallucinated"]
            too_few = total < self._settings.min_count
            return own.subject not in firing, too_few, -count / max(total, 1), -total, own.subject.key

        ranked = heapq.nsmallest(_CHOICES, agents.values(), key=rank)
        charted = ranked[:_CHARTS]
        if chosen in agents and all(own.subject.key != chosen for own in charted):
            charted[-1] = agents[chosen]
        uncounted = [own for own in self.recent.subjects if own.key not in agents]
        choices = {own.subject for own in (*charted, *ranked)} | set(uncounted[: _CHOICES - len(ranked)])
        in_scope = [own for key, own in agents.items() if chosen in ("", key)]
        letters = self._summaries[PIPELINE.key].sums["dead_letters"] if PIPELINE.key in self._summaries else 0
        totals = {name: sum(own.sums[name] for own in agents.values()) for name in _sum([])}
        newest = heapq.nlargest(_ALERTS, incidents, key=lambda own: (own.alert.time, own.alert.id))
        return {
            "window_seconds": self._settings.window_seconds,
            "chart_windows": _CHART_WINDOWS,
            "alert_rate": self._settings.alert_rate,
            "min_count": self._settings.min_count,
            "verdict_topic": self._settings.verdict_topic,
            "totals": totals | {"dead_letters": letters},
            "alerts": [self._firing(own) for own in newest],
            "alert_count": len(incidents),
            "history": [_past(own) for own in heapq.nlargest(_ALERTS, past, key=lambda own: own.resolved.time)],
            "agents": [_chart(own, own.subject in firing) for own in charted],
            "agent_count": len(agents),
            "choices": [own.named for own in sorted(choices, key=lambda own: (own.agent or "", own.tenant or ""))],
            "fields": _top_fields(in_scope),
            "patterns": _top_patterns(in_scope),
            "chosen_pattern": self._wording(chosen, pattern) if pattern else None,
            "precision": {name: rows[:_PRECISIONS] for name, rows in self.marks.precision().items()},
        }

    def _sum_up(self, now: float) -> None:
        if (began := time.monotonic()) < self._rests_until:
            return
        length = self._settings.window_seconds
        present = (math.floor(now / length) + 1) * length
        if self._summed_for != (present, self.marks.version):
            self._summed_for = (present, self.marks.version)
            self._changed.update(self._windows)
        for owner in self._changed:
            if windows := self.windows_of(owner):
                self._summaries[owner] = self._summary(windows, now, present)
            else:
                self._summaries.pop(owner, None)
                self._windows.pop(owner, None)
        self._changed.clear()
        if (took := time.monotonic() - began) > _SLOW_SECONDS:
            self._rests_until = began + 10 * took

    def _summary(self, windows: list[Window], now: float, present: float) -> _Summary:
        """A chart ends now, unless its agent's turns all lie further back. One stray time does not move it."""
        span = _CHART_WINDOWS * self._settings.window_seconds
        believed = [window for window in windows if window.start <= now or window.total > 1] or windows
        last = max(window.end for window in believed)
        end = max(last, present) if last > present - span else last
        shown = sorted((own for own in windows if end - span < own.end <= end), key=lambda own: own.start)
        fields = _merged(window.fields for window in shown)
        return _Summary(windows[0].subject, end, shown, _sum(shown), self.marks.sightings(shown), fields)

    def _firing(self, incident: Incident) -> dict[str, Any]:
        """Beside the figures that fired it: those of its latest window, and of all its windows."""
        kind, key = incident.alert.kind, incident.subject.key
        # One stray time is not the present.
        end = self._summaries[key].end if key in self._summaries else math.inf
        since = [own for own in self.windows_of(key) if incident.start <= own.start < max(end, incident.start + 1)]
        last = max(since, key=lambda own: own.start, default=None)
        top = self.marks.sightings(since)[:1] if kind == "hallucinated" else []
        return _alert(incident.alert, incident.subject) | {
            "current": last and {"start": last.start, "total": last.total, "count": last.count(kind)},
            "overall": {"total": sum(own.total for own in since), "count": sum(own.count(kind) for own in since)},
            "top": _sighting(top[0]) if top else None,
        }

    def _wording(self, owner: str, key: str) -> list[tuple[str, bool]] | None:
        seen = (own.pattern for window in self.windows_of(owner) for own in window.sightings)
        return next((own.wording() for own in seen if own.key == key), None)


def _alert(alert: Alert, subject: Subject) -> dict[str, Any]:
    return alert.to_dict() | {"key": subject.key, "examples": []}


def _past(past: PastIncident) -> dict[str, Any]:
    top = past.fired.pattern
    wording = top and Pattern(top.type, top.check, top.tool, top.field).wording()
    ending = {"ended": past.resolved.time, "reason": past.resolved.reason, "last": past.resolved.window.end}
    return _alert(past.fired, past.subject) | ending | {"wording": wording}


def _chart(own: _Summary, is_firing: bool) -> dict[str, Any]:
    bars = [{"start": window.start, "end": window.end, **_sum([window])} for window in own.windows]
    types = _merged(window.types for window in own.windows)
    return own.subject.named | {"end": own.end, "firing": is_firing, "windows": bars, "types": types, **own.sums}


def _top_fields(agents: Iterable[_Summary]) -> list[dict[str, Any]]:
    fields = ((-count, path, own.subject.key, own.subject) for own in agents for path, count in own.fields.items())
    return [who.named | {"path": path, "count": -count} for count, path, _, who in heapq.nsmallest(_FIELDS, fields)]


def _top_patterns(agents: Iterable[_Summary]) -> list[dict[str, Any]]:
    seen = ((own.subject, sighting) for own in agents for sighting in own.sightings[:_PATTERNS])
    top = heapq.nsmallest(_PATTERNS, seen, key=lambda own: (-own[1].count, own[0].key))
    return [subject.named | _sighting(sighting) for subject, sighting in top]


def _sighting(own: Sighting) -> dict[str, Any]:
    figures = {"pattern": own.pattern.key, "wording": own.pattern.wording(), "count": own.count, "since": own.first}
    return own.pattern._asdict() | figures


def _sum(windows: Iterable[Window]) -> Counter[str]:
    sums = Counter(total=0, hallucinated=0, unverifiable=0, false_alarms=0)
    for window in windows:
        sums["total"] += window.total
        sums["false_alarms"] += window.excused
        for kind in window.tracks:
            sums[kind] += window.count(kind)
    return sums


def _merged(counts: Iterable[dict[str, int]]) -> Counter[str]:
    merged: Counter[str] = Counter()
    for own in filter(None, counts):
        merged.update(own)
    return merged
