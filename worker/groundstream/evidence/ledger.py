"""All of a turn's evidence as one numbered list of fields, searchable by value and by label."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import accumulate, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from groundstream.evidence.headers import is_cell
from groundstream.evidence.normalize import Fact as Leaf
from groundstream.evidence.normalize import json_path, normalize
from groundstream.evidence.pieces import Piece, PieceKind
from groundstream.evidence.sheet import Field, Sheet, labels_of, sheet_of
from groundstream.facts import Fact
from groundstream.text.tables import Row, find_tables, find_tallies
from groundstream.values.types import Date, Identifier, Name, Number, Time, Value
from groundstream.values.units import currencies_named, unit_named

Positions = NDArray[np.intp]
_NOWHERE: Positions = np.zeros(0, dtype=np.intp)
_ARGUMENT_CHARS = 4000
_QUOTED_CHARS = 500
_MAX_TABLE_LINES = 2000


@lru_cache(maxsize=512)
def _argument_sheet(arguments: str) -> Sheet:
    return Sheet(normalize(arguments))


class Ledger:
    def __init__(self, evidence: tuple[Piece, ...]) -> None:
        self.evidence = evidence
        self.sheets = [sheet_of(piece) for piece in evidence]
        self.fields: list[Field] = [field for sheet in self.sheets for field in sheet.fields]
        sizes = [len(sheet.fields) for sheet in self.sheets]
        self.owners: list[int] = [owner for owner, size in enumerate(sizes) for _ in range(size)]
        self.starts: list[int] = [0, *accumulate(sizes)]
        self.is_retrieved = np.array([piece.is_retrieved for piece in evidence], dtype=bool).repeat(sizes)
        # What each answered call asked for. This says what its result is about.
        self.arguments = {
            owner: _argument_sheet(piece.call.arguments[:_ARGUMENT_CHARS])
            for owner, piece in enumerate(evidence)
            if piece.call and piece.call.arguments
        }
        self.numbers: list[tuple[int, Number]] = []
        self.by_key: dict[Hashable, list[tuple[int, Value]]] = defaultdict(list)
        self._of_kind: dict[type, array[int]] = defaultdict(lambda: array("i"))
        for position, field in enumerate(self.fields):
            for value in field.values:
                self._of_kind[type(value)].append(position)
                if isinstance(value, Number):
                    self.numbers.append((position, value))
                    continue
                for key in lookup_keys(value):
                    self.by_key[key].append((position, value))
        self._reaches: dict[str, Positions] = {}
        self._kinds: dict[type, Positions] = {}

    def sheets_of(self, *kinds: PieceKind) -> list[Sheet]:
        return [sheet for sheet, piece in zip(self.sheets, self.evidence, strict=True) if piece.kind in kinds]

    def argument_words(self, owner: int) -> set[str]:
        return self.arguments[owner].words if owner in self.arguments else set()

    def holding(self, kind: type) -> Positions:
        """The fields of tool results that hold a value of this kind."""
        if kind not in self._kinds:
            positions = np.unique(np.array(self._of_kind[kind], dtype=np.intp))
            self._kinds[kind] = positions[self.is_retrieved[positions]]
        return self._kinds[kind]

    def reach(self, label: str) -> Positions:
        """The fields that a label is about, in order."""
        if label not in self.labels:
            return _NOWHERE
        if label not in self._reaches:
            found: set[int] = set()
            for start, sheet in zip(self.starts, self.sheets, strict=False):
                for run in sheet.labels.get(label, ()):
                    found.update(range(start + run.start, start + run.stop))
            for owner in self._asked.get(label, ()):
                found.update(range(self.starts[owner], self.starts[owner + 1]))
            self._reaches[label] = np.array(sorted(found), dtype=np.intp)
        return self._reaches[label]

    def among(self, positions: Positions, others: Positions | list[int]) -> NDArray[np.bool_]:
        """As `np.isin`, which is slow on short arrays."""
        is_other = np.zeros(len(self.fields), dtype=bool)
        is_other[others] = True
        return is_other[positions]

    @cached_property
    def labels(self) -> set[str]:
        """Those that reach a field."""
        asked = (label for label, owners in self._asked.items() if any(self.sheets[own].fields for own in owners))
        return set(asked).union(*(sheet.labels for sheet in self.sheets))

    @cached_property
    def _asked(self) -> dict[str, set[int]]:
        asked = defaultdict(set)
        for owner, sheet in self.arguments.items():
            for label in (label for field in sheet.fields for value in field.values for label in labels_of(value)):
                # The last day of a period that was asked for names one of its days, and not the whole result.
                if not (label.startswith("date:") and label in self.sheets[owner].labels):
                    asked[label].add(owner)
        return asked

    @cached_property
    def names(self) -> set[str]:
        """The keys of the returned names, and of those that tell two calls of one tool apart."""
        tools = Counter(piece.call.name for piece in self.evidence if piece.call)
        repeated = {at for at, piece in enumerate(self.evidence) if piece.call and tools[piece.call.name] > 1}
        asked = (label for label, owners in self._asked.items() if len(owners) == 1 and owners <= repeated)
        return {key for key in (*self.by_key, *asked) if isinstance(key, str) and key.startswith("name:")}

    @cached_property
    def known_words(self) -> set[str]:
        """The stems of the evidence, of its keys and of the calls' arguments."""
        return set().union(*(sheet.all_words for sheet in (*self.sheets, *self.arguments.values())))

    @cached_property
    def number_table(self) -> tuple[Positions, NDArray[np.float64]]:
        """The position and the signed size of each of `numbers`."""
        positions = np.fromiter((at for at, _ in self.numbers), np.intp, len(self.numbers))
        return positions, np.fromiter((own.signed_size for _, own in self.numbers), float, len(self.numbers))

    @cached_property
    def has_prose(self) -> bool:
        return any(field.is_prose and self.is_retrieved[at] for at, field in enumerate(self.fields))

    @cached_property
    def is_single(self) -> NDArray[np.bool_]:
        """Fields that are one value, a range or a name, and not a text that happens to hold some."""
        return np.array([not field.is_prose and field.is_single for field in self.fields], dtype=bool)

    @cached_property
    def columns(self) -> Positions:
        """Equal for the same field of different records, and -1 for plain text."""
        return _numbered(
            (len(path), field.key, isinstance(path[-1], int), path[-1] if is_cell(path) else None)
            if (path := field.fact.path)
            else None
            for field in self.fields
        )

    @cached_property
    def parents(self) -> Positions:
        """Equal for the fields of one object or list, and -1 for plain text."""
        return _numbered(
            None if not field.fact.path else (owner, field.fact.document, field.fact.path[:-1])
            for owner, field in zip(self.owners, self.fields, strict=True)
        )

    @cached_property
    def lists(self) -> list[tuple[int, tuple[Any, ...], int]]:
        """Each list in a result: its first field, its path and its length."""
        lengths: dict[tuple[int, int, tuple[Any, ...]], int] = {}
        for owner, sheet in enumerate(self.sheets):
            for document, path in sheet.runs.containers if self.evidence[owner].is_retrieved else ():
                if path and isinstance(path[-1], int):
                    lengths[owner, document, path[:-1]] = path[-1] + 1
        return [
            (self.starts[owner] + self.sheets[owner].runs[document, path].start, path, length)
            for (owner, document, path), length in lengths.items()
        ]

    @cached_property
    def printed_tables(self) -> list[list[Row]]:
        """The tables in the text of the last result, where that is what the answer follows."""
        if not self.evidence or self.evidence[-1].kind != "result":
            return []
        texts = ((at, self.fields[at]) for at in range(self.starts[-2], self.starts[-1]))
        lines = ((at, line) for at, own in texts if own.is_prose for line in str(own.fact.value).splitlines())
        return list(find_tables(islice(lines, _MAX_TABLE_LINES)))

    @cached_property
    def tallies(self) -> list[tuple[int, dict[str, int]]]:
        """The tallies in the text of the last result, where that is what the answer follows."""
        if not self.evidence or self.evidence[-1].kind != "result":
            return []
        texts = ((at, self.fields[at]) for at in range(self.starts[-2], self.starts[-1]))
        counting = ((at, own.fact.value) for at, own in texts if len(own.values) > 1 and own.stems)
        return [(at, tally) for at, text in counting for tally in find_tallies(text)]

    @cached_property
    def currency_fields(self) -> dict[int, frozenset[str]]:
        """Fields that name a currency and nothing else."""
        named = ((i, f) for i, f in enumerate(self.fields) if f.fact.path and 0 < len(f.stems) <= 2)
        return {i: codes for i, field in named if (codes := currencies_named(field.fact.value.upper()))}

    @cached_property
    def unit_fields(self) -> dict[int, str]:
        """The unit that an object's `unit` field gives its numbers, by parent."""
        named = ((i, f) for i, f in enumerate(self.fields) if f.key in (("unit",), ("units",)) and f.stems)
        return {int(self.parents[i]): unit for i, field in named if (unit := unit_named(field.fact.value))}

    def cite(self, position: int) -> Fact:
        fact = self._as_returned(position)
        value = fact.value
        if isinstance(value, str):
            value = (self._printed_line(position) if fact.path and "\n" in value else value)[:_QUOTED_CHARS]
        return self.cite_computed(position, None if fact.path is None else json_path(fact.path), value)

    def _printed_line(self, position: int) -> str:
        """Of a returned text that was read as a table, the line that holds the field."""
        text, own = str(self._as_returned(position).value), self.fields[position].fact
        beside = np.flatnonzero(self.parents == self.parents[position]) if own.path else [position]
        cells = [str(self.fields[at].fact.value) for at in beside] if own.value != text else [text]
        return next((line for line in text.splitlines() if all(cell in line for cell in cells)), text).strip()

    def _as_returned(self, position: int) -> Leaf:
        owner = self.owners[position]
        return self.evidence[owner].content.facts[self.sheets[owner].origins[position - self.starts[owner]]]

    def cite_line(self, position: int, line: str) -> Fact:
        return replace(self.cite(position), value=line.strip()[:_QUOTED_CHARS])

    def cite_series(self, first: int, total: float) -> Fact:
        """A total, under the path that selects its terms."""
        path = self.fields[first].fact.path or ()
        if self.fields[first].is_prose:
            selector = json_path(path) if path else None
        elif any(isinstance(step, int) for step in path):
            selector = "$" + "".join("[*]" if isinstance(step, int) else json_path((step,))[1:] for step in path)
            selector = f"{selector[:-3]}[{path[-1]}]" if is_cell(path) else selector
        else:
            selector = json_path(path[:-1]) + ".*"
        return self.cite_computed(first, selector, int(total) if total.is_integer() else total)

    def cite_computed(self, position: int, path: str | None, value: Any) -> Fact:
        # Text keeps the path that it was returned under, whatever keys the checks gave to its lines and cells.
        returned = self._as_returned(position).path
        if returned is None or returned != self.fields[position].fact.path:
            path = None if returned is None else json_path(returned)
        piece, field = self.evidence[self.owners[position]], self.fields[position]
        parent = json_path(field.fact.path[:-1]) if field.fact.path else position
        record = f"{piece.source}:{field.fact.document}:{parent}"
        label = " ".join(field.key) if returned else ""
        return Fact(piece.source, path, value, label, record, piece.call.name if piece.call else None)


def lookup_keys(value: Value) -> list[Hashable]:
    match value:
        case Date():
            return [("month", day.month) for day in value.days]
        case Time():
            return [("minute", minute) for minute in value.minutes]
        case Identifier() | Name():
            return [value.key]
    return []


def _numbered(groups: Iterable[Hashable | None]) -> Positions:
    numbers: dict[Hashable, int] = {}
    return np.fromiter((-1 if own is None else numbers.setdefault(own, len(numbers)) for own in groups), np.intp)
