import logging
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, nullcontext
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from groundstream.cli.options import INPUT_FILE, redis_options, scoring_options
from groundstream.errors import GroundstreamError
from groundstream.settings import ScoringSettings, WorkerSettings

if TYPE_CHECKING:
    from groundstream.pipeline import Pipeline

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 300
_RUNS, _SHORT_ANSWER, _SHORT_RUN = 6, 400, 100_000


@click.command()
@click.option(
    "--serve",
    is_flag=True,
    help="Also run the monitor and its page, on traffic in which an agent goes wrong. "
    "The profile is then `lexical` unless you name another.",
)
@click.option("--http-port", type=click.IntRange(0, 65535), default=0, help="The page's port. 0 takes a free one.")
@click.option(
    "--runs", type=INPUT_FILE, help="After the samples, score the first answer of each of six agents in this file."
)
@scoring_options(*redis_options)
def demo(serve: bool, http_port: int, runs: Path | None, profile: str, scoring: ScoringSettings) -> None:
    """Run the real worker on an embedded broker, and show its verdicts on sample transcripts.

    Without --redis-url it starts a Redis of its own, where redis-server is installed.
    """
    from groundstream.pipeline import Pipeline
    from groundstream.stream.embedded import own_redis

    source = click.get_current_context().get_parameter_source
    is_given = {name: source(name) != ParameterSource.DEFAULT for name in ("profile", "http_port")}
    if serve:
        profile = profile if is_given["profile"] else "lexical"
        # Models on a CPU would take minutes over a long past.
        _serve(Pipeline.open(profile, scoring), http_port, past_windows=35 if profile == "lexical" else 2)
    elif is_given["http_port"]:
        raise click.UsageError("--http-port needs --serve")
    else:
        real = _first_runs(runs, scoring) if runs else []
        with nullcontext(scoring.redis_url) if scoring.redis_url else own_redis() as url:
            log.info("caching in %s", "Redis" if url else "this process, since redis-server is not installed")
            _show_samples(Pipeline.open(profile, replace(scoring, redis_url=url)), real)


def _first_runs(file: Path, scoring: ScoringSettings) -> list[bytes]:
    """Short ones, so that they can be read on a terminal."""
    from groundstream.cli.inputs import rows_in
    from groundstream.formats import read_record

    runs: dict[str | None, bytes] = {}
    for row in rows_in(file, scoring.limits):
        transcripts = read_record(row.read(), str(row.number), limits=scoring.limits)
        turns = [turn for transcript in transcripts for turn in transcript.turns()]
        if (
            len(turns) == 1
            and turns[0].follows_result
            and 0 < len(turns[0].answer) <= _SHORT_ANSWER
            and len(row.read()) < _SHORT_RUN
        ):
            runs.setdefault(turns[0].transcript.agent or f"row {row.number}", row.read())
        if len(runs) == _RUNS:
            break
    return list(runs.values())


def _show_samples(pipeline: "Pipeline", runs: list[bytes]) -> None:
    from groundstream.cli.display import verdict_printer
    from groundstream.events import Verdict
    from groundstream.stream.embedded import embedded_broker
    from groundstream.stream.following import follow
    from groundstream.stream.messages import Outgoing
    from groundstream.stream.sink import KafkaSink
    from groundstream.stream.topics import DEFAULT_MESSAGE_BYTES
    from groundstream.stream.worker import Worker

    samples = files("groundstream").joinpath("samples.jsonl").read_bytes().splitlines() + runs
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


def _serve(pipeline: "Pipeline", port: int, past_windows: int) -> None:
    from groundstream.monitor.sample_traffic import TURNS_PER_WINDOW, WINDOW_SECONDS, keep_sending_samples
    from groundstream.monitor.service import run_monitor
    from groundstream.monitor.settings import MonitorSettings
    from groundstream.stream.embedded import embedded_broker
    from groundstream.stream.topics import DEFAULT_MESSAGE_BYTES
    from groundstream.stream.worker import Worker

    names, watch = WorkerSettings(), MonitorSettings(window_seconds=WINDOW_SECONDS, alert_rate=0.3, http_port=port)
    sizes = dict.fromkeys((names.input_topic, names.output_topic, names.dead_letter_topic), DEFAULT_MESSAGE_BYTES)
    stop = Event()
    with (
        embedded_broker(
            [*sizes, watch.alert_topic, watch.feedback_topic, watch.tally_topic, watch.state_topic]
        ) as kafka,
        ThreadPoolExecutor(2) as pool,
    ):
        running = [
            pool.submit(Worker(WorkerSettings(kafka), pipeline, sizes).run, stop.is_set),
            pool.submit(keep_sending_samples, kafka, names.input_topic, past_windows, stop),
        ]
        try:
            run_monitor(
                replace(watch, kafka=kafka, min_count=TURNS_PER_WINDOW),
                on_serving=lambda address: print(f"Open {address} to watch. Ctrl-C stops the demo.", flush=True),
                stopping=lambda: any(part.done() for part in running),
            )
        finally:
            stop.set()
        for part in running:
            part.result()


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
