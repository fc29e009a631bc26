"""The entries of an answer, such as the items of a list, and which returned records each speaks of."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property

from groundstream.answer.structure import Answer, Sentence
from groundstream.evidence.dossier import cumulative
from groundstream.evidence.ledger import Ledger
from groundstream.linking.scope import Scopes
from groundstream.linking.values import ValueReport
from groundstream.text.sentences import Range
from groundstream.text.words import is_content
from groundstream.values.types import Name, Number, Value

_MAX_ENTRY_CHARS = 1500
_MAX_HOLDERS = 30
_MAX_PASSAGES = 200
_PASSAGE_WORDS = range(4, 80)
_DISTINCT_WORDS = 3
_COPIED_SHARE = 0.75
_SMALL = 12


@dataclass(frozen=True, slots=True)
class Entry:
    place: Range
    opening: Sentence


@dataclass(frozen=True, slots=True)
class Mention:
    """Something that an entry says, and the field that says it in each record of a list. A passage has no value."""

    value: Value | None
    fields: dict[int, int]


def entries_of(answer: Answer) -> Iterator[Entry]:
    """Each item or heading with the lines under it, and each sentence of running text."""
    ends: dict[Range, int] = {}
    openings: dict[int, Sentence] = {}
    for sentence in answer.sentences:
        own = sentence.line if sentence.is_item else (sentence.start, sentence.end)
        for opening in (own, *sentence.outline):
            ends[opening] = sentence.end
            openings.setdefault(opening[0], sentence)
    places = dict.fromkeys((start, end) for (start, _), end in ends.items() if end - start <= _MAX_ENTRY_CHARS)
    return (Entry(place, openings[place[0]]) for place in places)


@dataclass(frozen=True)
class _Passages:
    """The latest texts in records, each with its field, its column and its words."""

    texts: list[tuple[int, int, set[str]]]

    def __add__(self, later: "_Passages") -> "_Passages":
        return _Passages((self.texts + later.texts)[-_MAX_PASSAGES:]) if later.texts else self

    @cached_property
    def distinct(self) -> list[tuple[int, set[str]]]:
        """Each with the words that no other record's text has."""
        seen, shared = defaultdict[int, set[str]](set), defaultdict[int, set[str]](set)
        for _, column, words in self.texts:
            shared[column] |= seen[column] & words
            seen[column] |= words
        return [(at, own) for at, column, words in self.texts if len(own := words - shared[column]) >= _DISTINCT_WORDS]


@cumulative()
def _passages(ledger: Ledger, first: int) -> _Passages:
    long = ((at, own) for at, own in ledger.returned_from(first) if len(own.stems) in _PASSAGE_WORDS)
    texts = [(at, own) for at, own in long if str(own.fact.value).count(" ") > 2 and _record_of(ledger, at)]
    return _Passages(
        [(at, int(ledger.columns[at]), set(filter(is_content, own.stems))) for at, own in texts[-_MAX_PASSAGES:]]
    )


def _record_of(ledger: Ledger, position: int) -> tuple[Hashable, int] | None:
    document, path, _ = ledger.fields[position].fact
    if path and ledger.is_retrieved[position]:
        for depth in range(len(path) - 2, -1, -1):
            if isinstance(index := path[depth], int) and isinstance(path[depth + 1], str):
                return (ledger.owners[position], document, path[:depth]), index
    return None


class Records:
    """A record is an object in a returned list."""

    def __init__(self, scopes: Scopes, report: ValueReport) -> None:
        self._scopes, self._ledger, self._holders = scopes, scopes.ledger, report.holders
        self._passages = _passages(self._ledger).distinct

    def of(self, position: int) -> tuple[Hashable, int] | None:
        """The list that a field lies in, and its record's place there."""
        return _record_of(self._ledger, position)

    def alike(self, field: int, member: int) -> list[int]:
        """The fields with the key of `field` in the record of `member`."""
        columns, record = self._ledger.columns, self.of(member)
        return [at for at in (columns == columns[field]).nonzero()[0].tolist() if self.of(at) == record]

    def mentions(self, entry: Entry) -> list[list[Mention]]:
        """For each list that the entry draws on."""
        found: dict[Hashable, list[Mention]] = defaultdict(list)
        said = {word.stem for word in self._scopes.answer.words_in(*entry.place)} if self._passages else set()
        copied = [at for at, words in self._passages if len(words & said) >= _COPIED_SHARE * len(words)]
        values = (own for own in self._scopes.values_in(entry.place) if self._is_telling(own, copied))
        held = [(own, self._holders[own.start]) for own in values]
        named = {at for _, holders in held for at in holders}
        for value, holders in (*held, (None, [at for at in copied if at not in named])):
            lists: dict[Hashable, dict[int, int]] = defaultdict(dict)
            for at in holders:
                if (record := self.of(at)) and (value is None or isinstance(value, Name) or self._ledger.is_single[at]):
                    lists[record[0]].setdefault(record[1], at)
            for name, fields in lists.items():
                found[name].append(Mention(value, fields))
        return list(found.values())

    def _is_telling(self, value: Value, copied: list[int]) -> bool:
        """A small number or a common word may be there by chance, and any value as part of a copied passage."""
        holders = self._holders.get(value.start, ())
        is_small = isinstance(value, Number) and value.size <= _SMALL and value.size.is_integer()
        if is_small or not 0 < len(holders) <= _MAX_HOLDERS:
            return False
        words = self._scopes.answer.words_in(value.start, value.end)
        if isinstance(value, Name) and words[0].text.islower():
            return False
        quoting = (self._ledger.fields[at].stems for at in copied if at not in holders)
        return not any(all(word.stem in stems for word in words) for stems in quoting)
