"""The quick part of the fault suite. `make faults` runs all of it."""

import signal
from contextlib import closing

import pytest
from confluent_kafka import Consumer, TopicPartition

from tests.faults.suite import Run
from tests.services.servers import Kafka, Redis, free_ports
from tests.support.cluster import FAULTY, Cluster
from tests.support.commands import run as run_command
from tests.support.commands import wait_until
from tests.support.probes import get, metrics
from tests.support.transcripts import RIGHT

pytestmark = [pytest.mark.services, pytest.mark.usefixtures("services")]


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    own = Kafka(folder / "kafka", settings={"log.cleaner.backoff.ms": 200}).start(), Redis(folder / "redis").start()
    yield own
    for server in own:
        server.stop()


def test_no_record_is_lost_to_a_pause_a_broker_restart_or_a_hung_redis(servers, tmp_path):
    with closing(Cluster(servers[0].address, tmp_path)) as cluster:
        run = Run(cluster, *servers)
        for fault in ("pause past the session", "broker restart", "Redis hung"):
            run.inject(fault, 200)
        assert (run.sent, run.audit()[0]) == (600, [])


def test_a_worker_is_not_ready_while_the_broker_is_silent(servers, tmp_path):
    with closing(Cluster(servers[0].address, tmp_path)) as cluster:
        (port,) = free_ports(1)
        worker = cluster.create_topics().start_worker("--http-port", str(port))
        wait_until(lambda: get(port, "/readyz")[0] == 200 and worker.partitions, "readiness")
        servers[0].process.send_signal(signal.SIGSTOP)
        try:
            wait_until(lambda: get(port, "/readyz") == (503, "the broker does not answer\n"), "the outage to show")
            assert get(port, "/healthz")[0] == 200
        finally:
            servers[0].process.send_signal(signal.SIGCONT)
        wait_until(lambda: get(port, "/readyz")[0] == 200, "recovery")


def test_the_suite_fails_a_worker_that_commits_before_it_publishes(servers, tmp_path):
    with closing(Cluster(servers[0].address, tmp_path)) as cluster:
        run = Run(cluster, *servers, program=FAULTY, COMMIT_FIRST="1")
        run.inject("rejected publish", 100)
        assert run.audit()[0]


def surviving_offsets(cluster, end):
    with closing(Consumer(cluster.client | {"group.id": "onlooker", "fetch.wait.max.ms": 10})) as consumer:
        consumer.assign([TopicPartition(cluster.input, 0, 0)])
        offsets = []
        while end - 1 not in offsets:
            offsets.append(consumer.poll(60).offset())
        return offsets


def test_gaps_left_by_compaction_stall_neither_a_worker_nor_a_replay(servers, tmp_path):
    compacted = {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    with closing(Cluster(servers[0].address, tmp_path)) as cluster:
        (port,) = free_ports(1)
        cluster.create_topics(partitions=1, input_config=compacted)
        # Each record is a minute younger than the last, so it closes a segment. Only closed ones are compacted.
        sent = iter(range(100))

        def send(keys, value=RIGHT):
            for key in keys:
                cluster.send([value], key=key, timestamp=1_700_000_000_000 + 60_000 * next(sent))

        send("a", b"{oops")
        send("b", RIGHT | {"padding": "p" * 400_000})
        worker = cluster.start_worker("--max-record-bytes", "1000")
        wait_until(lambda: cluster.committed() == 2, "two dead letters")
        worker.stop()
        send("aabaccd")
        wait_until(lambda: surviving_offsets(cluster, 9) == [4, 5, 7, 8], "compaction")
        # The group's offset, 2, is now inside a gap.
        cluster.start_worker("--http-port", str(port))
        scored = [verdict["transcript_id"] for verdict in cluster.events(cluster.output, 4)]
        assert scored == [f"{cluster.input}-0-{offset}" for offset in (4, 5, 7, 8)]
        wait_until(lambda: cluster.committed() == 9 and metrics(port).get(("lag",)) == 0, "the lag to go")
        topics = ["--output-topic", cluster.output, "--dead-letter-topic", cluster.letters]
        replayed = run_command("replay", "--bootstrap-servers", cluster.address, *topics, "--profile", "lexical")
        assert [line.split("  ")[1].split(":")[0] for line in replayed.stdout.splitlines()] == [
            "was invalid_json, now refused",
            "was too_large, now gone",
        ]
