"""The feedback topic: followed from its start by every monitor, and written by the page."""

import asyncio
import logging

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.errors import KafkaError, TopicAuthorizationFailedError, UnknownTopicOrPartitionError

from groundstream.errors import BrokerError
from groundstream.events import Mark
from groundstream.monitor.connection import consumer_options, producer_options
from groundstream.monitor.marks import Marks, read_mark
from groundstream.monitor.settings import MonitorSettings
from groundstream.monitor.sinks import event_headers

log = logging.getLogger(__name__)

_RETRY_SECONDS = 5
_WRITE_SECONDS = 10


class Feedback:
    def __init__(self, settings: MonitorSettings) -> None:
        self._settings = settings
        self.marks = Marks(settings)
        # Set once the marks so far are read, or cannot be. Alerts wait for it.
        self.loaded = asyncio.Event()
        self._positions: dict[int, int] = {}

    async def keep_following(self) -> None:
        topic, options = self._settings.feedback_topic, consumer_options(self._settings.kafka)
        while True:
            consumer = AIOKafkaConsumer(topic, **options | {"auto_offset_reset": "earliest"})
            try:
                await consumer.start()
                await self._follow(consumer)
            except (TopicAuthorizationFailedError, UnknownTopicOrPartitionError):
                if not self.loaded.is_set():
                    log.warning("marks are off until the topic %r exists and this client may read it", topic)
                self.loaded.set()
            except KafkaError as error:
                log.warning("cannot read the marks (%s); trying again", type(error).__name__)
            finally:
                await consumer.stop()
            await asyncio.sleep(_RETRY_SECONDS)

    async def _follow(self, consumer: AIOKafkaConsumer) -> None:
        if not (partitions := list(consumer.assignment())):
            raise UnknownTopicOrPartitionError
        ends = await consumer.end_offsets(partitions)
        while True:
            for partition, records in (await consumer.getmany(timeout_ms=250, max_records=500)).items():
                for record in records:
                    # After a new connection, the marks that are held would be played through again.
                    if record.offset >= self._positions.get(partition.partition, 0):
                        self._take(record.key or b"", record.value)
                        self._positions[partition.partition] = record.offset + 1
            if not self.loaded.is_set() and all([await consumer.position(own) >= end for own, end in ends.items()]):
                self.loaded.set()

    def _take(self, key: bytes, value: bytes | None) -> None:
        if value is None:
            self.marks.change(key.decode(errors="replace"), None)
        elif mark := read_mark(value):
            self.marks.change(mark.verdict_id, mark)
        else:
            log.warning("ignored a record of the feedback topic that is not a mark")

    async def write(self, verdict_id: str, mark: Mark | None) -> None:
        """Returns once this monitor has read it back, so the page never shows a mark that Kafka lacks."""
        topic = self._settings.feedback_topic
        producer = AIOKafkaProducer(**producer_options(self._settings.kafka))
        headers = event_headers(f"{verdict_id}/{mark.time}", "groundstream.mark") if mark else []
        try:
            async with asyncio.timeout(_WRITE_SECONDS):
                await producer.start()
                sent = await producer.send_and_wait(
                    topic, mark and mark.to_json(), verdict_id.encode(), headers=headers
                )
                while self._positions.get(sent.partition, 0) <= sent.offset:
                    await asyncio.sleep(0.02)
        except (KafkaError, TimeoutError) as error:
            raise BrokerError(
                f"Kafka did not confirm the mark ({type(error).__name__}). The topic {topic!r} must exist, and the "
                "monitor must be allowed to read and write it."
            ) from None
        finally:
            await asyncio.wait([asyncio.ensure_future(producer.stop())], timeout=1)
