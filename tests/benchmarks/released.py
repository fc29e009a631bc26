"""`lexical` on one core against another checkout, on real agent runs: `python -m tests.benchmarks.released CHECKOUT`.

Each run is a new process, so its caches are cold. The two take turns, and processor time is measured after warm-up.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from tests.support.places import ROOT

DATA = ROOT.parent / "shared/data"
WARM_UP_ROWS = 10


def sample(name, count):
    lines = (DATA / name).read_bytes().splitlines()
    return [json.loads(line) for line in random.Random(0).sample(lines, min(count, len(lines)))]


def score_given_rows():
    from groundstream import Pipeline

    warm_up, rows = json.load(sys.stdin)
    pipeline = Pipeline.load("lexical")
    pipeline.warm_up()
    pipeline.score(warm_up)
    began = time.process_time()
    turns = sum(len(pipeline.score([row])) for row in rows)
    print(json.dumps([turns, time.process_time() - began]))


def measure(checkout, warm_up, rows):
    """The turns that were scored, and the seconds."""
    command = [sys.executable, "-c", "from tests.benchmarks.released import score_given_rows; score_given_rows()"]
    variables = os.environ | {"PYTHONPATH": str(Path(checkout, "worker").resolve()), "OMP_NUM_THREADS": "1"}
    work = json.dumps([warm_up, rows]).encode()
    return json.loads(subprocess.check_output(command, input=work, env=variables, cwd=ROOT))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--answers", type=int, default=400, help="rows of agents.jsonl, one turn each")
    parser.add_argument("--conversations", type=int, default=84, help="rows of agent_runs.jsonl, with all their turns")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    answers = sample("agents.jsonl", WARM_UP_ROWS + given.answers)
    files = {"agents": answers[WARM_UP_ROWS:], "agent_runs": sample("agent_runs.jsonl", given.conversations)}
    for name, rows in files.items():
        ratios = []
        for _ in range(given.rounds if rows else 0):
            ours, theirs = (measure(checkout, answers[:WARM_UP_ROWS], rows) for checkout in (ROOT, given.checkout))
            ratios.append(theirs[1] / ours[1])
            each = [f"{1000 * seconds / turns:.1f} ms" for turns, seconds in (ours, theirs)]
            print(f"{name}, {ours[0]} turns: {each[0]} a turn here, {each[1]} there", flush=True)
        if ratios:
            print(f"{name}: {median(ratios):.2f} times as fast", flush=True)


if __name__ == "__main__":
    main()
