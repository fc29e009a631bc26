import logging
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import click

from groundstream.cli.options import INPUT_FILE, verdict_options
from groundstream.cli.terminal import complain, track
from groundstream.errors import GroundstreamError
from groundstream.progress import untracked
from groundstream.settings import ScoringSettings

log = logging.getLogger(__name__)

_OUTPUT_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)
_GATE_FAILED = 3


def _rate(_context: click.Context, _parameter: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        rate = float(text.strip().replace("%", "e-2").replace(" e", "e"))
    except ValueError:
        rate = -1.0
    if not 0 <= rate <= 1:
        raise click.BadParameter("give a share from 0 to 1, such as 0.05, or a percentage, such as 5%")
    return rate


@click.command()
@click.argument("file", type=INPUT_FILE)
@click.option("--json", "as_json", is_flag=True, help="Print JSON lines on a terminal too.")
@click.option("--rejects", type=_OUTPUT_FILE, help="Write a dead letter for each bad row to this file.")
@click.option("--report", type=_OUTPUT_FILE, metavar="FILE.html", help="Write a page of rates and the worst answers.")
@click.option(
    "--fail-above", metavar="RATE", callback=_rate, help="Exit with 3 if a greater share of the turns is hallucinated."
)
@verdict_options
def score(
    file: Path,
    as_json: bool,
    profile: str,
    scoring: ScoringSettings,
    rejects: Path | None = None,
    report: Path | None = None,
    fail_above: float | None = None,
) -> None:
    """Score a file of transcripts, with no broker.

    FILE holds JSON lines, an array or indented objects, and `-` is standard input.
    """
    _check_outputs(file, {"--rejects": rejects, "--report": report})
    from groundstream.cli.display import verdict_printer
    from groundstream.cli.inputs import Rejections, name_of, rows_in, scored_rows
    from groundstream.jobs.pool import Pool
    from groundstream.report.summary import Summary

    is_watched = sys.stdout.isatty()
    show, summary, skipped = verdict_printer(is_watched and not as_json), Summary(), 0
    with Pool.open(profile, scoring, is_brief=True) as pool, ExitStack() as outputs:
        rejections = Rejections(outputs.enter_context(rejects.open("wb")) if rejects else None)
        # On a terminal the verdicts themselves show progress.
        for row, outcome in (untracked if is_watched else track)(
            scored_rows(pool, rows_in(file, scoring.limits)), "Scoring"
        ):
            if outcome.error:
                rejections.add(file, row, outcome.error)
            skipped += outcome.skipped_spans
            for verdict in outcome.verdicts:
                summary.add(verdict)
                show(verdict)
    if not summary.statuses:
        raise GroundstreamError(f"nothing was scored: {name_of(file)} {_what_it_held(rejections.count, skipped)}")
    counts = summary.statuses + Counter({"spans skipped": skipped})
    log.info("%s", ", ".join(f"{count} {status}" for status, count in sorted(counts.items())))
    if report:
        from groundstream.report.page import render

        title = name_of(file) if str(file) == "-" else file.name
        report.write_text(render(summary, title, rejections.codes, fail_above), "utf-8", "replace")
        log.info("wrote %s", report)
    wrong, turns = summary.statuses["hallucinated"], summary.statuses.total()
    if fail_above is not None and wrong / turns > fail_above:
        rejections.sum_up()
        complain(f"{wrong} of {turns} turns ({wrong / turns:.2%}) are hallucinated; the limit is {100 * fail_above:g}%")
        sys.exit(_GATE_FAILED)
    rejections.exit()


def _check_outputs(file: Path, outputs: dict[str, Path | None]) -> None:
    """Before any work, so that a slip costs neither the input nor a long run."""
    taken = {file.resolve(): "the input"}
    for flag, path in outputs.items():
        if path is None:
            continue
        if path.resolve() in taken:
            raise click.BadParameter(f"it would overwrite {taken[path.resolve()]}", param_hint=flag)
        if not path.parent.is_dir():
            raise click.BadParameter(f"there is no folder {path.parent}", param_hint=flag)
        taken[path.resolve()] = f"the file of {flag}"


def _what_it_held(rejected: int, skipped: int) -> str:
    parts = {"rows rejected": rejected, "spans skipped, since no model speaks in them": skipped}
    held = [f"{name}: {count}" for name, count in parts.items() if count]
    return f"has no turn that can be checked ({'; '.join(held)})" if held else "is empty"
