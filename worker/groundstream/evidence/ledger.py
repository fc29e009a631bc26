"""All of a turn's evidence as one numbered list of fields, searchable by value and by label."""

from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, compress, islice, repeat
from operator import add, contains, or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from groundstream.evidence.dossier import Dossier, cumulative, join_arrays, join_each
from groundstream.evidence.headers import is_cell
from groundstream.evidence.normalize import Fact as Leaf
from groundstream.evidence.normalize import json_path
from groundstream.evidence.packed import ByKey, Numbers, packed
from groundstream.evidence.packed import lookup_keys as lookup_keys
from groundstream.evidence.sheet import Field, Sheet, labels_of
from groundstream.facts import Fact
from groundstream.text.tables import Row, find_tables, find_tallies
from groundstream.values.types import Number
from groundstream.values.units import currencies_named, unit_named

Positions = NDArray[np.intp]
_NOWHERE: Positions = np.zeros(0, dtype=np.intp)
_Numbered = tuple[Positions, dict[Hashable, int]]
_QUOTED_CHARS = 500
_MAX_TABLE_LINES = 2000


class Ledger(Dossier):
    @cached_property
    @cumulative()
    def numbers(self, first: int) -> Numbers:
        found = Numbers(array("q"), [])
        for position, field in self.fields_from(first):
            for value in field.values:
                if type(value) is Number:
                    found.positions.append(position)
                    found.values.append(value)
        return found

    def numbers_from(self, first: int) -> int:
        """The place in `numbers` at which those of this piece begin."""
        return bisect_left(self.numbers.positions, self.starts[first])

    @cached_property
    def by_key(self) -> ByKey:
        return ByKey(self._keyed(), self.fields)

    @cumulative(join_each(lambda earlier, later: [*earlier, *later]))
    def _keyed(self, first: int) -> dict[Hashable, Sequence[int]]:
        found = defaultdict(list)
        for position, field in self.fields_from(first):
            for value in field.values:
                for key in () if type(value) is Number else lookup_keys(value):
                    found[key].append(position)
        return packed(found)

    def argument_words(self, owner: int) -> set[str]:
        return self.arguments[owner].words if owner in self.arguments else set()

    def holding(self, kind: type) -> Positions:
        """The fields of tool results that hold a value of this kind."""
        return self.total(Ledger._holding, join_arrays, kind)

    def _holding(self, first: int, kind: type) -> Positions:
        found = array("q")
        for at, field in self.returned_from(first):
            for value in field.values:
                if type(value) is kind:
                    found.append(at)
                    break
        return np.array(found, dtype=np.intp)

    def reach(self, label: str) -> Positions:
        """The fields that a label is about, in order."""
        return self.total(Ledger._reach, join_arrays, label) if label in self.labels else _NOWHERE

    def _reach(self, first: int, label: str) -> Positions:
        found: list[int] = []
        asking, starts = self._asked.get(label, ()), self.starts
        owners = _having(self._label_sets, label, first)
        for owner in sorted({*owners, *(own for own in asking if own >= first)}) if asking else owners:
            if owner in asking:
                found += range(starts[owner], starts[owner + 1])
            else:
                found += map(starts[owner].__add__, self.sheets[owner].positions(label))
        return np.array(found, dtype=np.intp)

    def postings(self, stem: str) -> Positions:
        """The fields that have a stem in their value or in their last three keys, in order.

        The fields of the calls' arguments count too. They are numbered after the others, in the order of `arguments`.
        """
        found = self.total(Ledger._postings, join_arrays, stem) if stem in self.known_words else _NOWHERE
        asked = self._argument_postings.get(stem)
        return np.concatenate([found, np.array(asked) + len(self.fields)]) if asked else found

    def _postings(self, first: int, stem: str) -> Positions:
        found: list[int] = []
        for owner in self.pieces_with(stem, first):
            found += map(self.starts[owner].__add__, _with_stem(self.sheets[owner], stem))
        return np.array(found, dtype=np.intp)

    def pieces_with(self, stem: str, first: int = 0) -> Iterator[int]:
        return _having(self._word_sets, stem, first)

    @cached_property
    @cumulative()
    def _word_sets(self, first: int) -> list[set[str]]:
        return [sheet.all_words for sheet in self.sheets[first:]]

    @cached_property
    @cumulative()
    def _label_sets(self, first: int) -> list[set[str]]:
        return [sheet.labels for sheet in self.sheets[first:]]

    @cached_property
    @cumulative(join_each(add))
    def _argument_postings(self, first: int) -> dict[str, list[int]]:
        found = defaultdict[str, list[int]](list)
        start = sum(len(sheet.fields) for owner, sheet in self.arguments.items() if owner < first)
        for _, sheet in self.arguments_from(first):
            for stem in {*sheet.postings, *sheet.key_postings}:
                found[stem] += map(start.__add__, _with_stem(sheet, stem))
            start += len(sheet.fields)
        return found

    def among(self, positions: Positions, others: Positions | list[int]) -> NDArray[np.bool_]:
        """As `np.isin`, which is slow on short arrays."""
        is_other = np.zeros(len(self.fields), dtype=bool)
        is_other[others] = True
        return is_other[positions]

    @cached_property
    @cumulative(or_)
    def labels(self, first: int) -> set[str]:
        """Those that reach a field."""
        asking = (owner for owner, _ in self.arguments_from(first) if self.sheets[owner].fields)
        asked = (self.of_piece(_asked_labels, owner) for owner in asking)
        return set[str]().union(*(sheet.labels for sheet in self.sheets[first:]), *asked)

    @cached_property
    @cumulative(join_each(or_))
    def _asked(self, first: int) -> dict[str, set[int]]:
        asked: dict[str, set[int]] = {}
        for owner, _ in self.arguments_from(first):
            for label in self.of_piece(_asked_labels, owner):
                asked.setdefault(label, set()).add(owner)
        return asked

    @cached_property
    def names(self) -> set[str]:
        """The keys of the returned names, and of those that tell two calls of one tool apart."""
        asked = [(label, owners) for label, owners in self._asked.items() if len(owners) == 1 and label[:5] == "name:"]
        calls = [piece.call.name if piece.call else None for piece in self.evidence] if asked else []
        tools = Counter(calls)
        telling = [label for label, (owner,) in asked if tools[calls[owner]] > 1]
        return self._returned_names.union(telling) if telling else self._returned_names

    @cached_property
    @cumulative(or_)
    def _returned_names(self, first: int) -> set[str]:
        return set[str]().union(*(sheet.names for sheet in self.sheets[first:]))

    @cached_property
    @cumulative(join_each(or_))
    def name_lengths(self, first: int) -> dict[str, set[int]]:
        """For each stem, how many words the `names` have that may begin with it."""
        asked = (self.of_piece(_asked_labels, owner) for owner, _ in self.arguments_from(first))
        lengths: dict[str, set[int]] = {}
        for key in chain.from_iterable((*asked, *(sheet.names for sheet in self.sheets[first:]))):
            if key.startswith("name:"):
                lengths.setdefault(key[5:].partition(" ")[0], set()).add(key.count(" ") + 1)
        return lengths

    @cached_property
    @cumulative(or_)
    def known_words(self, first: int) -> set[str]:
        """The stems of the evidence, of its keys and of the calls' arguments."""
        asked = (sheet for _, sheet in self.arguments_from(first))
        return set().union(*(sheet.all_words for sheet in (*self.sheets[first:], *asked)))

    @cached_property
    @cumulative(lambda earlier, later: tuple(map(join_arrays, earlier, later)))
    def number_table(self, first: int) -> tuple[Positions, NDArray[np.float64]]:
        """The position and the signed size of each of `numbers`."""
        numbers = self.numbers[self.numbers_from(first) :]
        return np.array(numbers.positions, np.intp), np.array([own.signed_size for own in numbers.values], float)

    @cached_property
    @cumulative(or_)
    def has_prose(self, first: int) -> bool:
        return any(field.is_prose for _, field in self.returned_from(first))

    @cached_property
    @cumulative(join_arrays)
    def is_single(self, first: int) -> NDArray[np.bool_]:
        """Fields that are one value, a range or a name, and not a text that happens to hold some."""
        fields = self.fields_from(first)
        return np.fromiter((not own.is_prose and (len(own.values) < 2 or own.is_single) for _, own in fields), bool)

    @cached_property
    def columns(self) -> Positions:
        """Equal for the same field of different records, and -1 for plain text."""
        return self._columns()[0]

    @cumulative(lambda earlier, later: _renumbered(*earlier, *later))
    def _columns(self, first: int) -> _Numbered:
        return _numbered(
            (
                (
                    len(path),
                    field.key,
                    is_item := isinstance(path[-1], int),
                    path[-1] if is_item and is_cell(path) else None,
                )
                if (path := field.fact.path)
                else None
                for _, field in self.fields_from(first)
            )
        )

    @cached_property
    @cumulative(lambda earlier, later: join_arrays(earlier, later + (later >= 0) * (earlier.max(initial=-1) + 1)))
    def parents(self, first: int) -> Positions:
        """Equal for the fields of one object or list, and -1 for plain text."""
        return np.concatenate([_NOWHERE, *self._parents_by_sheet(first)])

    def _parents_by_sheet(self, first: int) -> Iterator[NDArray[np.int32]]:
        count = 0
        for sheet in self.sheets[first:]:
            own, size = sheet.parents
            yield np.where(own < 0, own, own + count) if count and size else own
            count += size

    @cached_property
    @cumulative()
    def lists(self, first: int) -> list[tuple[int, tuple[Any, ...], int]]:
        """Each list in a result: its first field, its path and its length."""
        lengths: dict[tuple[int, int, tuple[Any, ...]], int] = {}
        for owner, sheet in enumerate(self.sheets[first:], first):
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
        return self.of_piece(_printed_tables, len(self.evidence) - 1) if self._ends_in_result else []

    @cached_property
    def tallies(self) -> list[tuple[int, dict[str, int]]]:
        """The tallies in the text of the last result, where that is what the answer follows."""
        return self.of_piece(_tallies, len(self.evidence) - 1) if self._ends_in_result else []

    @property
    def _ends_in_result(self) -> bool:
        return bool(self.evidence) and self.evidence[-1].kind == "result"

    @cached_property
    @cumulative(or_)
    def currency_fields(self, first: int) -> dict[int, frozenset[str]]:
        """Fields that name a currency and nothing else."""
        named = (
            (i, f) for i, f in self.fields_from(first) if 0 < len(f.stems) <= 2 and not f.fragments and f.fact.path
        )
        return {i: codes for i, field in named if (codes := currencies_named(field.fact.value.upper()))}

    @cached_property
    @cumulative(or_)
    def unit_fields(self, first: int) -> dict[int, str]:
        """The unit that an object's `unit` field gives its numbers, by parent."""
        named = ((i, f) for i, f in self.fields_from(first) if f.key in (("unit",), ("units",)) and f.stems)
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
        lines = text.splitlines()
        # An expanded row has a line for each cell.
        wanted = [cells, [str(own.value), *map(str, own.path[-1:])]] if own.path else [cells]
        return next((line for parts in wanted for line in lines if all(part in line for part in parts)), text).strip()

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


def _asked_labels(ledger: Ledger, owner: int) -> set[str]:
    """A period's last day, or one of a list of things that were asked for, names its own record and not them all."""
    returned = ledger.sheets[owner].labels
    return {
        label
        for field in ledger.arguments[owner].fields
        for value in field.values
        for label in labels_of(value)
        if label not in returned or not (label.startswith("date:") or _is_one_of_several(ledger, owner, field))
    }


def _is_one_of_several(ledger: Ledger, owner: int, field: Field) -> bool:
    path = field.fact.path or ()
    return (
        bool(path)
        and isinstance(path[-1], int)
        and (field.fact.document, (*path[:-1], 1)) in ledger.arguments[owner].runs
    )


def _printed_tables(ledger: Ledger, owner: int) -> list[list[Row]]:
    fields = enumerate(ledger.sheets[owner].fields, ledger.starts[owner])
    lines = ((at, line) for at, own in fields if own.is_prose for line in str(own.fact.value).splitlines())
    return list(find_tables(islice(lines, _MAX_TABLE_LINES)))


def _tallies(ledger: Ledger, owner: int) -> list[tuple[int, dict[str, int]]]:
    fields = enumerate(ledger.sheets[owner].fields, ledger.starts[owner])
    counting = ((at, own.fact.value) for at, own in fields if len(own.values) > 1 and len(own.stems) > 3)
    return [(at, tally) for at, text in counting for tally in find_tallies(text)]


def _having(sets: list[set[str]], member: str, first: int) -> Iterator[int]:
    return compress(range(first, len(sets)), map(contains, sets[first:], repeat(member)))


def _with_stem(sheet: Sheet, stem: str) -> Sequence[int]:
    in_values = sheet.postings.get(stem, ()) if stem in sheet.words else ()
    return sorted({*in_values, *sheet.key_postings.get(stem, ())}) if stem in sheet.key_words else in_values


def _numbered(groups: Iterable[Hashable | None]) -> _Numbered:
    numbers: dict[Hashable, int] = {}
    return np.fromiter(
        (-1 if own is None else numbers.setdefault(own, len(numbers)) for own in groups), np.intp
    ), numbers


def _renumbered(
    earlier: Positions, known: dict[Hashable, int], later: Positions, groups: dict[Hashable, int]
) -> _Numbered:
    numbers = known.copy()
    table = np.array([*(numbers.setdefault(own, len(numbers)) for own in groups), -1], np.intp)
    return join_arrays(earlier, table[later]), numbers
