"""The real command with the faults of `misbehaving`, and with COMMIT_FIRST a worker that can lose records."""

import os

from groundstream import pipeline
from groundstream.cli import main
from groundstream.stream.sink import KafkaSink
from groundstream.stream.worker import Worker
from misbehaving import misbehave

real_review, real_publish, real_step = pipeline.review, KafkaSink.publish_and_confirm, Worker._step
unsent = []


def faulty_review(exhibit, *more, **named):
    misbehave(exhibit.turn.answer)
    return real_review(exhibit, *more, **named)


def step_then_publish(worker, source, pool, sink):
    real_step(worker, source, pool, sink)
    real_publish(sink, unsent)
    unsent.clear()


pipeline.review = faulty_review
if os.environ.get("COMMIT_FIRST"):
    KafkaSink.publish_and_confirm = lambda _sink, messages: unsent.extend(messages)
    Worker._step = step_then_publish
main()
