"""Read records from the input topic, and commit them once they are delivered."""

import logging
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor
from kafka.errors import AuthorizationError, KafkaError

from groundstream.events import RecordSource
from groundstream.settings import WorkerSettings
from groundstream.stream.clients import READER_OPTIONS, connect, explained, resume_lost_join
from groundstream.stream.messages import Incoming
from groundstream.stream.tries import Tries

log = logging.getLogger(__name__)

_POLL_MS = 250
_GLANCE_MS = 2
_JOIN_MS = 1000
_LAG_MS = 2000
_COMMIT_MS = 30_000
# Holding little keeps down what a crash or a rebalance repeats.
_HELD_SECONDS = 4.0
_HELD_BYTES = 32 * 1024 * 1024


@dataclass(frozen=True)
class Batch:
    records: list[Incoming]
    # For each partition, the offset after its last record.
    checkpoint: dict[Any, int]
    # How many records were asked for.
    room: int = 0
    # What to commit beside a partition's offset.
    notes: Mapping[Any, str] = field(default_factory=dict)


class PollSizer:
    """Asks for as many records as the last batch's speed allows, growing by at most four times a step."""

    def __init__(self, most: int, seconds: float, least: int = 1) -> None:
        self.size = self._least = min(least, most)
        self._most = most
        self._seconds = seconds

    def observe(self, records: int, seconds: float) -> None:
        affordable = int(self._seconds * records / max(seconds, 1e-6))
        self.size = max(self._least, min(self._most, affordable, max(self.size, 4 * records)))


class KafkaSource:
    def __init__(self, settings: WorkerSettings, least_records: int = 1) -> None:
        self._consumer = connect(
            KafkaConsumer,
            settings.kafka,
            group_id=settings.group,
            enable_auto_commit=False,
            partition_assignment_strategy=(CooperativeStickyAssignor,),
            fetch_max_wait_ms=100,
            fetch_max_bytes=16 * 1024 * 1024,
            session_timeout_ms=20_000,
            heartbeat_interval_ms=1000,
            **READER_OPTIONS,
        )
        self._topic = settings.input_topic
        self._consumer.subscribe([self._topic])
        self._sizer = PollSizer(settings.max_batch_records, _HELD_SECONDS, least_records)
        self._busy_since = 0.0
        # As of the last poll.
        self.has_room = True
        self._committed: dict[Any, Any] = {}

    @property
    def partitions(self) -> list[int]:
        return sorted(partition.partition for partition in self._consumer.assignment())

    @property
    def is_rebalancing(self) -> bool:
        coordinator = self._consumer._coordinator
        return bool(coordinator.rejoining or coordinator.need_rejoin())

    def poll(self, held: Sequence[Incoming] = (), paused: Collection[int] = (), waits: bool = True) -> Batch:
        """As many records as there is room for beside those `held`, from the partitions that are not `paused`."""
        resume_lost_join(self._consumer)
        is_full = sum(len(record.value or b"") for record in held) > _HELD_BYTES
        room = 0 if is_full else max(0, self._sizer.size - len(held))
        self.has_room = room > 0
        timeout_ms = _JOIN_MS if self.is_rebalancing else _POLL_MS if waits else _GLANCE_MS
        with explained("read the input topic"):
            # Polls go on while there is no room, or the group would take this worker for dead.
            resting = {own for own in self._consumer.assignment() if not room or own.partition in paused}
            self._consumer.resume(*self._consumer.paused() - resting)
            self._consumer.pause(*resting)
            polled = self._consumer.poll(timeout_ms=timeout_ms, max_records=max(1, room))
        if not held:
            self._busy_since = time.monotonic()
        self._committed = {own: self._committed[own] for own in self._committed.keys() & self._consumer.assignment()}
        checkpoint = {partition: records[-1].offset + 1 for partition, records in polled.items() if records}
        fresh = [as_incoming(record) for records in polled.values() for record in records]
        return Batch(fresh, checkpoint or self._passed_over(), max(1, room))

    def earlier_tries(self, partition: int) -> Tries:
        own = TopicPartition(self._topic, partition)
        self._committed.pop(own, None)
        with explained("read the group's offsets"):
            found = self._consumer.committed(own, metadata=True)
        return Tries.read(found.offset, found.metadata) if found else Tries()

    def lag(self, first_held: Mapping[int, int] | None = None) -> int | None:
        """How many offsets of this worker's partitions are not yet done, or None if the broker does not answer."""
        try:
            assigned = list(self._consumer.assignment())
            ends = self._consumer.end_offsets(assigned, timeout_ms=_LAG_MS) if assigned else {}
            places = {partition: self._consumer.position(partition, timeout_ms=_LAG_MS) for partition in ends}
        except KafkaError:
            return None
        places = {own: (first_held or {}).get(own.partition, place) for own, place in places.items()}
        return None if None in places.values() else sum(max(0, ends[own] - place) for own, place in places.items())

    def _passed_over(self) -> dict[Any, int]:
        """Transaction markers and aborted records move a position with nothing to score, and would look like lag."""
        with explained("read the input topic"):
            places = {own: self._consumer.position(own, timeout_ms=0) or 0 for own in self._committed}
        return {own: place for own, place in places.items() if place > self._committed[own].offset}

    def batch_of(self, delivered: list[Incoming], checkpoint: Mapping[int, Tries]) -> Batch:
        tries = {TopicPartition(self._topic, partition): own for partition, own in checkpoint.items()}
        offsets = {partition: own.offset for partition, own in tries.items()}
        return Batch(delivered, offsets, notes={partition: own.note for partition, own in tries.items()})

    def commit(self, batch: Batch) -> bool:
        """Whether the group now holds the batch's checkpoint."""
        if batch.records:
            self._sizer.observe(len(batch.records), time.monotonic() - self._busy_since)
            self._busy_since = time.monotonic()
        wanted = {own: OffsetAndMetadata(offset, batch.notes.get(own, "")) for own, offset in batch.checkpoint.items()}
        if not (changed := {own: place for own, place in wanted.items() if self._committed.get(own) != place}):
            return True
        if self._consumer._coordinator.rejoining:
            return False
        with explained("commit offsets"):
            try:
                self._consumer.commit(changed, timeout_ms=_COMMIT_MS)
            except AuthorizationError:
                raise
            except KafkaError as error:
                log.warning("a commit was refused (%s); its records may be scored again", type(error).__name__)
                self._committed.clear()
                return False
        self._committed |= changed
        return True

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=10_000)


def as_incoming(record: Any) -> Incoming:
    source = RecordSource(topic=record.topic, partition=record.partition, offset=record.offset)
    headers = tuple(record.headers or ())
    return Incoming(source, record.key, record.value, record.timestamp, dict(headers).get("traceparent"), headers)
