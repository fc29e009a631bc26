"""Real workers on the Kafka and Redis of `make services`.

scale ROWS: the rate of two workers with one thread each against that of one, and their peak memory.
memory COUNT: one worker's resident memory after a tenth of the records, and after all of them.
"""

import json
import re
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

from tests.faults.suite import record
from tests.support.cluster import Cluster
from tests.support.commands import wait_until
from tests.support.places import ROOT

SERVICES = dict(line.split("=", 1) for line in (ROOT / ".services.env").read_text().split())


@contextmanager
def running(count, profile):
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Cluster(SERVICES["GROUNDSTREAM_BOOTSTRAP_SERVERS"], Path(folder))) as cluster,
    ):
        cluster.create_topics(partitions=2)
        for _ in range(count):
            cluster.start_worker(
                "--redis-url", SERVICES["GROUNDSTREAM_REDIS_URL"], profile=profile, OMP_NUM_THREADS="1"
            )
        wait_until(lambda: all(worker.partitions == 2 // count for worker in cluster.workers), "the assignment", 600)
        yield cluster


def megabytes(worker, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{worker.process.pid}/status").read_text())[1]) // 1024


def seconds_until(cluster, count):
    start = time.monotonic()
    wait_until(lambda: time.sleep(0.2) or cluster.committed() >= count, "the records", 7200)
    return time.monotonic() - start


def scale(count):
    lines = (ROOT.parent / "shared/data/toolace.jsonl").read_text().splitlines()
    rows = sorted((json.loads(line) for line in lines[:: len(lines) // count][:count]), key=lambda row: len(str(row)))
    rates = []
    for workers in (1, 2):
        with running(workers, "default") as cluster:
            cluster.send(rows)
            rates.append(count / seconds_until(cluster, count))
            peaks = [megabytes(own, "VmHWM") for own in cluster.workers]
            print(f"{workers} workers: {rates[-1]:.2f} records/s, peak MB {peaks}")
    print(f"ratio {rates[1] / rates[0]:.2f}")


def memory(count):
    with running(1, "lexical") as cluster:
        for start, stop in ((0, count // 10), (count // 10, count)):
            cluster.send(map(record, range(start, stop)))
            rate = (stop - start) / seconds_until(cluster, stop)
            print(
                f"after {stop} records: {megabytes(cluster.workers[0], 'VmRSS')} MB, at {rate:.0f} records/s",
                flush=True,
            )


{"scale": scale, "memory": memory}[sys.argv[1]](int(sys.argv[2]))
