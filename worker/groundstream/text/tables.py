"""Tables that a tool printed as text: CSV, Markdown, or columns lined up with spaces."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

_JOINTS = (re.compile(r" *[|\t] *"), re.compile(" +"))
_IS_TABULAR = re.compile(r"[|\t]|\S  +\S")
# A comma beside a letter, with no space after it, is not prose and parts no thousands.
_CSV_COMMA = re.compile(r'[A-Za-z"],\S|\S,[A-Za-z"]')
_QUOTED_OR_COMMA = re.compile(r'("[^"]*")|,')
_FIGURE = re.compile(r"[-+$€£]?(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?) ?[%A-Za-z]{0,3}")


class Row(NamedTuple):
    position: int
    line: str
    cells: list[str]
    # One for each cell, and None where the cell is no figure.
    sizes: list[float | None]


def with_csv_parted(text: str) -> str:
    """A text of the same length, in which `Acme,14,520` holds two numbers."""
    if not _CSV_COMMA.search(text):
        return text
    lines = text.splitlines(keepends=True)
    return "".join(
        _QUOTED_OR_COMMA.sub(lambda match: match[1] or "|", line) if _is_csv(line) else line for line in lines
    )


def find_tables(lines: Iterable[tuple[int, str]]) -> Iterator[list[Row]]:
    """Runs of lines that have a figure, and as many cells as each other."""
    rows = (_row(position, line) for position, line in lines)
    for width, run in groupby(rows, lambda row: len(row.cells) if any(size is not None for size in row.sizes) else 0):
        if width > 1 and len(table := list(run)) > 1:
            yield table


def _is_csv(line: str) -> bool:
    return ", " not in line and bool(_CSV_COMMA.search(line))


def _row(position: int, line: str) -> Row:
    text = with_csv_parted(line).strip(" |")
    joint = next((joint for joint in _JOINTS if joint.search(text)), None) if _IS_TABULAR.search(text) else None
    cells = [cell.strip('"') for cell in joint.split(text)] if joint else []
    figures = map(_FIGURE.fullmatch, cells)
    return Row(position, line, cells, [float(figure[1].replace(",", "")) if figure else None for figure in figures])
