"""The evidence as passages, whatever its format: a field or a line, with its record and those that stand parallel."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from operator import attrgetter, or_
from typing import NamedTuple
from weakref import WeakKeyDictionary

from groundstream.evidence.dossier import cumulative
from groundstream.evidence.ledger import Ledger
from groundstream.evidence.normalize import Path
from groundstream.evidence.sheet import Field, Sheet, key_words
from groundstream.text.memo import by_word
from groundstream.text.words import is_content, stem, word_pattern
from groundstream.values import find_values
from groundstream.values.types import Date, Identifier, Number, Time, Value

# A word's stem, or a value as its kind and what it comes to.
Term = str | tuple[type, Hashable]

_BREAK = re.compile(r"\n+|(?<=[a-z)][.!?]) +(?=[A-Z])")
_SENTENCE_GAP = re.compile(r"[.!?] +[A-Z]")
_PLAIN_KEY = re.compile(r"[a-z_][A-Za-z_/-]*\d?")
# A larger result is left to the exact checks.
_MAX_FIELDS, _MAX_PASSAGES = 1500, 3000
_RECORD_PASSAGES = 40
_EVERY: Term = (object, None)


@dataclass(slots=True, eq=False)
class Passage:
    # Within its sheet.
    field: int
    text: str
    stems: tuple[str, ...]
    terms: set[Term]
    # The terms of its record's name and of its other fields.
    record: set[Term]
    # The terms of the text that it is one line of.
    whole_text: set[Term]
    # Equal for the same field of different records, and for the lines of one text.
    column: Hashable
    is_whole_field: bool
    # The passages of its record.
    fellows: list["Passage"]
    # Its numbers, in order.
    sizes: tuple[float, ...]
    _spelled: list[str] | None = None

    @property
    def spelled(self) -> list[str]:
        """Its words as they are written."""
        if self._spelled is None:
            self._spelled = word_pattern(self.text).findall(self.text)
        return self._spelled


class Placed(NamedTuple):
    """A passage of one piece of the evidence."""

    owner: int
    passage: Passage
    is_argument: bool


Postings = dict[Term, list[Passage]]
# A piece, and whether its call's arguments are meant.
_Side = tuple[int, bool]
_indexes: WeakKeyDictionary[Sheet, Postings | None] = WeakKeyDictionary()


class Passages:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        indexes = _of_pieces(ledger) | _of_arguments(ledger)
        self.is_whole = None not in indexes.values()
        self._sides = {side: postings for side, postings in indexes.items() if postings}
        self._whole_sides: dict[_Side, list[Placed]] = {}
        self._found: dict[Term, list[Placed]] = {}

    def holding(self, term: Term) -> list[Placed]:
        if term not in self._found:
            self._found[term] = [
                Placed(owner, passage, is_argument)
                for (owner, is_argument), postings in self._sides.items()
                if term in postings
                for passage in postings[term]
            ]
        return self._found[term]

    def around(self, placed: Placed) -> list[Placed]:
        """The passages of its record, and of the other side of its call."""
        owner, own, is_argument = placed
        fellows = own.fellows if own.column and len(own.fellows) <= _RECORD_PASSAGES else [own]
        return [Placed(owner, passage, is_argument) for passage in fellows] + self._whole_side(owner, not is_argument)

    def _whole_side(self, owner: int, is_argument: bool) -> list[Placed]:
        if (owner, is_argument) not in self._whole_sides:
            postings = self.of(owner, is_argument)
            passages = postings.get(_EVERY, ()) if len(postings) <= 4 * _RECORD_PASSAGES else ()
            self._whole_sides[owner, is_argument] = [Placed(owner, passage, is_argument) for passage in passages]
        return self._whole_sides[owner, is_argument]

    def in_order(self, owner: int) -> list[Passage]:
        return self.of(owner, False).get(_EVERY, [])

    def of(self, owner: int, is_argument: bool) -> Postings:
        return self._sides.get((owner, is_argument), {})


@cumulative(or_)
def _of_pieces(ledger: Ledger, first: int) -> dict[_Side, Postings | None]:
    owners = (owner for owner in range(first, len(ledger.sheets)) if ledger.evidence[owner].kind != "system")
    return {(owner, False): _postings(ledger.sheets[owner]) for owner in owners}


@cumulative(or_)
def _of_arguments(ledger: Ledger, first: int) -> dict[_Side, Postings | None]:
    return {(owner, True): _postings(sheet) for owner, sheet in ledger.arguments_from(first)}


def as_name(term: Term) -> Term:
    """Under this, a term that names a record leads to one of its passages."""
    return str, term


def term_of(value: Value) -> Term | None:
    match value:
        case Number():
            return Number, value.size
        case Date():
            return Date, value.days[0][1:]
        case Time():
            return Time, value.minutes[0] % 720
        case Identifier():
            return Identifier, value.key
    return None


def _postings(sheet: Sheet) -> Postings | None:
    if sheet not in _indexes:
        _indexes[sheet] = _indexed(sheet) if len(sheet.fields) <= _MAX_FIELDS else None
    return _indexes[sheet]


def _indexed(sheet: Sheet) -> Postings | None:
    postings: Postings = defaultdict(list)
    records: dict[Hashable, tuple[set[Term], list[Passage]]] = {}
    count = 0
    for at, field in enumerate(sheet.fields):
        path = field.fact.path or ()
        home, column = _layout(path)
        if (key := (field.fact.document, home)) not in records:
            records[key] = {own for step in home if _is_name(step) for own in _terms_of_name(str(step))}, []
        record, fellows = records[key]
        naming = () if fellows else tuple(record)
        parts = list(islice(_parts(field), _MAX_PASSAGES - count + 1))
        if (count := count + len(parts)) > _MAX_PASSAGES:
            return None
        whole_text = set[Term]() if path else record
        for text, stems, values in parts:
            terms = {own for own in map(term_of, values) if own}.union(filter(_is_telling, stems))
            is_whole, sizes = len(parts) == 1 and bool(path), [own.size for own in values if type(own) is Number]
            passage = Passage(at, text, stems, terms, record, whole_text, column, is_whole, fellows, tuple(sizes))
            postings[_EVERY].append(passage)
            fellows.append(passage)
            record.update(terms)
            whole_text.update(terms)
            for term in terms:
                postings[term].append(passage)
        for term in naming if fellows else ():
            postings[as_name(term)].append(fellows[0])
    return dict(postings)


def _parts(field: Field) -> Iterator[tuple[str, tuple[str, ...], tuple[Value, ...]]]:
    text = field.fact.value
    if not isinstance(text, str) or not (("\n" in text or _SENTENCE_GAP.search(text)) and _BREAK.search(text)):
        yield str(text), field.stems, field.values
        return
    edges = [0, *(edge for found in _BREAK.finditer(text) for edge in found.span()), len(text)]
    values, words = sorted(field.values, key=attrgetter("start")), word_pattern(text)
    starts = [own.start for own in values]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if stems := tuple(map(stem, words.findall(text, start, end))):
            yield text[start:end], stems, tuple(values[bisect_left(starts, start) : bisect_left(starts, end)])


@lru_cache(maxsize=2048)
def _layout(path: Path) -> tuple[Path, Hashable]:
    """The path of the record that a field is part of, and the field's path without what tells records apart."""
    items = [at for at, step in enumerate(path) if _is_name(step) or (isinstance(step, int) and at < len(path) - 1)]
    items = items or [0] * (len(path) == 1 and isinstance(path[0], int))
    column = tuple(None if isinstance(step, int) or _is_name(step) else step for step in path)
    return path[: items[-1] + 1] if items else (), column


@lru_cache(maxsize=2048)
def _is_name(step: str | int) -> bool:
    """`{"Hotel Mira": …}` and `{"2025-03-03": …}` name records, and `{"unit_price": …}` names a field."""
    return isinstance(step, str) and not _PLAIN_KEY.fullmatch(step) and (" " in step or not step.isalpha())


def _terms_of_name(name: str) -> set[Term]:
    values = (term_of(own) for own in find_values(name[:200]))
    return {own for own in values if own}.union(filter(_is_telling, map(stem, key_words(name))))


@by_word
def _is_telling(word: str) -> bool:
    return word.isalpha() and len(word) > 1 and is_content(word)
