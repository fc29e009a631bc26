import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from groundstream.cli.options import (
    FOLDER,
    INPUT_FILE,
    POSITIVE,
    Decorator,
    default_feature_cache,
    feature_cache_option,
    pairs,
    scoring_options,
)
from groundstream.cli.terminal import track
from groundstream.errors import SettingsError
from groundstream.settings import HELD_OUT_SHARE, READER_CLAIMS, SEED, TUNING_CLAIMS, ScoringSettings

if TYPE_CHECKING:
    from groundstream.profiles.profile import Profile

log = logging.getLogger(__name__)

Pairs = tuple[tuple[str, str], ...]

_GROUPS_FOR_NEW_HEADS = 300


def _by_file_option(flag: str, metavar: str, help: str) -> Decorator:
    return click.option(flag, multiple=True, callback=pairs, metavar=metavar, help=help)


@click.command()
@click.argument("files", type=INPUT_FILE, nargs=-1, required=True)
@click.option("--out", type=FOLDER, required=True, help="The folder to write. Its name becomes the profile's.")
@click.option("--seed", default=SEED, help="Decides the split, the rewrites and the learners' draws.")
@click.option(
    "--held-out-share",
    type=click.FloatRange(0, 0.9),
    default=HELD_OUT_SHARE,
    help="The share of groups that is kept for `evaluate --held-out`.",
)
@click.option(
    "--max-flag-rate",
    "max_flag_rates",
    multiple=True,
    callback=pairs,
    metavar="FILE=RATE",
    help="The threshold flags at most this share of a file's unlabelled turns.  [default: 0.05]",
)
@click.option(
    "--weight", "weights", multiple=True, callback=pairs, metavar="FILE=N", help="Count a file's rows N times."
)
@click.option(
    "--model-share",
    "model_shares",
    multiple=True,
    callback=pairs,
    metavar="FILE=SHARE",
    help="Run the models on only this share of a file's groups, or of the `rewrites`. The lexical head reads all.",
)
@click.option(
    "--tuning-claims", type=POSITIVE, default=TUNING_CLAIMS, help="The most claims that the encoder is tuned on."
)
@click.option(
    "--keep",
    type=click.Choice(["auto", "heads", "words", "nothing"]),
    default="auto",
    help="What stays of --profile: all of its heads, which are then only adapted, its word heads, or nothing. "
    f"`auto` keeps the heads for fewer than {_GROUPS_FOR_NEW_HEADS} groups.",
)
@click.option("--words-only", is_flag=True, help="Fit no claim reader and no claim heads.")
@click.option(
    "--reader-claims",
    type=click.IntRange(min=0),
    default=READER_CLAIMS,
    help="The most pairs that the claim reader is tuned on. With 0 it stays as it is.",
)
@_by_file_option("--reader-share", "FILE=N", "A file's part of the reader's pairs, or that of the `scenarios`.")
@_by_file_option("--scorer-share", "FILE=SHARE", "Fit the claim heads on only this share of a file's rows.")
@_by_file_option("--family", "FILE=NAME", "The family of agents of a file whose rows name none.")
@click.option(
    "--left-out",
    type=FOLDER,
    help="Also write here, for each family of agents, a profile without it, for `evaluate --left-out`.",
)
@click.option("--leave-out", multiple=True, metavar="REWRITE", help="Make no rewrites of this kind.")
@click.option("--no-feature-cache", is_flag=True, help="Do not keep model features, which go to your cache folder.")
@click.option("--export-joblib", is_flag=True, help="Also write each branch's scikit-learn pipeline as a .joblib file.")
@scoring_options(feature_cache_option)
def fit(
    files: tuple[Path, ...],
    out: Path,
    seed: int,
    held_out_share: float,
    max_flag_rates: Pairs,
    weights: Pairs,
    model_shares: Pairs,
    tuning_claims: int,
    keep: str,
    words_only: bool,
    reader_claims: int,
    reader_share: Pairs,
    scorer_share: Pairs,
    family: Pairs,
    left_out: Path | None,
    leave_out: tuple[str, ...],
    no_feature_cache: bool,
    export_joblib: bool,
    profile: str,
    scoring: ScoringSettings,
) -> None:
    """Fit a profile on the backbones of --profile, or adapt that profile to a few rows.

    Rows without labels are taken as clean, and errors are made from them, in the answer and in its evidence.
    """
    from groundstream.cli.inputs import Rejections, examples_in
    from groundstream.fitting.claim_stage import fit_claims
    from groundstream.fitting.families import folder_name
    from groundstream.fitting.fit import fit_profile, require_enough
    from groundstream.fitting.learners import export_pipelines
    from groundstream.fitting.plan import REWRITTEN, Plan
    from groundstream.fitting.rewrites import REWRITES
    from groundstream.fitting.scenarios import ORIGIN
    from groundstream.profiles.profile import load_profile

    if unknown := set(leave_out) - REWRITES.keys():
        raise SettingsError(f"--leave-out {min(unknown)} is not one of {', '.join(REWRITES)}")
    base, rejections = load_profile(profile), Rejections()
    if (keep == "heads" and not base.claim_trees) or (words_only and keep in ("heads", "words")):
        raise SettingsError(
            f"--keep {keep} leaves nothing to fit" if words_only else f"{profile} has no claim heads to keep"
        )
    examples = examples_in(files, scoring.limits, rejections, scoring)
    origins = {example.origin for example in examples}
    plan = Plan(
        seed,
        held_out_share,
        leave_out,
        _by_file("--model-share", model_shares, {*origins, REWRITTEN}),
        _by_file("--weight", weights, origins),
        _by_file("--max-flag-rate", max_flag_rates, origins),
        tuning_claims,
        reader_claims,
        _by_file("--reader-share", reader_share, {*origins, ORIGIN}),
        _by_file("--scorer-share", scorer_share, origins),
        {_known_file("--family", name, origins): text for name, text in family},
    )
    if keep == "auto":
        is_little = len({example.group for example in examples}) < _GROUPS_FOR_NEW_HEADS
        keep = "heads" if is_little and base.claim_trees and not words_only else "nothing"
    out.mkdir(parents=True, exist_ok=True)
    cache = None if no_feature_cache else scoring.feature_cache or default_feature_cache()
    scoring, fitted = replace(scoring, feature_cache=cache), base.changed(name=out.resolve().name)
    if keep == "nothing":
        fitted = fit_profile(fitted.manifest.name, base.manifest.backbones, examples, plan, scoring, track)
    if not words_only:
        claims = fit_claims(_with_reader(fitted, base), examples, plan, scoring, track)
        require_enough([own.row for own in claims.rows if not own.is_made_up])
        fitted = claims.profile(keeps_heads=keep == "heads")
        if left_out:
            for name, without in claims.left_out():
                without.save(left_out / folder_name(name))
    fitted.save(out)
    if export_joblib:
        export_pipelines(fitted, out)
    log.info("wrote %s, version %s, with the threshold %.2f", out, fitted.version, fitted.manifest.threshold)
    if held_out_share:
        log.info(
            "to test it on the groups that it has not seen: groundstream evaluate FILE --profile %s --held-out", out
        )
    rejections.exit()


def _with_reader(words: "Profile", base: "Profile") -> "Profile":
    """The reader goes on from the tuning of the profile that the fit names. A tuned span pass brings one with it."""
    from groundstream.profiles.profile import READER
    from groundstream.readers.base import CLAIMS

    backbones = words.manifest.backbones
    wants_reader = any(own.kind == "tuned" and own.revision for own in backbones.values())
    if not (reader := base.manifest.backbones.get(CLAIMS, READER if wants_reader else None)):
        return words
    tunings = {**words.tunings, **{name: own for name, own in base.tunings.items() if name == CLAIMS}}
    return replace(words, tunings=tunings).changed(backbones={**backbones, CLAIMS: reader})


def _known_file(flag: str, name: str, names: set[str]) -> str:
    known = name if name in names else Path(name).name
    if known not in names:
        raise SettingsError(f"{flag} names {name!r}, which is not one of {', '.join(sorted(names))}")
    return known


def _by_file(flag: str, given: Pairs, names: set[str]) -> dict[str, float]:
    numbers = {}
    for name, text in given:
        known = _known_file(flag, name, names)
        if not text.replace(".", "", 1).isdecimal():
            raise SettingsError(f"{flag} {name}={text}: the value must be a number, 0 or more")
        numbers[known] = float(text)
    return numbers
