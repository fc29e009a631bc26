"""Feed the board from the table's changelog and from the ends of the verdict and dead-letter topics."""

import asyncio
import logging
import time

from aiokafka import AIOKafkaConsumer
from aiokafka.errors import KafkaError

from groundstream.monitor.connection import consumer_options
from groundstream.monitor.page.archive import held_from
from groundstream.monitor.page.board import Board
from groundstream.monitor.page.letters import KEPT_LETTERS
from groundstream.monitor.page.recent import KEPT_VERDICTS
from groundstream.monitor.readings import arrival
from groundstream.monitor.settings import MonitorSettings

log = logging.getLogger(__name__)

_RETRY_SECONDS = 5


async def keep_following(settings: MonitorSettings, board: Board) -> None:
    while True:
        options = consumer_options(settings.kafka, metadata_max_age_ms=30_000) | {"auto_offset_reset": "earliest"}
        consumer = AIOKafkaConsumer(settings.state_topic, settings.verdict_topic, settings.dead_letter_topic, **options)
        try:
            await consumer.start()
            await _follow(consumer, settings, board)
        except KafkaError as error:
            log.warning("the page cannot read Kafka (%s); trying again", type(error).__name__)
        finally:
            await consumer.stop()
        await asyncio.sleep(_RETRY_SECONDS)


async def _follow(consumer: AIOKafkaConsumer, settings: MonitorSettings, board: Board) -> None:
    """Returns when a topic gains partitions, since the consumer then starts all of them again."""
    board.start_loading()
    partitions = consumer.assignment()
    starts, ends = await consumer.beginning_offsets(list(partitions)), await consumer.end_offsets(list(partitions))
    kept = {settings.verdict_topic: KEPT_VERDICTS, settings.dead_letter_topic: KEPT_LETTERS}
    for partition in partitions:
        if partition.topic in kept:
            consumer.seek(partition, max(starts[partition], ends[partition] - kept[partition.topic]))
    while consumer.assignment() == partitions:
        # Small helpings, as this shares a thread with the counting.
        for partition, records in (await consumer.getmany(timeout_ms=250, max_records=200)).items():
            for record in records:
                if partition.topic == settings.state_topic:
                    board.change((record.key or b"").decode(errors="replace"), record.value)
                elif partition.topic == settings.verdict_topic:
                    if held := held_from(record, not settings.no_text):
                        board.recent.add(held.reading, held.arrived, held.place, held.value)
                elif record.value is not None:
                    place = f"{record.topic}-{record.partition}-{record.offset}"
                    board.letters.add(record.value, place, arrival(record.timestamp / 1000, time.time()))
        if board.is_loading:
            board.is_loading = any([await consumer.position(own) < end for own, end in ends.items()])
        await asyncio.sleep(0)
