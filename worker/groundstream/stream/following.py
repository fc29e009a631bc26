"""Follow a topic outside any group, so that looking at it moves nobody's offsets."""

from collections.abc import Iterator
from contextlib import closing

from kafka import KafkaConsumer, TopicPartition

from groundstream.settings import KafkaSettings
from groundstream.stream.clients import READER_OPTIONS, connect, explained


def follow(settings: KafkaSettings, topic: str, last: int | None) -> Iterator[list[bytes]]:
    """Each poll's values, from the `last` few of each partition or from the beginning. An idle poll gives none."""
    with (
        closing(connect(KafkaConsumer, settings, **READER_OPTIONS)) as consumer,
        explained(f"read the topic {topic!r}"),
    ):
        partitions = [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic) or ()]
        consumer.assign(partitions)
        if last is not None:
            beginnings = consumer.beginning_offsets(partitions)
            for partition, end in consumer.end_offsets(partitions).items():
                consumer.seek(partition, max(beginnings[partition], end - last))
        while True:
            records = [record for own in consumer.poll(timeout_ms=250).values() for record in own]
            yield [record.value for record in sorted(records, key=lambda record: record.timestamp) if record.value]
