import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.commands import GROUNDSTREAM, json_lines, parsed_lines, run
from tests.support.transcripts import RIGHT, STOCK, WRONG

LEXICAL = ["score", "-", "--profile", "lexical"]


def test_a_bad_row_is_named_by_line_and_the_rest_are_scored_in_order():
    done = run(*LEXICAL, stdin=json_lines([WRONG]) + b"\n{oops\n" + json_lines([RIGHT] * 70))
    verdicts = parsed_lines(done.stdout)
    assert [verdict["transcript_id"] for verdict in verdicts] == ["1", *map(str, range(4, 74))]
    assert (done.returncode, verdicts[0]["status"]) == (1, "hallucinated")
    assert "line 3: invalid_json" in done.stderr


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
