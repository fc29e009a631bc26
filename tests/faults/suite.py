"""Send numbered records, inject faults, and check with an independent client that none is lost.

It starts a Kafka and a Redis of its own, since it kills both.
Usage: make faults ARGS="--records 200 --faults 10 --profile default"
"""

import argparse
import base64
import json
import signal
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from itertools import cycle, islice
from pathlib import Path

import redis
from groundstream.evidence.cache import cache_key

from tests.services.servers import Kafka, Redis, require_programs
from tests.support.cluster import Cluster
from tests.support.commands import GROUNDSTREAM, wait_until

PARTITIONS = 6
SESSION_SECONDS = 4
BAD_EVERY = 50
TOMBSTONE_EVERY = 175
CODECS = ("none", "gzip", "lz4", "snappy", "zstd")


def record(number):
    if number % BAD_EVERY == BAD_EVERY - 1:
        return b"{bad %d" % number
    if number % TOMBSTONE_EVERY == TOMBSTONE_EVERY - 1:
        return None
    price = 100 + number % 9000
    return {
        "id": number,
        "context": {"price": price, "lot": number},
        "answer": f"The price is ${price + number % 3 // 2}.",
    }


class Run:
    """Two workers, with a supervisor's habit of starting another when one ends."""

    def __init__(self, cluster, kafka, cache, profile="lexical", program=GROUNDSTREAM, **environment):
        self.cluster, self.kafka, self.cache, self.sent = cluster.create_topics(PARTITIONS), kafka, cache, 0
        flags = ["--redis-url", cache.address, "--kafka-option", f"session_timeout_ms={SESSION_SECONDS * 1000}"]
        self.start_worker = lambda: cluster.start_worker(
            *flags, profile=profile, program=program, OMP_NUM_THREADS="1", **environment
        )
        self.workers, self.codecs = [], cycle(CODECS)
        self.keep_two()

    def keep_two(self):
        self.workers = [worker for worker in self.workers if worker.process.poll() is None]
        self.workers += [self.start_worker() for _ in range(2 - len(self.workers))]

    def send(self, count):
        settings = {"enable.idempotence": True, "compression.type": next(self.codecs)}
        self.cluster.send(map(record, range(self.sent, self.sent + count)), settings)
        self.sent += count

    def await_commits(self, count):
        """A partition that stalls ends the run here, however long the whole takes."""
        while (before := self.cluster.committed()) < count:
            wait_until(lambda: time.sleep(0.3) or self.keep_two() or self.cluster.committed() > before, "a commit")

    def inject(self, fault, count):
        """Half of the records are in flight when the fault comes, and the rest arrive while it lasts."""
        done = self.sent
        self.send(count // 2)
        self.await_commits(done + 1)
        FAULTS[fault](self, lambda: self.send(count - count // 2))
        self.await_commits(self.sent)

    def audit(self):
        """The numbers of the records that are lost or wrongly answered, and how many outputs were repeats."""
        self.cluster.drain()
        answers, outputs = defaultdict(set), 0
        for message in self.cluster.messages(self.cluster.output):
            headers = dict(message.headers())
            answers[int(message.key())].add(("verdict", headers["ce_id"] + headers["status"]))
            outputs += 1
        for letter in self.cluster.events(self.cluster.letters):
            payload = base64.b64decode(letter["payload_base64"])
            number = int(payload[5:]) if payload.startswith(b"{bad") else json.loads(payload)["id"]
            answers[number].add(("letter", str(letter["source"])))
            outputs += 1
        due = {dict: ["verdict"], bytes: ["letter"], type(None): []}
        wrong = [n for n in range(self.sent) if [kind for kind, _ in answers[n]] != due[type(record(n))]]
        return wrong, outputs - sum(map(len, answers.values()))


def kill(run, send):
    run.workers[0].process.kill()
    send()


def terminate(run, send):
    wait_until(lambda: "ready" in run.workers[0].log, "the worker to start")
    run.workers[0].stop()
    send()


def pause(run, send):
    process = run.workers[0].process
    process.send_signal(signal.SIGSTOP)
    send()
    time.sleep(SESSION_SECONDS + 2)
    process.send_signal(signal.SIGCONT)


def join_and_leave(run, send):
    third = run.start_worker()
    wait_until(lambda: third.partitions, "the third worker to join")
    send()
    third.stop()


def restart_broker(run, send):
    run.kafka.stop()
    run.kafka.start()
    send()


def reject_publishes(run, send):
    wait_until(lambda: all(worker.partitions for worker in run.workers), "both workers to read the old limit")
    run.cluster.limit_output(100)
    send()
    wait_until(lambda: any(worker.process.poll() == 1 for worker in run.workers), "a worker to give up")
    run.cluster.limit_output(1024 * 1024)


def while_redis(start, end):
    def fault(run, send):
        with redis.from_url(run.cache.address) as client:
            start(run, client)
            send()
            run.await_commits(run.sent)
            end(run, client)

    return fault


def corrupt_redis(run, send):
    """The next records' entries are made first, since each context is new."""
    coming = [own for own in map(record, range(run.sent, run.sent + 200)) if isinstance(own, dict)]
    keys = [cache_key(None, json.dumps(own["context"], separators=(",", ":"))) for own in coming]
    with redis.from_url(run.cache.address) as client:
        client.mset(dict.fromkeys(keys, b"junk"))
        send()
        wait_until(lambda: run.keep_two() or set(client.mget(keys)) != {b"junk"}, "a worker to mend an entry")


# A worker leaves a failing Redis alone for a while, so no fault of Redis follows another.
FAULTS = {
    "kill -9": kill,
    "Redis corrupt": corrupt_redis,
    "rejected publish": reject_publishes,
    "Redis killed": while_redis(lambda run, _: run.cache.stop(), lambda run, _: run.cache.start()),
    "pause past the session": pause,
    "Redis hung": while_redis(
        *(lambda run, _, own=own: run.cache.process.send_signal(own) for own in (signal.SIGSTOP, signal.SIGCONT))
    ),
    "broker restart": restart_broker,
    "Redis full": while_redis(*(lambda _, client, size=size: client.config_set("maxmemory", size) for size in (1, 0))),
    "SIGTERM": terminate,
    "join and leave": join_and_leave,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--faults", type=int, default=20)
    parser.add_argument("--profile", default="lexical")
    given = parser.parse_args()
    require_programs()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        kafka, cache = Kafka(folder / "kafka"), Redis(folder / "redis")
        for server in (kafka, cache):
            stack.callback(server.start().stop)
        run = Run(stack.enter_context(closing(Cluster(kafka.address, folder))), kafka, cache, given.profile)
        for fault in islice(cycle(FAULTS), given.faults):
            run.inject(fault, -(-given.records // given.faults))
            print(f"{time.strftime('%X')} {fault}: {run.sent} records committed", flush=True)
        wrong, repeats = run.audit()
    print(f"{given.faults} faults, {run.sent} records, {len(wrong)} lost or wrongly answered, {repeats} repeats")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
