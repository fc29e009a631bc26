import json
import subprocess
import sys
import time
from pathlib import Path

GROUNDSTREAM = [sys.executable, "-m", "groundstream"]


def run(*arguments, stdin=b"", **options):
    done = subprocess.run(
        [*GROUNDSTREAM, *map(str, arguments)], input=stdin, capture_output=True, timeout=900, **options
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    return done


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def parsed_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def wait_until(condition, what, seconds=180):
    """The deadline only ends a hung test. It is far above any healthy run."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def descendants(pid):
    children = [int(own) for file in Path(f"/proc/{pid}/task").glob("*/children") for own in file.read_text().split()]
    return children + [own for child in children for own in descendants(child)]
