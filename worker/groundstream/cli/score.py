import logging
import sys
from collections import Counter
from pathlib import Path

import click

from groundstream.cli.options import (
    INPUT_FILE,
    verdict_options,
)
from groundstream.cli.terminal import track
from groundstream.progress import untracked
from groundstream.settings import ScoringSettings

log = logging.getLogger(__name__)


@click.command()
@click.argument("file", type=INPUT_FILE)
@click.option("--json", "as_json", is_flag=True, help="Print JSON lines on a terminal too.")
@verdict_options
def score(file: Path, as_json: bool, profile: str, scoring: ScoringSettings) -> None:
    """Score a file of transcripts, with no broker.

    FILE holds JSON lines, an array or indented objects, and `-` is standard input.
    """
    from groundstream.cli.display import verdict_printer
    from groundstream.cli.inputs import Rejections, ready_batches, rows_in
    from groundstream.pipeline import Pipeline
    from groundstream.records import RawRecord, score_records

    pipeline = Pipeline.open(profile, scoring)
    is_watched = sys.stdout.isatty()
    show, rejections, counts = verdict_printer(is_watched and not as_json), Rejections(), Counter[str]()
    outcomes = (
        pair
        for rows in ready_batches(rows_in(file, scoring.limits), 8 if is_watched else 32)
        for pair in zip(rows, score_records(pipeline, [RawRecord(r.payload, str(r.number)) for r in rows]), strict=True)
    )
    # On a terminal the verdicts themselves show progress.
    for row, outcome in (untracked if is_watched else track)(outcomes, "Scoring"):
        if outcome.error:
            rejections.add(file, row, outcome.error)
        counts["spans skipped"] += outcome.skipped_spans
        for verdict in outcome.verdicts:
            counts[verdict.status] += 1
            show(verdict)
    pipeline.cache.flush()
    log.info("%s", ", ".join(f"{count} {status}" for status, count in sorted(counts.items()) if count) or "no verdicts")
    rejections.exit()
