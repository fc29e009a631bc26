"""Tables that a tool printed as text: CSV, Markdown, columns lined up with spaces, or a tally on one line."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Literal, NamedTuple

from groundstream.text.words import stem

# A comma beside a letter, with no space after it, is not prose and parts no thousands.
_CSV_COMMA = re.compile(r'(?:[^\W\d_]|"),\S|\S,(?:[^\W\d_]|")')
_CSV_SEMICOLON = re.compile(r"\S;\S")
_SPACED = re.compile(r"\S  +\S")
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
    if text.count(",") == text.count(", ") or not _CSV_COMMA.search(text):
        return text
    lines = text.splitlines(keepends=True)
    return "".join(_parted(line) if _is_csv(line, ",") else line for line in lines)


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
        # The header says how its rows are delimited, since `2024,100,250` alone does not.
        delimiter = _delimiter(lines[start])
        if not delimiter and "  " not in lines[start] and "\t" not in lines[start]:
            start += 1
            continue
        header, rows = _cells(lines[start], delimiter), dict[int, list[str]]()
        is_header = len(set(header)) == len(header) > 1 and all(map(_is_heading, header))
        first = start + 1
        if is_header and not delimiter:
            header, first = _with_index(header, lines, first)
        for at in range(first, len(lines)) if is_header else ():
            if _RULE.fullmatch(lines[at]):
                continue
            cells = _cells(lines[at], delimiter)
            if len(cells) != len(header) and delimiter == "\t":
                cells = _cells(lines[at], None)
            # A cell that fills its column leaves one space before the next.
            cells = cells if len(cells) == len(header) or not _GAP.search(lines[at]) else lines[at].split()
            if len(cells) != len(header):
                break
            rows[at] = cells
        if is_table := len(rows) > 1 and any(char.isdigit() for cells in rows.values() for char in "".join(cells)):
            yield header, rows
        start = max(rows) + 1 if is_table else max(start + 1, *rows, 0)


def _with_index(header: list[str], lines: Sequence[str], first: int) -> tuple[list[str], int]:
    """A data frame prints its index under no heading, or names it on a line of its own. Gives the first row too."""
    name, *others = _cells(lines[first], None)
    is_named = not others and _is_heading(name) and name not in header and not _RULE.fullmatch(name)
    widths = [len(_cells(line, None)) for line in lines[first + is_named : first + is_named + 2]]
    if widths != [len(header) + 1] * 2:
        return header, first
    return [name if is_named else "#", *header], first + is_named


def _delimiter(line: str) -> str | None:
    """None for columns that are lined up with spaces, and for a line that has none."""
    if "|" in line:
        return "|"
    if "\t" in line:
        return None if "\t\t" in line or _SPACED.search(line) else "\t"
    return ";" if _is_csv(line, ";") else "," if _is_csv(line, ",") else None


def _cells(line: str, delimiter: str | None) -> list[str]:
    text = line.strip().strip("|") if delimiter == "|" else line.strip(" \r\n" if delimiter else None)
    parts = _fields(text, delimiter) if delimiter else _GAP.split(text)
    return [part.strip().strip('"') for part in parts]


def _fields(line: str, delimiter: str) -> list[str]:
    quoting: Literal[0, 3] = csv.QUOTE_NONE if delimiter == "|" else csv.QUOTE_MINIMAL
    try:
        return next(csv.reader([line], delimiter=delimiter, quoting=quoting, skipinitialspace=True)) or [""]
    except csv.Error:
        return [line]


def _parted(line: str) -> str:
    parts = iter(line.split(","))
    return "|".join(",".join(islice(parts, field.count(",") + 1)) for field in _fields(line, ","))


def _is_heading(cell: str) -> bool:
    return len(cell) <= _MAX_HEADING_CHARS and not cell[:1].isdigit() and ":" not in cell and "=" not in cell


def _is_csv(line: str, delimiter: str) -> bool:
    if delimiter not in line:
        return False
    # Prose has a space after its commas. A quoted cell may have one too.
    if any(f"{delimiter} " in unquoted for unquoted in line.split('"')[::2]):
        return False
    return bool((_CSV_COMMA if delimiter == "," else _CSV_SEMICOLON).search(line))


def _row(position: int, line: str) -> Row:
    delimiter = _delimiter(line) or ("\t" if "\t" in line else None)
    cells = _cells(line, delimiter) if delimiter else line.split() if _SPACED.search(line) else []
    figures = map(_FIGURE.fullmatch, cells)
    return Row(position, line, cells, [float(figure[1].replace(",", "")) if figure else None for figure in figures])
