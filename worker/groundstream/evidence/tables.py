"""The collections in a turn's results, as rows: a list, a printed table, or an object of like things by name."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from groundstream.evidence.endings import LOOKS_UP, tool_words
from groundstream.evidence.ledger import Ledger
from groundstream.evidence.normalize import Path, json_path
from groundstream.evidence.sheet import key_words
from groundstream.facts import Fact
from groundstream.text.words import stem

_MAX_TABLES = 60
_MAX_FIELDS = 20_000
_NAMED_ROWS = 3


@dataclass(frozen=True)
class Table:
    ledger: Ledger
    owner: int
    path: Path
    # Each row's index or name, with the positions of its fields.
    rows: dict[str | int, range]

    @property
    def first(self) -> int:
        return next(iter(self.rows.values())).start

    @property
    def is_nested(self) -> bool:
        return any(isinstance(step, int) for step in self.path)

    @cached_property
    def about(self) -> set[str]:
        """The stems that say what its rows are: of its key and all its rows' names, and of its tool."""
        own = {stem(word) for step in self.path[-1:] if isinstance(step, str) for word in key_words(step)}
        # `light.porch` and `light.hall` are lights.
        names = [set(map(stem, key_words(name))) for name in islice(self.rows, _MAX_TABLES) if isinstance(name, str)]
        own |= set.intersection(*names) if len(names) > 1 else set()
        return own if self.is_nested else own | set(tool_words(self.ledger, self.owner)) - LOOKS_UP

    @cached_property
    def columns(self) -> dict[Path, dict[str | int, int]]:
        """For each path inside a row, the field that each row has there."""
        columns: dict[Path, dict[str | int, int]] = defaultdict(dict)
        for name, row in self.rows.items():
            for at in row:
                columns[(self.ledger.fields[at].fact.path or ())[len(self.path) + 1 :]][name] = at
        return columns

    def cite(self, value: object) -> Fact:
        return self.ledger.cite_computed(self.first, json_path(self.path), value)


def find_tables(ledger: Ledger) -> list[Table]:
    """The latest first, and within a result the outermost first."""
    tables: list[Table] = []
    for owner in reversed(range(len(ledger.evidence))):
        if ledger.evidence[owner].is_retrieved and len(ledger.sheets[owner].fields) <= _MAX_FIELDS:
            tables += [Table(ledger, owner, path, rows) for path, rows in ledger.of_piece(_collections, owner)]
        if len(tables) >= _MAX_TABLES:
            break
    return tables


def _collections(ledger: Ledger, owner: int) -> list[tuple[Path, dict[str | int, range]]]:
    start, children = ledger.starts[owner], defaultdict[tuple[int, Path], dict[str | int, range]](dict)
    for (document, path), run in ledger.sheets[owner].runs.in_order():
        if path:
            children[document, path[:-1]][path[-1]] = range(start + run.start, start + run.stop)
    outermost = sorted(((path, rows) for (_, path), rows in children.items()), key=lambda own: len(own[0]))
    found = (
        (path, rows)
        for path, rows in outermost
        if isinstance(next(iter(rows)), int) or _are_alike(ledger, rows, len(path) + 1)
    )
    return list(islice(found, _MAX_TABLES // 3))


def _are_alike(ledger: Ledger, rows: dict[str | int, range], depth: int) -> bool:
    """`{"Oslo": 4, "Graz": 7, "Cork": 2}` is a list with named items, and `{"id": 4, "name": "Ida"}` is none."""
    if all(str(name)[-1:].isdigit() and len(row) > 1 for name, row in rows.items()):
        return True
    shapes = {
        (
            tuple((ledger.fields[at].fact.path or ())[depth:] for at in row[:3]),
            isinstance(ledger.fields[row[0]].fact.value, str),
        )
        for row in rows.values()
    }
    are_names = not all(str(name).islower() for name in rows) or len(next(iter(rows.values()))) > 1
    return len(shapes) == 1 and len(rows) >= (_NAMED_ROWS - are_names)
