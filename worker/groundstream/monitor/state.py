"""The records of the monitor's table. A key is `partition/sort/name`. Times are seconds since 1970."""

import logging
import math
from collections.abc import Iterable
from typing import NamedTuple

from pydantic import Field

from groundstream.events import Alert, AlertExample, AlertKind
from groundstream.monitor.patterns import Pattern
from groundstream.monitor.tallies import Subject, Tally
from groundstream.monitor.versioning import Part, Versioned

log = logging.getLogger(__name__)

_EXAMPLES = 3
_FIELDS = 24


class Breach(Part):
    """A moment at which a window was over the threshold, and its figures for all that had arrived by then."""

    arrived: float
    total: int
    count: int


class Track(Part):
    """One kind of trouble in one window."""

    count: int = 0
    last_arrived: float = 0
    examples: list[AlertExample] = Field(default_factory=list)
    breach: Breach | None = None


class Sighting(NamedTuple):
    """The turns that have one pattern, and the time of the first."""

    pattern: Pattern
    count: int  # type: ignore[assignment]
    first: float


class Window(Versioned):
    subject: Subject
    start: float
    end: float
    first_arrived: float
    last_arrived: float = 0
    # The latest `time` among its turns.
    latest: float = 0
    total: int = 0
    tracks: dict[AlertKind, Track] = Field(default_factory=dict)
    # Turns that have a span or a call finding of each type, and that contradict each field.
    types: dict[str, int] = Field(default_factory=dict)
    fields: dict[str, int] = Field(default_factory=dict)
    patterns: dict[str, Sighting] = Field(default_factory=dict)
    # For each partition of the verdict topic, the first and the last offset of its turns.
    offsets: dict[int, tuple[int, int]] = Field(default_factory=dict)
    # Its hallucinated turns that are marked as false alarms, and how often such marks have ended an alert on it.
    excused: int = 0
    dismissals: int = 0
    # The kinds for which a resolved alert has covered this window.
    settled: list[AlertKind] = Field(default_factory=list)
    # The last batch that was counted here.
    batch: str = ""

    @property
    def name(self) -> str:
        return window_name(self.subject, self.start, self.end)

    @property
    def sightings(self) -> Iterable[Sighting]:
        """A window that an earlier release counted knows only its fields."""
        if self.patterns or self.offsets:
            return self.patterns.values()
        contradicted = ((Pattern("tool_output_contradiction", field=path), own) for path, own in self.fields.items())
        return (Sighting(pattern, count, self.start) for pattern, count in contradicted)

    def count(self, kind: AlertKind) -> int:
        """False alarms are left out."""
        counted = self.tracks[kind].count if kind in self.tracks else 0
        return max(0, counted - self.excused) if kind == "hallucinated" else counted

    def open_breach(self, kind: AlertKind) -> Breach | None:
        return self.tracks[kind].breach if kind in self.tracks and kind not in self.settled else None

    def add(self, tally: Tally, arrived: float) -> None:
        self.total += 1
        self.latest, self.last_arrived = max(self.latest, tally.time), max(self.last_arrived, arrived)
        self.first_arrived = min(self.first_arrived, arrived)
        if tally.kind:
            track = self.tracks.setdefault(tally.kind, Track())
            track.count += 1
            track.last_arrived = max(track.last_arrived, arrived)
            if tally.example and len(track.examples) < _EXAMPLES:
                track.examples.append(tally.example)
        for name in tally.types:
            self.types[name] = self.types.get(name, 0) + 1
        for path in tally.fields:
            if path not in self.fields and len(self.fields) >= _FIELDS:
                # Paths can hold ids, so there is no end to them. The oldest of the rarest makes room.
                del self.fields[min(self.fields, key=self.fields.__getitem__)]
            self.fields[path] = self.fields.get(path, 0) + 1
        for pattern in tally.patterns:
            if pattern.key not in self.patterns and len(self.patterns) >= _FIELDS:
                del self.patterns[min(self.patterns, key=lambda key: self.patterns[key].count)]
            _, count, first = self.patterns.get(pattern.key, (pattern, 0, tally.time))
            self.patterns[pattern.key] = Sighting(pattern, count + 1, min(first, tally.time))
        if tally.place:
            partition, offset = tally.place
            lowest, highest = self.offsets.get(partition, (offset, offset))
            self.offsets[partition] = (min(lowest, offset), max(highest, offset))


class Incident(Versioned):
    """An alert that has fired and has not resolved."""

    subject: Subject
    # Of the window that fired it.
    start: float
    alert: Alert


class PastIncident(Versioned):
    subject: Subject
    fired: Alert
    resolved: Alert


class Delivery(Versioned):
    """An alert that one sink has yet to take."""

    sink: str
    alert: Alert
    queued: float


class SeenIds(Versioned):
    number: int
    # 16 hex digits for each.
    ids: str = ""


Record = Window | Incident | PastIncident | Delivery | SeenIds
_SORTS: dict[str, type[Record]] = {
    "window": Window,
    "incident": Incident,
    "past": PastIncident,
    "delivery": Delivery,
    "ids": SeenIds,
}


def window_name(subject: Subject, start: float, end: float) -> str:
    return f"window/{subject.key}/{start:.3f}-{end:.3f}"


def window_at(subject: Subject, time: float, length: float) -> tuple[str, float]:
    """The name and the start of the window that a turn falls in."""
    start = math.floor(time / length) * length
    return window_name(subject, start, start + length), start


def read_record(key: str, value: bytes) -> Record | None:
    try:
        return _SORTS[key.split("/")[1]].decode(value)
    except (ValueError, LookupError):
        log.warning("ignored a record of the state topic that no monitor wrote")
        return None
