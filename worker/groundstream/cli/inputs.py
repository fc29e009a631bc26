"""Read the files that a command is given. A bad row is named, and the rest go on."""

import queue
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from groundstream.cli.terminal import complain
from groundstream.errors import GroundstreamError, RecordError
from groundstream.fitting.datasets import read_examples
from groundstream.fitting.examples import Example
from groundstream.formats.files import Row, read_rows
from groundstream.settings import Limits


class Rejections:
    def __init__(self) -> None:
        self.count = 0

    def add(self, file: Path, row: Row, error: RecordError) -> None:
        self.count += 1
        complain(f"{'standard input' if str(file) == '-' else file}, line {row.line}: {error}")

    def exit(self) -> None:
        if self.count:
            complain(f"{self.count} {'row was' if self.count == 1 else 'rows were'} rejected")
            sys.exit(1)


def rows_in(file: Path, limits: Limits) -> Iterator[Row]:
    # A reader of its own, since Python aborts at exit if a thread still holds `sys.stdin`.
    is_stdin = str(file) == "-"
    with open(0, "rb", closefd=False) if is_stdin else file.open("rb") as stream:
        yield from read_rows(stream, limits)


def ready_batches(rows: Iterable[Row], most: int) -> Iterator[list[Row]]:
    """Batches of the rows that have arrived, so that a slow pipe's rows do not wait for later ones."""
    waiting: queue.Queue[Row | BaseException | None] = queue.Queue(most)

    def read() -> None:
        try:
            for row in rows:
                waiting.put(row)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    batch: list[Row] = []
    while isinstance(item := waiting.get(), Row):
        batch.append(item)
        if len(batch) == most or waiting.empty():
            yield batch
            batch = []
    if batch:
        yield batch
    if item:
        raise item


def examples_in(files: Sequence[Path], limits: Limits, rejections: Rejections) -> list[Example]:
    examples: list[Example] = []
    names = [file.name for file in files]
    for file in files:
        origin = file.name if names.count(file.name) == 1 else str(file)
        for row in rows_in(file, limits):
            try:
                examples += read_examples(row.read(), str(row.number), origin, limits)
            except RecordError as error:
                rejections.add(file, row, error)
    if not examples:
        raise GroundstreamError(f"no assistant turn was found in {', '.join(map(str, files))}")
    return examples
