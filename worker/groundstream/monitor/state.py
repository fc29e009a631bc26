"""The records of the monitor's table. A key is `partition/sort/name`. Times are seconds since 1970."""

import logging

from pydantic import Field

from groundstream.events import Alert, AlertExample, AlertKind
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
    # The kinds for which a resolved alert has covered this window.
    settled: list[AlertKind] = Field(default_factory=list)
    # The last batch that was counted here.
    batch: str = ""

    @property
    def name(self) -> str:
        return window_name(self.subject, self.start, self.end)

    def count(self, kind: AlertKind) -> int:
        return self.tracks[kind].count if kind in self.tracks else 0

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


class Incident(Versioned):
    """An alert that has fired and has not resolved."""

    subject: Subject
    # Of the window that fired it.
    start: float
    alert: Alert


class Delivery(Versioned):
    """An alert that one sink has yet to take."""

    sink: str
    alert: Alert
    queued: float


class SeenIds(Versioned):
    number: int
    # 16 hex digits for each.
    ids: str = ""


Record = Window | Incident | Delivery | SeenIds
_SORTS: dict[str, type[Record]] = {"window": Window, "incident": Incident, "delivery": Delivery, "ids": SeenIds}


def window_name(subject: Subject, start: float, end: float) -> str:
    return f"window/{subject.key}/{start:.3f}-{end:.3f}"


def read_record(key: str, value: bytes) -> Record | None:
    try:
        return _SORTS[key.split("/")[1]].decode(value)
    except (ValueError, LookupError):
        log.warning("ignored a record of the state topic that no monitor wrote")
        return None
