"""Read the values that a text states. Answers and evidence go through the same readers."""

import re

from groundstream.text.words import with_ascii_digits
from groundstream.values.dates import find_dates, find_named_times, find_times
from groundstream.values.durations import find_durations
from groundstream.values.identifiers import compact, find_identifiers, find_links, find_long_integers
from groundstream.values.numbers import find_numbers
from groundstream.values.types import Identifier, Value

_DIGIT = re.compile(r"\d")
_MARKS = str.maketrans("％٪．٫٬−\u00a0", "%%..,- ")
_WIDE_THOUSANDS = re.compile("(?<=[０-９])，(?=[０-９]{3})")
# A large result holds one for each record, and no reader but that of ids finds anything in it.
_PLAIN_ID = re.compile(
    r"[A-Z]{2,12}[-_][0-9]{5,15}|[a-z]{2,12}_[0-9]{5,15}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
)
_DIGIT_READERS = (find_links, find_dates, find_times, find_durations, find_long_integers, find_identifiers)


def find_values(text: str) -> list[Value]:
    """Each reader blanks what it finds, so the digits of a date are not numbers too."""
    if _PLAIN_ID.fullmatch(text):
        return [Identifier(0, len(text), compact(text))]
    text = text if text.isascii() else with_ascii_digits(_WIDE_THOUSANDS.sub(",", text)).translate(_MARKS)
    readers = _DIGIT_READERS if _DIGIT.search(text) else (find_links,)
    found: list[Value] = []
    for reader in readers:
        values = list(reader(text))
        text = _blanked(text, values) if values else text
        found += values
        if values and not text.strip("\0"):
            break
    else:
        found += [*find_named_times(text), *find_numbers(text)]
    return sorted(found, key=lambda value: value.start)


def _blanked(text: str, values: list[Value]) -> str:
    parts = []
    position = 0
    for value in values:
        parts += [text[position : value.start], "\0" * (value.end - value.start)]
        position = value.end
    return "".join([*parts, text[position:]])
