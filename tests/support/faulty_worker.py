"""The real command with a fault that no real transcript is known to cause, set off by a word in the answer."""

import os
import sys
import time

from groundstream import pipeline
from groundstream.cli import main
from groundstream.stream.worker import Worker

real_review, real_deliver = pipeline.review, Worker._deliver
is_broken = False


def faulty_review(exhibit):
    global is_broken
    answer = exhibit.turn.answer
    is_broken = is_broken or "BREAK" in answer
    if is_broken or "POISON" in answer:
        raise RuntimeError(answer)
    if "HUNGRY" in answer:
        bytearray(1 << 60)
    if "SLOW" in answer:
        print("scoring slowly", file=sys.stderr, flush=True)
        time.sleep(6)
    if "STUCK" in answer:
        print("scoring for ever", file=sys.stderr, flush=True)
        time.sleep(3600)
    return real_review(exhibit)


def commit_first(worker, batch, source, sink):
    source.commit(batch)
    real_deliver(worker, batch, source, sink)


pipeline.review = faulty_review
if os.environ.get("COMMIT_FIRST"):
    Worker._deliver = commit_first
main()
