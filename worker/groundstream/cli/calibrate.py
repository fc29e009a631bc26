import logging
from pathlib import Path

import click

from groundstream.cli.options import FOLDER, INPUT_FILE, feature_cache_option, scoring_options
from groundstream.cli.terminal import track
from groundstream.settings import ScoringSettings

log = logging.getLogger(__name__)


@click.command()
@click.argument("files", type=INPUT_FILE, nargs=-1, required=True)
@click.option(
    "--target-fpr",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    required=True,
    help="The share of clean turns that may be flagged, such as 0.05.",
)
@click.option("--out", type=FOLDER, required=True, help="The folder to write. Its name becomes the profile's.")
@scoring_options(feature_cache_option)
def calibrate(files: tuple[Path, ...], target_fpr: float, out: Path, profile: str, scoring: ScoringSettings) -> None:
    """Set a profile's thresholds from clean transcripts alone.

    Use transcripts that the profile was not fitted on. Rows labelled as hallucinated are passed over.
    """
    from groundstream.cli.inputs import Rejections, examples_in
    from groundstream.fitting.calibration import calibrated, require_enough
    from groundstream.pipeline import Pipeline

    rejections = Rejections()
    examples = examples_in(files, scoring.limits, rejections, scoring)
    clean = [example.turn for example in examples if not example.hallucinated]
    if len(clean) < len(examples):
        log.info("passed over %d rows that are labelled as hallucinated", len(examples) - len(clean))
    require_enough(len(clean), target_fpr)
    out.mkdir(parents=True, exist_ok=True)
    groups = len({example.group for example in examples if not example.hallucinated})
    result = calibrated(Pipeline.open(profile, scoring), clean, target_fpr, track, groups).changed(
        name=out.resolve().name
    )
    result.save(out)
    log.info("wrote %s, version %s", out, result.version)
    rejections.exit()
