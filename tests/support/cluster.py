"""Topics of one test on the real broker, seen through librdkafka: a client that shares no code with the worker's."""

import json
import os
import re
import subprocess
import sys
import uuid

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource, NewTopic

from tests.support.commands import GROUNDSTREAM, wait_until
from tests.support.places import ROOT

FAULTY = [sys.executable, str(ROOT / "tests/support/faulty_worker.py")]
# A new partition may refuse the first request. Without sequence numbers, the second would overtake its retry.
IN_ORDER = {"enable.idempotence": True}


class WorkerProcess:
    def __init__(self, command, log, environment):
        self._log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(command, stderr=output, env=os.environ | environment)

    @property
    def log(self):
        return self._log.read_text()

    @property
    def partitions(self):
        assert self.process.poll() is None, self.log
        return int(([0, *re.findall(r"holding (\d+) partitions", self.log)])[-1])

    def stop(self):
        """Send SIGTERM, and give the counts that the worker reports as it leaves."""
        self.process.terminate()
        assert self.process.wait(180) == 0, self.log
        return {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", self.log.split("stopped:")[1])}


class Cluster:
    def __init__(self, address, folder):
        self.address, self._folder, self.workers = address, folder, []
        self.group = f"test-{uuid.uuid4().hex[:12]}"
        self.input, self.output, self.letters = (f"{self.group}.{name}" for name in ("in", "out", "dlq"))
        self.client = {"bootstrap.servers": address, "log_level": 0, "reconnect.backoff.max.ms": 500}
        self._admin = AdminClient(self.client)
        # Other requests wait behind an empty fetch.
        self._observer = Consumer(
            self.client | {"group.id": self.group, "enable.auto.commit": False, "fetch.wait.max.ms": 100}
        )
        self._seen = {topic: [] for topic in (self.output, self.letters)}
        self._partitions = 0

    def create_topics(self, partitions=2, output_bytes=1024 * 1024, input_config=None, output_config=None):
        self._partitions = partitions
        topics = [NewTopic(self.input, partitions, config={"max.message.bytes": "10000000"} | (input_config or {}))]
        config = {"max.message.bytes": str(output_bytes)} | (output_config or {})
        topics += [NewTopic(topic, 1, config=config) for topic in self._seen]
        for created in self._admin.create_topics(topics).values():
            created.result()
        wait_until(lambda: {self.input, *self._seen} <= self.topics.keys(), "the topics")
        self._observer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING) for topic in self._seen])
        return self

    @property
    def topics(self):
        return self._admin.list_topics(timeout=30).topics

    def limit_output(self, size, topic=None):
        change = ConfigEntry("max.message.bytes", str(size), incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource("topic", topic or self.output, incremental_configs=[change])
        self._admin.incremental_alter_configs([resource])[resource].result()
        described = lambda: self._admin.describe_configs([resource])[resource].result()  # noqa: E731
        wait_until(lambda: described()["max.message.bytes"].value == str(size), "the new limit")

    def send(self, values, settings=None, **message):
        producer = Producer(self.client | IN_ORDER | {"message.max.bytes": 10_000_000} | (settings or {}))
        for number, value in enumerate(values):
            payload = json.dumps(value).encode() if isinstance(value, dict) else value
            producer.produce(self.input, payload, **{"partition": number % self._partitions} | message)
        assert producer.flush(60) == 0

    def flags(self):
        topics = ["--input-topic", self.input, "--output-topic", self.output, "--dead-letter-topic", self.letters]
        return ["--bootstrap-servers", self.address, "--group", self.group, *topics]

    def start_worker(self, *flags, profile="lexical", program=GROUNDSTREAM, **environment):
        command = [*program, "worker", *self.flags(), "--profile", profile, *flags]
        self.workers.append(WorkerProcess(command, self._folder / f"worker-{len(self.workers)}.log", environment))
        return self.workers[-1]

    def messages(self, topic):
        for message in self._observer.consume(10_000, timeout=0.1):
            self._seen[message.topic()] += [] if message.error() else [message]
        return self._seen[topic]

    def await_messages(self, topic, count, seconds=180):
        def arrived():
            assert any(worker.process.poll() is None for worker in self.workers), self.workers[-1].log
            return len(self.messages(topic)) >= count

        wait_until(arrived, f"{count} messages", seconds)
        return self.messages(topic)

    def events(self, topic, count=0, seconds=180):
        messages = self.await_messages(topic, count, seconds) if count else self.messages(topic)
        return [json.loads(message.value()) for message in messages]

    def drain(self):
        """Read both output topics to their present ends."""
        for topic, seen in self._seen.items():
            _, end = self._observer.get_watermark_offsets(TopicPartition(topic, 0), timeout=60)
            wait_until(lambda: self.messages(topic) is not None and len(seen) >= end, f"the end of {topic}")  # noqa: B023

    def committed(self):
        return sum(max(0, partition.offset) for partition in self._commits())

    def notes(self):
        return [partition.metadata or "" for partition in self._commits()]

    def _commits(self):
        asked = [TopicPartition(self.input, partition) for partition in range(self._partitions)]
        return self._observer.committed(asked, timeout=60)

    def close(self):
        for worker in self.workers:
            worker.process.kill()
            worker.process.wait()
        self._observer.close()
