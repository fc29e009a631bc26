"""Read the values that a text states. Answers and evidence go through the same readers."""

import re
from operator import attrgetter

from groundstream.text.memo import by_word
from groundstream.text.words import with_ascii_digits
from groundstream.values.dates import find_dates, find_named_times, find_times
from groundstream.values.durations import find_durations
from groundstream.values.identifiers import compact, find_identifiers, find_links, find_long_integers
from groundstream.values.numbers import find_numbers
from groundstream.values.types import Identifier, Value

_DIGIT = re.compile("[0-9]")
_MARKS = dict(zip("％٪．٫٬−\u00a0", "%%..,- ", strict=True))
_MARK = re.compile(f"[{''.join(_MARKS)}]")
_WIDE_THOUSANDS = re.compile("，(?<=[０-９]，)(?=[０-９]{3})")
# A large result holds one for each record, and no reader but that of ids finds anything in it.
_PLAIN_ID = re.compile(
    r"[A-Z]{2,12}[-_][0-9]{5,15}|[a-z]{2,12}_[0-9]{5,15}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
)
_PLAIN_NUMBER = re.compile(r"[0-9]{1,15}")
# Postgres writes an array as `{3304,7718}`. After a letter, the braces are LaTeX's.
_ARRAY = re.compile(r"\{(?<![\w}^]\{)[-\d.NUL]++(?:,[-\d.NUL]++)++\}")
_START = attrgetter("start")
_DIGIT_READERS = (find_links, find_dates, find_times, find_durations, find_long_integers, find_identifiers)


def find_values(text: str) -> list[Value]:
    """Each reader blanks what it finds, so the digits of a date are not numbers too."""
    return list(_values(text))


@by_word
def _values(text: str) -> tuple[Value, ...]:
    if _PLAIN_ID.fullmatch(text):
        return (Identifier(0, len(text), compact(text)),)
    if _PLAIN_NUMBER.fullmatch(text):
        return tuple(find_numbers(text))
    text = text if text.isascii() else _with_plain_marks(with_ascii_digits(_WIDE_THOUSANDS.sub(",", text)))
    text = _ARRAY.sub(lambda array: array[0].replace(",", "|"), text) if "{" in text else text
    readers = _DIGIT_READERS if _DIGIT.search(text) else (find_links,)
    found: list[Value] = []
    for reader in readers:
        if values := list(reader(text)):
            text = _blanked(text, values)
            found += values
            if not text.strip("\0"):
                break
    else:
        found += find_named_times(text)
        found += find_numbers(text)
    return tuple(sorted(found, key=_START) if len(found) > 1 else found)


def _with_plain_marks(text: str) -> str:
    return _MARK.sub(lambda mark: _MARKS[mark[0]], text)


def _blanked(text: str, values: list[Value]) -> str:
    parts = []
    position = 0
    for value in values:
        parts += [text[position : value.start], "\0" * (value.end - value.start)]
        position = value.end
    return "".join([*parts, text[position:]])
