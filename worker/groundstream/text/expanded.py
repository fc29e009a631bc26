"""Rows that a database client printed one column to a line, as psql's `\\x` and MySQL's `\\G` do."""

import re
from collections.abc import Iterator, Sequence

_OPENING = re.compile(r"\s*(?:[-─]\[ RECORD (?P<psql>\d+) \][-+─┬]*|\*{3,} (?P<mysql>\d+)\. row \*{3,})\s*")
_ENTRIES = {
    "psql": re.compile(r"\s*([^|│\s][^|│]{0,80})[|│](.*)"),
    "mysql": re.compile(r"\s*([^:\s][^:]{0,80}):(.*)"),
}

# For each of a row's lines, its column and value, or None where the line opens the row or goes on with a value.
ExpandedRow = dict[int, tuple[str, str] | None]


def expanded_tables(lines: Sequence[str]) -> Iterator[list[ExpandedRow]]:
    rows: list[ExpandedRow] = []
    entry = None
    for at, line in enumerate(lines):
        if opening := _OPENING.fullmatch(line):
            client = "psql" if opening["psql"] else "mysql"
            if rows and opening[client] == "1":
                yield rows
                rows = []
            entry = _ENTRIES[client]
            rows.append({at: None})
        elif entry and (found := entry.fullmatch(line)):
            rows[-1][at] = found[1].strip(), found[2].strip()
        elif entry and (line.lstrip().startswith(("|", "│")) or lines[at - 1].endswith((".", "!", "?"))):
            rows[-1][at] = None
        else:
            entry = None
    if rows:
        yield rows
