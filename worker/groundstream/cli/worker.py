import signal
import threading
from contextlib import nullcontext
from typing import Any

import click

from groundstream.cli.options import (
    POSITIVE,
    kafka_options,
    no_text_option,
    option,
    schema_registry_option,
    topic_options,
    verdict_options,
)
from groundstream.settings import KafkaSettings, ScoringSettings, WorkerSettings


@click.command()
@kafka_options
@topic_options
@option("--group", default=WorkerSettings.group, help="Workers of one group share the partitions.")
@option("--create-topics", is_flag=True, help="Create the topics that are missing.")
@option("--partitions", type=POSITIVE, default=WorkerSettings.partitions, help="Partitions of a created topic.")
@option("--max-batch-records", type=POSITIVE, default=WorkerSettings.max_batch_records, help="Records held at once.")
@option("--http-port", type=click.IntRange(1, 65535), help="Serve /healthz, /readyz and /metrics.  [default: off]")
@option("--http-host", default="127.0.0.1", help="The address that they are served on.")
@option(
    "--stall-seconds",
    type=POSITIVE,
    default=WorkerSettings.stall_seconds,
    help="/healthz fails when there is lag and no commit for this long.",
)
@no_text_option
@schema_registry_option
@verdict_options
def worker(
    kafka: KafkaSettings, profile: str, scoring: ScoringSettings, http_port: int | None, http_host: str, **own: Any
) -> None:
    """Score transcripts from Kafka and publish verdicts.

    Every flag can also be set as GROUNDSTREAM_<FLAG>. SIGTERM finishes what is begun, commits it and exits.
    """
    stop = _stop_on_signal()
    from groundstream.jobs.pool import Pool
    from groundstream.profiles.profile import load_profile
    from groundstream.stream.endpoints import serving
    from groundstream.stream.vitals import Vitals
    from groundstream.stream.worker import Worker, prepare_worker_topics

    settings, loaded = WorkerSettings(kafka, **own), load_profile(profile)
    vitals = Vitals(settings.stall_seconds)
    with serving(vitals, http_host, http_port) if http_port else nullcontext():
        # A wrong address is reported before the models load.
        message_limits = prepare_worker_topics(settings, scoring.limits)
        with Pool.open(loaded, scoring) as pool:
            Worker(settings, pool, message_limits, vitals).run(stop.is_set)


def _stop_on_signal() -> threading.Event:
    stop = threading.Event()

    def handle(number: int, _frame: object) -> None:
        stop.set()
        # A second signal ends the process at once. Its records are then scored again by another worker.
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, handle)
    return stop
