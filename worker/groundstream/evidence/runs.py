"""Runs of a sheet's fields, by path and by label, in forms that stay small for half a million fields."""

from array import array
from collections.abc import ItemsView, Iterator, Mapping, Sequence
from itertools import groupby

from groundstream.evidence.normalize import Fact, Path

Container = tuple[int, Path]


class Runs(Mapping[Container, range]):
    """The fields under each path, in document order. Most paths end at one keyed field, and those are not stored."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self._facts = facts
        # Each object, list and list item.
        self.containers = _containers(facts)

    def __getitem__(self, place: Container) -> range:
        if place in self.containers:
            return self.containers[place]
        document, path = place
        for at in self.containers.get((document, path[:-1]), ()):
            if self._facts[at].path == path:
                return range(at, at + 1)
        raise KeyError(place)

    def __iter__(self) -> Iterator[Container]:
        return (place for place, _ in self.in_order())

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def items(self) -> ItemsView[Container, range]:
        return _Items(self)

    def in_order(self) -> Iterator[tuple[Container, range]]:
        reached = 0
        for place, run in self.containers.items():
            yield from self._leaves(reached, run.start)
            yield place, run
            reached = run.start
        yield from self._leaves(reached, len(self._facts))

    def _leaves(self, start: int, stop: int) -> Iterator[tuple[Container, range]]:
        for at in range(start, stop):
            document, path, _ = self._facts[at]
            if path and isinstance(path[-1], str):
                yield (document, path), range(at, at + 1)


class _Items(ItemsView[Container, range]):
    _mapping: Runs

    def __iter__(self) -> Iterator[tuple[Container, range]]:
        return self._mapping.in_order()


class Labels(Mapping[str, list[range]]):
    """The runs of fields that each label is about. Their bounds are packed, as a key may label 100,000."""

    def __init__(self, bounds: dict[str, "array[int]"]) -> None:
        self._bounds = bounds

    def __getitem__(self, label: str) -> list[range]:
        bounds = self._bounds[label]
        return list(map(range, bounds[::2], bounds[1::2]))

    def __contains__(self, label: object) -> bool:
        return label in self._bounds

    def __iter__(self) -> Iterator[str]:
        return iter(self._bounds)

    def __len__(self) -> int:
        return len(self._bounds)


def _containers(facts: Sequence[Fact]) -> dict[Container, range]:
    """Facts come in document order, so whatever lies under one path is one run of them."""
    runs: dict[Container, range] = {}
    start = 0
    for place, members in groupby(facts, _innermost):
        stop = start + len(list(members))
        for container in [(place[0], place[1][:depth]) for depth in range(len(place[1]) + 1)] if place else ():
            runs[container] = range(runs[container].start if container in runs else start, stop)
        start = stop
    return runs


def _innermost(fact: Fact) -> Container | None:
    document, path, _ = fact
    return None if path is None else (document, path[:-1] if path and isinstance(path[-1], str) else path)
