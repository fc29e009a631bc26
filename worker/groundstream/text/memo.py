"""Remember what a function says of each short word."""

from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

_MAX_WORDS = 16_384
_MAX_LETTERS = 40


class _Memo(dict[str, Result]):
    def __init__(self, function: Callable[[str], Result]) -> None:
        self._function = function

    def __missing__(self, word: str) -> Result:
        result = self._function(word)
        if len(word) <= _MAX_LETTERS:
            if len(self) >= _MAX_WORDS:
                self.clear()
            self[word] = result
        return result


def by_word(function: Callable[[str], Result]) -> Callable[[str], Result]:
    """Unlike `lru_cache`, this keeps no long text alive, and a hit is a bare lookup."""
    return _Memo(function).__getitem__
