"""How long work reports that it is moving, without knowing who is watching."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Track(Protocol):
    def __call__(self, items: Iterable[Item], what: str, total: int | None = None) -> Iterable[Item]: ...


def untracked(items: Iterable[Item], what: str, total: int | None = None) -> Iterable[Item]:
    return items
