import logging
import threading
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any

import click

from groundstream.cli.options import POSITIVE, option, optional_kafka_options, verdict_options
from groundstream.serve.settings import ServeSettings
from groundstream.settings import KafkaSettings, ScoringSettings, WorkerSettings

if TYPE_CHECKING:
    from groundstream.events import Verdict

log = logging.getLogger(__name__)

_printing = threading.Lock()


@click.command()
@option("--host", default=ServeSettings.host, help="The address to listen on.")
@option("--http-port", type=click.IntRange(0, 65535), default=ServeSettings.http_port, help="0 takes a free one.")
@option("--token", help="Ask for this bearer token. Prefer GROUNDSTREAM_TOKEN, since flags show in the process list.")
@option("--max-queue", type=POSITIVE, default=ServeSettings.max_queue, help="Answer 429 past this many records.")
@optional_kafka_options("Forward /v1/traces to these brokers, as HOST:PORT,HOST:PORT.  [default: score spans here]")
@option("--input-topic", default=WorkerSettings.input_topic, help="Where spans are forwarded.")
@option("--create-topics", is_flag=True, help="Create that topic if it is missing.")
@option("--partitions", type=POSITIVE, default=WorkerSettings.partitions, help="Partitions of a created topic.")
@verdict_options
def serve(
    kafka: KafkaSettings,
    input_topic: str,
    create_topics: bool,
    partitions: int,
    profile: str,
    scoring: ScoringSettings,
    **own: Any,
) -> None:
    """Score transcripts and OpenTelemetry spans over HTTP.

    POST /v1/score replies with verdicts, and those of POST /v1/traces are printed. /docs describes both.
    Every flag can also be set as GROUNDSTREAM_<FLAG>.
    """
    settings = ServeSettings(**own)
    from groundstream.jobs.pool import Pool
    from groundstream.serve import server
    from groundstream.serve.app import Api
    from groundstream.serve.forwarding import Forwarder
    from groundstream.stream.topics import prepare_topics

    with server.bind(settings) as bound, ExitStack() as stack:
        wanted = {input_topic: scoring.limits.max_record_bytes}
        sizes = kafka.bootstrap_servers and prepare_topics(kafka, wanted, partitions if create_topics else None)
        pool = stack.enter_context(Pool.open(profile, scoring))
        pool.warm_up()
        api = Api(settings, pool, _print)
        if sizes:
            api.forwarder = stack.enter_context(closing(Forwarder(kafka, input_topic, sizes[input_topic])))
            log.info("spans go to the topic %s", input_topic)
        server.run(api, bound)


def _print(verdicts: Sequence["Verdict"]) -> None:
    from groundstream.cli.display import verdict_printer

    with _printing:
        show = verdict_printer(for_people=click.get_text_stream("stdout").isatty())
        for verdict in verdicts:
            show(verdict)
