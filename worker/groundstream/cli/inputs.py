"""Read the files that a command is given. A bad row is named, and the rest go on."""

import queue
import sys
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeVar

import click

from groundstream.cli.terminal import complain
from groundstream.errors import GroundstreamError, RecordError
from groundstream.events import RecordSource
from groundstream.formats.files import Row, read_rows
from groundstream.settings import JudgeSettings, Limits, ScoringSettings

if TYPE_CHECKING:
    from groundstream.fitting.examples import Example
    from groundstream.jobs.pool import Pool
    from groundstream.records import Outcome

Item = TypeVar("Item")

# For each job, this many rows are read ahead. A large row counts as several.
_ROWS_AHEAD = 160
_ROW_BYTES = 128 * 1024


def name_of(file: Path) -> str:
    return "standard input" if str(file) == "-" else str(file)


class Rejections:
    def __init__(self, letters: IO[bytes] | None = None) -> None:
        self.codes = Counter[str]()
        self._letters = letters

    @property
    def count(self) -> int:
        return self.codes.total()

    def add(self, file: Path, row: Row, error: RecordError) -> None:
        self.codes[error.code] += 1
        complain(f"{name_of(file)}, line {row.line}: {error}")
        if self._letters:
            from groundstream.stream.messages import dead_letter

            source = RecordSource(topic=click.format_filename(file), partition=0, offset=row.line)
            payload = row.payload if isinstance(row.payload, bytes) else None
            self._letters.write(dead_letter(error, source, payload).to_json() + b"\n")
            self._letters.flush()

    def sum_up(self) -> None:
        if self.count:
            complain(f"{self.count} {'row was' if self.count == 1 else 'rows were'} rejected")

    def exit(self) -> None:
        self.sum_up()
        if self.count:
            sys.exit(1)


def rows_in(file: Path, limits: Limits) -> Iterator[Row]:
    # A reader of its own, since Python aborts at exit if a thread still holds `sys.stdin`.
    is_stdin = str(file) == "-"
    with open(0, "rb", closefd=False) if is_stdin else file.open("rb") as stream:
        yield from read_rows(stream, limits)


def ready_batches(rows: Iterable[Row], most: int) -> Iterator[list[Row]]:
    """Batches of the rows that have arrived, so that a slow pipe's rows do not wait for later ones."""
    batch: list[Row] = []
    for row, is_latest in _read_ahead(rows, most):
        batch.append(row)
        if len(batch) == most or is_latest:
            yield batch
            batch = []


def scored_rows(pool: "Pool", rows: Iterable[Row]) -> Iterator[tuple[Row, "Outcome"]]:
    """In their order, each as soon as it is scored."""
    from groundstream.records import RawRecord

    def submitted() -> Iterator[tuple[Row, "Future[Outcome]"] | None]:
        for row in rows:
            yield row, pool.submit([RawRecord(row.payload, str(row.number))], lane="file")[0]
            yield from [None] * (len(row.payload) // _ROW_BYTES if isinstance(row.payload, bytes) else 0)

    for item, _ in _read_ahead(submitted(), _ROWS_AHEAD * pool.jobs):
        if item:
            yield item[0], item[1].result()


def _read_ahead(items: Iterable[Item], most: int) -> Iterator[tuple[Item, bool]]:
    """Each item, read in another thread, and whether no other is ready behind it."""
    waiting: queue.Queue[tuple[Item] | Exception | None] = queue.Queue(most)

    def read() -> None:
        try:
            for item in items:
                waiting.put((item,))
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    entry = waiting.get()
    while isinstance(entry, tuple):
        if waiting.empty():
            yield entry[0], True
            entry = waiting.get()
        else:
            item, entry = entry[0], waiting.get()
            yield item, not isinstance(entry, tuple)
    if entry:
        raise entry


def examples_in(
    files: Sequence[Path], limits: Limits, rejections: Rejections, scoring: ScoringSettings | None = None
) -> list["Example"]:
    """With `scoring`, a row whose checks pass the deadline or crash is rejected, so it cannot hang a long run."""
    from groundstream.fitting.datasets import read_examples

    examples: list[Example] = []
    names = [file.name for file in files]
    with _screening(scoring) as pool:
        for file in files:
            origin = file.name if names.count(file.name) == 1 else str(file)
            rows = rows_in(file, limits)
            for row, outcome in scored_rows(pool, rows) if pool else ((row, None) for row in rows):
                try:
                    if outcome and outcome.is_late:
                        raise RecordError("scoring_failed", "its checks did not end within --record-timeout")
                    if outcome and outcome.error and outcome.error.code == "scoring_failed":
                        raise outcome.error
                    examples += read_examples(row.read(), str(row.number), origin, limits)
                except RecordError as error:
                    rejections.add(file, row, error)
    if not examples:
        raise GroundstreamError(f"no assistant turn was found in {', '.join(map(str, files))}")
    return examples


def _screening(scoring: ScoringSettings | None) -> AbstractContextManager["Pool | None"]:
    from groundstream.jobs.pool import Pool

    if scoring is None or not scoring.record_timeout or scoring.jobs == 0:
        return nullcontext()
    return Pool.open("lexical", replace(scoring, judge=JudgeSettings(), redis_url=None), is_brief=True)
