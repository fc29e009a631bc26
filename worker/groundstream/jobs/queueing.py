"""Which records a free job takes next."""

import math
from collections import Counter, deque
from collections.abc import Hashable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field

from groundstream.records import Outcome, RawRecord

# Jobs that may run beside those that are held by slow records.
SPARE_JOBS = 8
_SLICE_RECORDS = 64
_SLICE_BYTES = 512 * 1024
_SLICE_SECONDS = 0.3
_MEMORY = 0.8


@dataclass
class Ticket:
    record: RawRecord
    future: Future[Outcome] = field(default_factory=Future)
    # Set once a slice that held it has failed.
    goes_alone: bool = False
    crashes: int = 0

    @property
    def size(self) -> int:
        return len(self.record.payload) if isinstance(self.record.payload, bytes) else 0

    def claim(self) -> bool:
        """False if it was cancelled."""
        return self.future.running() or self.future.set_running_or_notify_cancel()


@dataclass(eq=False)
class Slice:
    """Records that one job scores together, with one visit to Redis and to each model."""

    lane: Hashable
    tickets: list[Ticket]
    is_slow: bool = False


class Queue:
    """Lanes take turns. Its user holds a lock around every call."""

    def __init__(self, jobs: int, spare_jobs: int = SPARE_JOBS) -> None:
        self._jobs, self._most = jobs, jobs + spare_jobs
        self._lanes: dict[Hashable, deque[Ticket]] = {}
        self._running: set[Slice] = set()
        self._slice_records = 2
        # Of recent slices together, since records' costs vary too widely to go by the last one.
        self._seconds = self._records = 0.0

    def add(self, lane: Hashable, tickets: Iterable[Ticket]) -> None:
        self._lanes.setdefault(lane, deque()).extend(tickets)

    def put_back(self, lane: Hashable, tickets: list[Ticket]) -> None:
        self._lanes.setdefault(lane, deque()).extendleft(reversed(tickets))

    def take(self) -> Slice | None:
        """The next slice, if a job may start on one."""
        slow = Counter(own.lane for own in self._running if own.is_slow)
        if len(self._running) - slow.total() >= self._jobs or len(self._running) >= self._most:
            return None
        is_spare = len(self._running) >= self._jobs
        for lane in list(self._lanes):
            # One lane's slow records must not use up the spare jobs. Records in no lane are strangers to each other.
            if is_spare and lane is not None and slow[lane]:
                continue
            tickets = self._cut(self._lanes[lane])
            if rest := self._lanes.pop(lane):
                self._lanes[lane] = rest
            if tickets:
                self._running.add(taken := Slice(lane, tickets))
                return taken
        return None

    def finish(self, taken: Slice, seconds: float | None) -> None:
        """Sizes the next slices by the recent speed. None means that this one failed."""
        self._running.remove(taken)
        affordable = 1
        if seconds is not None:
            self._seconds = _MEMORY * self._seconds + seconds
            self._records = _MEMORY * self._records + len(taken.tickets)
            affordable = int(_SLICE_SECONDS * self._records / max(self._seconds, 1e-6))
        grown = max(self._slice_records, 4 * len(taken.tickets))
        self._slice_records = max(1, min(_SLICE_RECORDS, affordable, grown))

    def drain(self) -> list[Ticket]:
        tickets = [ticket for lane in self._lanes.values() for ticket in lane]
        self._lanes.clear()
        return tickets

    def _cut(self, waiting: deque[Ticket]) -> list[Ticket]:
        share = math.ceil(sum(map(len, self._lanes.values())) / self._jobs)
        tickets, size = list[Ticket](), 0
        while waiting and len(tickets) < min(share, self._slice_records):
            size += waiting[0].size
            if tickets and (size > _SLICE_BYTES or tickets[0].goes_alone or waiting[0].goes_alone):
                break
            if (ticket := waiting.popleft()).claim():
                tickets.append(ticket)
        return tickets
