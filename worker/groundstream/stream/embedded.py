"""Services for the demo: librdkafka's mock cluster, which speaks the Kafka protocol on loopback, and a Redis."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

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


@contextmanager
def own_redis() -> Iterator[str | None]:
    """The URL of a redis-server on a socket in a private folder, or None where the program is not installed."""
    if not (program := shutil.which("redis-server")):
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "redis.sock")
        command = [program, "--port", "0", "--unixsocket", str(socket), "--save", "", "--dir", folder]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
            try:
                while not socket.exists() and server.poll() is None:
                    time.sleep(0.05)
                yield f"unix://{socket}" if socket.exists() else None
            finally:
                server.kill()
