"""The latest verdicts, within a fixed amount of memory."""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import orjson

from groundstream.monitor.page.views import detail_of, pieces, row_of
from groundstream.monitor.patterns import patterns_of
from groundstream.monitor.readings import Reading
from groundstream.monitor.tallies import Subject

__all__ = ["KEPT_VERDICTS", "Filter", "Held", "Recent", "latest", "pieces"]

KEPT_VERDICTS = 2000
_KEPT_BYTES = 32 * 1024 * 1024

_Queue = tuple[Subject, str]


@dataclass(frozen=True, slots=True)
class Held:
    reading: Reading
    arrived: float
    # Its partition and offset.
    place: tuple[int, int] | None = None
    # The whole verdict, which is read only when someone opens it. None where its text must not show.
    value: bytes | None = None

    @property
    def subject(self) -> Subject:
        return Subject(self.reading.tenant, self.reading.agent)

    @property
    def time(self) -> float:
        return self.reading.moment(self.arrived) or self.arrived

    @property
    def size(self) -> int:
        return len(self.value or b"") + len(self.reading.answer) + 1000 * len(self.reading.spans)

    def row(self) -> dict[str, Any]:
        at = self.place and "{}-{}".format(*self.place)
        return row_of(self.reading) | self.subject.named | {"time": self.time, "arrived": self.arrived, "at": at}

    def detail(self) -> dict[str, Any]:
        return self.row() | detail_of(self.reading, self.value)


@dataclass(frozen=True)
class Filter:
    """An empty field lets all through."""

    agent: str = ""
    status: str = ""
    type: str = ""
    pattern: str = ""
    # On the turn's time.
    start: float = 0
    end: float = 0
    # On its arrival, so that a longer list can begin where a shorter one did.
    until: float = 0

    def passes(self, held: Held) -> bool:
        reading = held.reading
        return (
            self.status in ("", reading.status)
            and (not self.agent or self.agent == held.subject.key)
            and (not self.type or self.type in reading.types)
            and (not self.pattern or any(own.key == self.pattern for own in patterns_of(reading)))
            and (not self.end or self.start <= held.time < self.end)
            and (not self.until or held.arrived <= self.until)
        )


def latest(verdicts: Iterable[Held], most: int) -> list[Held]:
    return heapq.nlargest(most, verdicts, key=lambda own: (own.arrived, own.time, own.reading.id))


class Recent:
    """One queue for each agent and status. The longest gives way, so a busy agent's grounded turns do not push out a
    rare flagged one."""

    def __init__(self) -> None:
        self.by_id: dict[str, Held] = {}
        self._queues: dict[_Queue, list[tuple[float, int, str]]] = {}
        self._of_length: dict[int, dict[_Queue, None]] = defaultdict(dict)
        self._bytes = self._added = 0

    @property
    def subjects(self) -> set[Subject]:
        return {subject for subject, _ in self._queues}

    def add(
        self, reading: Reading, arrived: float, place: tuple[int, int] | None = None, value: bytes | None = None
    ) -> None:
        if reading.id in self.by_id:
            return
        held = self.by_id[reading.id] = Held(reading, arrived, place, value)
        self._bytes, self._added = self._bytes + held.size, self._added + 1
        key: _Queue = (held.subject, reading.status)
        heapq.heappush(self._queues.setdefault(key, []), (arrived, self._added, reading.id))
        self._file(key, grown=1)
        while len(self.by_id) > KEPT_VERDICTS or self._bytes > _KEPT_BYTES:
            key = next(iter(self._of_length[max(self._of_length)]))
            self._bytes -= self.by_id.pop(heapq.heappop(self._queues[key])[2]).size
            self._file(key, grown=-1)

    def _file(self, key: _Queue, grown: int) -> None:
        length = len(self._queues[key])
        if before := length - grown:
            del self._of_length[before][key]
            if not self._of_length[before]:
                del self._of_length[before]
        if length:
            self._of_length[length][key] = None
        else:
            del self._queues[key]

    def matching(self, wanted: Filter) -> dict[str, Held]:
        return {name: held for name, held in self.by_id.items() if wanted.passes(held)}

    def rows(self, agent: str, status: str, sort: str, most: int) -> dict[str, Any]:
        matching = self.matching(Filter(agent, status, sort))
        return {"matching": len(matching), "verdicts": [own.row() for own in latest(matching.values(), most)]}

    def detail(self, verdict_id: str) -> bytes | None:
        return orjson.dumps(self.by_id[verdict_id].detail()) if verdict_id in self.by_id else None
