import json
import os
import random
import socket
import subprocess
import sys
import threading
from datetime import UTC, datetime

import pytest
from groundstream import Publisher
from groundstream.events import RecordSource

from tests.support.commands import wait_until
from tests.support.transcripts import RIGHT, WRONG

AGENT = """
import multiprocessing, sys, groundstream
publisher = groundstream.Publisher(exit_seconds=120)
def answer(name):
    assert publisher.send({"id": name, "answer": "Hello."})
answer("parent")
child = multiprocessing.get_context("fork").Process(target=answer, args=["child"])
publisher.flush(float(sys.argv[1]))
if float(sys.argv[1]):
    child.start()
    child.join()
answer("last")
assert not {"torch", "numpy"} & sys.modules.keys()
"""


@pytest.fixture
def nobody():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{unheard.getsockname()[1]}"


def run_agent(servers, topic, patience):
    environment = os.environ | {"GROUNDSTREAM_BOOTSTRAP_SERVERS": servers, "GROUNDSTREAM_INPUT_TOPIC": topic}
    return subprocess.run([sys.executable, "-c", AGENT, str(patience)], env=environment, capture_output=True, text=True)


def test_send_returns_while_kafka_hangs_and_the_queue_stays_bounded(nobody, monkeypatch, caplog):
    hung = threading.Event()
    monkeypatch.setattr(Publisher, "_connect", lambda *_: hung.wait())
    publisher, loop = Publisher(nobody, max_queue=3, max_queue_bytes=3_000_000), {}
    loop["self"] = loop
    large = RIGHT | {"padding": "p" * 2_000_000}
    given = [large, large, RIGHT, loop, large | {"more": "m" * 7_000_000}, RIGHT, RIGHT, RIGHT]
    assert [publisher.send(own) for own in given] == [True, False, True, False, False, True, False, False]
    assert (publisher.pending, publisher.flush(0.01)) == (3, False)
    publisher.close(0)
    hung.set()
    assert not publisher.send(RIGHT)
    assert (publisher.sent, publisher.dropped) == (0, 9)
    assert publisher.drops == {"queue_full": 3, "unserializable": 1, "too_large": 1, "closed": 4}
    assert caplog.text.count("the queue is full") == 1 and "AAPL" not in caplog.text


def test_with_the_broker_down_an_agent_ends_well_and_is_told_what_was_lost(nobody):
    done = run_agent(nobody, "transcripts", 0)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    assert f"cannot reach Kafka at {nobody}" in done.stderr and "2 transcripts were dropped" in done.stderr


@pytest.mark.services
def test_what_is_queued_at_exit_arrives_also_from_a_forked_child(cluster):
    cluster.create_topics().start_worker()
    for patience in (0, 120):
        done = run_agent(cluster.address, cluster.input, patience)
        assert (done.returncode, done.stderr) == (0, "")
    names = sorted(verdict["transcript_id"] for verdict in cluster.events(cluster.output, 5))
    assert names == ["child", "last", "last", "parent", "parent"]


@pytest.mark.services
def test_transcripts_wait_for_their_topic_and_one_that_it_refuses_harms_no_other(cluster, caplog):
    changing = WRONG | {
        "metadata": {"at": datetime(2026, 1, 2, tzinfo=UTC), "from": RecordSource(topic="t", partition=0, offset=1)}
    }
    noise = random.Random(0).randbytes(1_500_000).hex()
    with Publisher([cluster.address], cluster.input) as publisher:
        publisher.send(changing, key="k")
        changing["answer"] = "Changed after it was sent."
        wait_until(lambda: "no topic" in caplog.text, "the warning")
        cluster.create_topics(partitions=1, input_config={"max.message.bytes": "1048588"}).start_worker()
        for padding in ("p" * 2_000_000, noise, "\ud800"):
            assert publisher.send(RIGHT | {"padding": padding})
        assert publisher.flush(120)
    assert (publisher.sent, publisher.drops) == (3, {"refused": 1})
    first, *_ = cluster.await_messages(cluster.output, 3)
    verdict = json.loads(first.value())
    assert (first.key(), verdict["answer"], verdict["metadata"]["from"]["offset"]) == (b"k", WRONG["answer"], 1)
