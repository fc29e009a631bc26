import logging
from dataclasses import replace
from pathlib import Path

import click

from groundstream.cli.options import (
    FOLDER,
    INPUT_FILE,
    POSITIVE,
    default_feature_cache,
    feature_cache_option,
    pairs,
    scoring_options,
)
from groundstream.cli.terminal import track
from groundstream.errors import SettingsError
from groundstream.settings import HELD_OUT_SHARE, SEED, TUNING_CLAIMS, ScoringSettings

log = logging.getLogger(__name__)

Pairs = tuple[tuple[str, str], ...]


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
    leave_out: tuple[str, ...],
    no_feature_cache: bool,
    export_joblib: bool,
    profile: str,
    scoring: ScoringSettings,
) -> None:
    """Fit a profile on the backbones of --profile.

    Rows without labels are taken as clean, and errors are made from them.
    """
    from groundstream.cli.inputs import Rejections, examples_in
    from groundstream.fitting.fit import fit_profile
    from groundstream.fitting.learners import export_pipelines
    from groundstream.fitting.plan import REWRITTEN, Plan
    from groundstream.fitting.rewrites import REWRITES
    from groundstream.profiles.profile import BACKBONES, load_profile

    if unknown := set(leave_out) - REWRITES.keys():
        raise SettingsError(f"--leave-out {min(unknown)} is not one of {', '.join(REWRITES)}")
    backbones = BACKBONES[profile] if profile in BACKBONES else load_profile(profile).manifest.backbones
    rejections = Rejections()
    examples = examples_in(files, scoring.limits, rejections)
    origins = {example.origin for example in examples}
    plan = Plan(
        seed,
        held_out_share,
        leave_out,
        _by_file("--model-share", model_shares, {*origins, REWRITTEN}),
        _by_file("--weight", weights, origins),
        _by_file("--max-flag-rate", max_flag_rates, origins),
        tuning_claims,
    )
    out.mkdir(parents=True, exist_ok=True)
    cache = None if no_feature_cache else scoring.feature_cache or default_feature_cache()
    fitted = fit_profile(out.resolve().name, backbones, examples, plan, replace(scoring, feature_cache=cache), track)
    fitted.save(out)
    if export_joblib:
        export_pipelines(fitted, out)
    log.info("wrote %s, version %s, with the threshold %.2f", out, fitted.version, fitted.manifest.threshold)
    if held_out_share:
        log.info(
            "to test it on the groups that it has not seen: groundstream evaluate FILE --profile %s --held-out", out
        )
    rejections.exit()


def _by_file(flag: str, given: Pairs, names: set[str]) -> dict[str, float]:
    numbers = {}
    for name, text in given:
        known = name if name in names else Path(name).name
        if known not in names:
            raise SettingsError(f"{flag} names {name!r}, which is not one of {', '.join(sorted(names))}")
        if not text.replace(".", "", 1).isdecimal():
            raise SettingsError(f"{flag} {name}={text}: the value must be a number, 0 or more")
        numbers[known] = float(text)
    return numbers
