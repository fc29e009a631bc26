"""Remember what a model made of an input, since agents say the same of the same facts over and over."""

import hashlib
import threading
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

import numpy as np
from cachetools import LRUCache

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each entry is a digest and a few numbers for each word, so these take some tens of megabytes.
_ENTRIES = 50_000


class Recall(Generic[Result]):
    """It keeps no text."""

    def __init__(self) -> None:
        self._results, self._lock = LRUCache[bytes, Result](_ENTRIES), threading.Lock()

    def run(
        self, items: Sequence[Item], keys: Sequence[bytes], read: Callable[[list[Item]], Sequence[Result]]
    ) -> list[Result]:
        """`read` is given each unknown input once."""
        with self._lock:
            found = {key: self._results[key] for key in keys if key in self._results}
        if unknown := {key: item for key, item in zip(keys, items, strict=True) if key not in found}:
            found |= zip(unknown, read(list(unknown.values())), strict=True)
            with self._lock:
                self._results.update((key, found[key]) for key in unknown)
        return [found[key] for key in keys]


def key_of(*parts: str | np.ndarray) -> bytes:
    digest = hashlib.blake2b(digest_size=20)
    for part in parts:
        own = part.encode(errors="surrogatepass") if isinstance(part, str) else part.tobytes()
        digest.update(len(own).to_bytes(8) + own)
    return digest.digest()
