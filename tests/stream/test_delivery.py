"""Every record gets its verdicts or one dead letter, whatever happens to the worker."""

from collections import defaultdict

import pytest

from tests.support.cluster import FAULTY
from tests.support.commands import wait_until
from tests.support.transcripts import RIGHT, STOCK, shop_traffic

pytestmark = pytest.mark.services

QUICK_SESSION = ["--kafka-option", "session_timeout_ms=4000"]


def saying(word):
    return {"id": word, "context": STOCK, "answer": f"AAPL is {word}."}


def test_sigterm_finishes_the_batch_and_commits_it(cluster):
    cluster.create_topics(partitions=1).send([saying("SLOW"), RIGHT])
    worker = cluster.start_worker(program=FAULTY)
    wait_until(lambda: "scoring slowly" in worker.log, "the batch to start")
    assert worker.stop()["records"] == cluster.committed() == 1
    assert wait_until(lambda: cluster.events(cluster.output), "the verdict")[0]["transcript_id"] == "SLOW"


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


def test_a_batchs_first_verdicts_leave_while_it_is_scored_and_none_of_it_is_committed(cluster):
    # Polls grow through 1, 4, 16 and 64 records, so the last 115 come in one.
    cluster.create_topics(partitions=1).send([*[RIGHT] * 199, saying("STUCK")])
    cluster.start_worker(program=FAULTY)
    wait_until(lambda: "scoring for ever" in cluster.workers[0].log, "the last record")
    cluster.await_messages(cluster.output, cluster.committed() + 64, 60)
    assert cluster.committed() <= 199 - 64


def test_a_rejected_publish_stops_the_worker_and_commits_nothing(cluster):
    worker = cluster.create_topics().start_worker()
    wait_until(lambda: worker.partitions, "the assignment")
    cluster.limit_output(100)
    cluster.send([RIGHT])
    assert worker.process.wait(180) == 1
    assert f"did not accept a message for the topic '{cluster.output}'" in worker.log
    assert (cluster.committed(), cluster.events(cluster.output)) == (0, [])


def test_a_record_that_outlasts_the_poll_interval_is_not_scored_for_ever(cluster):
    cluster.create_topics(partitions=1).send([saying("SLOW"), RIGHT])
    worker = cluster.start_worker("--kafka-option", "max_poll_interval_ms=2000", *QUICK_SESSION, program=FAULTY)
    wait_until(lambda: cluster.committed() == 2, "both commits")
    assert "a commit was refused" in worker.log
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
