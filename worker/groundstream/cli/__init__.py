"""The command line. Each command imports what it needs when it runs, so `--help` is quick."""

import os
import sys
from typing import Any

import click

from groundstream.cli.calibrate import calibrate
from groundstream.cli.demo import demo
from groundstream.cli.doctor import doctor
from groundstream.cli.evaluate import evaluate
from groundstream.cli.fit import fit
from groundstream.cli.monitor import monitor
from groundstream.cli.options import log_options
from groundstream.cli.produce import produce
from groundstream.cli.replay import replay
from groundstream.cli.score import score
from groundstream.cli.tail import tail
from groundstream.cli.terminal import complain, start_logging
from groundstream.cli.worker import worker
from groundstream.errors import GroundstreamError, SettingsError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # The reader, such as `head`, has all that it wants.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(1)
        except (GroundstreamError, OSError) as error:
            for number, line in enumerate(str(error).splitlines()):
                complain(line if number else f"Error: {line}")
            sys.exit(2 if isinstance(error, SettingsError) else 1)


@click.group(
    cls=_Commands,
    commands=[
        log_options(own)
        for own in (demo, score, worker, monitor, produce, tail, replay, doctor, fit, calibrate, evaluate)
    ],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110},
)
@click.version_option(package_name="groundstream")
def main() -> None:
    """Check what AI agents say against what their tools returned."""
    start_logging()
