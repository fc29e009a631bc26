"""Read one fact for the checks: its key, its values in every reading, and its words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import lru_cache
from typing import Any

from groundstream.evidence.normalize import Fact
from groundstream.evidence.subunits import subunit_of
from groundstream.text.tables import with_csv_parted
from groundstream.text.words import is_content, split_identifier, stems, word_pattern
from groundstream.values import find_values
from groundstream.values.dates import from_epoch
from groundstream.values.identifiers import EXACT_DIGITS, is_long_integer
from groundstream.values.numbers import SCALE_WORDS
from groundstream.values.types import Amount, Identifier, Name, Number, Time, Value
from groundstream.values.units import CENT, currencies_named, unit_named

MAX_NAME_WORDS = 8
_MAX_AMOUNT_DIGITS = 40
_LONG_INTEGER = 10 ** (EXACT_DIGITS - 1)
_DATE_KEYS = frozenset("date dt day due".split())
_PACKED_DATE = re.compile(r"((?:19|20)\d\d)([01]\d)([0-3]\d)")
_PACKED_MOMENT = re.compile(rf"\b{_PACKED_DATE.pattern}T([0-2]\d)([0-5]\d)(?:\d\d)?Z?\b")
_DIGIT_RUN = re.compile(r"\d{1,19}")
# In prose, a number is taken for a time only between 2001 and 2039, in any of the four units.
_RECENT_EPOCH = re.compile(r"(?:1\d|2[01])\d{8}(?:\d{3}){0,3}(?:\.\d+)?")
_REMEMBERED_CHARS = 100

# A field, less its fact.
_Reading = tuple[tuple[str, ...], tuple[Value, ...], tuple[float, ...], tuple[str, ...]]


@dataclass(slots=True, unsafe_hash=True)
class Field:
    """Not frozen, since a large result has half a million and that would double the time to make them."""

    fact: Fact
    key: tuple[str, ...]
    values: tuple[Value, ...]
    # Numbers inside dates, times and ids. They support a claim, but no claim is bound to them.
    fragments: tuple[float, ...]
    stems: tuple[str, ...]
    is_prose: bool = field(init=False)

    def __post_init__(self) -> None:
        self.is_prose = self.fact.path is None or len(self.stems) > MAX_NAME_WORDS

    @property
    def is_single(self) -> bool:
        if len(self.values) < 2:
            return True
        kinds = [type(value) for value in self.values]
        return Name not in kinds and kinds.count(Number) <= 2


def name_key(word_stems: tuple[str, ...] | list[str]) -> str:
    return "name:" + " ".join(word_stems)


@lru_cache(maxsize=4096)
def key_words(key: str) -> tuple[str, ...]:
    return tuple(split_identifier(key[:200]))


def read_field(fact: Fact, borrowed_key: str | None, decimals: int | None) -> Field:
    _, path, value = fact
    name, above = borrowed_key or (path[-1] if path else ""), ""
    if type(name) is not str:
        name = next((step for step in reversed(path or ()) if isinstance(step, str)), "")
    if type(value) is str:
        is_small = len(name) + len(value) <= _REMEMBERED_CHARS
    else:
        above = step if path and len(path) > 1 and type(step := path[-2]) is str else ""
        is_small = len(name) + len(above) <= _REMEMBERED_CHARS and not isinstance(value, (list, dict))
    key, values, fragments, words = (_remembered if is_small else _reading)(value, name, above, path is None, decimals)
    return Field(fact, key, values, fragments, words)


def _reading(value: Any, name: str, above: str, is_sentence: bool, decimals: int | None) -> _Reading:
    key = key_words(name)
    if not _DATE_KEYS.isdisjoint(key) and (packed := _PACKED_DATE.fullmatch(str(value))):
        _, values, fragments, words = _text_reading(str(value), key, is_sentence)
        return key, (*values, *find_values("-".join(packed.groups()))), fragments, words * isinstance(value, str)
    if isinstance(value, str):
        return _text_reading(value, key, is_sentence, decimals)
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        return key, (), (), ()
    size = value if type(value) is float and value > 0 else abs(float(value))
    number = Number(0, 0, (Amount(size, 0.0),), (value > 0) - (value < 0))
    moment = from_epoch(value) or ()
    years = (float(moment[0].days[0].year or 0),) if moment else ()
    is_long = abs(value) >= _LONG_INTEGER
    exact = [Identifier(0, 0, f"{Decimal(repr(value).lstrip('-')):.0f}")] if is_long else []
    return key, (_measured(number, key, key_words(above), decimals), *exact, *moment), years, ()


# Records repeat their values, within a result and from one call to the next.
_remembered = lru_cache(maxsize=8192, typed=True)(_reading)


def _text_reading(text: str, key: tuple[str, ...], is_sentence: bool, decimals: int | None = None) -> _Reading:
    values = find_values(with_csv_parted(text) if is_sentence or "\n" in text else text)
    words = tuple(stems(text))
    values = [*values, *_packed_moments(text)] if "T" in text else values
    if not values:
        is_name = not is_sentence and 0 < len(words) <= MAX_NAME_WORDS and _has_telling_word(text)
        return key, (Name(0, len(text), name_key(words)),) if is_name else (), (), words
    inside = " ".join([text[v.start : v.end] for v in values if not isinstance(v, Number) or len(v.amounts) > 1])
    fragments = tuple(map(float, _DIGIT_RUN.findall(inside)))
    is_whole = len(values) == 1 and values[0].end - values[0].start == len(text.strip())
    if is_whole and isinstance(only := values[0], Number):
        values = [_measured(only, key, (), decimals), *(from_epoch(only.size) or ())]
    elif not is_whole or is_long_integer(values[0]):
        is_name = not is_sentence and 0 < len(words) <= MAX_NAME_WORDS and _is_name(text, values)
        values = [own for value in values for own in _readings(value, text, key, decimals)]
        values += [Name(0, len(text), name_key(words))] if is_name else []
    # Evidence means its times literally: `8:30` is in the morning.
    if not is_sentence and len(words) <= MAX_NAME_WORDS:
        values = [replace(v, minutes=v.minutes[:1]) if isinstance(v, Time) and v.minutes[1:] else v for v in values]
    return key, tuple(values), fragments, words


def _packed_moments(text: str) -> Iterator[Value]:
    """ISO 8601's basic format, as in iCalendar: `20260313T100000`."""
    for found in _PACKED_MOMENT.finditer(text):
        spelled = find_values("{}-{}-{} {}:{}".format(*found.groups()))
        yield from (replace(own, start=found.start(), end=found.end()) for own in spelled)


def _readings(value: Value, text: str, key: tuple[str, ...], decimals: int | None) -> Iterator[Value]:
    """A long integer is an amount as well as an id, and either may be a time."""
    if isinstance(value, Identifier) and is_long_integer(value) and len(value.key) <= _MAX_AMOUNT_DIGITS:
        yield _measured(Number(value.start, value.end, (Amount(float(value.key), 1.0),)), key, (), decimals)
    yield value
    if value.end - value.start >= 10 and _RECENT_EPOCH.fullmatch(text, value.start, value.end):
        moment = from_epoch(float(text[value.start : value.end])) or ()
        yield from (replace(own, start=value.start, end=value.end) for own in moment)


def _is_name(text: str, values: list[Value]) -> bool:
    # `87 GB` is a size, but `16F` may be a seat.
    units = (own.unit_range for own in values if isinstance(own, Number) and own.unit and own.unit_range)
    covered = sum(own.end - own.start for own in values) + sum(b - a + 1 for a, b in units if text[a - 1] == " ")
    return covered < len(text) * 0.7 and _has_telling_word(text)


def _has_telling_word(text: str) -> bool:
    return any(len(word) > 1 and is_content(word) for word in word_pattern(text).findall(text))


def _measured(number: Number, key: tuple[str, ...], parent: tuple[str, ...], decimals: int | None) -> Number:
    number = _with_key_unit(number, key, parent)
    if not (subunit := subunit_of(key, number.size, decimals)):
        return number
    whole = Amount(number.size / 10**subunit.decimals, 0.0)
    if not subunit.is_certain:
        return replace(number, amounts=(*number.amounts, whole))
    # Cents are a unit, which matching converts.
    amounts = number.amounts if number.unit == CENT else (whole, *number.amounts)
    return replace(number, amounts=amounts, whole_size=whole.size)


def _with_key_unit(number: Number, key: tuple[str, ...], parent: tuple[str, ...]) -> Number:
    """`length_km`, `price_usd` and `revenue_millions` say how to read their numbers."""
    if not (measure := _key_measure(key) or _key_measure(parent)):
        return number
    unit, currencies, scale = measure
    amounts = number.amounts + ((Amount(number.size * scale, 0.0),) if scale else ())
    return replace(number, amounts=amounts, unit=number.unit or unit, currencies=number.currencies or currencies)


@lru_cache(maxsize=4096)
def _key_measure(words: tuple[str, ...]) -> tuple[str | None, frozenset[str], float | None] | None:
    # A unit after `per` is a rate's denominator, and a key such as `year` or `day` names no unit.
    words = words[: words.index("per")] if "per" in words else words
    unit = unit_named(words[-1]) if words and (len(words) > 1 or len(words[-1]) > 6) else None
    currencies = next((found for word in words if (found := currencies_named(word.upper()))), frozenset[str]())
    scale = next((SCALE_WORDS[word] for word in words if len(word) > 1 and word in SCALE_WORDS and not unit), None)
    return (unit, currencies, scale) if unit or currencies or scale else None
