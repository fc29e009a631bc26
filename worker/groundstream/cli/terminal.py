"""Logs, progress and complaints on standard error. Text from users never reaches a terminal as control codes."""

import json
import logging
import re
import sys
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING

from groundstream.progress import Item

if TYPE_CHECKING:
    from rich.console import Console

log = logging.getLogger(__name__)

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PLAIN_REPORT_SECONDS = 15.0


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: match.group().encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def complain(message: str) -> None:
    if any(isinstance(handler.formatter, _JsonLines) for handler in logging.getLogger().handlers):
        log.error("%s", message)
    else:
        print(one_line(message), file=sys.stderr, flush=True)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {
            "time": moment,
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        return json.dumps(line | ({"error": self.formatException(record.exc_info)} if record.exc_info else {}))


def start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S", level=logging.WARNING)
    set_log_level("info")


def set_log_level(level: str) -> None:
    logging.getLogger("groundstream").setLevel(level.upper())
    # kafka-python logs every retry. What matters reaches the user as one error.
    logging.getLogger("kafka").setLevel(logging.WARNING if level == "debug" else logging.CRITICAL)


def set_log_format(name: str) -> None:
    for handler in logging.getLogger().handlers if name == "json" else ():
        handler.setFormatter(_JsonLines())
    logging.captureWarnings(name == "json")


@cache
def _console() -> "Console":
    from rich.console import Console

    return Console(stderr=True)


def track(items: Iterable[Item], what: str, total: int | None = None) -> Iterator[Item]:
    """A bar on a terminal, and otherwise a log line now and then."""
    if not sys.stderr.isatty():
        yield from _logged(items, what, total)
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn())
    with Progress("{task.description}", *columns, console=_console(), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(what, total=total)
        for item in items:
            yield item
            bar.advance(task)


def _logged(items: Iterable[Item], what: str, total: int | None) -> Iterator[Item]:
    reported = time.monotonic()
    for count, item in enumerate(items, 1):
        yield item
        if time.monotonic() - reported > _PLAIN_REPORT_SECONDS:
            reported = time.monotonic()
            log.info("%s: %d%s", what, count, f" of {total}" if total else "")
