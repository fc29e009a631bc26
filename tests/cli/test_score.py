import base64
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest
from groundstream.events import DeadLetter

from tests.support.commands import GROUNDSTREAM, json_lines, parsed_lines, run
from tests.support.misbehaving import saying
from tests.support.places import ROOT
from tests.support.transcripts import RIGHT, STOCK, WRONG

LEXICAL = ["score", "-", "--profile", "lexical"]


def test_a_bad_row_is_named_by_line_and_the_rest_are_scored_in_order():
    done = run(*LEXICAL, stdin=json_lines([WRONG]) + b"\n{oops\n" + json_lines([RIGHT] * 70))
    verdicts = parsed_lines(done.stdout)
    assert [verdict["transcript_id"] for verdict in verdicts] == ["1", *map(str, range(4, 74))]
    assert (done.returncode, verdicts[0]["status"]) == (1, "hallucinated")
    assert "line 3: invalid_json" in done.stderr


def test_each_bad_row_gets_a_dead_letter_in_the_rejects_file(tmp_path):
    rows = b"{oops\n" + json_lines([RIGHT, {"hello": 1}, RIGHT | {"padding": "p" * 2000}])
    done = run(*LEXICAL, "--rejects", tmp_path / "bad", "--max-record-bytes", 1000, stdin=rows)
    letters = [DeadLetter.model_validate_json(line) for line in (tmp_path / "bad").read_text().splitlines()]
    assert [(own.source.offset, own.code, base64.b64decode(own.payload_base64), own.truncated) for own in letters] == [
        (1, "invalid_json", b"{oops", False),
        (3, "unknown_format", b'{"hello": 1}', False),
        (4, "too_large", b"", True),
    ]
    assert (done.returncode, len(parsed_lines(done.stdout))) == (1, 1)


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"\n \n", "is empty"),
        (json_lines([{"resourceSpans": [{"scopeSpans": [{"spans": [{"name": "GET /"}]}]}]}]), "spans skipped"),
    ],
)
def test_a_file_from_which_nothing_was_scored_passes_no_gate(content, why):
    done = run(*LEXICAL, "--fail-above", "0.5", stdin=content)
    assert (done.returncode, "nothing was scored" in done.stderr, why in done.stderr) == (1, True, True)


@pytest.mark.parametrize(("rate", "more", "status"), [("0.3", b"", 0), ("29.9%", b"", 3), ("0", b"{oops", 3)])
def test_the_gate_fails_only_above_its_rate(rate, more, status):
    done = run(*LEXICAL, "--fail-above", rate, stdin=json_lines([WRONG] * 3 + [RIGHT] * 7) + more)
    assert (done.returncode, len(parsed_lines(done.stdout))) == (status, 10)
    assert ("3 of 10 turns" in done.stderr) == bool(status)


def test_rows_after_a_late_or_crashing_one_are_scored_and_a_checks_prints_stay_out_of_the_verdicts():
    rows = json_lines([saying("BACKTRACK"), saying("CRASH"), saying("CHATTY"), WRONG])
    done = run(*LEXICAL, "--check", "tests.support.misbehaving:check", "--record-timeout", "1.5", stdin=rows, cwd=ROOT)
    late, _, wrong = parsed_lines(done.stdout)
    assert (late["status"], "deadline" in late["reason"], wrong["status"]) == ("unverifiable", True, "hallucinated")
    assert (done.returncode, "line 2: scoring_failed" in done.stderr, "own output" in done.stderr) == (1, True, True)


def test_a_row_from_an_open_pipe_is_scored_without_waiting_for_more():
    with subprocess.Popen(
        [*GROUNDSTREAM, *LEXICAL], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        process.stdin.write(json_lines([RIGHT]))
        assert json.loads(process.stdout.readline())["status"] == "grounded"


def test_a_terminal_shows_the_true_value_and_never_runs_the_users_text():
    record = {"id": "\x1b]0;title\x07", "context": STOCK, "answer": "AAPL trades at $198.50. [bold]\x1b[2J"}
    screen, device = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120", "NO_COLOR": ""}
    subprocess.run([*GROUNDSTREAM, *LEXICAL], input=json_lines([record]), stdout=device, env=environment, check=True)
    os.close(device)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    assert b"m$198.50\x1b[0m" in shown and b"$.price is 189.5" in shown and b"bold]" in shown
    assert b"\x1b[2J" not in shown and b"\x1b]0" not in shown


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["score", "absent.jsonl"], "absent.jsonl"),
        (["score", "-", "--profile", "nope"], "nope"),
        ([*LEXICAL, "--redis-url", "localhost"], "redis://"),
        ([*LEXICAL, "--fail-above", "5"], "5%"),
        ([*LEXICAL, "--fail-above", "nan"], "from 0 to 1"),
        ([*LEXICAL, "--report", "absent/report.html"], "no folder"),
        ([*LEXICAL, "--rejects", "both", "--report", "both"], "overwrite"),
        (["worker", "--kafka-option", "acks"], "KEY=VALUE"),
        (["worker", "--output-topic", "transcripts"], "must differ"),
    ],
)
def test_wrong_usage_exits_with_2(arguments, named):
    done = run(*arguments)
    assert (done.returncode, named in done.stderr, done.stdout) == (2, True, "")


@pytest.mark.parametrize("arguments", [["--help"], LEXICAL])
def test_torch_is_not_imported(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "groundstream", *arguments]
    done = subprocess.run(command, input=json_lines([RIGHT]), capture_output=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert "click" in imported and not {"torch", "transformers"} & imported
