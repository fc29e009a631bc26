"""Real workers, with one core each, on the Kafka and Redis of `make services`. Start-up is never timed."""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

from tests.faults.suite import record
from tests.services.servers import free_ports
from tests.support.cluster import Cluster
from tests.support.commands import descendants, wait_until
from tests.support.places import ROOT
from tests.support.probes import metrics
from tests.support.transcripts import chat, exchange, user

SERVICES = dict(line.split("=", 1) for line in (ROOT / ".services.env").read_text().split())
PARTITIONS = 2
# Enough for each worker to load what it loads on first use, and to grow its polls.
WARM_UP_ROWS = 12
IN_PROCESS = """
import json, sys, time
from groundstream import Pipeline
pipeline, (warm_up, rows) = Pipeline.load(sys.argv[1]), json.load(sys.stdin)
pipeline.score(warm_up)
start = time.perf_counter()
pipeline.score(rows)
print(len(rows) / (time.perf_counter() - start))
"""


@contextmanager
def topics():
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Cluster(SERVICES["GROUNDSTREAM_BOOTSTRAP_SERVERS"], Path(folder))) as cluster,
    ):
        yield cluster.create_topics(PARTITIONS)


def start(cluster, count, profile, *flags):
    for _ in range(count):
        cluster.start_worker(
            "--redis-url",
            SERVICES["GROUNDSTREAM_REDIS_URL"],
            "--jobs",
            "1",
            *flags,
            profile=profile,
            OMP_NUM_THREADS="1",
        )
    wait_until(lambda: all(own.partitions == PARTITIONS // count for own in cluster.workers), "the assignment", 600)


def send(cluster, rows):
    """Each run is its own tenant, so that none finds another's entries in Redis."""
    cluster.send(row | {"tenant": cluster.group} if isinstance(row, dict) else row for row in rows)


def await_commits(cluster, count, meanwhile=lambda: None):
    def is_done():
        time.sleep(0.4)
        meanwhile()
        assert all(worker.process.poll() is None for worker in cluster.workers), cluster.workers[-1].log
        return cluster.committed() >= count

    wait_until(is_done, "the records", 7200)


def rate(cluster, rows):
    """Records a second, from the first send until the last verdict's own timestamp."""
    done, began = cluster.committed(), time.time()
    send(cluster, rows)
    await_commits(cluster, done + len(rows))
    cluster.drain()
    return len(rows) / (max(own.timestamp()[1] for own in cluster.messages(cluster.output)) / 1000 - began)


def of_all_processes(worker, file):
    pid = worker.process.pid
    return [Path(f"/proc/{own}/{file}").read_text() for own in (pid, *descendants(pid))]


def megabytes(worker):
    """Of the worker, its jobs and its models together. Pages that they share count once."""
    return sum(int(re.search(r"Pss:\s*(\d+)", own)[1]) for own in of_all_processes(worker, "smaps_rollup")) / 1024


def processor_seconds(worker):
    fields = [own.rpartition(")")[2].split() for own in of_all_processes(worker, "stat")]
    return sum(int(own[11]) + int(own[12]) for own in fields) / os.sysconf("SC_CLK_TCK")


def sample(given):
    """Rows to warm up on and rows to time. No two share a context, and both partitions get as much text."""
    rows = map(json.loads, given.file.read_text().splitlines())
    distinct = list({json.dumps(row.get("context", row)): row for row in rows}.values())
    if len(distinct) < given.records + WARM_UP_ROWS:
        sys.exit(f"{given.file} has only {len(distinct)} distinct contexts")
    chance = random.Random(0)
    chosen = chance.sample(distinct, given.records // 2 * 2 + WARM_UP_ROWS)
    by_length = sorted(chosen[WARM_UP_ROWS:], key=lambda row: -len(str(row)))
    pairs, surplus = [], 0
    for longer, shorter in zip(by_length[::2], by_length[1::2], strict=True):
        pairs.append((shorter, longer) if surplus > 0 else (longer, shorter))
        surplus += len(str(pairs[-1][0])) - len(str(pairs[-1][1]))
    chance.shuffle(pairs)
    return chosen[:WARM_UP_ROWS], [row for pair in pairs for row in pair]


def scale(given):
    """The rate of two workers against that of one, and their memory at the end."""
    (warm_up, rows), rates = sample(given), []
    for count in (1, 2):
        with topics() as cluster:
            start(cluster, count, given.profile or "default")
            rate(cluster, warm_up)
            rates.append(rate(cluster, rows))
            sizes = [round(megabytes(worker)) for worker in cluster.workers]
            shares = [worker.stop()["records"] - WARM_UP_ROWS // count for worker in cluster.workers]
            print(f"{count} workers: {rates[-1]:.2f} records/s, records {shares}, MB {sizes}", flush=True)
    print(f"ratio {rates[1] / rates[0]:.2f}")


def overhead(given):
    """One worker's rate against that of `Pipeline.score`, and where its time goes."""
    (warm_up, rows), profile, (port,) = sample(given), given.profile or "default", free_ports(1)
    command = ["env", "OMP_NUM_THREADS=1", sys.executable, "-c", IN_PROCESS, profile]
    alone = float(subprocess.check_output(command, input=json.dumps([warm_up, rows]).encode()))
    with topics() as cluster:
        start(cluster, 1, profile, "--http-port", str(port))
        rate(cluster, warm_up)
        before, streamed, after = metrics(port), rate(cluster, rows), metrics(port)
    spent = {key[1]: after[key] - before.get(key, 0) for key in after if key[0] == "stage_seconds_total"}
    batches = after["batches_total",] - before["batches_total",]
    print(f"in process {alone:.2f} records/s, as a worker {streamed:.2f} in {batches:.0f} batches")
    print(", ".join(f"{stage} {own * streamed / len(rows):.1%}" for stage, own in spent.items() if stage != "idle"))
    print(f"ratio {streamed / alone:.2f}")


def answer_or_call(number):
    """As in an agent's traffic, every other turn is a call. No two records are the same."""
    if number % 2:
        return record(number // 2)
    return chat(user(f"What does lot {number} cost?"), exchange("c", "quote", "", lot=str(number))[0])


def memory(given):
    """One worker's resident memory after a tenth of the records, and after all of them."""
    sizes = []
    with topics() as cluster:
        start(cluster, 1, given.profile or "lexical")
        for first, stop in ((0, given.records // 10), (given.records // 10, given.records)):
            send(cluster, map(answer_or_call, range(first, stop)))
            await_commits(cluster, stop)
            sizes.append(megabytes(cluster.workers[0]))
            print(f"after {stop} records: {sizes[-1]:.0f} MB", flush=True)
    print(f"ratio {sizes[1] / sizes[0]:.2f}")


def backlog(given):
    """A new worker's processor time and peak memory for a waiting backlog, and for one ten times as long."""
    costs = []
    for count in (given.records // 10, given.records):
        with topics() as cluster:
            (port,) = free_ports(1)
            # Padding makes the longer backlog far larger than the worker's buffers.
            send(
                cluster,
                (
                    own | {"padding": "p" * 10_000} if isinstance(own, dict) else own
                    for own in map(record, range(count))
                ),
            )
            start(cluster, 1, given.profile or "lexical", "--http-port", str(port))
            (worker,), sizes = cluster.workers, []
            began, done = processor_seconds(worker), metrics(port)["records_total",]
            await_commits(cluster, count, lambda: sizes.append(megabytes(worker)))  # noqa: B023
            each = (processor_seconds(worker) - began) / (count - done)
            costs.append((each, max(sizes)))
            print(f"{count} waiting: {each * 1000:.2f} ms a record, peak {costs[-1][1]:.0f} MB", flush=True)
    print(f"ratios: time a record {costs[1][0] / costs[0][0]:.2f}, memory {costs[1][1] / costs[0][1]:.2f}")


def main():
    measures = {measure.__name__: measure for measure in (scale, overhead, memory, backlog)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures, help="\n".join(f"{n}: {m.__doc__}" for n, m in measures.items()))
    parser.add_argument("records", type=int)
    parser.add_argument("--profile", help="`default` for scale and overhead, and `lexical` for the others")
    parser.add_argument(
        "--file", type=Path, default=ROOT.parent / "shared/data/toolace.jsonl", help="rows for scale and overhead"
    )
    given = parser.parse_args()
    measures[given.measure](given)


if __name__ == "__main__":
    main()
