"""Count what a claim says that it counts. A count of something else, however near, supports nothing."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from groundstream.answer.structure import Word
from groundstream.evidence.tables import Table, find_tables
from groundstream.facts import Fact
from groundstream.linking.bounds import bounded_rows
from groundstream.linking.scope import Scopes
from groundstream.text.sentences import Range
from groundstream.text.words import is_content, is_negation, stem, stem_set
from groundstream.values.types import Number

_ITEM = r"(?:[^,.;:()]|\.\w){1,40}"
_ENUMERATION = re.compile(
    rf"\**(?: (?:out )?of (?:the |your )?\w+)?(?: [a-z-]+){{1,3}}\**"
    rf"(?:[:,]| \(| [—–-]) ?((?:{_ITEM}, ){{0,12}}{_ITEM}?,? and )"
)
_WHOLE = re.compile(r"(?:\bof (?:the |your |these |those |all )?|/)\**$")
_NUMBERED = re.compile(r"(?:\b(?:section|clause|article|chapter|paragraph|page) |[§#] ?)$", re.IGNORECASE)
_IS_OR_HAS = re.compile(r"\** (?:are|were|have) ")
_PART = re.compile(r"\** (?:out )?of ")
_GOES_ON = re.compile(r"[\w:/-]")
_WIDENING = stem_set("or and than plus including versus while")
_REST = stem_set("other remaining rest left except")
# These say that things exist or were found, and narrow nothing down.
_PLAIN = stem_set(
    "found find total currently now still search returned show shows listed match matching result results item items "
    "record records entry entries row rows exist exists see contains include includes unfortunately sorry look seem "
    "appear"
)
_OTHER = re.compile(r"\b(?:other|remaining) \**$", re.IGNORECASE)
_MAX_COUNT, _REACH_CHARS = 999, 400
_SWITCHED = ({"on"}, {"off"})
_VALUE_WORDS = 4

Rows = frozenset[str | int]


@dataclass(frozen=True)
class Tally:
    """What the words could come to. `fact` holds the one count that they must come to, where that is plain."""

    possible: Set[int]
    fact: Fact | None = None
    # The count of the rows that meet the conditions which could be followed. The other words can only narrow it.
    most: Fact | None = None

    def against(self, size: float) -> Fact | None:
        return self.fact or (self.most if self.most and size > self.most.value else None)


def is_count(scopes: Scopes, number: Number) -> bool:
    is_plain = not (number.currencies or number.unit or number.hedge or number.is_ordinal or number.sign)
    following = scopes.answer.text[number.end : number.end + 3].lstrip("*")
    is_plain = is_plain and not _NUMBERED.search(scopes.answer.text, max(0, number.start - 12), number.start)
    return is_plain and number.amounts[0].step == 1 and number.size <= _MAX_COUNT and not _GOES_ON.match(following)


def picks_some(scopes: Scopes, place: Range) -> bool:
    """`Three tenants are behind` and `four of the seven` count rows that meet a condition, and not all there are."""
    is_subject = not scopes.answer.words_in(scopes.clause(place)[0], place[0])
    has_whole = any(isinstance(own, Number) for own in scopes.values_in((place[1], place[1] + 16)))
    is_part = has_whole and bool(_PART.match(scopes.answer.text, place[1]))
    return is_subject or is_part


class Counts:
    def __init__(self, scopes: Scopes) -> None:
        self._scopes, self._ledger = scopes, scopes.ledger

    @cached_property
    def tables(self) -> list[Table]:
        return find_tables(self._ledger)

    def tally(self, place: Range) -> Tally:
        """For a number, or for a word such as `no`, at this place."""
        words, nouns = self._described(place)
        said = {word.stem for word in words}
        named = [table for table in self.tables if table.about & nouns]
        named = named or [table for table in self.tables if nouns and nouns <= _PLAIN and table.about & said]
        tables = named or [table for table in self.tables if not table.is_nested]
        is_whole = bool(_WHOLE.search(self._scopes.answer.text, max(0, place[0] - 16), place[0]))
        is_rest = any(is_negation(word.text) or word.stem in _REST for word in words)
        # `Three are in negotiation` counts the rows that the answer is about.
        is_elided = bool(_IS_OR_HAS.match(self._scopes.answer.text, place[1])) and picks_some(self._scopes, place)
        possible, certain, most = set(self.listed(place)), list[Fact](), None
        for table in tables:
            groups, hinted, used = self._conditions(table, said)
            if bounded := bounded_rows(self._scopes, table, place, words):
                groups, used = [*groups, bounded.rows], used | bounded.words
            met = frozenset.intersection(*groups) if groups and not is_whole else frozenset(table.rows)
            parts = {len(met), *map(len, hinted), *(map(len, groups) if len(groups) > 1 else ())}
            taken = parts | self._counted_before(place) if is_rest else set()
            possible |= parts | {len(table.rows) - part for part in taken}
            possible |= set(self._distinct(table, met, nouns))
            explained = used | table.about | _PLAIN | self._ledger.argument_words(table.owner)
            # The first column of a printout says what its rows are.
            explained |= set(map(stem, self._ledger.fields[table.first].key))
            # `The patient's` says whose they all are, and picks none out.
            explained |= {word.stem for word in words if word.text.islower() and word.text.endswith(("'s", "’s"))}
            if (
                not (is_rest or hinted)
                and bool((nouns and named) or (groups and (nouns or is_elided) and () not in table.columns))
                and all(not is_content(w.text) or w.stem in explained for w in words)
            ):
                certain.append(table.cite(len(met)))
            if len(named) == 1 and groups and not (is_rest or is_whole or hinted or said & _WIDENING):
                most = table.cite(len(met))
        possible |= set(self._across(tables, said))
        if not certain:
            possible |= self._of_the_turn
        return Tally(possible, certain[0] if len({own.value for own in certain}) == 1 else None, most)

    def _counted_before(self, place: Range) -> set[int]:
        """`The other two` are what the last count leaves."""
        before = self._scopes.values_in((max(0, place[0] - _REACH_CHARS), place[0]))
        counts = [int(own.size) for own in before if isinstance(own, Number) and is_count(self._scopes, own)]
        return set(counts[-1:]) if _OTHER.search(self._scopes.answer.text, max(0, place[0] - 12), place[0]) else set()

    def _described(self, place: Range) -> tuple[list[Word], set[str]]:
        """The words of the clause up to its next count, and those of them that may name what is counted."""
        scopes, (start, end) = self._scopes, self._scopes.clause(place)
        is_part = scopes.answer.text.startswith((" of ", " out of "), place[1])
        others = [own for own in scopes.values_in((start, end)) if isinstance(own, Number) and own.start != place[0]]
        counts = [own for own in others if is_count(scopes, own)]
        end = min((own.start for own in counts[is_part:] if own.start > place[0]), default=end)
        before = [] if any(own.start < place[0] for own in counts) else scopes.answer.words_in(start, place[0])
        after = [
            word for word in scopes.answer.words_in(place[1], end) if all(own.start != word.start for own in counts)
        ]
        after = list(takewhile(lambda word: ":" not in scopes.answer.text[place[1] : word.start], after))
        is_named = bool(after) and not scopes.answer.text[place[1] : after[0].start].strip(" *")
        if not is_named or not (is_part or (after and is_content(after[0].text))):
            return [*before, *after], set()
        return [*before, *after], {word.stem for word in after[: 3 + 2 * is_part] if is_content(word.text)}

    def _conditions(self, table: Table, said: set[str]) -> tuple[list[Rows], list[Rows], set[str]]:
        """The rows that fit each column that the words name a value of, those that fit in part, and the words used."""
        groups, hinted, used = list[Rows](), list[Rows](), set[str]()
        for cells in table.columns.values():
            whole, partly = set(), defaultdict(set)
            for name, at in cells.items():
                field = self._ledger.fields[at]
                own = (
                    {stem(word) for word in field.key if is_content(word)}
                    if field.fact.value is True
                    else set(field.stems)
                )
                if own and own <= said and len(own) <= _VALUE_WORDS and (any(map(is_content, own)) or own in _SWITCHED):
                    whole.add(name)
                    used |= own | set(map(stem, field.key))
                elif isinstance(field.fact.value, str | bool) or field.fact.value is None:
                    shared = own | (set() if field.stems else set(map(stem, field.key)))
                    for word in filter(is_content, shared & said - table.about):
                        partly[word].add(name)
            # Names that each pick one row list some of the rows, and state no condition.
            is_listing = len(cells) > 2 and len(
                {str(self._ledger.fields[at].fact.value) for at in cells.values()}
            ) == len(cells)
            (hinted if is_listing else groups).extend([frozenset(whole)] if whole else [])
            hinted += [] if whole else [frozenset(rows) for rows in partly.values() if len(rows) < len(table.rows)]
            used |= {word for word, rows in partly.items() if len(rows) == len(table.rows)}
        return groups, hinted, used

    def _distinct(self, table: Table, rows: Rows, nouns: set[str]) -> Iterator[int]:
        """`Three cities`, over rows that each have a `city`."""
        for cells in table.columns.values():
            fields = [self._ledger.fields[at] for name, at in cells.items() if name in rows]
            if fields and nouns.intersection(map(stem, fields[0].key)):
                yield len({str(field.fact.value) for field in fields})

    def _across(self, tables: list[Table], said: set[str]) -> Iterator[int]:
        """The items of several orders, each from its own call or row."""
        sums = Counter[tuple[object, ...]]()
        for table in tables:
            keys, groups = tuple(step for step in table.path if isinstance(step, str)), self._conditions(table, said)[0]
            sums[keys, *sorted(table.about)] += len(frozenset.intersection(*groups) if groups else table.rows)
        return iter(sums.values())

    def listed(self, place: Range) -> Iterator[int]:
        """`Two matches, Ada and Bo` is right by its own words, and so is a count above a list of that length."""
        answer = self._scopes.answer
        if listed := _ENUMERATION.match(answer.text, place[1]):
            yield listed[1].replace(", and ", " and ").count(", ") + 2
        yield from (
            size for lead_in, size in self._items.items() if lead_in and lead_in[0][0] <= place[0] < lead_in[0][1]
        )
        yield from (sum(tally.values()) for _, tally in self._ledger.tallies)

    @cached_property
    def _items(self) -> Counter[tuple[Range, ...]]:
        sentences = self._scopes.answer.sentences
        items = {
            (own.outline, own.line) for own in sentences if own.is_item and not self._scopes.answer.is_table_header(own)
        }
        return Counter(outline for outline, _ in items)

    @cached_property
    def _of_the_turn(self) -> set[int]:
        """How often each tool was called, with each outcome's value, and how long the answer's lists are."""
        ledger = self._ledger
        calls = Counter(piece.call.name if piece.call else "" for piece in ledger.evidence if piece.is_retrieved)
        return {*calls.values(), *self._items.values()}
