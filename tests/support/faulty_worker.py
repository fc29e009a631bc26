"""The real command with a fault that no real transcript is known to cause, set off by a word in the answer."""

import os
import sys
import time

from groundstream import pipeline
from groundstream.cli import main
from groundstream.stream.worker import Worker

real_review = pipeline.review
is_broken = False


def faulty_review(exhibit):
    global is_broken
    answer = exhibit.turn.answer
    is_broken = is_broken or "BREAK" in answer
    if is_broken or "POISON" in answer:
        raise RuntimeError(answer)
    if "SLOW" in answer:
        print("scoring slowly", file=sys.stderr, flush=True)
        time.sleep(6)
    return real_review(exhibit)


def commit_first(worker, batch, source, sink):
    messages, _ = worker._output(batch, sink.room)
    source.commit(batch)
    sink.publish_and_confirm(messages)


pipeline.review = faulty_review
if os.environ.get("COMMIT_FIRST"):
    Worker._deliver = commit_first
main()
