"""Monitors of one group on the real broker, fed and observed through librdkafka."""

import json
import os
import re
import subprocess
import urllib.error
import urllib.request
import uuid

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from prometheus_client.parser import text_string_to_metric_families

from tests.monitor.traffic import WINDOW
from tests.support.cluster import IN_ORDER
from tests.support.commands import GROUNDSTREAM, wait_until

PARTITIONS = 4
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url, headers=None, method="GET", body=None):
    try:
        with _direct.open(urllib.request.Request(url, body, headers or {}, method=method), timeout=60) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read().decode()


class Running:
    """A command that serves the page."""

    def __init__(self, arguments, log, **environment):
        self._log = log
        with log.open("wb") as output:
            command = [*GROUNDSTREAM, *map(str, arguments)]
            self.process = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | environment)
        token = environment.get("GROUNDSTREAM_HTTP_TOKEN")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    @property
    def log(self):
        return self._log.read_text()

    @property
    def url(self):
        return self.until(lambda: re.search(r"the page is at (http://[\d.:]+/)", self.log), "the page")[1]

    def until(self, condition, what):
        def holds():
            assert self.process.poll() is None, self.log
            return condition()

        return wait_until(holds, what)

    def get(self, path):
        status, text = fetch(self.url + path, self._headers)
        assert status == 200, text
        return json.loads(text) if path.startswith("api/") else text

    def mark(self, verdict_id, label, **headers):
        body = json.dumps({"id": verdict_id, "label": label}).encode()
        return fetch(
            self.url + "api/marks", self._headers | {"Content-Type": "application/json"} | headers, "POST", body
        )

    def await_verdict(self, verdict_id):
        self.until(lambda: fetch(f"{self.url}api/verdict?id={verdict_id}", self._headers)[0] == 200, verdict_id)

    def metric(self, name, **labels):
        samples = (own for family in text_string_to_metric_families(self.get("metrics")) for own in family.samples)
        named = (own for own in samples if own.name == f"groundstream_monitor_{name}")
        return sum(own.value for own in named if labels.items() <= own.labels.items())

    def counts(self):
        """Each agent's turns, and how many were hallucinated."""
        return {own["agent"]: (own["total"], own["hallucinated"]) for own in self.get("api/overview")["agents"]}

    def expect_counts(self, truth):
        self.until(
            lambda: sum(own for own, _ in self.counts().values()) >= sum(own for own, _ in truth.values()), truth
        )
        assert self.counts() == truth

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(120) == 0 and "Traceback" not in self.log, self.log


class Watch:
    def __init__(self, address, folder):
        self.address, self._folder, self.monitors = address, folder, []
        self.group = f"watch-{uuid.uuid4().hex[:12]}"
        self.verdicts, self.letters, self.alert_topic = (f"{self.group}.{name}" for name in ("out", "dlq", "alerts"))
        self.feedback = f"{self.group}.feedback"
        self.client = {"bootstrap.servers": address, "log_level": 0}
        self._producer = Producer(self.client | IN_ORDER)
        self._observer = Consumer(self.client | {"group.id": "unused", "fetch.wait.max.ms": 100})
        self._alerts = []
        self.create({self.verdicts: PARTITIONS, self.letters: 1, self.alert_topic: 1})
        self._observer.assign([TopicPartition(self.alert_topic, 0, OFFSET_BEGINNING)])

    def create(self, sizes):
        admin = AdminClient(self.client)
        for created in admin.create_topics([NewTopic(topic, size) for topic, size in sizes.items()]).values():
            created.result()
        wait_until(lambda: sizes.keys() <= admin.list_topics(timeout=30).topics.keys(), "the topics")

    def send(self, values, topic=None, producer=None, **message):
        producer = producer or self._producer
        for number, value in enumerate(values):
            payload = json.dumps(value).encode() if isinstance(value, dict) else value
            producer.produce(topic or self.verdicts, payload, partition=0 if topic else number % PARTITIONS, **message)
        assert producer.flush(60) == 0

    def arguments(self, *flags):
        topics = ["--verdict-topic", self.verdicts, "--dead-letter-topic", self.letters]
        topics += ["--feedback-topic", self.feedback]
        place = ["--bootstrap-servers", self.address, "--group", self.group, "--partitions", PARTITIONS]
        rule = ["--window-seconds", WINDOW, "--alert-rate", 0.3, "--min-count", 20]
        return ["monitor", *place, *topics, "--alert-topic", self.alert_topic, *rule, "--http-port", 0, *flags]

    def start(self, *flags, **environment):
        log = self._folder / f"monitor-{len(self.monitors)}.log"
        self.monitors.append(Running(self.arguments(*flags), log, **environment))
        return self.monitors[-1]

    def alerts(self, at_least=0):
        """All that the alert topic holds."""

        def has_all():
            self._alerts += [json.loads(own.value()) for own in self._observer.consume(100, 0.1) if not own.error()]
            _, end = self._observer.get_watermark_offsets(TopicPartition(self.alert_topic, 0), timeout=60)
            return len(self._alerts) >= max(at_least, end)

        if at_least:
            self.monitors[-1].until(has_all, f"{at_least} alerts")
        wait_until(has_all, "the end of the alert topic")
        return self._alerts

    def close(self):
        for monitor in self.monitors:
            monitor.kill()
        self._observer.close()
