"""One result, indexed for the checks: its fields, their words, and the labels that say what each is about."""

import re
import threading
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain, pairwise
from operator import itemgetter

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from groundstream.evidence.cells import with_cells
from groundstream.evidence.fields import MAX_NAME_WORDS, Field, key_words, name_key, read_field
from groundstream.evidence.headers import borrowed_keys, is_cell, parallel_items
from groundstream.evidence.keyed_lines import with_keys
from groundstream.evidence.normalize import Fact, Normalized
from groundstream.evidence.packed import packed
from groundstream.evidence.pieces import Piece
from groundstream.evidence.runs import Container, Labels, Runs
from groundstream.evidence.subunits import declared_decimals
from groundstream.text.memo import by_word
from groundstream.text.words import WORD, has_camel_joint, is_content, split_identifier, stem
from groundstream.values import find_values
from groundstream.values.identifiers import compact
from groundstream.values.types import Date, Identifier, Name, Number, Value

__all__ = [
    "CACHED_WORDS",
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
CACHED_WORDS = 300_000
# A sheet's own tables take this much, so small results fill the cache early and memory levels off.
_WORDS_IN_ANY_SHEET = 150
_SHORT_LETTERS = 5
_NEAR_STEPS = 3
_SHORT_FORM = re.compile(r"(?<![A-Za-z\d])(?:[A-Z]{2,5}|[A-Za-z][b-df-hj-np-tv-xz]{1,4})(?![A-Za-z\d])")


@by_word
def cue(word: str) -> str:
    """The label of a key's word. It is cut short so that `departs` meets `departure`."""
    return "key:" + stem(word)[:6]


def labels_of(value: Value) -> list[str]:
    """The labels under which a value can identify a record."""
    if isinstance(value, Name):
        return [value.key]
    if isinstance(value, Number):
        is_label = value.size.is_integer() and not (value.unit or value.currencies or value.is_spelled)
        return [f"number:{value.size:.0f}"] if is_label else []
    if isinstance(value, Identifier):
        return [f"id:{value.key}"]
    return [f"date:{day.month}-{day.day or day.year}" for day in value.days] if isinstance(value, Date) else []


class Sheet:
    def __init__(self, content: Normalized) -> None:
        # For each field, the returned fact that it comes from.
        self.origins, facts = _laid_out(content.facts)
        last_steps = {path[-1] for _, path, _ in facts if path}
        self._has_items = int in map(type, last_steps)
        has_pairs = "value" in map(str.lower, map(str, last_steps))
        self._facts, self._borrowed = facts, borrowed_keys(facts) if self._has_items or has_pairs else {}
        self.fields = _fields(facts, self._borrowed)
        self._phrases = list({own.stems for own in self.fields})
        self.words = set(chain.from_iterable(self._phrases))
        names = (own.fact.value for own in self.fields if own.stems and not own.is_prose)
        self.words.update(stem(word) for name in set(filter(has_camel_joint, names)) for word in split_identifier(name))
        steps = chain.from_iterable(filter(None, map(itemgetter(1), facts)))
        keys = {step for step in set(steps) if isinstance(step, str)}.union(content.labels)
        self._keys = keys
        self.key_words = set[str]().union(*map(_key_stems, keys))
        self.all_words = self.words | self.key_words
        # In words, for the caches.
        self.size = _WORDS_IN_ANY_SHEET + 4 * len(self.fields) + sum(map(len, self._phrases))

    @cached_property
    def runs(self) -> Runs:
        return Runs(self._facts)

    @cached_property
    def key_prefixes(self) -> Counter[str]:
        return Counter(words[0] for key in self._keys if len(words := key_words(key)) > 1)

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        return set(chain.from_iterable(map(pairwise, self._phrases)))

    @cached_property
    def gapped_pairs(self) -> set[tuple[str, str]]:
        return set(chain.from_iterable(zip(own, own[2:], strict=False) for own in self._phrases if len(own) > 2))

    @cached_property
    def names(self) -> set[str]:
        return {value.key for own in self.fields for value in own.values if type(value) is Name}

    @cached_property
    def postings(self) -> dict[str, Sequence[int]]:
        """The fields whose value has each stem, in order."""
        postings = defaultdict(list)
        for i, field in enumerate(self.fields):
            for word in set(own) if len(own := field.stems) > 1 else own:
                postings[word].append(i)
        return packed(postings)

    @cached_property
    def parents(self) -> tuple[NDArray[np.int32], int]:
        """A number for each field's object or list, or -1 in plain text, and how many numbers there are."""
        # Keyed by the run, which is there already, and not by a new copy of the path.
        numbers: dict[int, int] = {}
        containers = self.runs.containers
        runs = (id(containers[document, path[:-1]]) if path else 0 for document, path, _ in self._facts)
        return np.fromiter((numbers.setdefault(own, len(numbers)) if own else -1 for own in runs), np.int32), len(
            numbers
        )

    @cached_property
    def key_postings(self) -> dict[str, "array[int]"]:
        """The fields that have each stem in the last steps of their path, in no order and with repeats."""
        by_key, postings = _packed_lists(), _packed_lists()
        for i, (_, path, _) in enumerate(self._facts):
            for step in path[-_NEAR_STEPS:] if path else ():
                if type(step) is str:
                    by_key[step].append(i)
        for key, positions in by_key.items():
            for word in key_words(key):
                postings[stem(word)] += positions
        return dict(postings)

    def positions(self, label: str) -> list[int]:
        """The fields that one of `labels` is about, in order."""
        if label.startswith("word:"):
            return [i for i in self.postings[label[5:]] if self.fields[i].is_prose]
        return self._labels.positions(label)

    @cached_property
    def labels(self) -> set[str]:
        """Prose is about the words that it holds."""
        prose = [own.stems for own in self.fields if own.is_prose]
        return {*self._labels.names(), *map("word:".__add__, set(chain.from_iterable(prose)))}

    @cached_property
    def prefixes(self) -> set[str]:
        return {word[:PREFIX_LETTERS] for word in self.all_words}

    @cached_property
    def short_forms(self) -> set[str]:
        """The keys' short words, and those of the values that are in capitals or have no vowel."""
        keys = set(chain.from_iterable({own.key for own in self.fields}))
        texts = [own.fact.value for own in self.fields if own.stems and not own.is_prose]
        coded = {code[0].lower() for code in _SHORT_FORM.finditer(" ".join(dict.fromkeys(texts)))}
        return {
            word for word in keys | coded if 1 < len(word) <= _SHORT_LETTERS and word.isalpha() and is_content(word)
        }

    @cached_property
    def compact_text(self) -> str:
        """Every value and key, without the punctuation that varies."""
        values = (own.fact.value for own in self.fields)
        keys = (key for key in self._keys if not key.isalpha())
        return " ".join(map(compact, map(str, (*values, *self.key_words, *keys))))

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

    def _record(self, fact: Fact) -> Container:
        """What a string names: its own object, or the list item around that where the item has no name of its own."""
        path = fact.path or ()
        if isinstance(path[-1], int):
            return fact.document, path[:-1] if is_cell(path) else path
        if len(path) > 1 and isinstance(path[-2], int):
            return fact.document, path[:-1]
        # An object that is kept under its id is an item too.
        items = (i for i in reversed(range(len(path) - 1)) if isinstance(path[i], int) or str(path[i]).isdigit())
        item = next((path[: i + 1] for i in items), None)
        return fact.document, item if item is not None and (fact.document, item) not in self._named else path[:-1]

    @cached_property
    def _named(self) -> set[Container]:
        return {(own.fact.document, own.fact.path[:-1]) for own in self.fields if own.stems and own.fact.path}

    @cached_property
    def _labels(self) -> Labels:
        containers, parallel = self.runs.containers, parallel_items(self._facts) if self._has_items else {}
        keyed, keyed_runs = _packed_lists(), defaultdict[str, list[range]](list)
        points, runs = _packed_lists(), defaultdict[str, list[range]](list)
        for (_, steps), run in containers.items():
            if steps and isinstance(steps[-1], str):
                keyed_runs[steps[-1]].append(run)
        for i, key in self._borrowed.items():
            keyed[key].append(i)
        for i, field in enumerate(self.fields) if containers else ():
            if not (path := field.fact.path):
                continue
            if isinstance(path[-1], str):
                keyed[path[-1]].append(i)
            if 0 < len(field.stems) <= MAX_NAME_WORDS or (
                not field.stems and field.key and field.key[-1] in _NAMING_KEYS
            ):
                record = (containers[self._record(field.fact)], *parallel.get(i, ()))
                for value in field.values:
                    if len(field.values) == 1 or not isinstance(value, Number):
                        for label in labels_of(value):
                            if label in runs:
                                runs[label] += record
                            else:
                                runs[label] = [*record]
        for key in {*keyed, *keyed_runs}:
            for label in _key_labels(key):
                points[label] += keyed[key]
                if key in keyed_runs:
                    runs[label] += keyed_runs[key]
        return Labels(points, runs)


@cached(LRUCache(CACHED_WORDS, getsizeof=lambda sheet: sheet.size), key=lambda piece: piece.key, lock=threading.Lock())
def sheet_of(piece: Piece) -> Sheet:
    return Sheet(piece.content)


def _packed_lists() -> defaultdict[str, "array[int]"]:
    """A key may stand over 100,000 fields."""
    return defaultdict(partial(array, "i"))


def _laid_out(returned: Sequence[Fact]) -> tuple[Sequence[int], Sequence[Fact]]:
    """The facts with keys for the cells and lines of their text, and the position that each comes from."""
    if not any(path is None or (isinstance(value, str) and "\n" in value) for _, path, value in returned):
        return range(len(returned)), returned
    cells = list(with_cells(returned))
    return array("i", (origin for origin, _ in cells)), with_keys([fact for _, fact in cells])


def _fields(facts: Sequence[Fact], borrowed: dict[int, str]) -> list[Field]:
    decimals = declared_decimals(facts)
    if not (borrowed or decimals):
        return [read_field(fact, None, None) for fact in facts]
    scales = (decimals.get((document, path[:-1])) if path else None for document, path, _ in facts)
    return list(map(read_field, facts, map(borrowed.get, range(len(facts))), scales))


@lru_cache(maxsize=4096)
def _key_labels(key: str) -> tuple[str, ...]:
    dated = [label for value in find_values(key[:200]) for label in labels_of(value)]
    return (*{cue(word) for word in key_words(key) if is_content(word)}, *dated)


@by_word
def _key_stems(key: str) -> frozenset[str]:
    return frozenset(map(stem, (*key_words(key), *WORD.findall(key))))


def _is_quantity(field: Field) -> bool:
    if isinstance(field.fact.value, float):
        return _NAMING_KEYS.isdisjoint(field.key)
    is_number = [type(value) for value in field.values] == [Number] and len(field.stems) <= 1
    return is_number and len(compact(str(field.fact.value))) < _CODE_DIGITS and _NAMING_KEYS.isdisjoint(field.key)
