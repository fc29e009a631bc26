"""A detector whose model is loaded when it is first asked to read."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from groundstream.readers.base import Detector


class Deferred:
    def __init__(self, load: Callable[[], Detector]) -> None:
        self.loaded = cache(load)

    def read(self, exhibits: Sequence[Any]) -> Sequence[Any]:
        return self.loaded().read(exhibits)
