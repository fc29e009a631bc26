"""Verdicts that memory no longer holds, read back from their topic at the offsets that their windows noted."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from typing import Any, Literal

import orjson
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError

from groundstream.errors import BrokerError
from groundstream.monitor.connection import consumer_options
from groundstream.monitor.page.recent import KEPT_VERDICTS, Filter, Held, Recent
from groundstream.monitor.readings import arrival, read_verdict, short_name
from groundstream.monitor.settings import MonitorSettings
from groundstream.monitor.state import Window

_SEARCH_SECONDS = 8
_KEPT_BYTES = 16 * 1024 * 1024


def held_from(record: Any, keeps_text: bool) -> Held | None:
    if not (record.value and (reading := read_verdict(record.value, keeps_text))):
        return None
    arrived = arrival(record.timestamp / 1000, time.time())
    return Held(reading, arrived, (record.partition, record.offset), record.value if keeps_text else None)


def expected(window: Window, wanted: Filter) -> int:
    """The most of its turns that can pass."""
    flagged = {kind: track.count for kind, track in window.tracks.items()}
    by_status: dict[str, int] = {"": window.total, "grounded": window.total - sum(flagged.values())}
    by_status.update(flagged.items())
    by_type = window.types.get(wanted.type, 0) if wanted.type else window.total
    by_pattern = sum(own.count for own in window.sightings if own.pattern.key == wanted.pattern)
    return min(by_status.get(wanted.status, 0), by_type, by_pattern if wanted.pattern else window.total)


class Archive:
    def __init__(self, settings: MonitorSettings, recent: Recent) -> None:
        self._settings, self._recent = settings, recent
        # Apart from the latest, so that traffic does not push out what someone is reading.
        self._found: dict[str, Held] = {}
        self._searching = asyncio.Lock()

    def matching(self, wanted: Filter) -> dict[str, Held]:
        return {name: own for name, own in self._found.items() if wanted.passes(own)} | self._recent.matching(wanted)

    async def verdict(self, verdict_id: str, place: tuple[int, int] | None) -> Held | None:
        if not (held := self._recent.by_id.get(verdict_id) or self._found.get(verdict_id)) and place:
            async with self._consumer() as consumer:
                async for record in self._between(consumer, {place[0]: (place[1], place[1])}):
                    held = held_from(record, not self._settings.no_text)
        return self._keep(held) if held and held.reading.id == verdict_id else None

    async def search(self, windows: Sequence[Window], wanted: Filter, most: int) -> Literal["enough", "all", "part"]:
        """Read one agent's windows, the latest first, until `most` verdicts are held. Says how far it came."""
        try:
            async with asyncio.timeout(_SEARCH_SECONDS), self._searching:
                held = self.matching(wanted)
                for window in sorted(windows, key=lambda own: -own.start):
                    own = {name for name, one in held.items() if window.start <= one.time < window.end}
                    if len(own) < (enough := min(most, expected(window, wanted))) and window.offsets:
                        await self._search_window(window, wanted, own, enough)
                    if (most := most - len(own)) <= 0:
                        return "enough"
        except TimeoutError:
            return "part"
        return "all"

    async def _search_window(self, window: Window, wanted: Filter, found: set[str], enough: int) -> None:
        async with self._consumer() as consumer, aclosing(self._between(consumer, window.offsets)) as records:
            async for record in records:
                if _agent(record.value) != window.subject.agent:
                    continue
                held = held_from(record, not self._settings.no_text)
                if held and wanted.passes(held) and window.start <= held.time < window.end:
                    found.add(self._keep(held).reading.id)
                    if len(found) >= enough:
                        return

    def _keep(self, held: Held) -> Held:
        self._found.pop(held.reading.id, None)
        self._found[held.reading.id] = held
        size = sum(own.size for own in self._found.values())
        while len(self._found) > KEPT_VERDICTS // 2 or size > _KEPT_BYTES:
            size -= self._found.pop(next(iter(self._found))).size
        return held

    @asynccontextmanager
    async def _consumer(self) -> AsyncIterator[AIOKafkaConsumer]:
        options = consumer_options(self._settings.kafka, fetch_max_wait_ms=20) | {"auto_offset_reset": "earliest"}
        consumer = AIOKafkaConsumer(self._settings.verdict_topic, **options)
        try:
            async with asyncio.timeout(_SEARCH_SECONDS + 1):
                await consumer.start()
                consumer.pause(*consumer.assignment())
                yield consumer
        except (KafkaError, TimeoutError) as error:
            raise BrokerError(f"Kafka did not give the verdicts ({type(error).__name__})") from None
        finally:
            await consumer.stop()

    async def _between(self, consumer: Any, offsets: dict[int, tuple[int, int]]) -> AsyncGenerator[Any, None]:
        """Both bounds are included. Retention may have removed any of them."""
        partitions = [own for own in consumer.assignment() if own.partition in offsets]
        starts, ends = await consumer.beginning_offsets(partitions), await consumer.end_offsets(partitions)
        stops: dict[TopicPartition, int] = {}
        for own in partitions:
            first, stop = max(offsets[own.partition][0], starts[own]), min(offsets[own.partition][1] + 1, ends[own])
            if first < stop:
                stops[own] = stop
                consumer.seek(own, first)
                consumer.resume(own)
        while stops:
            for own, records in (await consumer.getmany(*stops, timeout_ms=100, max_records=200)).items():
                for record in records:
                    if record.offset < stops[own]:
                        yield record
            for own in [own for own, stop in stops.items() if await consumer.position(own) >= stop]:
                del stops[own]
                consumer.pause(own)
            # The counting shares this thread.
            await asyncio.sleep(0)


def _agent(value: bytes | None) -> str | None:
    """Far cheaper than reading the whole verdict."""
    try:
        return short_name(orjson.loads(value or b"")["agent"]) or None
    except (ValueError, LookupError, TypeError):
        return None
