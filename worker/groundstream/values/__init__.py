"""Read the values that a text states. Answers and evidence go through the same readers."""

import re

from groundstream.text.words import with_ascii_digits
from groundstream.values.dates import find_dates, find_named_times, find_times
from groundstream.values.durations import find_durations
from groundstream.values.identifiers import find_identifiers, find_links, find_long_integers
from groundstream.values.numbers import find_numbers
from groundstream.values.types import Value

_DIGIT = re.compile(r"\d")
_MARKS = str.maketrans("％٪．٫٬−\u00a0", "%%..,- ")
_WIDE_THOUSANDS = re.compile("(?<=[０-９])，(?=[０-９]{3})")
_DIGIT_READERS = (find_links, find_dates, find_times, find_durations, find_long_integers, find_identifiers)


def find_values(text: str) -> list[Value]:
    """Each reader blanks what it finds, so the digits of a date are not numbers too."""
    text = text if text.isascii() else with_ascii_digits(_WIDE_THOUSANDS.sub(",", text)).translate(_MARKS)
    readers = _DIGIT_READERS if _DIGIT.search(text) else (find_links,)
    found: list[Value] = []
    for reader in readers:
        values = list(reader(text))
        text = _blanked(text, values) if values else text
        found += values
    found += [*find_named_times(text), *find_numbers(text)]
    return sorted(found, key=lambda value: value.start)


def _blanked(text: str, values: list[Value]) -> str:
    parts = []
    position = 0
    for value in values:
        parts += [text[position : value.start], "\0" * (value.end - value.start)]
        position = value.end
    return "".join([*parts, text[position:]])
