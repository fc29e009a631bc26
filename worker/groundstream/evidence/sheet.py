"""One result, indexed for the checks: its fields, their words, and the labels that say what each is about."""

import re
import threading
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise

from cachetools import LRUCache, cached

from groundstream.evidence.cells import with_cells
from groundstream.evidence.fields import MAX_NAME_WORDS, Field, key_words, name_key, read_field
from groundstream.evidence.headers import borrowed_keys, is_cell, parallel_items
from groundstream.evidence.keyed_lines import with_keys
from groundstream.evidence.normalize import Fact, Normalized
from groundstream.evidence.pieces import Piece
from groundstream.evidence.runs import Container, Labels, Runs
from groundstream.evidence.subunits import declared_decimals
from groundstream.text.memo import by_word
from groundstream.text.words import WORD, has_camel_joint, is_content, split_identifier, stem
from groundstream.values import find_values
from groundstream.values.identifiers import compact
from groundstream.values.types import Date, Identifier, Name, Number, Value

__all__ = [
    "MAX_NAME_WORDS",
    "PREFIX_LETTERS",
    "Field",
    "Sheet",
    "cue",
    "key_words",
    "labels_of",
    "name_key",
    "sheet_of",
]

PREFIX_LETTERS = 5
_NAMING_KEYS = frozenset("id no number num year rank code position".split())
_CODE_DIGITS = 9
_CACHED_WORDS = 300_000
# A sheet's own tables take this much, so small results fill the cache early and memory levels off.
_WORDS_IN_ANY_SHEET = 150
_SHORT_LETTERS = 5
_SHORT_FORM = re.compile(r"(?<![A-Za-z\d])(?:[A-Z]{2,5}|[A-Za-z][b-df-hj-np-tv-xz]{1,4})(?![A-Za-z\d])")
_REMEMBERED_READINGS = 20_000


@by_word
def cue(word: str) -> str:
    """The label of a key's word. It is cut short so that `departs` meets `departure`."""
    return "key:" + stem(word)[:6]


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
        # For each field, the returned fact that it comes from.
        self.origins, facts = _laid_out(content.facts)
        last_steps = {path[-1] for _, path, _ in facts if path}
        has_items = any(isinstance(step, int) for step in last_steps)
        has_pairs = any(isinstance(step, str) and step.lower() == "value" for step in last_steps)
        borrowed = borrowed_keys(facts) if has_items or has_pairs else {}
        self.fields = _fields(facts, borrowed)
        self.runs = Runs(facts)
        self.labels = self._labels(borrowed, parallel_items(facts) if has_items else {})
        phrases = {own.stems for own in self.fields}
        self.words = {word for phrase in phrases for word in phrase}
        names = {own.fact.value for own in self.fields if own.stems and not own.is_prose}
        self.words.update(stem(word) for name in names if has_camel_joint(name) for word in split_identifier(name))
        steps = last_steps.union(path[-1] for _, path in self.runs.containers if path)
        keys = {step for step in steps if isinstance(step, str)} | set(content.labels)
        self._keys = [key for key in keys if not key.isalpha()]
        self.key_words = set[str]().union(*map(_key_stems, keys))
        self.all_words = self.words | self.key_words
        self.key_prefixes = Counter(words[0] for key in keys if len(words := key_words(key)) > 1)
        self.pairs = {pair for phrase in phrases for pair in pairwise(phrase)}
        self.gapped_pairs = {pair for phrase in phrases for pair in zip(phrase, phrase[2:], strict=False)}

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

    def _labels(self, borrowed: dict[int, str], parallel: dict[int, list[range]]) -> Labels:
        keyed: dict[str, array[int]] = defaultdict(lambda: array("i"))
        labels: dict[str, array[int]] = defaultdict(lambda: array("i"))
        for (_, steps), run in self.runs.containers.items():
            if steps and isinstance(steps[-1], str):
                keyed[steps[-1]].extend((run.start, run.stop))
        for i, key in borrowed.items():
            keyed[key].extend((i, i + 1))
        named = {(f.fact.document, f.fact.path[:-1]) for f in self.fields if f.stems and f.fact.path}
        for i, field in enumerate(self.fields):
            path = field.fact.path
            if path and isinstance(path[-1], str):
                keyed[path[-1]].extend((i, i + 1))
            if path is None or len(field.stems) > MAX_NAME_WORDS:
                # Prose is about the words that it holds.
                for word in set(field.stems):
                    labels[f"word:{word}"].extend((i, i + 1))
            elif path and (field.stems or (field.key and field.key[-1] in _NAMING_KEYS)):
                run = self.runs.containers[_record(field.fact, named)]
                bounds = [run.start, run.stop]
                bounds += [bound for own in parallel[i] for bound in (own.start, own.stop)] if i in parallel else ()
                for value in field.values:
                    if len(field.values) == 1 or not isinstance(value, Number):
                        for label in labels_of(value):
                            labels[label].extend(bounds)
        for key, own in keyed.items():
            for label in _key_labels(key):
                labels[label].extend(own)
        return Labels(dict(labels))


@cached(
    LRUCache(_CACHED_WORDS, getsizeof=lambda sheet: _WORDS_IN_ANY_SHEET + 4 * len(sheet.fields) + len(sheet.pairs)),
    key=lambda piece: piece.key,
    lock=threading.Lock(),
)
def sheet_of(piece: Piece) -> Sheet:
    return Sheet(piece.content)


def _laid_out(returned: Sequence[Fact]) -> tuple[Sequence[int], Sequence[Fact]]:
    """The facts with keys for the cells and lines of their text, and the position that each comes from."""
    if not any(path is None or (isinstance(value, str) and "\n" in value) for _, path, value in returned):
        return range(len(returned)), returned
    cells = list(with_cells(returned))
    return array("i", (origin for origin, _ in cells)), with_keys([fact for _, fact in cells])


def _fields(facts: Sequence[Fact], borrowed: dict[int, str]) -> list[Field]:
    """The records of a list repeat their values, and each is read once."""
    decimals = declared_decimals(facts)
    read: dict[tuple[object, ...], Field] = {}
    fields = []
    for i, fact in enumerate(facts):
        document, path, value = fact
        scale = decimals.get((document, path[:-1])) if decimals and path else None
        if not path or len(path) < 2 or i in borrowed or isinstance(value, list | dict):
            fields.append(read_field(fact, borrowed.get(i), scale))
            continue
        steps = (path[-1] if isinstance(path[-1], str) else path[:-1], isinstance(path[-2], str) and path[-2])
        if same := read.get(alike := (steps, type(value), value, scale)):
            fields.append(Field(fact, same.key, same.values, same.fragments, same.stems))
            continue
        if len(read) == _REMEMBERED_READINGS:
            read.clear()
        read[alike] = own = read_field(fact, None, scale)
        fields.append(own)
    return fields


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
    if len(path) > 1 and isinstance(path[-2], int):
        return fact.document, path[:-1]
    # An object that is kept under its id is an item too.
    items = (i for i in reversed(range(len(path) - 1)) if isinstance(path[i], int) or str(path[i]).isdigit())
    item = next((path[: i + 1] for i in items), None)
    return fact.document, item if item is not None and (fact.document, item) not in named else path[:-1]
