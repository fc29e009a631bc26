"""A conversation's evidence, laid out so that each turn adds to what the turn before it worked out."""

import threading
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, wraps
from itertools import chain, repeat
from operator import add
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from groundstream.evidence.normalize import normalize
from groundstream.evidence.pieces import Piece, PieceKind
from groundstream.evidence.sheet import CACHED_WORDS, Field, Sheet, sheet_of

Total = TypeVar("Total")
Own = TypeVar("Own", bound="Dossier")
Join = Callable[[Any, Any], Any]

_ARGUMENT_CHARS = 4000
_MAX_NEW_PIECES = 64
_CHARS_IN_A_WORD = 100


@dataclass
class _Layout:
    evidence: tuple[Piece, ...] = ()
    sheets: list[Sheet] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)
    starts: list[int] = field(default_factory=lambda: [0])
    is_retrieved: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, dtype=bool))
    arguments: dict[int, Sheet] = field(default_factory=dict)
    # What is known of the first so many pieces. Later turns share these very objects.
    notes: list[dict[Hashable, Any]] = field(default_factory=lambda: [{}])
    # For each total, the number of pieces that it was last worked out for. This is shared too, and is only a hint.
    reached: dict[Hashable, int] = field(default_factory=dict)
    size: int = 0

    def followed_by(self, pieces: tuple[Piece, ...]) -> "_Layout":
        sheets, first = [sheet_of(piece) for piece in pieces], len(self.evidence)
        sizes, starts = [len(sheet.fields) for sheet in sheets], self.starts.copy()
        for size in sizes:
            starts.append(starts[-1] + size)
        is_retrieved = np.array([piece.is_retrieved for piece in pieces], dtype=bool).repeat(sizes)
        asked = {
            owner: _argument_sheet(piece.call.arguments[:_ARGUMENT_CHARS])
            for owner, piece in enumerate(pieces, first)
            if piece.call and piece.call.arguments
        }
        # A piece keeps its whole text, though most of that may be a picture with no words.
        held = sum(len(piece.content.text) + len(piece.call.arguments if piece.call else "") for piece in pieces)
        return _Layout(
            self.evidence + pieces,
            self.sheets + sheets,
            [*self.fields, *chain.from_iterable(sheet.fields for sheet in sheets)],
            [*self.owners, *chain.from_iterable(map(repeat, range(first, first + len(pieces)), sizes))],
            starts,
            np.concatenate([self.is_retrieved, is_retrieved]),
            self.arguments | asked,
            self.notes + [{} for _ in pieces],
            self.reached,
            self.size + sum(sheet.size for sheet in (*sheets, *asked.values())) + held // _CHARS_IN_A_WORD,
        )


class _Layouts:
    """The latest layout of each recent conversation. One that is too large to keep is found while it is in use."""

    def __init__(self) -> None:
        self._alive = WeakValueDictionary[tuple[str, ...], _Layout]()
        self._kept = LRUCache[tuple[str, ...], _Layout](CACHED_WORDS, getsizeof=lambda layout: layout.size)
        self._lock = threading.Lock()

    def of(self, evidence: tuple[Piece, ...]) -> _Layout:
        keys = tuple([piece.key for piece in evidence])
        with self._lock:
            earlier = self._longest(keys, evidence)
        count = len(earlier.evidence)
        layout = earlier if count == len(evidence) else earlier.followed_by(evidence[count:])
        with self._lock:
            self._kept.pop(keys[:count], None)
            self._alive[keys] = layout
            if 0 < layout.size <= CACHED_WORDS:
                self._kept[keys] = layout
        return layout

    def _longest(self, keys: tuple[str, ...], evidence: tuple[Piece, ...]) -> _Layout:
        for count in range(len(keys), max(0, len(keys) - _MAX_NEW_PIECES), -1):
            # A key stands for a text, which another call may have returned too.
            if (found := self._alive.get(keys[:count])) and found.evidence == evidence[:count]:
                return found
        return _Layout()


_LAYOUTS = _Layouts()


@lru_cache(maxsize=512)
def _argument_sheet(arguments: str) -> Sheet:
    return Sheet(normalize(arguments))


class Dossier:
    """The fields of all the pieces, numbered in order. Turns share these lists and totals, so none may be changed."""

    def __init__(self, evidence: tuple[Piece, ...]) -> None:
        self._layout = layout = _LAYOUTS.of(evidence)
        self.evidence, self.sheets, self.fields = evidence, layout.sheets, layout.fields
        self.owners, self.starts, self.is_retrieved = layout.owners, layout.starts, layout.is_retrieved
        # What each answered call asked for. This says what its result is about.
        self.arguments = layout.arguments

    def sheets_of(self, *kinds: PieceKind, first: int = 0) -> list[Sheet]:
        pieces = zip(self.sheets[first:], self.evidence[first:], strict=True)
        return [sheet for sheet, piece in pieces if piece.kind in kinds]

    def fields_from(self, first: int) -> Iterator[tuple[int, Field]]:
        """The fields of this piece and the later ones, with their positions."""
        start = self.starts[first]
        return enumerate(self.fields[start:] if start else self.fields, start)

    def returned_from(self, first: int) -> Iterator[tuple[int, Field]]:
        """The same, of results and sources alone."""
        owners = (owner for owner in range(first, len(self.sheets)) if self.evidence[owner].is_retrieved)
        return chain.from_iterable(enumerate(self.sheets[owner].fields, self.starts[owner]) for owner in owners)

    def arguments_from(self, first: int) -> list[tuple[int, Sheet]]:
        return [(owner, self.arguments[owner]) for owner in range(first, len(self.sheets)) if owner in self.arguments]

    def total(self: Own, part: Callable[..., Total], join: Join, *given: Hashable) -> Total:
        """See `cumulative`."""
        notes, key = self._layout.notes, (part, given)
        total: Total | None = notes[-1].get(key)
        if total is not None:
            return total
        first = self._layout.reached.get(key, 0)
        # It moves on with the conversation, or memory would grow with the square of the turns.
        earlier = notes[first].pop(key, None) if 0 < first < len(notes) else None
        whole: Total = part(self, 0, *given) if earlier is None else join(earlier, part(self, first, *given))
        notes[-1][key], self._layout.reached[key] = whole, len(notes) - 1
        return whole

    def of_piece(self: Own, read: Callable[[Own, int], Total], owner: int) -> Total:
        """What `read` says of one piece, worked out once for the whole conversation."""
        notes = self._layout.notes[owner + 1]
        if read not in notes:
            notes[read] = read(self, owner)
        found: Total = notes[read]
        return found


def cumulative(join: Join = add) -> Callable[[Callable[[Own, int], Total]], Callable[[Own], Total]]:
    """Make a function of a whole ledger from one that reads the pieces from `first` on.

    Each turn then reads only its new pieces, and `join` makes a new total of the earlier one and theirs. So what is
    said of a piece must not depend on later pieces, and must not refer to the ledger.
    """

    def decorate(part: Callable[[Own, int], Total]) -> Callable[[Own], Total]:
        return wraps(part)(lambda ledger: ledger.total(part, join))

    return decorate


def join_arrays(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    return np.concatenate([earlier, later]) if len(later) else earlier


def join_each(join: Join) -> Join:
    """For mappings, whose values under one key are joined."""

    def joined(earlier: Mapping[Hashable, Any], later: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        return {**earlier, **{key: join(earlier[key], own) if key in earlier else own for key, own in later.items()}}

    return joined
