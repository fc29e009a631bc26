"""The records that were polled and are not yet delivered, in order within each partition.

A partition's checkpoint never passes its first undelivered record, so a commit is safe at any moment, even one that a
rebalance has made stale.
"""

import time
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import islice, takewhile

from groundstream.errors import RecordError
from groundstream.records import MOST_TRIES, Outcome
from groundstream.stream.messages import Incoming
from groundstream.stream.tries import Tries

# A partition that delivers nothing for this long is paused, and what it holds takes no room from the others.
_STALLED_SECONDS = 1.5
_KILLER = f"the worker ended abruptly each of the {MOST_TRIES} times that it scored this record"

Submit = Callable[[Sequence[Incoming], Hashable], list[Future[Outcome]]]


@dataclass
class _Lane:
    # What earlier workers left.
    tries: Tries
    next_offset: int = 0
    records: deque[Incoming] = field(default_factory=deque)
    # Of the first records: how many are cleared to start, and the outcomes of those that have.
    admitted: int = 0
    futures: deque[Future[Outcome]] = field(default_factory=deque)
    moved_at: float = field(default_factory=time.monotonic)

    @property
    def offset(self) -> int:
        return self.records[0].source.offset if self.records else self.next_offset

    @property
    def earlier_tries(self) -> int:
        return self.tries.of(self.offset)

    def tried(self, counts_own: bool) -> Tries:
        if counts_own and self.admitted:
            until = self.records[self.admitted - 1].source.offset + 1
            return Tries(self.offset, self.earlier_tries + 1, max(until, self.tries.until))
        return Tries(self.offset, self.earlier_tries, self.tries.until if self.earlier_tries else 0)

    def cancel(self) -> None:
        # From the last, so that no job starts one behind a gap.
        for future in reversed(self.futures):
            future.cancel()


class Backlog:
    def __init__(self) -> None:
        self._lanes: dict[int, _Lane] = {}

    def add(self, records: Sequence[Incoming], earlier: Callable[[int], Tries]) -> None:
        """`earlier` is asked once for a partition that is new here, or that has come back from another worker."""
        for record in records:
            partition, offset = record.source.partition, record.source.offset
            lane = self._lanes.get(partition)
            if lane is None or offset < lane.next_offset:
                self.keep(self._lanes.keys() - {partition})
                lane = self._lanes[partition] = _Lane(earlier(partition))
            if not lane.records:
                lane.moved_at = time.monotonic()
            lane.records.append(record)
            lane.next_offset = offset + 1

    def pass_over(self, partition: int, position: int) -> None:
        """The offsets up to `position` hold nothing to score."""
        if lane := self._lanes.get(partition):
            lane.next_offset = max(lane.next_offset, position)

    def keep(self, partitions: Collection[int]) -> None:
        """Any other has a new owner, which reads its undelivered records again."""
        for partition in self._lanes.keys() - partitions:
            self._lanes.pop(partition).cancel()

    def admit(self) -> None:
        """Clear records to start. A second try is alone in its partition, and the last is alone in the worker."""
        lanes = [lane for lane in self._lanes.values() if lane.records]
        if on_last_try := [lane for lane in lanes if lane.earlier_tries == MOST_TRIES - 1]:
            lanes = [] if any(lane.admitted for lane in lanes) else on_last_try[:1]
        for lane in lanes:
            lane.admitted = max(lane.admitted, 1) if lane.earlier_tries else len(lane.records)

    def checkpoint(self, counts_own_tries: bool) -> dict[int, Tries]:
        """What to commit: with this worker's own tries before it starts them, and without when it lets go in order."""
        return {partition: lane.tried(counts_own_tries) for partition, lane in self._lanes.items()}

    def start(self, submit: Submit) -> None:
        for partition, lane in self._lanes.items():
            due = list(islice(lane.records, len(lane.futures), lane.admitted))
            if due and lane.earlier_tries >= MOST_TRIES:
                lane.futures.append(_settled(Outcome(error=RecordError("scoring_failed", _KILLER))))
            elif due:
                scored = iter(submit([record for record in due if record.value is not None], partition))
                lane.futures.extend(_settled(Outcome()) if own.value is None else next(scored) for own in due)

    def cancel(self) -> None:
        """Records that a job has begun run on."""
        for lane in self._lanes.values():
            lane.cancel()

    @property
    def awaited(self) -> list[Future[Outcome]]:
        """The outcome that each partition needs next."""
        return [own.futures[0] for own in self._lanes.values() if own.futures and not own.futures[0].cancelled()]

    def finished(self) -> Iterator[tuple[Incoming, Outcome]]:
        """Those that no unfinished record of their partition precedes. They stay until they are removed."""
        for lane in self._lanes.values():
            done = takewhile(lambda future: future.done() and not future.cancelled(), lane.futures)
            yield from zip(lane.records, map(Future.result, done), strict=False)

    def remove(self, delivered: Sequence[Incoming]) -> None:
        for record in delivered:
            lane = self._lanes[record.source.partition]
            lane.records.popleft()
            lane.futures.popleft()
            lane.admitted -= 1
            lane.moved_at = time.monotonic()

    @property
    def stalled(self) -> set[int]:
        since = time.monotonic() - _STALLED_SECONDS
        return {partition for partition, lane in self._lanes.items() if lane.records and lane.moved_at < since}

    def held(self, except_in: Collection[int] = ()) -> list[Incoming]:
        return [record for own, lane in self._lanes.items() if own not in except_in for record in lane.records]

    @property
    def first_offsets(self) -> dict[int, int]:
        return {partition: lane.offset for partition, lane in self._lanes.items() if lane.records}


def _settled(outcome: Outcome) -> Future[Outcome]:
    future = Future[Outcome]()
    future.set_result(outcome)
    return future
