"""`score` with two jobs against one, and `serve` with 32 clients against `score`. Start-up is never timed.

Usage, on an idle machine: python -m tests.benchmarks.jobs jobs|serve [--file FILE] [--records N] [--profile NAME]
"""

import argparse
import http.client
import json
import random
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from tests.support.commands import GROUNDSTREAM
from tests.support.places import ROOT
from tests.support.server import serving

CLIENTS = 32
WARM_UP_ROWS = 96


def sample(given):
    """Rows to warm up on and rows to time. Each is its own tenant, so none is helped by the cache."""
    rows = [json.loads(line) for line in given.file.read_bytes().splitlines()]
    random.Random(0).shuffle(rows)
    chosen = enumerate(islice(cycle(rows), WARM_UP_ROWS + given.records))
    lines = [json.dumps(row | {"tenant": str(number), "turns": "last"}).encode() for number, row in chosen]
    return lines[:WARM_UP_ROWS], lines[WARM_UP_ROWS:]


def score_rate(given, warm_up, rows, *flags):
    command = [*GROUNDSTREAM, "score", "-", "--profile", given.profile, "--log-level", "error", *flags]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
        ThreadPoolExecutor() as aside,
    ):

        def write(lines):
            process.stdin.write(b"\n".join(lines) + b"\n")
            process.stdin.flush()

        for lines in (warm_up, rows):
            began = time.perf_counter()
            aside.submit(write, lines)
            assert all(process.stdout.readline() for _ in lines)
        return len(rows) / (time.perf_counter() - began)


def serve_rate(given, warm_up, rows):
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder), profile=given.profile) as server,
        ThreadPoolExecutor(CLIENTS) as clients,
    ):

        def client(waiting):
            connection, answered = http.client.HTTPConnection("127.0.0.1", server.port), 0
            for line in waiting:
                connection.request("POST", "/v1/score", line)
                answered += connection.getresponse().read().startswith(b'{"verdicts":[{')
            return answered

        for lines in (warm_up, rows):
            began = time.perf_counter()
            assert sum(clients.map(client, [iter(lines)] * CLIENTS)) == len(lines), "a request has no verdict"
        return len(rows) / (time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["jobs", "serve"])
    parser.add_argument("--file", type=Path, default=ROOT.parent / "shared/data/agent_runs.jsonl")
    parser.add_argument("--records", type=int, default=600)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--profile", default="lexical")
    given = parser.parse_args()
    work, ratios = (given, *sample(given)), []
    for _ in range(given.rounds):
        if given.measure == "jobs":
            rates = {f"--jobs {jobs}": score_rate(*work, "--jobs", jobs) for jobs in "12"}
        else:
            rates = {"score": score_rate(*work), f"serve with {CLIENTS} clients": serve_rate(*work)}
        before, after = rates.values()
        ratios.append(after / before)
        print(", ".join(f"{name}: {rate:.1f} records/s" for name, rate in rates.items()), flush=True)
    print(f"median ratio {median(ratios):.2f}")


if __name__ == "__main__":
    main()
