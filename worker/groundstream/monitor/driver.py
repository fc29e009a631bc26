"""Faust's aiokafka driver, changed where it would lose records or stall.

It takes `--kafka-option`, reads only committed transactions, and sends idempotently. Offsets are committed by the
monitor and not by acknowledgements, which Faust cannot carry over a gap. No record is fetched during a rebalance, when
Faust would drop it from its queues and read on.
"""

import asyncio
import logging
import time
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.errors import GroupAuthorizationFailedError, KafkaError
from faust.transport.drivers import aiokafka as stock
from mode.threads import WorkerThread

from groundstream.monitor.connection import consumer_options, producer_options

log = logging.getLogger(__name__)
# Faust would log its own chatter under the name of a subclass's module.
FAUST_LOG = logging.getLogger("faust")

_REQUEST_SECONDS = 10


class Place(NamedTuple):
    """Where the consumer stands in one partition."""

    # The offset after the last record that it handed on, if there was one.
    fetched: int | None
    # Past that where transaction markers or compaction left a gap.
    position: int
    end: int


class Survey(NamedTuple):
    asked_at: float
    places: dict[TopicPartition, Place]


class _Daemon(WorkerThread):  # type: ignore[misc]
    """A thread that waits on a dead broker must not keep the process alive."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.daemon = True


class ConsumerThread(stock.AIOKafkaConsumerThread):  # type: ignore[misc]
    Worker = _Daemon
    logger = FAUST_LOG

    def __post_init__(self) -> None:
        super().__post_init__()
        self.is_assigned = False
        self._fetch: asyncio.Future[Any] | None = None
        self._fetched: dict[TopicPartition, int] = {}

    def _create_worker_consumer(self, transport: Any) -> Any:
        timing = {"session_timeout_ms": 10_000, "heartbeat_interval_ms": 1000, "rebalance_timeout_ms": 60_000}
        return AIOKafkaConsumer(
            **consumer_options(self.app.settings.kafka, **timing, metadata_max_age_ms=30_000),
            group_id=self.app.settings.group,
            partition_assignment_strategy=[self.app.assignor],
        )

    async def on_partitions_revoked(self, revoked: set[Any]) -> None:
        self.is_assigned = False
        if self._fetch:
            self._fetch.cancel()
        await super().on_partitions_revoked(revoked)
        self._fetched.clear()

    async def on_partitions_assigned(self, assigned: set[Any], generation_id: int = 0) -> None:
        await super().on_partitions_assigned(assigned, generation_id)
        self.is_assigned = True

    async def _fetch_records(self, consumer: Any, active_partitions: set[Any], **_limits: Any) -> Any:
        changelogs = self.app.tables.changelog_topics
        wanted = {own for own in tuple(active_partitions) if self.app.is_ready or own.topic in changelogs}
        if not (self.is_assigned and wanted):
            await asyncio.sleep(0.05)
            return {}
        fetch = self._fetch = asyncio.ensure_future(self._fetch_and_note(consumer, wanted))
        await asyncio.wait([fetch])
        return {} if fetch.cancelled() else fetch.result()

    async def _fetch_and_note(self, consumer: Any, wanted: set[Any]) -> Any:
        records = await super()._fetch_records(consumer, wanted, timeout=0.25)
        self._fetched |= {partition: own[-1].offset + 1 for partition, own in records.items()}
        return records

    async def survey(self, topics: Collection[str]) -> Survey | None:
        """None while the broker does not answer, or the partitions are changing hands."""
        consumer, asked_at = self._ensure_consumer(), time.time()
        held = [partition for partition in consumer.assignment() if partition.topic in topics]
        try:
            async with asyncio.timeout(_REQUEST_SECONDS):
                ends = await consumer.end_offsets(held) if held else {}
                positions = {partition: await consumer.position(partition) for partition in held}
        except (KafkaError, TimeoutError):
            return None
        return Survey(asked_at, {own: Place(self._fetched.get(own), positions[own], ends[own]) for own in held})

    async def commit_offsets(self, offsets: Mapping[TopicPartition, int]) -> bool:
        try:
            await asyncio.wait_for(self._ensure_consumer().commit(dict(offsets)), _REQUEST_SECONDS)
        except GroupAuthorizationFailedError:
            raise
        except (KafkaError, TimeoutError) as error:
            log.warning("a commit was refused (%s); its records may be read again", type(error).__name__)
            return False
        return True

    async def leave(self) -> None:
        self.is_assigned = False
        await self._ensure_consumer().stop()

    def partition_count(self, topic: str) -> int:
        return len(self._ensure_consumer().partitions_for_topic(topic) or ())


class Consumer(stock.Consumer):  # type: ignore[misc]
    logger = FAUST_LOG

    def _new_consumer_thread(self) -> ConsumerThread:
        return ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    @property
    def is_assigned(self) -> bool:
        return bool(self._thread.is_assigned)

    def partition_count(self, topic: str) -> int:
        return int(self._thread.partition_count(topic))

    async def survey(self, topics: Collection[str]) -> Survey | None:
        return await self._in_thread(self._thread.survey(topics))  # type: ignore[no-any-return]

    async def commit_offsets(self, offsets: Mapping[TopicPartition, int]) -> bool:
        return bool(await self._in_thread(self._thread.commit_offsets(offsets)))

    async def leave(self) -> None:
        await self._in_thread(self._thread.leave())

    def _in_thread(self, call: Any) -> asyncio.Future[Any]:
        # Faust's own way has two slots, and a fetch holds one.
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call, self._thread.thread_loop))

    def on_buffer_full(self, tp: Any) -> None:
        """A full queue makes the fetcher wait. Faust would also set the partition aside, and then sleep."""

    def verify_event_path(self, now: float, tp: Any) -> None:
        """This watches acknowledgements, which are not in use."""


class Producer(stock.Producer):  # type: ignore[misc]
    logger = FAUST_LOG

    def _new_producer(self, transactional_id: str | None = None) -> Any:
        # The order of the table's changes rests on idempotence.
        return AIOKafkaProducer(**producer_options(self.app.settings.kafka) | {"enable_idempotence": True})


class Transport(stock.Transport):  # type: ignore[misc]
    Consumer = Consumer
    Producer = Producer
