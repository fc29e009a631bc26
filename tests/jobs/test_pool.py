import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from groundstream import Pipeline, Pool, RecordError
from groundstream.errors import DetectorError
from groundstream.formats.decoding import encode
from groundstream.profiles.profile import load_profile
from groundstream.readers.pairs import PairReading
from groundstream.records import RawRecord, give_up, score_in_slices, score_records
from groundstream.settings import ScoringSettings

from tests.support.commands import descendants, json_lines, run, wait_until
from tests.support.misbehaving import Misbehaving, saying
from tests.support.places import ROOT
from tests.support.transcripts import RIGHT, STOCK, WRONG, assistant, chat, exchange, shop_traffic, user


@pytest.fixture
def faulty():
    # It holds a lambda, so only a fork can give it to a job.
    check = Misbehaving()
    check.unpicklable = lambda: None
    return lambda **settings: Pool.load("lexical", checks=[check], **settings)


def raw(*rows):
    return [RawRecord(encode(row), str(number)) for number, row in enumerate(rows)]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("jobs", [0, 1, 3])
def test_verdicts_and_their_order_do_not_depend_on_the_jobs(lexical, jobs):
    rows = [WRONG, *shop_traffic(40), RIGHT]
    with Pool.load("lexical", jobs=jobs) as pool:
        assert pool.score(rows) == lexical.score(rows)
        assert pool.cache_counts.misses + pool.cache_counts.local_hits >= 41
        assert pool.stopwatch.seconds["lexical"] > 0


@pytest.mark.parametrize("word", ["NATIVE", "BACKTRACK"])
def test_the_deadline_holds_where_python_cannot_interrupt(faulty, word):
    late = chat(user("Price?"), *exchange("c", "quote", STOCK), assistant(f"It is {word}."), turns="all", agent="a")
    with faulty(jobs=1, record_timeout=1.5) as pool:
        first, call, answer, last = pool.score([WRONG, late, RIGHT])
    assert [own.status for own in (first, call, answer, last)] == [
        "hallucinated",
        "unverifiable",
        "unverifiable",
        "grounded",
    ]
    assert (answer.answer, answer.agent, answer.score, answer.recommendation) == (f"It is {word}.", "a", None, "review")
    assert "deadline of 1.5 seconds" in answer.reason


def test_a_late_verdict_has_the_id_that_scoring_would_have_given(lexical):
    (record,) = raw(chat(user("Price?"), *exchange("c", "quote", STOCK), assistant(WRONG["answer"]), turns="all"))
    late, (scored,) = give_up(lexical, record, "why"), score_records(lexical, [record])
    assert [(own.id, own.turn, own.answer) for own in late.verdicts] == [
        (own.id, own.turn, own.answer) for own in scored.verdicts
    ]


def test_a_record_that_crashes_its_job_is_tried_three_times_and_harms_no_other(faulty, capfd):
    with faulty(jobs=1) as pool:
        outcomes = [own.result() for own in pool.submit(raw(RIGHT, saying("CRASH"), WRONG))]
        assert capfd.readouterr().err.count("crashing") == 3
        with pytest.raises(RecordError, match="transcript 2: scoring the record crashed"):
            pool.score([RIGHT, saying("CRASH")])
    assert [own.error and own.error.code for own in outcomes] == [None, "scoring_failed", None]
    assert [verdict.status for own in outcomes for verdict in own.verdicts] == ["grounded", "hallucinated"]


def test_a_crash_on_every_transcript_is_blamed_on_none(monkeypatch):
    monkeypatch.setattr(Pipeline, "score_turns", lambda *_: os._exit(9))
    with (
        Pool.open("lexical", ScoringSettings(), is_brief=True) as pool,
        pytest.raises(DetectorError, match=r"every transcript \(exit status 9"),
    ):
        pool.score([RIGHT])


def test_slow_records_of_one_lane_leave_room_for_another_and_closing_ends_them(faulty):
    before = set(descendants(os.getpid()))
    with faulty(jobs=1, record_timeout=900) as pool:
        stuck = pool.submit(raw(saying("NATIVE")), lane="a") + pool.submit(raw(*[saying("NATIVE")] * 20), lane="a")
        assert pool.submit(raw(RIGHT), lane="b")[0].result(120).verdicts[0].status == "grounded"
        assert not any(own.done() for own in stuck)
        started = set(descendants(os.getpid())) - before
    assert len(started) == 3 and not any(map(is_running, started))
    wait_until(lambda: all(own.done() for own in stuck), "the abandoned records to be told")


def test_no_process_outlives_a_killed_command():
    command = [sys.executable, ROOT / "tests/support/faulty_worker.py", "score", "-", "--profile", "lexical"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(json_lines([saying("STUCK")]))
        assert b"scoring for ever" in process.stderr.readline()
        started = descendants(process.pid)
        process.kill()
    assert len(started) == 2
    wait_until(lambda: not any(map(is_running, started)), "the jobs to end")


def test_a_labelled_row_past_its_deadline_is_left_out_of_an_evaluation():
    flags = ["--profile", "lexical", "--check", "tests.support.misbehaving:check", "--record-timeout", 1.5, "--json"]
    done = run("evaluate", "-", *flags, stdin=json_lines([RIGHT, saying("NATIVE"), RIGHT]), cwd=ROOT)
    assert (done.returncode, "line 2: scoring_failed" in done.stderr, bool(done.stdout)) == (1, True, True)


def test_scoring_in_slices_in_the_callers_process_gives_the_same_outcomes(lexical):
    records = raw(RIGHT, {"hello": 1}, WRONG)
    with ThreadPoolExecutor(1) as reader:
        first, second = score_in_slices(lexical, records, 2, reader)
    assert [own.verdicts for own in first + second] == [own.verdicts for own in score_records(lexical, records)]
    assert first[1].error.code == "unknown_format"


class _SlowOnPaper:
    """They report a quarter of a second for each claim, and take none."""

    def __init__(self):
        self.batches = []

    def read(self, name, call, seconds):
        pairs = pickle.loads(call)
        self.batches.append(len(pairs))
        readings = [PairReading(np.log(np.full(4, 0.25)), np.zeros(len(own.hints))) for own in pairs]
        return pickle.dumps(readings), 0.25 * len(pairs)

    def close(self):
        pass


def test_slow_models_are_still_given_several_records_at_once():
    models, settings = _SlowOnPaper(), ScoringSettings(jobs=1, cascade=False)
    rows = [{"context": "Acme acquired Globex.", "answer": "Globex swiftly acquired Acme."}] * 30
    with Pool(Pipeline(load_profile("lexical"), {"claims": None}, settings), models) as pool:
        assert len(pool.score(rows)) == sum(models.batches) == 30
    assert max(models.batches[1:]) > 1
