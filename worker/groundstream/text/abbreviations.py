"""Words that spell out a result's short forms: `Sr`, `cxl`, `TRIG`, `LATAM`, `NW`."""

import re
from collections.abc import Iterable, Sequence

_VOWEL = re.compile("[aeiouy]")
_MIN_PREFIX = 3
_MIN_SAVED = 3


def spells_out(short: str, word: str) -> bool:
    """The short form is the word's opening, or some of its consonants in order. Both are in lower case."""
    if len(word) - len(short) < _MIN_SAVED or short[0] != word[0]:
        return False
    if len(short) >= _MIN_PREFIX and word.startswith(short):
        return True
    letters = iter(word)
    return len(short) > 1 and not _VOWEL.search(short[1:]) and all(letter in letters for letter in short)


def joins(short: str, words: Sequence[str]) -> bool:
    """The short form is the openings of these words, run together."""
    if not words or not short:
        return not (words or short)
    for size, (letter, other) in enumerate(zip(short, words[0][:-1], strict=False), 1):
        if letter != other:
            break
        if joins(short[size:], words[1:]):
            return True
    return False


def spelled_out(shorts: Iterable[str], words: Sequence[str]) -> set[int]:
    """The places of the words that stand for one of the short forms, alone or two or three together."""
    by_letter: dict[str, list[str]] = {}
    for short in shorts:
        by_letter.setdefault(short[0], []).append(short)
    found: set[int] = set()
    for at, word in enumerate(words):
        # Its second letter is from this word or opens the next.
        near = word + "".join(words[at + 1 : at + 2])[:1]
        for short in by_letter.get(word[:1], ()):
            if short[1:2] not in near:
                continue
            size = 1 if spells_out(short, word) else next((n for n in (3, 2) if joins(short, words[at : at + n])), 0)
            found.update(range(at, min(at + size, len(words))) if size == 1 or at + 1 < len(words) else ())
    return found
