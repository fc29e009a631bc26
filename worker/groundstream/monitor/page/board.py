"""What the page shows: the whole group's saved windows and firing alerts, and the latest verdicts."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from groundstream.monitor.page.recent import Recent
from groundstream.monitor.settings import MonitorSettings
from groundstream.monitor.state import Incident, Window, read_record
from groundstream.monitor.tallies import PIPELINE, Subject

_CHART_WINDOWS = 36
_CHARTS = 12
_CHOICES = 500
_FIELDS = 8
_ALERTS = 20


class Board:
    def __init__(self, settings: MonitorSettings) -> None:
        self._settings = settings
        self._windows: dict[str, Window] = {}
        self._incidents: dict[str, Incident] = {}
        self.recent = Recent()
        self.is_loading = True

    def start_loading(self) -> None:
        self._windows, self._incidents, self.is_loading = {}, {}, True

    def change(self, key: str, value: bytes | None) -> None:
        if value is None:
            self._windows.pop(key, None)
            self._incidents.pop(key, None)
        elif "/window/" in key or "/incident/" in key:
            record = read_record(key, value)
            if isinstance(record, Window):
                for track in record.tracks.values():
                    track.examples.clear()
                self._windows[key] = record
            elif isinstance(record, Incident):
                self._incidents[key] = record

    def overview(self, now: float, chosen: str) -> dict[str, Any]:
        """`chosen` is the key of an agent that must have a chart, or empty."""
        held: dict[Subject, list[Window]] = defaultdict(list)
        for window in self._windows.values():
            held[window.subject].append(window)
        shown = {subject: self._in_view(windows, now) for subject, windows in held.items()}
        _, pipeline = shown.pop(PIPELINE, (0, []))
        incidents = sorted(self._incidents.values(), key=lambda own: (own.alert.time, own.alert.id), reverse=True)
        firing = {own.subject for own in incidents}
        keys = {subject: subject.key for subject in {*shown, *self.recent.subjects}}

        def rank(subject: Subject) -> tuple[Any, ...]:
            turns = _sum(shown[subject][1]) if subject in shown else Counter()
            return (
                keys[subject] != chosen,
                subject not in firing,
                -turns["hallucinated"],
                -turns["total"],
                keys[subject],
            )

        ranked = sorted(keys, key=rank)
        charted = [subject for subject in ranked if subject in shown][:_CHARTS]
        fields = {
            (subject, path): count
            for subject, (_, windows) in shown.items()
            if chosen in ("", keys[subject])
            for path, count in _merged(window.fields for window in windows).items()
        }
        worst = sorted(fields.items(), key=lambda item: (-item[1], item[0][1], keys[item[0][0]]))[:_FIELDS]
        return {
            "window_seconds": self._settings.window_seconds,
            "chart_windows": _CHART_WINDOWS,
            "alert_rate": self._settings.alert_rate,
            "min_count": self._settings.min_count,
            "verdict_topic": self._settings.verdict_topic,
            "totals": {
                **_sum(window for _, windows in shown.values() for window in windows),
                "dead_letters": _sum(pipeline)["dead_letters"],
            },
            "alerts": [own.alert.to_dict() | {"key": own.subject.key, "examples": []} for own in incidents[:_ALERTS]],
            "alert_count": len(incidents),
            "agents": [
                _chart(subject, *shown[subject], subject in firing)
                for subject in sorted(charted, key=lambda subject: (subject not in firing, _order(subject)))
            ],
            "agent_count": len(shown),
            "choices": [_named(subject) for subject in sorted(ranked[:_CHOICES], key=_order)],
            "fields": [_named(subject) | {"path": path, "count": count} for (subject, path), count in worst],
        }

    def _in_view(self, windows: list[Window], now: float) -> tuple[float, list[Window]]:
        """A chart ends now, unless its agent's turns all lie further back. One stray time does not move it."""
        length = self._settings.window_seconds
        present, span = (math.floor(now / length) + 1) * length, _CHART_WINDOWS * length
        believed = [window for window in windows if window.start <= now or window.total > 1] or windows
        last = max(window.end for window in believed)
        end = max(last, present) if last > present - span else last
        return end, sorted((own for own in windows if end - span < own.end <= end), key=lambda own: own.start)


def _chart(subject: Subject, end: float, windows: list[Window], is_firing: bool) -> dict[str, Any]:
    bars = [{"start": own.start, "end": own.end, **_sum([own])} for own in windows]
    types = _merged(window.types for window in windows)
    return _named(subject) | {"end": end, "firing": is_firing, "windows": bars, "types": types, **_sum(windows)}


def _sum(windows: Iterable[Window]) -> Counter[str]:
    sums = Counter(total=0, hallucinated=0, unverifiable=0)
    for window in windows:
        sums["total"] += window.total
        for kind, track in window.tracks.items():
            sums[kind] += track.count
    return sums


def _merged(counts: Iterable[dict[str, int]]) -> Counter[str]:
    merged: Counter[str] = Counter()
    for own in counts:
        merged.update(own)
    return merged


def _named(subject: Subject) -> dict[str, Any]:
    return {"key": subject.key, "tenant": subject.tenant, "agent": subject.agent}


def _order(subject: Subject) -> tuple[str, str]:
    return subject.agent or "", subject.tenant or ""
