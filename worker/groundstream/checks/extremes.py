"""Check a superlative against every row of the table that it is about."""

import re
from collections.abc import Iterator
from itertools import islice

from groundstream.answer.structure import Word
from groundstream.checks.rankings import ranks_by_a_rate
from groundstream.evidence.normalize import Path
from groundstream.evidence.sheet import cue, key_words
from groundstream.evidence.tables import Table
from groundstream.findings import Confirmed, Finding, fault
from groundstream.linking.turn import LinkedTurn
from groundstream.text.sentences import Range
from groundstream.text.words import content_stems, is_content, is_negation, stem_set, stems
from groundstream.values import find_values
from groundstream.values.types import Date, Name, Number
from groundstream.values.units import conversions

_SUPERLATIVE = re.compile(
    r"(?<!at )\b(?:(?P<up>highest|largest|biggest|greatest|busiest|longest|heaviest|priciest|slowest|peak(?:ed|ing)?"
    r"|top(?:ped|s)?(?![ -]\d)|(?<=[a-z] )most(?! of| recent| likely| import)|best(?=[ -](?:sell|rat|perform)))"
    r"|lowest|smallest|fewest|least|cheapest|shortest|lightest|quietest|fastest)\b",
    re.IGNORECASE,
)
# With one of these, only some rows may be meant.
_NARROWING = stem_set("second third next among within under over that one only except other after remaining than")
_MEASURED = re.compile(r"highest|lowest|best|most|least|top", re.IGNORECASE)
_JOINT = re.compile(r";|, (?:and|but|while|whereas) ")
_BOUND = re.compile(r"\b(?:from|since|between|to|until|and) $")
_NO_MEASURES = frozenset("id no number rank position code year zip".split())
_MAX_CLAIMS = 20


def extremes(turn: LinkedTurn) -> Iterator[Finding | Confirmed]:
    """A row called the highest or lowest when another row is.

    Result: [{"region": "North", "revenue": 48200}, {"region": "South", "revenue": 51900}]
    Answer: North sold most, with 48,200.
    """
    scopes = turn.scopes
    for said in list(_SUPERLATIVE.finditer(turn.answer.text))[:_MAX_CLAIMS]:
        sentence = scopes.sentence(said.span())
        before = turn.answer.words_in(sentence[0], said.start())
        if len(_SUPERLATIVE.findall(turn.answer.text, *sentence)) > 1:
            sentence = _half(turn.answer.text, sentence, said.start())
        words = turn.answer.words_in(*sentence)
        if any(is_negation(word.text) or word.stem in _NARROWING for word in (*before, *words)):
            continue
        is_alone = len(_SUPERLATIVE.findall(turn.answer.text, *sentence)) == 1
        if is_alone and not ranks_by_a_rate(turn, said.end(), sentence):
            judged = (_judge(turn, table, said, sentence, words) for table in turn.counts.tables)
            yield from [found] if (found := next(filter(None, judged), None)) else ()


def _half(text: str, sentence: Range, position: int) -> Range:
    """Of `Ada sold the most, and Bo the least`, the statement that holds the position."""
    joints = [own.start() for own in _JOINT.finditer(text, *sentence)]
    start = max((own for own in joints if own <= position), default=sentence[0])
    return start, min((own for own in joints if own > position), default=sentence[1])


def _judge(
    turn: LinkedTurn, table: Table, said: re.Match[str], sentence: Range, words: list[Word]
) -> Finding | Confirmed | None:
    fields, spoken = table.ledger.fields, {word.stem for word in words}
    held = {at for own in turn.scopes.values_in(sentence) for at in turn.values.holders.get(own.start, ())}
    dates = [own for own in turn.scopes.values_in(sentence) if isinstance(own, Date)]
    dates = [own for own in dates if not _BOUND.search(turn.answer.text, max(0, own.start - 10), own.start)]
    named: set[str | int] = {name for name in table.rows if isinstance(name, str) and _is_named(name, spoken, dates)}
    for cells in table.columns.values():
        fitting = [name for name, at in cells.items() if at in held and not _is_number(table, at)]
        # A value that several rows have narrows the field, and the claim is then about those rows only.
        if 1 < len(fitting) < len(table.rows):
            return None
        named.update(fitting if len(fitting) == 1 else ())
    if len(named) != 1 or len(table.rows) < 2:
        return None
    (row,) = named
    measures = {
        path: cells for path, cells in table.columns.items() if row in cells and _is_measure(table, path, cells)
    }
    near = {cue(word.text) for word in turn.answer.words_in(said.start(), said.end() + 30)}
    noun = [word for word in turn.answer.words_in(said.end(), said.end() + 2) if is_content(word.text)]
    keys = {cue(word) for cells in table.columns.values() for word in fields[next(iter(cells.values()))].key}
    # `The best rating` is not about a table of prices. A key may be cut short, as `mem` is.
    known = keys | set(map(cue, table.about))
    is_known = any(cue(word.text).startswith(key) for word in noun for key in known if len(key) >= len("key:mem"))
    if noun and not (is_known or cue(noun[0].text) in known) and _MEASURED.match(said[0]):
        return None
    ways = (
        [path for path in measures if near & set(map(cue, fields[measures[path][row]].key))],
        [path for path, cells in measures.items() if cells[row] in held],
        list(measures) if content_stems(turn.question) & spoken and _SUPERLATIVE.search(turn.question) else [],
        list(measures) if list(measures) == [()] and spoken & table.about else [],
    )
    if not (column := next((measures[own[0]] for own in ways if len(own) == 1), None)):
        return None
    way = 1 if said["up"] else -1
    if not (sizes := _in_one_unit(table, column, way)):
        return None
    best = max(sizes, key=sizes.__getitem__)
    # Of debits that are written with a minus, the biggest is the lowest.
    is_unsigned = not any(isinstance(own, Number) and own.sign for own in turn.scopes.values_in(sentence))
    is_debit = is_unsigned and way * sizes[column[row]] < 0 and sizes[column[row]] == min(sizes.values())
    # In `a peak of 8, down to 3 on Friday`, the row that is named has a figure of its own.
    following = (own for own in turn.scopes.values_in((said.end(), sentence[1])) if isinstance(own, Number))
    is_given = any(best in turn.values.holders.get(own.start, ()) for own in islice(following, 1))
    if sizes[best] <= sizes[column[row]] or is_debit or (is_given and column[row] in held):
        return Confirmed(*said.span())
    # The user may have ruled rows out by another column, such as a price above a budget.
    is_narrowed = (
        any(isinstance(own, Number) for own in find_values(turn.question[:500])) and len(table.ledger.evidence) > 2
    )
    return fault("doubtful_extreme" if is_narrowed else "wrong_extreme", *said.span(), table.ledger.cite(best))


def _in_one_unit(table: Table, column: dict[str | int, int], way: int) -> dict[int, float]:
    """Nothing where the units cannot be compared."""
    numbers = {at: own for at in column.values() for own in table.ledger.fields[at].values if isinstance(own, Number)}
    unit, sizes = next((own.unit for own in numbers.values() if own.unit), None), {}
    for at, own in numbers.items():
        by, offset = (
            next(iter(conversions(own.unit, unit)), (0, 0)) if unit and own.unit and own.unit != unit else (1, 0)
        )
        if not by:
            return {}
        sizes[at] = way * (own.signed_size * by + offset)
    return sizes


def _is_named(key: str, spoken: set[str], dates: list[Date]) -> bool:
    if key[:1].isdigit() and (days := [own for own in find_values(key[:40]) if isinstance(own, Date)]):
        return any(own.days[0].day and own.days[0].agrees(days[0].days[0]) for own in dates)
    return bool(own := stems(key)) and spoken.issuperset(own)


def _is_number(table: Table, at: int) -> bool:
    """`312MiB` has the form of a name too, and is a number where its letters are a unit."""
    values = table.ledger.fields[at].values
    is_measure = any(isinstance(own, Number) and own.unit and own.start == 0 for own in values)
    return [type(own) for own in values if not (is_measure and isinstance(own, Name))] == [Number]


def _is_measure(table: Table, path: Path, cells: dict[str | int, int]) -> bool:
    is_name = bool(path) and isinstance(path[-1], str) and not _NO_MEASURES.isdisjoint(key_words(path[-1])[-1:])
    return len(cells) > 1 and not is_name and all(_is_number(table, at) for at in cells.values())
