"""Give keys to the cells of a table that a tool printed under a header, so that its rows are records like any other."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from groundstream.evidence.normalize import Fact
from groundstream.text.expanded import expanded_tables
from groundstream.text.tables import headed_tables

_MAX_CHARS = 400_000


def with_cells(facts: Sequence[Fact]) -> Iterator[tuple[int, Fact]]:
    """Each fact with the position of the one that it comes from. A row of a table gives way to its cells."""
    for (document, is_text), run in groupby(enumerate(facts), lambda own: (own[1].document, own[1].path is None)):
        if is_text:
            lines = [(at, fact.value) for at, fact in run]
            yield from _tabulated(lines, Fact(document, None, ""))
            continue
        for at, fact in run:
            is_printed = isinstance(fact.value, str) and fact.value.count("\n") > 1 and len(fact.value) < _MAX_CHARS
            lines = [(at, line) for line in fact.value.splitlines()] if is_printed else []
            has_table = any(_tables([line for _, line in lines]))
            yield from _tabulated(lines, fact) if has_table else [(at, fact)]


def _tables(lines: list[str]) -> Iterator[dict[int, list[tuple[int, str, str]]]]:
    """For each table, the cells on each of its lines: their row, key and text."""
    taken: set[int] = set()
    for rows in expanded_tables(lines):
        taken.update(*rows)
        yield {line: [(index, *cell)] for index, row in enumerate(rows) for line, cell in row.items() if cell}
    for header, cells in headed_tables(["" if at in taken else line for at, line in enumerate(lines)]):
        yield {
            line: [(index, key, own) for key, own in zip(header, row, strict=True)]
            for index, (line, row) in enumerate(cells.items())
        }


def _tabulated(lines: list[tuple[int, str]], whole: Fact) -> Iterator[tuple[int, Fact]]:
    cells: dict[int, list[Fact]] = {}
    for number, by_line in enumerate(_tables([line for _, line in lines])):
        # The marks tell tables apart, and hold no word.
        table = (*(whole.path or ()), f"{number:b}".replace("0", "=").replace("1", "#"))
        for line, own in by_line.items():
            cells[line] = [Fact(whole.document, (*table, index, key), text) for index, key, text in own]
    for line, (at, text) in enumerate(lines):
        yield from ((at, fact) for fact in cells.get(line) or [Fact(whole.document, None, text)])
