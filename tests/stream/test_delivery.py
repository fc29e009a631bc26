"""Every record gets its verdicts or one dead letter, whatever happens to the worker."""

import base64
import json
import signal
from collections import defaultdict

import pytest

from tests.services.servers import free_ports
from tests.support.cluster import FAULTY
from tests.support.commands import wait_until
from tests.support.misbehaving import saying
from tests.support.probes import metrics
from tests.support.transcripts import RIGHT, shop_traffic

pytestmark = pytest.mark.services

QUICK_SESSION = ["--kafka-option", "session_timeout_ms=4000"]


def test_sigterm_finishes_what_is_begun_and_commits_it(cluster):
    cluster.create_topics(partitions=1).send([saying("SLOW")])
    worker = cluster.start_worker(program=FAULTY)
    wait_until(lambda: "scoring slowly" in worker.log, "the record to start")
    assert worker.stop()["records"] == cluster.committed() == 1
    assert wait_until(lambda: cluster.events(cluster.output), "the verdict")[0]["transcript_id"] == "SLOW"
    assert cluster.notes() == [""]


def test_a_killed_worker_loses_nothing_and_repeats_share_an_id(cluster):
    rows = list(shop_traffic(120))
    cluster.create_topics().send([*rows[:60], saying("SLOW"), *rows[60:]])
    first = cluster.start_worker(*QUICK_SESSION, program=FAULTY)
    wait_until(lambda: "scoring slowly" in first.log, "the middle of a batch")
    first.process.kill()
    assert cluster.committed() < 121
    cluster.start_worker(*QUICK_SESSION)
    wait_until(lambda: cluster.committed() == 121, "the second worker")
    ids = defaultdict(set)
    for verdict in cluster.events(cluster.output, 121):
        ids[verdict["transcript_id"]].add(verdict["id"])
    assert (len(ids), {len(own) for own in ids.values()}) == (121, {1})


def test_a_stuck_record_holds_back_only_its_own_partition_and_shows_as_lag(cluster):
    (port,) = free_ports(1)
    cluster.create_topics().send([*[RIGHT] * 30, saying("STUCK"), *[RIGHT] * 9], partition=0)
    worker = cluster.start_worker("--jobs", "1", "--record-timeout", "900", "--http-port", str(port), program=FAULTY)
    wait_until(lambda: "scoring for ever" in worker.log, "the stuck record")
    cluster.send([RIGHT] * 300, partition=1)
    wait_until(lambda: cluster.committed() == 330 and metrics(port).get(("lag",)) == 10, "the other partition")
    sources = [(own["source"]["partition"], own["source"]["offset"]) for own in cluster.events(cluster.output, 330)]
    assert sorted(sources, key=lambda own: own[0]) == [(0, n) for n in range(30)] + [(1, n) for n in range(300)]


def test_a_record_past_its_deadline_is_unverifiable_and_one_that_crashes_its_job_is_a_dead_letter(cluster):
    cluster.create_topics(partitions=1).send([RIGHT, saying("NATIVE"), RIGHT, saying("CRASH"), RIGHT])
    worker = cluster.start_worker("--record-timeout", "2", program=FAULTY)
    verdicts, (letter,) = cluster.events(cluster.output, 4), cluster.events(cluster.letters, 1)
    assert [own["status"] for own in verdicts] == ["grounded", "unverifiable", "grounded", "grounded"]
    assert "deadline of 2 seconds" in verdicts[1]["reason"]
    assert (letter["code"], letter["source"]["offset"], "3 times" in letter["message"]) == ("scoring_failed", 3, True)
    assert (worker.stop()["records"], cluster.committed()) == (5, 5)


def test_a_record_that_kills_the_whole_worker_is_a_dead_letter_after_three_restarts(cluster):
    rows = [*[RIGHT] * 14, saying("FATAL"), *[RIGHT] * 15]
    cluster.create_topics().send(rows)
    flags = ["--kafka-option", "session_timeout_ms=2500"]
    for _ in range(3):
        assert cluster.start_worker(*flags, program=FAULTY).process.wait(180) == -signal.SIGKILL
    cluster.start_worker(*flags, program=FAULTY)
    wait_until(lambda: cluster.committed() == 30, "every record")
    cluster.drain()
    (letter,) = cluster.events(cluster.letters)
    assert (letter["code"], json.loads(base64.b64decode(letter["payload_base64"]))) == ("scoring_failed", rows[14])
    assert len({verdict["id"] for verdict in cluster.events(cluster.output)}) == 29
    assert cluster.notes() == ["", ""]


def test_a_rejected_publish_stops_the_worker_and_commits_nothing(cluster):
    worker = cluster.create_topics().start_worker()
    wait_until(lambda: worker.partitions, "the assignment")
    cluster.limit_output(100)
    cluster.send([RIGHT])
    assert worker.process.wait(180) == 1
    assert f"did not accept a message for the topic '{cluster.output}'" in worker.log
    assert (cluster.committed(), cluster.events(cluster.output)) == (0, [])
    # It was no fault of the record, so no number of such restarts makes it a dead letter.
    assert cluster.notes() == ["", ""]


def test_a_record_that_outlasts_the_poll_interval_is_scored_once(cluster):
    cluster.create_topics(partitions=1).send([saying("SLOW")])
    worker = cluster.start_worker("--kafka-option", "max_poll_interval_ms=2000", *QUICK_SESSION, program=FAULTY)
    wait_until(lambda: cluster.committed() == 1, "the commit")
    assert worker.log.count("scoring slowly") == 1


def test_records_that_break_a_detector_or_exhaust_its_memory_are_the_only_dead_letters(cluster):
    cluster.create_topics(partitions=1).send([RIGHT, RIGHT, saying("POISON"), saying("HUNGRY"), RIGHT])
    worker = cluster.start_worker(program=FAULTY)
    letters = cluster.events(cluster.letters, 2)
    assert [(own["code"], own["source"]["offset"]) for own in letters] == [("scoring_failed", 2), ("scoring_failed", 3)]
    assert "MemoryError" in letters[1]["message"]
    assert [verdict["status"] for verdict in cluster.events(cluster.output, 3)] == ["grounded"] * 3
    assert "POISON" not in worker.log


def test_a_fault_that_hits_every_record_stops_the_worker_without_dead_letters(cluster):
    cluster.create_topics(partitions=1).send([saying("BREAK"), RIGHT, RIGHT])
    worker = cluster.start_worker(program=FAULTY)
    assert worker.process.wait(180) == 1
    assert "fails on every transcript" in worker.log
    assert (cluster.committed(), cluster.events(cluster.letters)) == (0, [])
