"""Runs of a sheet's fields, by path and by label, in forms that stay small for half a million fields."""

from array import array
from collections.abc import ItemsView, Iterator, Mapping, Sequence
from itertools import chain, groupby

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


class Labels:
    """The fields that each label is about: some one by one, and some as whole runs."""

    def __init__(self, points: dict[str, "array[int]"], runs: dict[str, list[range]]) -> None:
        self._points, self._runs = points, runs

    def names(self) -> Iterator[str]:
        return chain(self._points, self._runs)

    def positions(self, label: str) -> list[int]:
        found = sorted(chain(self._points.get(label, ()), *dict.fromkeys(self._runs.get(label, ()))))
        return [at for at, _ in groupby(found)]


def _containers(facts: Sequence[Fact]) -> dict[Container, range]:
    """Facts come in document order, so whatever lies under one path is one run of them."""
    runs: dict[Container, range] = {}
    # The containers around the last fact, each with its first field.
    opened: list[tuple[Container, int]] = []
    last_document, last = -1, None
    for at, (document, path, _) in enumerate(chain(facts, [Fact(-1, None, None)])):
        inner = path[:-1] if path and type(path[-1]) is str else path
        if inner == last and document == last_document:
            continue
        while opened and (inner is None or opened[-1][0] != (document, inner[: len(opened) - 1])):
            container, start = opened.pop()
            runs[container] = range(start, at)
        for depth in () if inner is None else range(len(opened), len(inner) + 1):
            container = (document, inner[:depth] if inner else ())
            # An object that repeats a key comes back to its path.
            opened.append((container, runs.setdefault(container, range(at, at)).start))
        last_document, last = document, inner
    return runs
