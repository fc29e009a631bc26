"""The command line. Each command imports what it needs when it runs, so `--help` is quick."""

import gc
import os
import sys
from collections.abc import Iterator
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from groundstream.cli.options import log_options
from groundstream.cli.terminal import complain, start_logging
from groundstream.collector import THRESHOLDS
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


def _commands() -> Iterator[click.Command]:
    """Each command lives in the module of its name, and takes that module's place in this package."""
    for module in iter_modules(__path__):
        if isinstance(own := getattr(import_module(f"{__name__}.{module.name}"), module.name, None), click.Command):
            globals()[module.name] = own
            yield log_options(own)


@click.group(
    cls=_Commands,
    commands=list(_commands()),
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110},
)
@click.version_option(package_name="groundstream")
def main() -> None:
    """Check what AI agents say against what their tools returned."""
    # A large result makes millions of objects that all stay alive, and the collector would walk them again and again.
    gc.set_threshold(*THRESHOLDS)
    start_logging()
