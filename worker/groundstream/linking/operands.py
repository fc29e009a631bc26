"""The numbers that belong together: a column, a record, a price with its quantity, or those that the user gave."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations, permutations

import numpy as np

from groundstream.evidence.dossier import cumulative
from groundstream.evidence.headers import is_cell
from groundstream.evidence.ledger import Ledger
from groundstream.values.types import Number

_QUANTITY_KEYS = frozenset("quantity qty count units nights".split())
_POINTED_AT = 10
_ASKED = 4
_ROW_NUMBERS = 6

_Groups = dict[tuple[object, ...], list[tuple[int, float]]]


def _as_series(groups: _Groups) -> list[tuple[int, list[float]]]:
    return [(own[0][0], [size for _, size in own]) for own in groups.values() if len(own) > 1]


@cumulative()
def _keyed_series(ledger: Ledger, first: int) -> list[tuple[int, list[float]]]:
    groups: _Groups = defaultdict(list)
    for position, number in ledger.numbers[ledger.numbers_from(first) :]:
        field = ledger.fields[position]
        if (path := field.fact.path) and not field.is_prose:
            owner, entry = ledger.owners[position], (position, number.signed_size)
            cell = path[-1] if is_cell(path) else None
            groups["column", owner, cell, *(step for step in path if isinstance(step, str))].append(entry)
            # An object's keys may be days or names, and then its values are a column.
            if isinstance(path[-2], str) if len(path) > 1 else not str(path[0]).islower():
                groups["parent", ledger.parents.item(position)].append(entry)
    return _as_series(groups)


@cumulative()
def _line_prices(ledger: Ledger, first: int) -> list[float]:
    fields, numbers = ledger.fields, ledger.numbers[ledger.numbers_from(first) :]
    counted = ((at, own) for at, own in numbers if fields[at].key and fields[at].key[-1] in _QUANTITY_KEYS)
    counts = {ledger.parents.item(at): own.size for at, own in counted}
    priced = ((ledger.parents.item(at), own) for at, own in (numbers if counts else ()) if "price" in fields[at].key)
    return [price.size * counts[record] for record, price in priced if record in counts]


class Operands:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    @cached_property
    def series(self) -> list[tuple[int, list[float]]]:
        """The values of one field across a list, or of one object's fields, each with its first field."""
        printed: _Groups = defaultdict(list)
        for rows in self._ledger.printed_tables:
            for row in rows:
                for cell, size in enumerate(row.sizes):
                    printed[rows[0].position, cell] += [] if size is None else [(row.position, size)]
        return _keyed_series(self._ledger) + _as_series(printed)

    @cached_property
    def sums(self) -> list[float]:
        return [abs(sum(sizes)) for _, sizes in self.series]

    @cached_property
    def asked(self) -> list[Number]:
        """The numbers in the user's last message and in the last call."""
        sheets = (*self._ledger.sheets_of("user")[-1:], *list(self._ledger.arguments.values())[-1:])
        fields = (field for sheet in sheets for field in sheet.fields)
        return [value for field in fields for value in field.values if isinstance(value, Number)][:_ASKED]

    @cached_property
    def line_prices(self) -> list[float]:
        return _line_prices(self._ledger)

    @cached_property
    def weighted_sums(self) -> list[float]:
        """One field times another, such as a price and its quantity, summed over a list."""
        ledger, products = self._ledger, defaultdict[tuple[object, ...], float](float)
        for row in self._rows.values():
            for (i, a), (j, b) in combinations(row, 2):
                products[ledger.owners[i], ledger.columns[i], ledger.columns[j]] += a * b
        return list(products.values())

    @cached_property
    def group_sums(self) -> list[tuple[frozenset[str], float]]:
        """One field summed across results, or over the rows that share a value, with the stems of that value."""
        ledger, totals = self._ledger, defaultdict[tuple[object, ...], list[float]](list)
        for position, number in ledger.numbers:
            if ledger.fields[position].fact.path:
                totals[frozenset(), ledger.columns[position]].append(number.size)
        for position, field in enumerate(ledger.fields):
            if isinstance(field.fact.value, str | bool) and not field.is_prose:
                for i, size in self._rows.get(ledger.parents[position], ()):
                    key = (ledger.owners[i], ledger.columns[i], ledger.columns[position], field.fact.value)
                    totals[frozenset(field.stems), *key].append(size)
        # A sum of one term is just another record's value.
        return [
            (key[0], sum(terms)) for key, terms in totals.items() if len(terms) > 1 and isinstance(key[0], frozenset)
        ]

    def pointed_at(self, relevance: np.ndarray, most: int = _POINTED_AT) -> list[tuple[int, Number]]:
        """Among equals the latest counts, as it is what the conversation has come to."""
        order = np.argsort(relevance[self._positions], kind="stable")[::-1][:most]
        return [self._ledger.numbers[i] for i in order]

    def together(
        self, relevance: np.ndarray, groups: np.ndarray, most: int = _POINTED_AT
    ) -> Iterator[tuple[float, float]]:
        """Pairs from one record or one column, as `groups` is the ledger's `parents` or its `columns`."""
        pairs = permutations(self.pointed_at(relevance, most), 2)
        return ((a.size, b.size) for (i, a), (j, b) in pairs if i == j or groups[i] == groups[j] >= 0)

    def beside(self, size: float) -> Iterator[list[float]]:
        """The numbers of each field or record that holds this one."""
        ledger = self._ledger
        for at in [at for at, held in ledger.numbers if held.size == size][:_POINTED_AT]:
            is_fellow = (self._positions == at) | (
                (ledger.parents[self._positions] == ledger.parents[at]) & (ledger.parents[at] >= 0)
            )
            yield [ledger.numbers[i][1].size for i in is_fellow.nonzero()[0][:_POINTED_AT]]

    @cached_property
    def _rows(self) -> dict[int, list[tuple[int, float]]]:
        rows = defaultdict(list)
        for position, number in self._ledger.numbers:
            if self._ledger.fields[position].fact.path:
                rows[self._ledger.parents[position]].append((position, number.size))
        return {parent: row[:_ROW_NUMBERS] for parent, row in rows.items()}

    @property
    def _positions(self) -> np.ndarray:
        return self._ledger.number_table[0]
