"""Hand an export of spans to Kafka, for the workers to score."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor

from groundstream.errors import BrokerError, RecordError
from groundstream.serve.refusals import Refusal
from groundstream.settings import KafkaSettings
from groundstream.stream.messages import Outgoing
from groundstream.stream.sink import KafkaSink

log = logging.getLogger(__name__)

# OpenTelemetry's exporters wait ten seconds by default.
_PATIENCE_SECONDS = 8.0
_AT_ONCE = 32


class Forwarder:
    def __init__(self, kafka: KafkaSettings, topic: str, message_limit: int) -> None:
        self._topic = topic
        self._sink = KafkaSink(kafka, {topic: message_limit}, _PATIENCE_SECONDS)
        self._threads = ThreadPoolExecutor(_AT_ONCE, thread_name_prefix="forward")

    async def forward(self, export: bytes) -> None:
        """Returns once Kafka has acknowledged it."""
        if len(export) > (room := self._sink.room[self._topic]):
            raise RecordError("too_large", f"the export has {len(export):,} bytes, and the input topic takes {room:,}")
        sending = self._threads.submit(self._sink.publish_and_confirm, [(self._topic, Outgoing(None, export, []))])
        try:
            await asyncio.wait_for(asyncio.wrap_future(sending), _PATIENCE_SECONDS)
        except (BrokerError, TimeoutError) as error:
            log.warning("%s", str(error) or f"Kafka did not answer within {_PATIENCE_SECONDS:g} seconds")
            raise Refusal(503, "kafka_unavailable", "Kafka did not acknowledge the export; send it again") from None

    def close(self) -> None:
        self._sink.close()
        self._threads.shutdown(cancel_futures=True)
