"""The latest ids of a partition, kept in chunks so that saving a new one rewrites little."""

from collections.abc import Iterable, Iterator

from groundstream.monitor.state import SeenIds

_DIGITS = 16
_CHUNK_IDS = 125
REMEMBERED_IDS = 100_000


class Seen:
    def __init__(self, stored: Iterable[SeenIds], most: int = REMEMBERED_IDS) -> None:
        self._chunks = {chunk.number: chunk for chunk in sorted(stored, key=lambda chunk: chunk.number)}
        self._ids = {own for chunk in self._chunks.values() for own in _ids(chunk)}
        self._most = most
        self._changed: dict[int, None] = {}

    def add(self, digits: str) -> bool:
        """Whether it is new."""
        if (number := int(digits, 16)) in self._ids:
            return False
        self._ids.add(number)
        last = next(reversed(self._chunks.values()), None)
        if last is None or len(last.ids) >= _CHUNK_IDS * _DIGITS:
            last = SeenIds(number=last.number + 1 if last else 0)
            self._chunks[last.number] = last
        last.ids += digits
        self._changed[last.number] = None
        while len(self._ids) > self._most + _CHUNK_IDS:
            oldest = self._chunks.pop(next(iter(self._chunks)))
            self._ids.difference_update(_ids(oldest))
            self._changed[oldest.number] = None
        return True

    def take_changes(self) -> dict[str, SeenIds | None]:
        changed, self._changed = self._changed, {}
        return {f"ids/{number}": self._chunks.get(number) for number in changed}


def _ids(chunk: SeenIds) -> Iterator[int]:
    return (int(chunk.ids[at : at + _DIGITS], 16) for at in range(0, len(chunk.ids), _DIGITS))
