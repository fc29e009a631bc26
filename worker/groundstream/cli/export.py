import math
import signal
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

import click

from groundstream.cli.options import INPUT_FILE, Decorator, kafka_options, option, pairs
from groundstream.errors import GroundstreamError, RecordError
from groundstream.export.settings import ExportSettings
from groundstream.settings import KafkaSettings, Limits, WorkerSettings

if TYPE_CHECKING:
    from groundstream.export.exporter import Exporter

_FILE_RETRY_SECONDS = 30


def _key_option(variable: str) -> Decorator:
    flag = "--" + variable.lower().replace("_", "-")
    return click.option(flag, envvar=[f"GROUNDSTREAM_{variable}", variable], help=f"Also read from {variable}.")


@click.command()
@click.argument("file", type=INPUT_FILE, required=False)
@option("--langfuse-url", help="Write scores to this Langfuse, such as https://cloud.langfuse.com.")
@_key_option("LANGFUSE_PUBLIC_KEY")
@_key_option("LANGFUSE_SECRET_KEY")
@option("--phoenix-url", help="Write span annotations to this Phoenix, such as http://localhost:6006.")
@_key_option("PHOENIX_API_KEY")
@option("--otlp-url", help="Send evaluation events to this OTLP/HTTP endpoint, such as http://localhost:4318.")
@option("--otlp-header", "otlp_headers", multiple=True, metavar="NAME=VALUE", callback=pairs, help="Repeat for more.")
@option("--no-text", is_flag=True, help="Keep the answer's words and the true values out of explanations.")
@option(
    "--retry-seconds",
    type=click.FloatRange(min=0),
    help=f"How long to try a tool that is down.  [default: {_FILE_RETRY_SECONDS} for a file, else for ever]",
)
@kafka_options
@option("--verdict-topic", default=WorkerSettings.output_topic, help="The topic to follow.")
@click.option(
    "--group",
    envvar="GROUNDSTREAM_EXPORT_GROUP",
    default="groundstream-export",
    help="Exporters of one group share the topic. Also read from GROUNDSTREAM_EXPORT_GROUP.",
)
def export(
    file: Path | None, kafka: KafkaSettings, verdict_topic: str, group: str, retry_seconds: float | None, **own: Any
) -> None:
    """Write each verdict as a score on its trace, in Langfuse, in Phoenix or over OTLP.

    It follows the verdict topic, or reads the FILE that `score` wrote. `-` is standard input.
    """
    settings, stop = ExportSettings(**own), Event()
    from groundstream.export.destination import Patience, StoppedError
    from groundstream.export.exporter import Exporter, keep_exporting
    from groundstream.stream.topics import prepare_topics

    if retry_seconds is None:
        retry_seconds = _FILE_RETRY_SECONDS if file else math.inf
    with closing(Exporter(settings, Patience(retry_seconds, stop.wait))) as exporter, suppress(StoppedError):
        if file:
            _export_file(file, exporter)
            return
        prepare_topics(kafka, {verdict_topic: None}, None)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: stop.set())
        keep_exporting(kafka, verdict_topic, group, exporter, stop)


def _export_file(file: Path, exporter: "Exporter") -> None:
    from pydantic import ValidationError

    from groundstream.cli.inputs import Rejections, ready_batches, rows_in
    from groundstream.events import Verdict
    from groundstream.export.evaluations import evaluation_of
    from groundstream.export.exporter import BATCH_VERDICTS
    from groundstream.formats.envelope import first_problem

    written = datetime.now(UTC) if str(file) == "-" else datetime.fromtimestamp(file.stat().st_mtime, UTC)
    rejections = Rejections()
    for rows in ready_batches(rows_in(file, Limits()), BATCH_VERDICTS):
        evaluations = []
        for row in rows:
            try:
                evaluations.append(evaluation_of(Verdict.model_validate_json(row.read()), written, exporter.keeps_text))
            except RecordError as error:
                rejections.add(file, row, error)
            except ValidationError as error:
                cause = f"not a verdict as `groundstream score` writes them: {first_problem(error)}"
                rejections.add(file, row, RecordError("unknown_format", cause))
        exporter.send(evaluations)
    rejections.exit()
    if refused := exporter.total("refused"):
        raise GroundstreamError(f"{refused} of the scores {'was' if refused == 1 else 'were'} refused")
    if not exporter.total("written", "queued"):
        why = "no verdict has a `trace`; score records that carry their trace and span ids"
        raise GroundstreamError(f"nothing was exported: {why if exporter.total('untraced') else 'the file is empty'}")
