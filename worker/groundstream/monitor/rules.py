"""When an alert fires and when it resolves.

`clock` is the time up to which every record that reached the topics has been counted. It follows the wall clock while
the monitor keeps up, and the records' arrival while it works through a backlog. No verdict's `time` moves it.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from groundstream.events import AlertKind
from groundstream.monitor.settings import MonitorSettings
from groundstream.monitor.state import Breach, Incident, Window
from groundstream.monitor.tallies import Tally

_CLEAN_WINDOWS = 3
_POOLED_WINDOWS = 12
# The most that an agent which still runs at its threshold may be likely to look recovered.
_FLUKE = 0.005


class Ending(NamedTuple):
    reason: Literal["recovered", "quiet"]
    # The window to report, and those that can no longer fire.
    window: Window
    covered: list[Window]


class Rules:
    def __init__(self, settings: MonitorSettings) -> None:
        self._settings = settings
        self._thresholds = settings.thresholds
        # How far the clock trails the records when the monitor keeps up.
        self._slack = 2 * settings.beat_seconds + 1

    def note_breaches(self, window: Window, tally: Tally, arrived: float) -> bool:
        """Called after each count. Whether the window now has a breach that no alert has covered."""
        for kind, track in window.tracks.items():
            if (breach := track.breach) and arrived <= breach.arrived:
                # Partitions are read at different speeds. This turn came before the breach, and may undo it.
                breach.total, breach.count = breach.total + 1, breach.count + (tally.kind == kind)
                track.breach = breach if self._is_over(kind, breach.count, breach.total) else None
            self._note_present(window, kind)
        return any(map(window.open_breach, window.tracks))

    def excuse(self, window: Window, false_alarms: int) -> None:
        """Marks have changed, which can undo the window's breach or bring it back."""
        before, window.excused = window.count("hallucinated"), false_alarms
        if track := window.tracks.get("hallucinated"):
            if breach := track.breach:
                breach.count -= max(0, before - window.count("hallucinated"))
                track.breach = breach if self._is_over("hallucinated", breach.count, breach.total) else None
            self._note_present(window, "hallucinated")

    def _note_present(self, window: Window, kind: AlertKind) -> None:
        track = window.tracks[kind]
        if not track.breach and self._is_over(kind, count := window.count(kind), window.total):
            track.breach = Breach(arrived=window.last_arrived, total=window.total, count=count)

    def dismissed(self, incident: Incident, windows: Sequence[Window]) -> Window | None:
        """The window that fired the alert, if without its false alarms no window would have."""
        if incident.alert.kind != "hallucinated":
            return None
        fired = next((own for own in windows if own.start == incident.start and own.excused), None)
        return None if not fired or any(own.open_breach("hallucinated") for own in windows) else fired

    def _is_over(self, kind: AlertKind, count: int, total: int) -> bool:
        enough = count if kind == "dead_letters" else total
        return enough >= self._settings.min_count and count / total > self._thresholds[kind]

    def firing(self, kind: AlertKind, windows: Sequence[Window], clock: float) -> Window | None:
        """The first window with a breach that no record still unread can undo."""
        return next((own for own in windows if (breach := own.open_breach(kind)) and breach.arrived < clock), None)

    def ending(self, incident: Incident, windows: Sequence[Window], clock: float) -> Ending | None:
        begun = [window for window in windows if window.first_arrived <= clock + self._slack]
        return self._recovery(incident, begun, clock) or self._silence(incident, begun, clock)

    def _recovery(self, incident: Incident, begun: Sequence[Window], clock: float) -> Ending | None:
        kind, since = incident.alert.kind, [window for window in begun if window.start >= incident.start]
        full = max((window.start for window in since if window.total >= self._settings.min_count), default=0)
        run: list[Window] = []
        for window, following in zip(since, [*since[1:], None], strict=False):
            # A window closes by its own turns: once the rest of it has had time to come, or its agent has moved on.
            rest = 0 if window.start < full else window.end - window.latest
            if clock < window.last_arrived + rest + self._settings.grace_seconds:
                return None
            run = [] if window is since[0] or window.open_breach(kind) else [*run[1 - _POOLED_WINDOWS :], window]
            relapses = following and following.start - window.end < 0.01 and following.open_breach(kind)
            if not relapses and self._shows_recovery(kind, run):
                earlier = [own for own in begun if own.start < incident.start and own.open_breach(kind)]
                return Ending("recovered", window, earlier + [own for own in since if own.start <= window.start])
        return None

    def _shows_recovery(self, kind: AlertKind, run: Sequence[Window]) -> bool:
        threshold, total, count = self._thresholds[kind], 0, 0
        for length, window in enumerate(reversed(run), 1):
            total, count = total + window.total, count + window.count(kind)
            if count == 0 and length >= _CLEAN_WINDOWS:
                return True
            if count / total <= threshold * self._settings.resolve_share and _chance(count, total, threshold) < _FLUKE:
                return True
        return False

    def _silence(self, incident: Incident, begun: Sequence[Window], clock: float) -> Ending | None:
        """None of the kind has arrived for a few windows, whether or not other turns have."""
        kind, gap = incident.alert.kind, _CLEAN_WINDOWS * self._settings.window_seconds
        troubled = [window for window in begun if kind in window.tracks]
        if not (own := [window for window in troubled if window.start == incident.start] or troubled[:1]):
            return None
        last = own[0]
        # In a backlog, the clock can pass a gap and the next incident in one step.
        for window in sorted(troubled, key=lambda window: window.first_arrived):
            if window.first_arrived >= last.tracks[kind].last_arrived + gap:
                break
            last = max(last, window, key=lambda window: window.tracks[kind].last_arrived)
        quiet_from = last.tracks[kind].last_arrived + gap
        if clock < quiet_from:
            return None
        before = [window for window in begun if window.first_arrived < quiet_from]
        covered = own + [window for window in before if window.open_breach(kind)]
        clean = [window for window in before if window.start > last.start and not window.count(kind)]
        return Ending("recovered", clean[0], covered) if clean else Ending("quiet", last, covered)


def _chance(count: int, total: int, rate: float) -> float:
    """Chernoff's bound on seeing so few among `total`, were the true rate `rate`."""
    if not 0 < rate < 1:
        return 1 - rate
    seen = count / total
    divergence = sum(own * math.log(own / true) for own, true in ((seen, rate), (1 - seen, 1 - rate)) if own)
    return math.exp(-total * divergence)
