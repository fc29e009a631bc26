"""Tables of a ledger's values that make their entries on demand, since a large result has hundreds of thousands."""

from array import array
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, overload

from groundstream.evidence.fields import Field
from groundstream.values.types import Date, Identifier, Name, Number, Time, Value

Key = TypeVar("Key")

_FEW_KEYS = 2000


def packed(lists: dict[Key, list[int]]) -> dict[Key, Sequence[int]]:
    """A list of positions takes ten times the room of an array, which matters only in a large table.

    Such a table is emptied.
    """
    if len(lists) <= _FEW_KEYS:
        return dict(lists)
    found: dict[Key, Sequence[int]] = dict(lists)
    while lists:
        key, own = lists.popitem()
        found[key] = tuple(own) if len(own) < 2 else array("i", own)
    return found


def lookup_keys(value: Value) -> list[Hashable]:
    if isinstance(value, (Identifier, Name)):
        return [value.key]
    if isinstance(value, Date):
        return [("month", day.month) for day in value.days]
    return [("minute", minute) for minute in value.minutes] if isinstance(value, Time) else []


class Numbers(Sequence[tuple[int, Number]]):
    """Each number with the position of its field."""

    def __init__(self, positions: "array[int]", values: list[Number]) -> None:
        self.positions, self.values = positions, values

    @overload
    def __getitem__(self, index: int) -> tuple[int, Number]: ...
    @overload
    def __getitem__(self, index: slice) -> "Numbers": ...
    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Numbers(self.positions[index], self.values[index])
        return self.positions[index], self.values[index]

    def __iter__(self) -> Iterator[tuple[int, Number]]:
        return zip(self.positions, self.values, strict=True)

    def __len__(self) -> int:
        return len(self.values)

    def __add__(self, later: "Numbers") -> "Numbers":
        return Numbers(self.positions + later.positions, self.values + later.values)


class ByKey(Mapping[Hashable, list[tuple[int, Value]]]):
    """The values that have each of the `lookup_keys`, with the positions of their fields."""

    def __init__(self, positions: Mapping[Hashable, Sequence[int]], fields: Sequence[Field]) -> None:
        self._positions, self._fields = positions, fields

    def __getitem__(self, key: Hashable) -> list[tuple[int, Value]]:
        found: list[tuple[int, Value]] = []
        for at, count in Counter(self._positions[key]).items():
            values = self._fields[at].values
            if len(values) == 1:
                found += [(at, values[0])] * count
            else:
                found += [(at, value) for value in values for own in lookup_keys(value) if own == key]
        return found

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)
