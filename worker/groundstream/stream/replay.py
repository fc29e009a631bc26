"""Find the records that dead letters point at."""

import base64
import time
from collections.abc import Collection, Iterator
from contextlib import closing
from typing import Any

from kafka import KafkaConsumer, TopicPartition
from pydantic import ValidationError

from groundstream.errors import BrokerError
from groundstream.events import DeadLetter, RecordSource
from groundstream.settings import KafkaSettings
from groundstream.stream.clients import READER_OPTIONS, connect, explained
from groundstream.stream.messages import Incoming
from groundstream.stream.source import as_incoming

_PATIENCE_SECONDS = 60.0


def dead_records(
    settings: KafkaSettings, topic: str, codes: Collection[str]
) -> Iterator[tuple[DeadLetter, Incoming | None]]:
    """Each record that has a dead letter so far, once. None where neither its topic nor its letter holds it."""
    seen: set[RecordSource] = set()
    with (
        closing(connect(KafkaConsumer, settings, **READER_OPTIONS)) as letters,
        closing(connect(KafkaConsumer, settings, **READER_OPTIONS, fetch_max_wait_ms=10)) as originals,
        explained("read the dead letters and their records"),
    ):
        topics = originals.topics()
        partitions = [TopicPartition(topic, number) for number in sorted(letters.partitions_for_topic(topic) or ())]
        for partition, end in letters.end_offsets(partitions).items():
            for message in between(letters, partition, 0, end):
                try:
                    letter = DeadLetter.model_validate_json(message.value or b"")
                except ValidationError:
                    continue
                if letter.source not in seen and (not codes or letter.code in codes):
                    seen.add(letter.source)
                    original = _original(originals, letter) if letter.source.topic in topics else None
                    yield letter, original or _from_letter(letter, message.key)


def _original(consumer: Any, letter: DeadLetter) -> Incoming | None:
    source = letter.source
    if source.partition not in (consumer.partitions_for_topic(source.topic) or ()):
        return None
    partition = TopicPartition(source.topic, source.partition)
    stop = min(source.offset + 1, consumer.end_offsets([partition])[partition])
    record = next(between(consumer, partition, source.offset, stop), None)
    # In a topic that was made anew, the offset belongs to another record.
    is_same = record and record.value is not None and record.value.startswith(base64.b64decode(letter.payload_base64))
    return as_incoming(record) if is_same else None


def _from_letter(letter: DeadLetter, key: bytes | None) -> Incoming | None:
    # A letter is keyed by its own name where the record had no key.
    own_key = None if key == letter.source.name.encode() else key
    return None if letter.truncated else Incoming(letter.source, own_key, base64.b64decode(letter.payload_base64))


def between(consumer: Any, partition: Any, start: int, stop: int) -> Iterator[Any]:
    """Retention and compaction may have removed any of these offsets."""
    consumer.assign([partition])
    consumer.seek(partition, max(start, consumer.beginning_offsets([partition])[partition]))
    heard_at = time.monotonic()
    while consumer.position(partition) < stop:
        records = consumer.poll(timeout_ms=250, max_records=min(100, stop - start)).get(partition, ())
        yield from (record for record in records if record.offset < stop)
        if records:
            heard_at = time.monotonic()
        elif time.monotonic() - heard_at > _PATIENCE_SECONDS:
            raise BrokerError(f"Kafka sent nothing from {partition.topic!r} for {_PATIENCE_SECONDS:.0f} seconds")
