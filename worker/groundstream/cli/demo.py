import logging
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from importlib.resources import files
from threading import Event

import click

from groundstream.cli.options import scoring_options
from groundstream.errors import GroundstreamError
from groundstream.settings import ScoringSettings, WorkerSettings

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 300


@click.command()
@scoring_options()
def demo(profile: str, scoring: ScoringSettings) -> None:
    """Run the real worker on an embedded broker, and show its verdicts on sample transcripts."""
    from groundstream.cli.display import verdict_printer
    from groundstream.events import Verdict
    from groundstream.pipeline import Pipeline
    from groundstream.stream.embedded import embedded_broker
    from groundstream.stream.following import follow
    from groundstream.stream.messages import Outgoing
    from groundstream.stream.sink import KafkaSink
    from groundstream.stream.topics import DEFAULT_MESSAGE_BYTES
    from groundstream.stream.worker import Worker

    pipeline = Pipeline.open(profile, scoring)
    samples = files("groundstream").joinpath("samples.jsonl").read_bytes().splitlines()
    names = WorkerSettings()
    sizes = dict.fromkeys((names.input_topic, names.output_topic, names.dead_letter_topic), DEFAULT_MESSAGE_BYTES)
    show, stop = verdict_printer(for_people=True), Event()
    with embedded_broker(sizes) as kafka, ThreadPoolExecutor(1) as pool:
        with closing(KafkaSink(kafka, sizes)) as sink:
            # One key keeps the samples in order.
            sink.publish_and_confirm((names.input_topic, Outgoing(b"demo", sample, [])) for sample in samples)
        log.info("sent %d transcripts to an embedded broker at %s", len(samples), kafka.bootstrap_servers)
        running = pool.submit(Worker(WorkerSettings(kafka), pipeline, sizes).run, stop.is_set)
        try:
            for value in _awaited(follow(kafka, names.output_topic, None), len(samples), running):
                show(Verdict.model_validate_json(value))
        finally:
            stop.set()
        running.result()


def _awaited(polls: Iterator[list[bytes]], count: int, worker: Future[None]) -> Iterator[bytes]:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while count > 0:
        if worker.done():
            worker.result()
        if time.monotonic() > deadline:
            raise GroundstreamError(f"{count} verdicts did not arrive within {_PATIENCE_SECONDS} seconds")
        values = next(polls)
        count -= len(values)
        yield from values
