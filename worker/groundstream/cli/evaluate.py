from pathlib import Path
from typing import TYPE_CHECKING

import click

from groundstream.cli.options import (
    FOLDER,
    INPUT_FILE,
    decision_options,
    feature_cache_option,
    judge_options,
    scoring_options,
)
from groundstream.cli.terminal import track
from groundstream.errors import GroundstreamError, SettingsError
from groundstream.settings import HELD_OUT_SHARE, SEED, ScoringSettings

if TYPE_CHECKING:
    from groundstream.fitting.examples import Example
    from groundstream.profiles.profile import Profile


@click.command()
@click.argument("files", type=INPUT_FILE, nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@click.option("--report", type=FOLDER, help="Write plots, the figures and the worst errors to this folder.")
@click.option("--held-out", is_flag=True, help="Score only the groups that the profile's fit held out.")
@click.option("--after-results", is_flag=True, help="Score only the answers that directly follow a tool result.")
@click.option(
    "--corrupt",
    multiple=True,
    metavar="REWRITE",
    help="Score the clean turns beside copies with this error, such as `digit`, in place of the labelled errors.",
)
@click.option(
    "--left-out",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Score each row with the profile that `fit --left-out` wrote here without its family of agents.",
)
@click.option("--no-branches", is_flag=True, help="Skip each branch's own figures, which take a run with no cascade.")
@judge_options
@scoring_options(*decision_options, feature_cache_option)
def evaluate(
    files: tuple[Path, ...],
    as_json: bool,
    report: Path | None,
    held_out: bool,
    after_results: bool,
    corrupt: tuple[str, ...],
    left_out: Path | None,
    no_branches: bool,
    profile: str,
    scoring: ScoringSettings,
) -> None:
    """Score labelled transcripts and give the figures for each file.

    Rows without labels are taken as clean, so a file of them gives the rate of false alarms.
    """
    import orjson

    from groundstream.cli.display import print_line
    from groundstream.cli.figures import print_figures
    from groundstream.cli.inputs import Rejections, examples_in
    from groundstream.evaluation.figures import figures_by_file
    from groundstream.evaluation.results import Result, judge
    from groundstream.fitting.plan import Plan
    from groundstream.fitting.rewrites import REWRITES, rewrites_of
    from groundstream.pipeline import Pipeline
    from groundstream.profiles.profile import load_profile

    if unknown := set(corrupt) - REWRITES.keys():
        raise SettingsError(f"--corrupt {min(unknown)} is not one of {', '.join(REWRITES)}")
    loaded, rejections = load_profile(profile), Rejections()
    split = loaded.manifest.provenance.get("fit", {"seed": SEED, "held_out_share": HELD_OUT_SHARE})
    plan = Plan(split["seed"], split["held_out_share"])
    examples = [
        example
        for example in examples_in(files, scoring.limits, rejections, scoring)
        if (not held_out or plan.is_held_out(example))
        and (not after_results or (example.turn.follows_result and example.turn.answer.strip()))
        and not (corrupt and example.hallucinated)
    ]
    if not examples:
        raise GroundstreamError("no turn is left to score after --held-out, --after-results and --corrupt")
    examples += list(rewrites_of(examples, dict.fromkeys(corrupt, 1.0), SEED)) if corrupt else []
    if report:
        report.mkdir(parents=True, exist_ok=True)
    parts = {loaded.manifest.name: (loaded, examples)} if left_out is None else _by_family(left_out, examples)
    results: list[Result] = []
    for own, rows in parts.values():
        pipeline = Pipeline.open(own, scoring)
        results += track(judge(pipeline, rows, not no_branches), "Scoring", len(rows))
    figures = figures_by_file(pipeline.profile, results)
    if left_out:
        thresholds = {name: own.manifest.threshold for name, (own, _) in parts.items()}
        figures["profile"] |= {
            "name": "without each family in turn:",
            "version": ", ".join(parts),
            "thresholds": thresholds,
        }
    if as_json:
        print_line(orjson.dumps(figures, option=orjson.OPT_INDENT_2))
    else:
        print_figures(figures)
    if report:
        from groundstream.evaluation.report import write_report

        write_report(report, figures, results)
    rejections.exit()


def _by_family(folder: Path, examples: "list[Example]") -> "dict[str, tuple[Profile, list[Example]]]":
    from groundstream.fitting.families import folder_name
    from groundstream.fitting.plan import Plan
    from groundstream.profiles.profile import load_profile

    families: dict[str, list[Example]] = {}
    for example in examples:
        families.setdefault(Plan().family(example), []).append(example)
    for family in families:
        if not family or not (folder / folder_name(family)).is_dir():
            whose = f"the family {family!r}" if family else "rows that name no `agent`"
            raise GroundstreamError(f"{folder} holds no profile without {whose}")
    return {family: (load_profile(folder / folder_name(family)), rows) for family, rows in sorted(families.items())}
