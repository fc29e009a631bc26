"""The windows, incidents and undelivered alerts of one partition. It knows nothing of Kafka."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import get_args

from groundstream.events import Alert, AlertKind, AlertPattern, AlertWindow
from groundstream.monitor.marks import Marks
from groundstream.monitor.readings import digest, rfc_3339
from groundstream.monitor.rules import Ending, Rules
from groundstream.monitor.seen import Seen
from groundstream.monitor.settings import MonitorSettings
from groundstream.monitor.state import Delivery, Incident, PastIncident, Record, SeenIds, Window, window_at
from groundstream.monitor.tallies import Batch, Subject, Tally

log = logging.getLogger(__name__)

KEPT_WINDOWS = 5000
KEPT_DELIVERIES = 3000
_HISTORY_WINDOWS = 288
_KEPT_PAST = 50
# Up to this many agents in trouble are judged after every batch.
_FEW_WATCHED = 20
_KINDS: tuple[AlertKind, ...] = get_args(AlertKind)


class Shard:
    def __init__(
        self,
        settings: MonitorSettings,
        sinks: Sequence[str],
        stored: Iterable[Record],
        losses: Counter[str],
        marks: Marks | None = None,
    ) -> None:
        """`losses` counts what is dropped for want of room: `windows`, and the deliveries of each sink."""
        self._settings, self._sinks, self._rules, self._losses = settings, sinks, Rules(settings), losses
        self._marks, self._marks_version = marks or Marks(settings), -1
        records = list(stored)
        # The window that has waited longest for a turn comes first.
        self.windows: dict[str, Window] = {}
        self._windows_of: dict[Subject, dict[str, Window]] = {}
        for window in sorted((own for own in records if isinstance(own, Window)), key=lambda own: own.last_arrived):
            self._keep(window.name, window)
        self.incidents = {(own.subject, own.alert.kind): own for own in records if isinstance(own, Incident)}
        past = sorted((own for own in records if isinstance(own, PastIncident)), key=lambda own: own.resolved.time)
        self._past = dict.fromkeys(map(_past_name, past))
        waiting = sorted((own for own in records if isinstance(own, Delivery)), key=lambda own: own.queued)
        self.deliveries = {_delivery_name(own): own for own in waiting}
        self._seen = Seen(own for own in records if isinstance(own, SeenIds))
        # Subjects that may have an alert to fire or to resolve.
        self._watched = dict.fromkeys([*self._windows_of, *(subject for subject, _ in self.incidents)])
        self._reached: dict[str, float] = {}
        self.clock = self._swept_at = 0.0
        self._changes: dict[str, Record | None] = {}
        for delivery in waiting:
            if delivery.sink not in sinks:
                self.delivered(delivery)

    def apply(self, batch: Batch, now: float) -> list[Tally]:
        """Count a batch, then fire and resolve. Gives the tallies that were no repeats."""
        counted = [tally for tally in batch.tallies if self._seen.add(tally.id)]
        for tally in counted:
            self._count(tally, batch.id)
        self._advance(batch)
        self._follow_marks()
        for subject in self._due(counted, now):
            self._judge(subject, now)
        self._forget()
        return counted

    def delivered(self, delivery: Delivery) -> None:
        if self.deliveries.pop(name := _delivery_name(delivery), None):
            self._changes[name] = None

    def take_changes(self) -> list[tuple[str, bytes | None]]:
        """In an order that is safe to cut off anywhere, since the last batch is then applied again.

        Alerts come before the state that implies them, an incident goes only after its windows are settled, and an id
        counts as seen only once its window is saved.
        """
        changes, self._changes = self._changes, {}
        ranks: dict[type, int] = {Delivery: 0, PastIncident: 0, Incident: 1, Window: 2}
        ordered = sorted(changes.items(), key=lambda change: ranks.get(type(change[1]), 3))
        ordered += self._seen.take_changes().items()
        return [(name, own.encode() if own else None) for name, own in ordered]

    def _count(self, tally: Tally, batch: str) -> None:
        length, arrived = self._settings.window_seconds, max(tally.arrived, self.clock)
        name, start = window_at(tally.subject, tally.time, length)
        window = self.windows.get(name)
        if window is None:
            window = Window(subject=tally.subject, start=start, end=start + length, first_arrived=arrived)
            window.excused = len(self._marks.false_alarms(window))
        elif window.batch == batch and name not in self._changes:
            # A crash came after this window was saved and before its ids were.
            return
        window.batch = batch
        window.add(tally, arrived)
        if self._rules.note_breaches(window, tally, arrived):
            self._watched[tally.subject] = None
        self._keep(name, window)
        self._changes[name] = window

    def _keep(self, name: str, window: Window) -> None:
        self.windows.pop(name, None)
        self.windows[name] = self._windows_of.setdefault(window.subject, {})[name] = window

    def _advance(self, batch: Batch) -> None:
        for source, time in batch.reached.items():
            self._reached[source] = max(time, self._reached.get(source, 0))
        sources = (f"{topic}/{number}" for topic, count in batch.sources.items() for number in range(count))
        self.clock = max(self.clock, min((self._reached.get(source, 0) for source in sources), default=0))

    def _follow_marks(self) -> None:
        if self._marks_version == self._marks.version:
            return
        self._marks_version = self._marks.version
        for name, window in self.windows.items():
            if (false_alarms := len(self._marks.false_alarms(window))) != window.excused:
                self._rules.excuse(window, false_alarms)
                self._changes[name], self._watched[window.subject] = window, None

    def _due(self, counted: Sequence[Tally], now: float) -> list[Subject]:
        """Among many agents in trouble, those with no new turn wait for the next beat."""
        if len(self._watched) <= _FEW_WATCHED or abs(now - self._swept_at) >= self._settings.beat_seconds / 2:
            self._swept_at = now
            return list(self._watched)
        return [own for own in dict.fromkeys(tally.subject for tally in counted) if own in self._watched]

    def _judge(self, subject: Subject, now: float) -> None:
        windows = sorted(self._windows_of.get(subject, {}).values(), key=lambda window: window.start)
        for kind in _KINDS:
            while self._step(subject, kind, windows, now):
                pass
        if not any((subject, kind) in self.incidents or any(w.open_breach(kind) for w in windows) for kind in _KINDS):
            del self._watched[subject]

    def _step(self, subject: Subject, kind: AlertKind, windows: list[Window], now: float) -> bool:
        if incident := self.incidents.get((subject, kind)):
            if window := self._rules.dismissed(incident, windows):
                # It is not settled, so that undoing the marks fires it again, as a new incident.
                window.dismissals += 1
                self._changes[window.name] = window
            ending = Ending("recovered", window, []) if window else self._rules.ending(incident, windows, self.clock)
            if ending:
                self._resolve(incident, ending, now)
            return ending is not None
        if window := self._rules.firing(kind, windows, self.clock):
            self._fire(kind, window, now)
        return window is not None

    def _fire(self, kind: AlertKind, window: Window, now: float) -> None:
        track = window.tracks[kind]
        total, count = window.total, window.count(kind)
        threshold = self._settings.thresholds[kind]
        if track.breach and count / total <= threshold:
            # Later turns have diluted it.
            total, count = track.breach.total, track.breach.count
        repeat = [window.dismissals] if window.dismissals else []
        incident = digest(self._settings.group, kind, window.name, *repeat)
        filters = {"status": kind} | ({} if window.subject.is_pipeline else {"agent": window.subject.key})
        pattern = None
        if kind == "hallucinated" and (sightings := self._marks.sightings([window])):
            top = sightings[0]
            pattern = AlertPattern(**top.pattern._asdict(), count=top.count, since=rfc_3339(top.first))
            filters["pattern"] = top.pattern.key
        alert = Alert(
            id=digest(incident, "firing"),
            incident=incident,
            kind=kind,
            state="firing",
            reason=None,
            time=rfc_3339(now),
            tenant=window.subject.tenant,
            agent=window.subject.agent,
            window=_bounds(window),
            total=total,
            count=count,
            rate=count / total,
            threshold=threshold,
            examples=[own for own in track.examples if self._marks.label(own.id) != "false_alarm"],
            pattern=pattern,
            url=self._settings.link(**filters),
        )
        opened = self.incidents[window.subject, kind] = Incident(
            subject=window.subject, start=window.start, alert=alert
        )
        self._changes[_incident_name(opened)] = opened
        self._queue(alert, now)

    def _resolve(self, incident: Incident, ending: Ending, now: float) -> None:
        kind, shown = incident.alert.kind, ending.window
        for window in ending.covered:
            if kind not in window.settled:
                window.settled.append(kind)
                self._changes[window.name] = window
        del self.incidents[incident.subject, kind]
        self._changes[_incident_name(incident)] = None
        figures = {"window": _bounds(shown), "total": shown.total, "count": shown.count(kind)}
        if ending.reason == "quiet":
            silent = AlertWindow(start=rfc_3339(shown.end), end=rfc_3339(2 * shown.end - shown.start))
            figures = {"window": silent, "total": 0, "count": 0}
        change = {
            "id": digest(incident.alert.incident, "resolved"),
            "state": "resolved",
            "reason": ending.reason,
            "time": rfc_3339(now),
            "rate": 0.0 if ending.reason == "quiet" else shown.count(kind) / shown.total,
            "examples": [],
        }
        resolved = incident.alert.model_copy(update=figures | change | {"pattern": None})
        self._queue(resolved, now)
        fired = incident.alert.model_copy(update={"examples": []})
        self._remember(PastIncident(subject=incident.subject, fired=fired, resolved=resolved))

    def _remember(self, past: PastIncident) -> None:
        name = _past_name(past)
        self._past[name], self._changes[name] = None, past
        while len(self._past) > _KEPT_PAST:
            del self._past[oldest := next(iter(self._past))]
            self._changes[oldest] = None

    def _queue(self, alert: Alert, now: float) -> None:
        who = f"tenant={alert.tenant!r} agent={alert.agent!r}"
        log.info("%s %s: %d of %d, %s", alert.kind, alert.state, alert.count, alert.total, who)
        last = next(reversed(self.deliveries.values()), None)
        # Rising, so that their order outlives a restart.
        queued = max(now, last.queued + 1e-6) if last else now
        for sink in self._sinks:
            delivery = Delivery(sink=sink, alert=alert, queued=queued)
            self.deliveries[_delivery_name(delivery)] = self._changes[_delivery_name(delivery)] = delivery
        while len(self.deliveries) > KEPT_DELIVERIES:
            oldest = next(iter(self.deliveries.values()))
            self._losses[oldest.sink] += 1
            self.delivered(oldest)

    def _forget(self) -> None:
        """Drop the windows that have long had no turn, and more of the idlest where there are too many."""
        horizon = self.clock - _HISTORY_WINDOWS * self._settings.window_seconds
        excess = len(self.windows) - KEPT_WINDOWS
        dropped: list[str] = []
        for name, window in self.windows.items():
            is_old = window.last_arrived < horizon
            if not is_old and len(dropped) >= excess:
                break
            if not self._is_needed(window):
                dropped.append(name)
                self._losses["windows"] += not is_old
        for name in dropped:
            subject = self.windows.pop(name).subject
            del self._windows_of[subject][name]
            if not self._windows_of[subject]:
                del self._windows_of[subject]
            self._changes[name] = None

    def _is_needed(self, window: Window) -> bool:
        """An incident is measured from the window that fired it."""
        incidents = (self.incidents.get((window.subject, kind)) for kind in window.tracks)
        return any(incident and incident.start == window.start for incident in incidents)


def _bounds(window: Window) -> AlertWindow:
    return AlertWindow(start=rfc_3339(window.start), end=rfc_3339(window.end))


def _incident_name(incident: Incident) -> str:
    return f"incident/{incident.subject.key}/{incident.alert.kind}"


def _past_name(past: PastIncident) -> str:
    return f"past/{past.fired.incident}"


def _delivery_name(delivery: Delivery) -> str:
    return f"delivery/{delivery.sink}/{delivery.alert.id}"
