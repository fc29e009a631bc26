"""Scoring leaves many small objects in its caches, which Python's collector would keep looking through."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

THRESHOLDS = (100_000, 20, 100)


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """For a call from a user's program, whose own setting comes back afterwards."""
    before = gc.get_threshold()
    if not 0 < before[0] < THRESHOLDS[0]:
        yield
        return
    gc.set_threshold(*THRESHOLDS)
    try:
        yield
    finally:
        gc.set_threshold(*before)
