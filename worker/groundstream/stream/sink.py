"""Publish messages, and confirm that the broker has every one."""

from collections.abc import Iterable, Mapping
from typing import Any

from kafka import KafkaProducer
from kafka.errors import KafkaError

from groundstream.errors import BrokerError
from groundstream.settings import KafkaSettings
from groundstream.stream.clients import OUTLIVES_REFUSALS, connect, describe, explained
from groundstream.stream.messages import Outgoing
from groundstream.stream.topics import FRAMING_BYTES

# A message's topic, and the future of its acknowledgement.
Receipt = tuple[str, Any]

# An idempotent producer has one batch in flight for each partition, so every further batch costs a round trip.
_BATCH_BYTES = 256 * 1024


class KafkaSink:
    def __init__(
        self, settings: KafkaSettings, message_limits: Mapping[str, int], patience_seconds: float | None = None
    ) -> None:
        """With `patience_seconds`, a message fails if it is not acknowledged by then, and later ones still go."""
        delivery: dict[str, Any] = {"enable_idempotence": True}
        if patience_seconds:
            whole = int(patience_seconds * 1000)
            timeouts = {"delivery_timeout_ms": whole, "max_block_ms": whole, "request_timeout_ms": whole // 2}
            delivery = OUTLIVES_REFUSALS | timeouts
        self._producer = connect(
            KafkaProducer,
            settings,
            acks="all",
            allow_auto_create_topics=False,
            linger_ms=5,
            # A topic's limit applies to a whole batch of messages.
            batch_size=min(_BATCH_BYTES, min(message_limits.values()) // 2),
            max_request_size=max(message_limits.values()),
            **delivery,
        )
        request_bytes = self._producer.config["max_request_size"]
        self.room = {topic: min(limit, request_bytes) - FRAMING_BYTES for topic, limit in message_limits.items()}

    def publish_and_confirm(self, messages: Iterable[tuple[str, Outgoing]]) -> None:
        """Raises `BrokerError` unless every message is acknowledged."""
        self.confirm(self.send(messages))

    def send(self, messages: Iterable[tuple[str, Outgoing]]) -> list[Receipt]:
        """Hands them to the producer's own thread. None counts as delivered before `confirm`."""
        receipts = []
        for topic, message in messages:
            try:
                receipts.append((topic, self._producer.send(topic, message.value, message.key, message.headers)))
            except KafkaError as error:
                raise _refused(topic, error) from None
        return receipts

    def confirm(self, receipts: Iterable[Receipt]) -> None:
        with explained("deliver messages"):
            self._producer.flush()
        # A flush does not raise for a failed send. Only its future tells.
        for topic, future in receipts:
            try:
                future.get()
            except KafkaError as error:
                raise _refused(topic, error) from None

    def close(self) -> None:
        self._producer.close(timeout=5)


def _refused(topic: str, error: KafkaError) -> BrokerError:
    return BrokerError(f"Kafka did not accept a message for the topic {topic!r}: {describe(error)}")
