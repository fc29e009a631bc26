"""Read batches from the input topic, and commit them once they are delivered."""

import logging
import time
from dataclasses import dataclass
from typing import Any

from kafka import KafkaConsumer, OffsetAndMetadata
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor
from kafka.errors import AuthorizationError, KafkaError

from groundstream.events import RecordSource
from groundstream.settings import WorkerSettings
from groundstream.stream.clients import READER_OPTIONS, connect, explained
from groundstream.stream.messages import Incoming

log = logging.getLogger(__name__)

_POLL_MS = 250
_LAG_MS = 2000
_COMMIT_MS = 30_000
# Short batches keep latency, rebalances and shutdowns short.
_BATCH_SECONDS = 4.0


@dataclass(frozen=True)
class Batch:
    records: list[Incoming]
    # For each partition, the offset after its last record.
    checkpoint: dict[Any, int]
    # How many records were asked for.
    room: int = 0


class PollSizer:
    """Asks for as many records as the last batch's speed allows, growing by at most four times a step."""

    def __init__(self, most: int, seconds: float) -> None:
        self.size = 1
        self._most = most
        self._seconds = seconds

    def observe(self, records: int, seconds: float) -> None:
        affordable = int(self._seconds * records / max(seconds, 1e-6))
        self.size = max(1, min(self._most, affordable, max(self.size, 4 * records)))


class KafkaSource:
    def __init__(self, settings: WorkerSettings) -> None:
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
        self._consumer.subscribe([settings.input_topic])
        interval = self._consumer.config["max_poll_interval_ms"] / 1000
        self._sizer = PollSizer(settings.max_batch_records, min(_BATCH_SECONDS, interval / 4))
        self._polled_at = 0.0
        # Work whose commit was refused. If it comes round again it is only committed, so a record that outlasts
        # the poll interval cannot make the group rebalance for ever.
        self._delivered: dict[Any, range] = {}
        self._first_offsets: dict[Any, int] = {}
        self._committed: dict[Any, int] = {}

    @property
    def partitions(self) -> list[int]:
        return sorted(partition.partition for partition in self._consumer.assignment())

    def poll(self) -> Batch:
        self._resume_lost_join()
        with explained("read the input topic"):
            polled = self._consumer.poll(timeout_ms=_POLL_MS, max_records=self._sizer.size)
        self._polled_at = time.monotonic()
        self._first_offsets = {partition: records[0].offset for partition, records in polled.items() if records}
        fresh = [
            as_incoming(record)
            for partition, records in polled.items()
            for record in records
            if record.offset not in self._delivered.get(partition, ())
        ]
        checkpoint = {partition: records[-1].offset + 1 for partition, records in polled.items() if records}
        return Batch(fresh, checkpoint or self._passed_over(), self._sizer.size)

    def _resume_lost_join(self) -> None:
        """kafka-python drops the assignment of a join that ends between two polls, and then waits for ever."""
        coordinator = self._consumer._coordinator
        if coordinator.rejoining and not coordinator.need_rejoin():
            coordinator.request_rejoin()

    def lag(self) -> int | None:
        """How many offsets of this worker's partitions are not yet done, or None if the broker does not answer."""
        try:
            held = list(self._consumer.assignment())
            ends = self._consumer.end_offsets(held, timeout_ms=_LAG_MS) if held else {}
            places = {partition: self._consumer.position(partition, timeout_ms=_LAG_MS) for partition in ends}
        except KafkaError:
            return None
        return None if None in places.values() else sum(max(0, ends[own] - place) for own, place in places.items())

    def _passed_over(self) -> dict[Any, int]:
        """Transaction markers and aborted records move a position with nothing to score, and would look like lag."""
        self._committed = {own: offset for own, offset in self._committed.items() if own in self._consumer.assignment()}
        with explained("read the input topic"):
            places = {own: self._consumer.position(own, timeout_ms=0) or 0 for own in self._committed}
        moved = {own: place for own, place in places.items() if place > self._committed[own]}
        self._first_offsets = dict(moved)
        return moved

    def commit(self, batch: Batch) -> bool:
        """Whether the group accepted it."""
        if batch.records:
            self._sizer.observe(len(batch.records), time.monotonic() - self._polled_at)
        offsets = {partition: OffsetAndMetadata(offset) for partition, offset in batch.checkpoint.items()}
        with explained("commit offsets"):
            try:
                self._consumer.commit(offsets, timeout_ms=_COMMIT_MS)
            except AuthorizationError:
                raise
            except KafkaError as error:
                log.warning("a commit was refused (%s); its records may be scored again", type(error).__name__)
                self._remember(batch)
                self._committed.clear()
                return False
        self._committed |= batch.checkpoint
        for partition, offset in batch.checkpoint.items():
            if offset >= self._delivered.get(partition, range(0)).stop:
                self._delivered.pop(partition, None)
        return True

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=10_000)

    def _remember(self, batch: Batch) -> None:
        for partition, stop in batch.checkpoint.items():
            start, known = self._first_offsets[partition], self._delivered.get(partition)
            if known and known.start <= start <= known.stop:
                start, stop = known.start, max(stop, known.stop)
            self._delivered[partition] = range(start, stop)


def as_incoming(record: Any) -> Incoming:
    source = RecordSource(topic=record.topic, partition=record.partition, offset=record.offset)
    return Incoming(source, record.key, record.value, record.timestamp, dict(record.headers or ()).get("traceparent"))
