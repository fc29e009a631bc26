import json
import socket

import pytest
from confluent_kafka import Producer

from tests.services.servers import free_ports
from tests.support.cluster import FAULTY
from tests.support.commands import run, wait_until
from tests.support.probes import get, metrics
from tests.support.transcripts import RIGHT, STOCK, WRONG, chat, exchange, user

pytestmark = pytest.mark.services


def test_probes_and_metrics_follow_the_work(cluster):
    (port,) = free_ports(1)
    worker = cluster.create_topics().start_worker(
        "--http-port", str(port), "--stall-seconds", "4", "--log-format", "json", program=FAULTY
    )
    wait_until(lambda: get(port, "/readyz")[0] == 200, "readiness")
    cluster.send([RIGHT | {"tenant": "acme"}, WRONG, b"{oops", None])
    wait_until(lambda: cluster.committed() == 4 and metrics(port).get(("lag",)) == 0, "the records")
    found = metrics(port)
    counted = [
        ("verdicts_total", "grounded"),
        ("verdicts_total", "hallucinated"),
        ("dead_letters_total", "invalid_json"),
    ]
    assert [found[name] for name in [*counted, ("skipped_total", "tombstones"), ("records_total",)]] == [1, 1, 1, 1, 4]
    assert min(found["stage_seconds_total", own] for own in ("poll", "lexical", "publish", "commit", "lag")) > 0
    assert found["cache_total", "misses"] == 2
    assert 1 <= found["batches_total",] <= 4 <= found["batch_room_total",]
    assert not any(text in get(port, "/metrics")[1] + worker.log for text in ("acme", "AAPL", "oops"))
    cluster.send([{"context": STOCK, "answer": "AAPL is SLOW."}])
    wait_until(lambda: get(port, "/healthz")[0] == 503, "the stall to show")
    wait_until(lambda: get(port, "/healthz")[0] == 200, "recovery")
    # Every 127.x address is this machine, but only 127.0.0.1 is bound.
    with pytest.raises(OSError):
        socket.create_connection(("127.0.0.2", port), timeout=2)
    assert {json.loads(line)["level"] for line in worker.log.splitlines() if line != "scoring slowly"} == {
        "info",
        "warning",
    }


def test_aborted_records_are_never_scored_and_markers_leave_no_lag(cluster):
    producer = Producer(cluster.create_topics(partitions=1).client | {"transactional.id": cluster.group})
    producer.init_transactions(60)
    for name, finish in (("kept", producer.commit_transaction), ("aborted", producer.abort_transaction)):
        producer.begin_transaction()
        producer.produce(cluster.input, json.dumps(RIGHT | {"id": name}))
        producer.flush()
        finish(60)
    cluster.start_worker()
    wait_until(lambda: cluster.committed() == 4, "two records and two markers")
    cluster.drain()
    assert [verdict["transcript_id"] for verdict in cluster.events(cluster.output)] == ["kept"]


def test_no_text_leaves_offsets_and_paths(cluster):
    invented = chat(user("Look up my flight."), exchange("c", "look_up", "", flight_id="UA482")[0])
    cluster.create_topics(partitions=1).send([WRONG, invented, b'{"answer": "AAPL'])
    cluster.start_worker("--no-text")
    (wrong, called), (letter,) = cluster.events(cluster.output, 2), cluster.events(cluster.letters, 1)
    (span,) = wrong["spans"]
    assert (span["start"], span["end"], span["evidence"]["path"]) == (15, 22, "$.price")
    assert (called["calls"][0]["findings"][0]["argument"], letter["payload_base64"], letter["truncated"]) == (
        "flight_id",
        "",
        True,
    )
    assert not any(text in json.dumps([wrong, called, letter]) for text in ("AAPL", "198.5", "189.5", "UA482"))


def test_replay_scores_dead_letters_from_their_source(cluster):
    cluster.create_topics(partitions=1).send([WRONG | {"padding": "p" * 400_000}, RIGHT, b"{oops"], key=b"k")
    worker = cluster.start_worker("--max-record-bytes", "1000")
    wait_until(lambda: cluster.committed() == 3, "the dead letters")
    worker.stop()
    flags = [
        "--bootstrap-servers",
        cluster.address,
        "--output-topic",
        cluster.output,
        "--dead-letter-topic",
        cluster.letters,
    ]
    dry = run("replay", *flags, "--profile", "lexical", "--dry-run")
    assert dry.returncode == 1
    assert [line.split("  ")[1].split(":")[0] for line in dry.stdout.splitlines()] == [
        "was too_large, now scored",
        "was invalid_json, now refused",
    ]
    assert run("replay", *flags, "--profile", "lexical", "--code", "too_large").returncode == 0
    cluster.drain()
    _, replayed = cluster.messages(cluster.output)
    assert (replayed.key(), json.loads(replayed.value())["transcript_id"]) == (b"k", f"{cluster.input}-0-0")
    assert len(cluster.messages(cluster.letters)) == 2


def test_doctor_names_each_fault_with_its_fix(cluster, redis_url):
    flags = [flag for flag in cluster.flags() if flag not in ("--group", cluster.group)] + ["--profile", "lexical"]
    sick = run("doctor", *flags, "--redis-url", f"redis://:hunter2@127.0.0.1:{free_ports(1)[0]}")
    assert [line.split()[:2] for line in sick.stdout.splitlines()] == [
        ["ok", "broker"],
        ["FAIL", "topics"],
        ["FAIL", "redis"],
        ["ok", "device"],
        ["ok", "models"],
    ]
    assert sick.returncode == 1 and "--create-topics" in sick.stdout and "hunter2" not in sick.stdout + sick.stderr
    cluster.create_topics()
    assert run("doctor", *flags, "--redis-url", redis_url).returncode == 0
