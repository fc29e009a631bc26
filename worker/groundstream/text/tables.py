"""Tables that a tool printed as text: CSV, Markdown, columns lined up with spaces, or a tally on one line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from groundstream.text.words import stem

_JOINTS = (re.compile(r" *[|\t] *"), re.compile(" +"))
_IS_TABULAR = re.compile(r"[|\t]|\S  +\S")
# A comma beside a letter, with no space after it, is not prose and parts no thousands.
_CSV_COMMA = re.compile(r'[A-Za-z"],\S|\S,[A-Za-z"]')
_QUOTED_OR_COMMA = re.compile(r'("[^"]*")|,')
_FIGURE = re.compile(r"[-+$€£]?(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?) ?[%A-Za-z]{0,3}")
_RULE = re.compile(r"[-=+|:\s]+")
_GAP = re.compile(r"\t| {2,}")
_MAX_HEADING_CHARS = 40
_ENTRY = r"(?<![\w.,])(\d{1,9}) (?:[a-z]+ )?([a-z]{3,})(?:\([+-]\))?"
_TALLY = re.compile(rf"(?:{_ENTRY}[,;] ){{1,8}}{_ENTRY}(?=$|[\n.)]| in \d| =)")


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


def find_tallies(text: str) -> Iterator[dict[str, int]]:
    """Each `1 failed, 47 passed`, by the stems of its words."""
    for tally in _TALLY.finditer(text):
        yield {stem(word): int(count) for count, word in re.findall(_ENTRY, tally[0])}


def headed_tables(lines: Sequence[str]) -> Iterator[tuple[list[str], dict[int, list[str]]]]:
    """Each header, with the cells of the rows under it by their line."""
    start = 0
    while start < len(lines) - 2:
        header, rows = _cells(lines[start]), dict[int, list[str]]()
        is_header = len(set(header)) == len(header) > 1 and all(map(_is_heading, header))
        for at in range(start + 1, len(lines)) if is_header else ():
            if _RULE.fullmatch(lines[at]):
                continue
            cells = _cells(lines[at])
            # A cell that fills its column leaves one space before the next.
            cells = cells if len(cells) == len(header) or not _GAP.search(lines[at]) else lines[at].split()
            if len(cells) != len(header):
                break
            rows[at] = cells
        if is_table := len(rows) > 1 and any(char.isdigit() for cells in rows.values() for char in "".join(cells)):
            yield header, rows
        start = max(rows) + 1 if is_table else max(start + 1, *rows, 0)


def _cells(line: str) -> list[str]:
    text = with_csv_parted(line).strip()
    parts = text.strip("|").split("|") if "|" in text else _GAP.split(text)
    return [part.strip(' "') for part in parts]


def _is_heading(cell: str) -> bool:
    return len(cell) <= _MAX_HEADING_CHARS and not cell[:1].isdigit() and ":" not in cell and "=" not in cell


def _is_csv(line: str) -> bool:
    return ", " not in line and bool(_CSV_COMMA.search(line))


def _row(position: int, line: str) -> Row:
    text = with_csv_parted(line).strip(" |")
    joint = next((joint for joint in _JOINTS if joint.search(text)), None) if _IS_TABULAR.search(text) else None
    cells = [cell.strip('"') for cell in joint.split(text)] if joint else []
    figures = map(_FIGURE.fullmatch, cells)
    return Row(position, line, cells, [float(figure[1].replace(",", "")) if figure else None for figure in figures])
