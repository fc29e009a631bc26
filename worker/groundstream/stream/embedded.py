"""A broker inside this process: librdkafka's mock cluster, which speaks the Kafka protocol on loopback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from confluent_kafka import Producer

from groundstream.settings import KafkaSettings


@contextmanager
def embedded_broker(topics: Iterable[str]) -> Iterator[KafkaSettings]:
    # The cluster lives as long as its owner.
    owner = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    for topic in topics:
        # It has no call to create a topic, and makes each on first use.
        owner.list_topics(topic, timeout=10)
    (broker,) = owner.list_topics(timeout=10).brokers.values()
    yield KafkaSettings(f"{broker.host}:{broker.port}", (("api_version", "2.3"),))
    del owner
