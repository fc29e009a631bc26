"""One result, indexed for the checks: each fact's values and words, and the labels that say what it is about."""

import re
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

from cachetools import LRUCache, cached

from groundstream.evidence.cells import with_cells
from groundstream.evidence.headers import borrowed_keys, is_cell, parallel_items
from groundstream.evidence.keyed_lines import with_keys
from groundstream.evidence.normalize import Fact, Normalized, Path
from groundstream.evidence.pieces import Piece
from groundstream.evidence.subunits import declared_decimals, subunit_of
from groundstream.text.memo import by_word
from groundstream.text.tables import with_csv_parted
from groundstream.text.words import WORD, is_content, split_identifier, stem, stems
from groundstream.values import find_values
from groundstream.values.dates import from_epoch
from groundstream.values.identifiers import EXACT_DIGITS, compact, is_long_integer
from groundstream.values.numbers import SCALE_WORDS
from groundstream.values.types import Amount, Date, Identifier, Name, Number, Time, Value
from groundstream.values.units import CENT, currencies_named, unit_named

MAX_NAME_WORDS = 8
PREFIX_LETTERS = 5
_NAMING_KEYS = frozenset("id no number num year rank code position".split())
_CODE_DIGITS = 9
_MAX_AMOUNT_DIGITS = 40
_CACHED_WORDS = 300_000
# A sheet's own tables take this much, so small results fill the cache early and memory levels off.
_WORDS_IN_ANY_SHEET = 150
_SHORT_LETTERS = 5
_SHORT_FORM = re.compile(r"(?<![A-Za-z\d])(?:[A-Z]{2,5}|[A-Za-z][b-df-hj-np-tv-xz]{1,4})(?![A-Za-z\d])")
_DATE_KEYS = frozenset("date dt day due".split())
_PACKED_DATE = re.compile(r"((?:19|20)\d\d)([01]\d)([0-3]\d)")
_DIGIT_RUN = re.compile(r"\d{1,19}")
# In prose, a number is taken for a time only between 2001 and 2039, in any of the four units.
_RECENT_EPOCH = re.compile(r"(?:1\d|2[01])\d{8}(?:\d{3}){0,3}(?:\.\d+)?")

Container = tuple[int, Path]


@dataclass(frozen=True, slots=True)
class Field:
    fact: Fact
    key: tuple[str, ...]
    values: tuple[Value, ...]
    # Numbers inside dates, times and ids. They support a claim, but no claim is bound to them.
    fragments: tuple[float, ...]
    stems: tuple[str, ...]

    @property
    def is_prose(self) -> bool:
        return self.fact.path is None or len(self.stems) > MAX_NAME_WORDS

    @property
    def is_single(self) -> bool:
        kinds = [type(value) for value in self.values]
        return kinds == [Name] or (Name not in kinds and kinds.count(Number) <= 2)


@by_word
def cue(word: str) -> str:
    """The label of a key's word. It is cut short so that `departs` meets `departure`."""
    return "key:" + stem(word)[:6]


def name_key(word_stems: tuple[str, ...] | list[str]) -> str:
    return "name:" + " ".join(word_stems)


def labels_of(value: Value) -> list[str]:
    """The labels under which a value can identify a record."""
    match value:
        case Name():
            return [value.key]
        case Identifier():
            return [f"id:{value.key}"]
        case Date():
            return [f"date:{day.month}-{day.day or day.year}" for day in value.days]
        case Number() if value.size.is_integer() and not (value.unit or value.currencies or value.is_spelled):
            return [f"number:{value.size:.0f}"]
    return []


class Sheet:
    def __init__(self, content: Normalized) -> None:
        cells = list(with_cells(content.facts))
        # For each field, the returned fact that it comes from.
        self.origins = [origin for origin, _ in cells]
        facts = with_keys([fact for _, fact in cells])
        borrowed = borrowed_keys(facts)
        decimals = declared_decimals(facts)
        self.fields = [
            _field(fact, borrowed.get(i), decimals.get((fact.document, fact.path[:-1])) if fact.path else None)
            for i, fact in enumerate(facts)
        ]
        # Facts come in document order, so whatever lies under one path is one run of them.
        self.runs: dict[Container, range] = {}
        for i, (document, path, _) in enumerate(facts):
            for depth in range(len(path) + 1 if path is not None else 0):
                container = (document, (path or ())[:depth])
                self.runs[container] = range(self.runs[container].start if container in self.runs else i, i + 1)
        self.labels = self._labels(borrowed)
        self.words = {word for field in self.fields for word in field.stems}
        self.words.update(
            stem(word)
            for f in self.fields
            if not f.is_prose and f.stems
            for word in split_identifier(str(f.fact.value))
        )
        keys = {step for _, path in self.runs for step in path[-1:] if isinstance(step, str)} | set(content.labels)
        self._keys = [key for key in keys if not key.isalpha()]
        self.key_words = set[str]().union(*map(_key_stems, keys))
        self.all_words = self.words | self.key_words
        self.key_prefixes = Counter(words[0] for key in keys if len(words := key_words(key)) > 1)
        self.pairs = {pair for field in self.fields for pair in pairwise(field.stems)}
        self.gapped_pairs = {pair for field in self.fields for pair in zip(field.stems, field.stems[2:], strict=False)}

    @cached_property
    def prefixes(self) -> set[str]:
        return {word[:PREFIX_LETTERS] for word in self.all_words}

    @cached_property
    def short_forms(self) -> set[str]:
        """The keys' short words, and those of the values that are in capitals or have no vowel."""
        keys = {word for own in self.fields for word in own.key}
        texts = (str(own.fact.value) for own in self.fields if own.stems and not own.is_prose)
        coded = {code.lower() for text in texts for code in _SHORT_FORM.findall(text)}
        return {
            word for word in keys | coded if 1 < len(word) <= _SHORT_LETTERS and word.isalpha() and is_content(word)
        }

    @cached_property
    def compact_text(self) -> str:
        """Every value and key, without the punctuation that varies."""
        values = (own.fact.value for own in self.fields)
        return " ".join(compact(str(value)) for value in (*values, *self.key_words, *self._keys))

    @cached_property
    def coded_text(self) -> str:
        """The same without quantities. A card is known by its last digits, but 5,234 is no part of 15,234 likes."""
        values = (own.fact.value for own in self.fields if not _is_quantity(own))
        return " ".join(compact(str(value)) for value in (*values, *self.key_words))

    @cached_property
    def fragments(self) -> set[float]:
        """The numbers inside keys, dates, times and ids."""
        in_keys = {float(digits) for word in self.key_words if (digits := "".join(filter(str.isdecimal, word[:20])))}
        return in_keys | {fragment for own in self.fields for fragment in own.fragments}

    def _labels(self, borrowed: dict[int, str]) -> dict[str, list[range]]:
        labels: dict[str, list[range]] = defaultdict(list)
        for (_, path), run in self.runs.items():
            if path and isinstance(path[-1], str):
                for label in _key_labels(path[-1]):
                    labels[label].append(run)
        for i, key in borrowed.items():
            for label in _key_labels(key):
                labels[label].append(range(i, i + 1))
        parallel = parallel_items([field.fact for field in self.fields])
        named = {(f.fact.document, f.fact.path[:-1]) for f in self.fields if f.fact.path and f.stems}
        for i, field in enumerate(self.fields):
            if field.is_prose:
                # Prose is about the words that it holds.
                for word in set(field.stems):
                    labels[f"word:{word}"].append(range(i, i + 1))
            elif field.fact.path and (field.stems or _NAMING_KEYS.intersection(field.key[-1:])):
                runs = [self.runs[_record(field.fact, named)], *parallel.get(i, ())]
                for value in field.values:
                    if len(field.values) == 1 or not isinstance(value, Number):
                        for label in labels_of(value):
                            labels[label] += runs
        return labels


@cached(
    LRUCache(_CACHED_WORDS, getsizeof=lambda sheet: _WORDS_IN_ANY_SHEET + 4 * len(sheet.fields) + len(sheet.pairs)),
    key=lambda piece: piece.key,
    lock=threading.Lock(),
)
def sheet_of(piece: Piece) -> Sheet:
    return Sheet(piece.content)


@lru_cache(maxsize=4096)
def key_words(key: str) -> tuple[str, ...]:
    return tuple(split_identifier(key[:200]))


@lru_cache(maxsize=4096)
def _key_labels(key: str) -> tuple[str, ...]:
    dated = [label for value in find_values(key[:200]) for label in labels_of(value)]
    return (*{cue(word) for word in key_words(key) if is_content(word)}, *dated)


@by_word
def _key_stems(key: str) -> frozenset[str]:
    return frozenset(map(stem, (*key_words(key), *WORD.findall(key))))


def _is_quantity(field: Field) -> bool:
    is_number = [type(value) for value in field.values] == [Number] and len(field.stems) <= 1
    return is_number and len(compact(str(field.fact.value))) < _CODE_DIGITS and _NAMING_KEYS.isdisjoint(field.key)


def _record(fact: Fact, named: set[Container]) -> Container:
    """What a string names: its own object, or the list item around that where the item has no name of its own."""
    path = fact.path or ()
    if isinstance(path[-1], int):
        return fact.document, path[:-1] if is_cell(path) else path
    # An object that is kept under its id is an item too.
    items = (i for i in reversed(range(len(path) - 1)) if isinstance(path[i], int) or str(path[i]).isdigit())
    item = next((path[: i + 1] for i in items), None)
    return fact.document, item if item is not None and (fact.document, item) not in named else path[:-1]


def _field(fact: Fact, borrowed_key: str | None, decimals: int | None) -> Field:
    key = key_words(borrowed_key or next((step for step in reversed(fact.path or ()) if isinstance(step, str)), ""))
    value: Any = fact.value
    if not _DATE_KEYS.isdisjoint(key) and (packed := _PACKED_DATE.fullmatch(str(value))):
        own = _text_field(fact, key, str(value))
        return replace(
            own, values=(*own.values, *find_values("-".join(packed.groups()))), stems=own.stems * isinstance(value, str)
        )
    if isinstance(value, str):
        return _text_field(fact, key, value, decimals)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return Field(fact, key, (), (), ())
    number = Number(0, 0, (Amount(abs(float(value)), 0.0),), sign=(value > 0) - (value < 0))
    parent = key_words(str(fact.path[-2])) if fact.path and len(fact.path) > 1 else ()
    moment = from_epoch(value) or ()
    years = tuple(float(date.days[0].year or 0) for date in moment[:1] if isinstance(date, Date))
    is_long = number.size >= 10 ** (EXACT_DIGITS - 1)
    exact = [Identifier(0, 0, f"{Decimal(repr(value).lstrip('-')):.0f}")] if is_long else []
    return Field(fact, key, (_measured(number, key, parent, decimals), *exact, *moment), years, ())


def _text_field(fact: Fact, key: tuple[str, ...], text: str, decimals: int | None = None) -> Field:
    values = find_values(with_csv_parted(text) if fact.path is None or "\n" in text else text)
    words = tuple(stems(text))
    inside = " ".join(text[v.start : v.end] for v in values if not isinstance(v, Number) or len(v.amounts) > 1)
    fragments = tuple(float(run) for run in _DIGIT_RUN.findall(inside))
    is_whole = len(values) == 1 and values[0].end - values[0].start == len(text.strip())
    if is_whole and isinstance(only := values[0], Number):
        values = [_measured(only, key, (), decimals), *(from_epoch(only.size) or ())]
    else:
        is_name = fact.path is not None and 0 < len(words) <= MAX_NAME_WORDS and _is_name(text, values)
        values = [own for value in values for own in _readings(value, text, key, decimals)]
        values += [Name(0, len(text), name_key(words))] if is_name else []
    # Evidence means its times literally: `8:30` is in the morning.
    if fact.path is not None and len(words) <= MAX_NAME_WORDS:
        values = [replace(v, minutes=v.minutes[:1]) if isinstance(v, Time) else v for v in values]
    return Field(fact, key, tuple(values), fragments, words)


def _readings(value: Value, text: str, key: tuple[str, ...], decimals: int | None) -> Iterator[Value]:
    """A long integer is an amount as well as an id, and either may be a time."""
    if isinstance(value, Identifier) and is_long_integer(value) and len(value.key) <= _MAX_AMOUNT_DIGITS:
        yield _measured(Number(value.start, value.end, (Amount(float(value.key), 1.0),)), key, (), decimals)
    yield value
    if _RECENT_EPOCH.fullmatch(text, value.start, value.end):
        moment = from_epoch(float(text[value.start : value.end])) or ()
        yield from (replace(own, start=value.start, end=value.end) for own in moment)


def _is_name(text: str, values: list[Value]) -> bool:
    # `87 GB` is a size, but `16F` may be a seat.
    units = (own.unit_range for own in values if isinstance(own, Number) and own.unit and own.unit_range)
    covered = sum(own.end - own.start for own in values) + sum(b - a + 1 for a, b in units if text[a - 1] == " ")
    return covered < len(text) * 0.7 and any(is_content(word) and len(word) > 1 for word in WORD.findall(text))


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
    unit, currencies, scale = _key_measure(key) or _key_measure(parent) or (None, frozenset[str](), None)
    if not (unit or currencies or scale):
        return number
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
