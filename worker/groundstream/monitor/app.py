"""The Faust app. Two agents and a table:

    verdicts, dead letters ─► route ─► tally topic ─► count ─► table ─► changelog

An offset is committed only once the broker has what came of its record.
"""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from typing import Any

import faust
from aiokafka import TopicPartition

from groundstream.monitor.driver import FAUST_LOG, Transport
from groundstream.monitor.marks import Marks
from groundstream.monitor.routing import Router
from groundstream.monitor.settings import MonitorSettings
from groundstream.monitor.shard import Shard
from groundstream.monitor.state import Delivery, Record, read_record
from groundstream.monitor.tallies import Batch
from groundstream.monitor.vitals import MonitorVitals

log = logging.getLogger(__name__)

_SEND_SECONDS = 0.25
# Well inside any session timeout.
_LEASE_SECONDS = 2
# Changes that may be on their way to the broker while the counting goes on.
_UNCONFIRMED_CHANGES = 2000
_RAW = {"key_serializer": "raw", "value_serializer": "raw"}


class MonitorApp(faust.App):  # type: ignore[misc]
    logger = FAUST_LOG

    def __init__(
        self, settings: MonitorSettings, sinks: Sequence[str], vitals: MonitorVitals, marks: Marks | None = None
    ) -> None:
        self.settings, self._sinks, self._vitals, self._marks = settings, sinks, vitals, marks
        super().__init__(
            settings.group,
            loop=asyncio.get_running_loop(),
            broker="kafka://unused",
            store="memory://",
            web_enabled=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
            table_standby_replicas=0,
            stream_buffer_maxsize=256,
            stream_wait_empty=False,
            **_RAW,
        )
        self.shards: dict[int, Shard] = {}
        # Set to the first error. Faust would restart a crashed agent past its record, so the process ends instead.
        self.failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.alert_waiting = {sink: asyncio.Event() for sink in sinks}
        self._router: Router | None = None
        self._ready_generation: int | None = None
        self.ready_since = self._owns_until = 0.0
        self._sending, self._counting = asyncio.Lock(), asyncio.Lock()
        self._unconfirmed: list[Awaitable[Any]] = []
        # How far each partition is counted, how far the broker has confirmed that, and how far it is committed.
        self._counted: dict[TopicPartition, int] = {}
        self._done: dict[TopicPartition, int] = {}
        self._committed: dict[TopicPartition, int] = {}
        changelog = self.topic(settings.state_topic, key_type=str, value_type=bytes, acks=False, allow_empty=True)
        self._table = self.Table("state", key_type=str, value_type=bytes, changelog_topic=changelog)
        self._add_agent("route", self._route, settings.verdict_topic, settings.dead_letter_topic)
        self._add_agent("count", self._count, settings.tally_topic)
        self.on_partitions_revoked.connect(self._hand_over)

    @property
    def is_ready(self) -> bool:
        return bool(self._ready_generation == self.consumer_generation_id)

    def _new_transport(self) -> Transport:
        return Transport(self.conf.broker_consumer, self)

    _new_producer_transport = _new_transport

    def _create_directories(self) -> None:
        """The table is kept in memory and in its changelog."""

    def _add_agent(self, name: str, handle: Callable[[Any], Awaitable[None]], *topics: str) -> None:
        async def consume(stream: Any) -> None:
            async for event in stream.events():
                try:
                    if not self.failure.done():
                        await handle(event.message)
                except Exception as error:
                    self.fail(error)

        self.agent(self.topic(*topics, acks=False, allow_empty=True, **_RAW), name=name)(consume)

    def fail(self, error: BaseException) -> None:
        if not self.failure.done():
            self.failure.set_exception(error)

    def on_rebalance_end(self) -> None:
        """The table is restored."""
        super().on_rebalance_end()
        if self.consumer.is_assigned and not self.is_ready:
            try:
                self._take_over()
            except Exception as error:
                self.fail(error)

    def _take_over(self) -> None:
        held = sorted(own.partition for own in self.consumer.assignment() if own.topic == self.settings.tally_topic)
        stored: dict[str, list[Record]] = defaultdict(list)
        prefixes = set(map(str, held))
        for key, value in list(self._table.data.items()):
            prefix = str(key).partition("/")[0]
            if prefix not in prefixes:
                del self._table.data[key]
            elif value and (record := read_record(key, value)):
                stored[prefix].append(record)
        self.shards = {
            own: Shard(self.settings, self._sinks, stored[str(own)], self._vitals.losses, self._marks) for own in held
        }
        self._router = Router(self.settings, self.consumer.partition_count(self.settings.tally_topic), self._vitals)
        self._ready_generation, self.ready_since = self.consumer_generation_id, time.time()
        self._vitals.hold(self.shards)
        self._wake_sinks()
        log.info("ready: holding %d partitions in the group %s", len(held), self.settings.group)

    async def _hand_over(self, *_signal: Any, **_more: Any) -> None:
        await self.finish()

    async def finish(self) -> None:
        """Send on and commit what has been read, and let go of the partitions."""
        self._ready_generation = None
        if not self.failure.done():
            await self._send(to_all=False)
            async with self._counting:
                await self._settle()
                await self._commit()
        self.shards, self._router, self._done, self._committed = {}, None, {}, {}
        self._unconfirmed, self._counted = [], {}
        self._vitals.hold(None)

    def _is_current(self, message: Any) -> bool:
        return self.is_ready and message.generation_id == self.consumer_generation_id

    async def _route(self, message: Any) -> None:
        if self._router and self._is_current(message):
            self._router.take(message)
            if self._router.is_full:
                await self._send(to_all=True)

    async def _send(self, to_all: bool) -> None:
        async with self._sending:
            if not (router := self._router):
                return
            topics = (self.settings.verdict_topic, self.settings.dead_letter_topic)
            batches = router.batches({topic: self.consumer.partition_count(topic) for topic in topics}, to_all)
            offsets = dict(router.offsets)
            send = partial(self.producer.send, self.settings.tally_topic, None, timestamp=None, headers=None)
            await self._confirm([await send(batch, number) for number, batch in batches.items()])
            self._done |= offsets

    async def _count(self, message: Any) -> None:
        async with self._counting:
            if not await self._still_owns(message):
                return
            try:
                batch = Batch.decode(message.value or b"")
            except ValueError:
                log.warning("ignored a record of the tally topic that no monitor wrote")
            else:
                counted = self.shards[message.partition].apply(batch, time.time())
                await self._save(message.partition)
                self._vitals.add(batch, counted)
                if self.shards[message.partition].deliveries:
                    self._wake_sinks()
            self._counted[TopicPartition(message.topic, message.partition)] = message.offset + 1
            if len(self._unconfirmed) >= _UNCONFIRMED_CHANGES:
                await self._settle()

    async def _still_owns(self, message: Any) -> bool:
        """A monitor that was frozen past its session can still fetch, and would overwrite what its successor saved.

        The broker refuses a commit from one that has left the group.
        """
        while self._is_current(message) and (asked_at := time.monotonic()) > self._owns_until:
            if await self.consumer.commit_offsets({TopicPartition(message.topic, message.partition): message.offset}):
                self._owns_until = asked_at + _LEASE_SECONDS
                break
            await asyncio.sleep(_LEASE_SECONDS / 2)
        return self._is_current(message)

    async def _save(self, partition: int) -> None:
        """The changes reach the broker in this order, and count as saved after `_settle`."""
        send = partial(self.producer.send, self.settings.state_topic, partition=partition, timestamp=None, headers=None)
        for name, value in self.shards[partition].take_changes():
            key = f"{partition}/{name}"
            # Assigning to the table would do both, but slowly, and would not tell when the broker has the change.
            if value is None:
                self._table.data.pop(key, None)
            else:
                self._table.data[key] = value
            self._unconfirmed.append(await send(key.encode(), value))

    async def _settle(self) -> None:
        """Call it under the counting lock."""
        await self._confirm(self._unconfirmed)
        self._done |= self._counted
        self._unconfirmed, self._counted = [], {}

    async def _confirm(self, sent: Iterable[Awaitable[Any]]) -> None:
        for result in await asyncio.gather(*sent, return_exceptions=True):
            if isinstance(result, BaseException):
                self.fail(result)
                raise result

    async def _commit(self) -> None:
        moved = {own: offset for own, offset in self._done.items() if offset != self._committed.get(own)}
        if moved and await self.consumer.commit_offsets(moved):
            self._committed |= moved

    async def keep_sending(self) -> None:
        """Send part-filled batches, and one to every partition at each beat."""
        beat_at = 0.0
        while True:
            await asyncio.sleep(_SEND_SECONDS)
            if not (self.is_ready and (router := self._router)):
                continue
            if is_beat := time.monotonic() >= beat_at:
                beat_at = time.monotonic() + self.settings.beat_seconds - _SEND_SECONDS / 2
                topics = (self.settings.verdict_topic, self.settings.dead_letter_topic, self.settings.tally_topic)
                survey = await self.consumer.survey(topics)
                if not (self.is_ready and router is self._router):
                    continue
                if survey:
                    router.note(survey)
                elif self._vitals.lag is not None:
                    log.warning("Kafka does not answer; the counting goes on when it does")
                self._vitals.measure(survey, self._done | self._counted | router.offsets, self.settings.tally_topic)
            await self._send(to_all=is_beat)
            if is_beat and self.is_ready:
                async with self._counting:
                    await self._settle()
                if self.is_ready:
                    await self._commit()

    def _wake_sinks(self) -> None:
        for event in self.alert_waiting.values():
            event.set()

    async def next_delivery(self, sink: str) -> Delivery | None:
        async with self._counting:
            # An alert is saved before it is sent.
            await self._settle()
            waiting = (own for shard in self.shards.values() for own in shard.deliveries.values() if own.sink == sink)
            return min(waiting, key=lambda own: own.queued, default=None) if self.is_ready else None

    async def delivered(self, delivery: Delivery) -> None:
        async with self._counting:
            for partition, shard in self.shards.items() if self.is_ready else ():
                shard.delivered(delivery)
                await self._save(partition)
            await self._settle()
