import signal
import threading
from typing import Any

import click

from groundstream.cli.options import (
    POSITIVE,
    decision_options,
    judge_options,
    kafka_options,
    option,
    redis_options,
    risk_option,
    scoring_options,
)
from groundstream.settings import KafkaSettings, ScoringSettings, WorkerSettings


@click.command()
@kafka_options
@option("--input-topic", default=WorkerSettings.input_topic, help="Where transcripts arrive.")
@option("--output-topic", default=WorkerSettings.output_topic, help="Where verdicts go.")
@option("--dead-letter-topic", default=WorkerSettings.dead_letter_topic, help="Where refused records go.")
@option("--group", default=WorkerSettings.group, help="Workers of one group share the partitions.")
@option("--create-topics", is_flag=True, help="Create the topics that are missing.")
@option("--partitions", type=POSITIVE, default=WorkerSettings.partitions, help="Partitions of a created topic.")
@option("--max-batch-records", type=POSITIVE, default=WorkerSettings.max_batch_records, help="Records in one poll.")
@judge_options
@scoring_options(*decision_options, *redis_options, risk_option)
def worker(kafka: KafkaSettings, profile: str, scoring: ScoringSettings, **own: Any) -> None:
    """Score transcripts from Kafka and publish verdicts.

    Every flag can also be set as GROUNDSTREAM_<FLAG>. SIGTERM finishes the batch, commits it and exits.
    """
    stop = _stop_on_signal()
    from groundstream.pipeline import Pipeline
    from groundstream.profile import load_profile
    from groundstream.stream.worker import Worker, prepare_worker_topics

    settings, loaded = WorkerSettings(kafka, **own), load_profile(profile)
    # A wrong address is reported before the models load.
    message_limits = prepare_worker_topics(settings, scoring.limits)
    Worker(settings, Pipeline.open(loaded, scoring), message_limits).run(stop.is_set)


def _stop_on_signal() -> threading.Event:
    stop = threading.Event()

    def handle(number: int, _frame: object) -> None:
        stop.set()
        # A second signal ends the process at once. Its batch is then scored again by another worker.
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, handle)
    return stop
