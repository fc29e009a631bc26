import json
import logging
import sys
from collections import Counter
from pathlib import Path

import click

from groundstream.cli.options import kafka_options, limit_options, option
from groundstream.cli.terminal import complain
from groundstream.errors import GroundstreamError
from groundstream.monitor.settings import MonitorSettings
from groundstream.settings import KafkaSettings, Limits, WorkerSettings

log = logging.getLogger(__name__)


@click.command()
@option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, writable=True, allow_dash=True, path_type=Path),
    help="The file of labelled rows. `-` is standard output.",
)
@kafka_options
@option("--feedback-topic", default=MonitorSettings.feedback_topic, help="Where the monitor's page keeps its marks.")
@option("--input-topic", default=WorkerSettings.input_topic, help="Searched where a verdict does not name its record.")
@option("--schema-registry-url", help="A Confluent Schema Registry, for transcripts in Avro or Protobuf.")
@limit_options
def labels(
    out: Path,
    kafka: KafkaSettings,
    feedback_topic: str,
    input_topic: str,
    schema_registry_url: str | None,
    limits: Limits,
) -> None:
    """Join the marks with their transcripts, as rows for `fit`, `calibrate` and `evaluate`."""
    from groundstream.monitor.labelling import join_marks

    joined = join_marks(kafka, feedback_topic, input_topic, limits, schema_registry_url)
    for problem in joined.unreadable:
        complain(problem)
    if not joined.marks:
        raise GroundstreamError(f"the topic {feedback_topic!r} holds no marks. Mark verdicts on the monitor's page.")
    expired = (
        f"{joined.expired} of {joined.marks} marked transcripts {'has' if joined.expired == 1 else 'have'} expired"
    )
    if not joined.rows:
        raise GroundstreamError(f"nothing was written: {expired}")
    with click.open_file(out, "w", encoding="utf-8", atomic=str(out) != "-") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in joined.rows)
    counts = Counter(row["mark"]["label"] for row in joined.rows)
    kinds = ", ".join(f"{label}={count}" for label, count in sorted(counts.items()))
    log.info("wrote %d rows to %s (%s); %s", len(joined.rows), out, kinds, expired)
    if joined.unreadable:
        sys.exit(1)
