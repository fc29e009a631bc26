"""One worker through the real Kafka and Redis of `make services`: its rate, and its latency at half of that."""

import json
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from confluent_kafka import Producer

from tests.benchmarks.speed.workloads import warm_up
from tests.support.cluster import IN_ORDER, Cluster
from tests.support.commands import wait_until
from tests.support.places import ROOT


def through_kafka(rows, paced_rows, profile, device, jobs):
    """Seconds for `rows` sent at once, and the latency in seconds of each of `paced_rows`."""
    services = dict(line.split("=", 1) for line in (ROOT / ".services.env").read_text().split())
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Cluster(services["GROUNDSTREAM_BOOTSTRAP_SERVERS"], Path(folder))) as cluster,
    ):
        flags = ["--redis-url", services["GROUNDSTREAM_REDIS_URL"], "--device", device]
        worker = cluster.create_topics(1).start_worker(*flags, "--jobs", str(jobs), profile=profile)
        wait_until(lambda: worker.partitions, "the worker to start", 600)
        producer = Producer(cluster.client | IN_ORDER | {"linger.ms": 0})
        _send(cluster, producer, warm_up(), np.zeros(len(warm_up())))
        sent, answered = _send(cluster, producer, rows, np.zeros(len(rows)))
        seconds = answered.max() - sent.min()
        # Random gaps, since evenly spaced records never queue.
        gaps = np.random.default_rng(0).exponential(2 * seconds / len(rows), len(paced_rows))
        sent, answered = _send(cluster, producer, paced_rows, gaps) if paced_rows else (np.zeros(0), np.zeros(0))
        return seconds, (answered - sent).tolist()


def _send(cluster, producer, rows, gaps):
    """When each row was sent, and its verdict's timestamp. A tenant of their own keeps the cache cold."""
    done, sent = len(cluster.messages(cluster.output)), []
    for row, gap in zip(rows, gaps, strict=True):
        time.sleep(gap)
        sent.append(time.time())
        producer.produce(cluster.input, json.dumps(row | {"tenant": f"{cluster.group}-{done}"}).encode())
    assert producer.flush(60) == 0
    wait_until(lambda: time.sleep(0.5) or cluster.committed() >= done + len(rows), "the verdicts", 7200)
    verdicts = cluster.await_messages(cluster.output, done + len(rows))[done:]
    return np.array(sent), np.array([verdict.timestamp()[1] / 1000 for verdict in verdicts])
