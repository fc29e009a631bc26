"""The evidence as passages, whatever its format: a field or a line, with its record and those that stand parallel."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from groundstream.evidence.ledger import Ledger
from groundstream.evidence.normalize import Path
from groundstream.evidence.sheet import Field, Sheet, key_words
from groundstream.text.words import WORD, is_content, stem
from groundstream.values import find_values
from groundstream.values.types import Date, Identifier, Number, Time, Value

# A word's stem, or a value as its kind and what it comes to.
Term = str | tuple[type, Hashable]

_BREAK = re.compile(r"\n+|(?<=[a-z)][.!?]) +(?=[A-Z])")
_PLAIN_KEY = re.compile(r"[a-z_][A-Za-z_/-]*\d?")
# A larger result is left to the exact checks.
_MAX_FIELDS, _MAX_PASSAGES = 1500, 3000
_RECORD_PASSAGES = 40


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


@dataclass(frozen=True, slots=True)
class Placed:
    """A passage of one piece of the evidence."""

    owner: int
    passage: Passage
    is_argument: bool


Postings = dict[Term, list[Passage]]
_indexes: WeakKeyDictionary[Sheet, Postings | None] = WeakKeyDictionary()


class Passages:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        sheets = [(owner, False, sheet) for owner, sheet in enumerate(ledger.sheets)]
        sheets = [own for own in sheets if ledger.evidence[own[0]].kind != "system"]
        sheets += [(owner, True, sheet) for owner, sheet in ledger.arguments.items()]
        indexes = [(owner, is_argument, _postings(sheet)) for owner, is_argument, sheet in sheets]
        self.is_whole = all(postings is not None for *_, postings in indexes)
        self._sides = {(owner, is_argument): postings for owner, is_argument, postings in indexes if postings}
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

    def around(self, placed: Placed) -> Iterator[Placed]:
        """The passages of its record, and of the other side of its call."""
        own = placed.passage
        fellows = own.fellows if own.column and len(own.fellows) <= _RECORD_PASSAGES else [own]
        yield from (Placed(placed.owner, passage, placed.is_argument) for passage in fellows)
        other = self.of(placed.owner, not placed.is_argument)
        if len(other) <= 4 * _RECORD_PASSAGES:
            passages = dict.fromkeys(passage for found in other.values() for passage in found)
            yield from (Placed(placed.owner, passage, not placed.is_argument) for passage in passages)

    def of(self, owner: int, is_argument: bool) -> Postings:
        return self._sides.get((owner, is_argument), {})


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
        parts = list(_parts(field))
        if (count := count + len(parts)) > _MAX_PASSAGES:
            return None
        whole_text = set[Term]() if path else record
        for text, stems, values in parts:
            terms = {own for own in map(term_of, values) if own}.union(filter(_is_telling, stems))
            passage = Passage(
                at, text, stems, terms, record, whole_text, column, len(parts) == 1 and bool(path), fellows
            )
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
    if not isinstance(text, str) or not _BREAK.search(text):
        yield str(text), field.stems, field.values
        return
    edges = [0, *(edge for found in _BREAK.finditer(text) for edge in found.span()), len(text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if stems := tuple(map(stem, WORD.findall(text, start, end))):
            yield text[start:end], stems, tuple(own for own in field.values if start <= own.start < end)


def _layout(path: Path) -> tuple[Path, Hashable]:
    """The path of the record that a field is part of, and the field's path without what tells records apart."""
    items = [at for at, step in enumerate(path) if _is_name(step) or (isinstance(step, int) and at < len(path) - 1)]
    items = items or [0] * (len(path) == 1 and isinstance(path[0], int))
    column = tuple(None if isinstance(step, int) or _is_name(step) else step for step in path)
    return path[: items[-1] + 1] if items else (), column


def _is_name(step: str | int) -> bool:
    """`{"Hotel Mira": …}` and `{"2025-03-03": …}` name records, and `{"unit_price": …}` names a field."""
    return isinstance(step, str) and not _PLAIN_KEY.fullmatch(step) and (" " in step or not step.isalpha())


def _terms_of_name(name: str) -> set[Term]:
    values = (term_of(own) for own in find_values(name[:200]))
    return {own for own in values if own}.union(filter(_is_telling, map(stem, key_words(name))))


def _is_telling(word: str) -> bool:
    return word.isalpha() and len(word) > 1 and is_content(word)
