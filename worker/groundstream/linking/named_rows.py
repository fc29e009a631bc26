"""Work a number out from the records that the answer names, whatever words stand around it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

from groundstream.linking.match import accepted
from groundstream.linking.turn import LinkedTurn
from groundstream.text.sentences import Range
from groundstream.values.types import Number

_MAX_VALUES, _ROW_NUMBERS, _ROW_FIELDS, _MAX_LINES = 200, 6, 30, 12

# A record's numbers, by their columns.
_Row = dict[int, float]


def is_sum_of_named_rows(turn: LinkedTurn, number: Number) -> bool:
    """Of one column, over the records that come before it or over all that are named."""
    for end in (number.start, len(turn.answer.text)) if len(turn.scopes.values) <= _MAX_VALUES else ():
        columns = defaultdict(list)
        for row in _named_rows(turn, (0, end)):
            for column, size in row.items():
                columns[column].append(size)
        if any(len(own) > 1 and _comes_to(number, sum(own)) for own in columns.values()):
            return True
    return False


def fills_a_column(turn: LinkedTurn, number: Number) -> bool:
    """The step that gives it from its line's record gives a number of two other lines from theirs."""
    if len(turn.scopes.values) > _MAX_VALUES:
        return False
    lines = list(dict.fromkeys(own.line for own in turn.answer.sentences if own.is_item))
    own_line = turn.answer.sentences[turn.scopes.word_at((number.start, number.end)).sentence].line
    if own_line not in lines or not (steps := set(_steps(turn, own_line, [number]))):
        return False
    others = sorted((line for line in lines if line != own_line), key=lambda line: abs(line[0] - number.start))
    found = [
        set(_steps(turn, line, [own for own in turn.scopes.values_in(line) if isinstance(own, Number)]))
        for line in others[:_MAX_LINES]
    ]
    return any(sum(step in own for own in found) > 1 for step in steps)


def _steps(turn: LinkedTurn, line: Range, numbers: list[Number]) -> Iterator[tuple[int, int, int]]:
    """Each pair of columns, and operation, that gives one of the numbers."""
    for row in _named_rows(turn, line)[:1]:
        for (one, a), (other, b) in permutations(row.items(), 2):
            results = (a - b, a + b, a * b, *((a / b, 100 * a / b, 100 * (a - b) / b) if b else ()))
            given = (step for step, own in enumerate(results) if any(_comes_to(number, own) for number in numbers))
            yield from ((one, other, step) for step in given)


def _named_rows(turn: LinkedTurn, place: Range) -> list[_Row]:
    """Those that alone have a name or an id in this place."""
    ledger, rows = turn.scopes.ledger, dict[int, _Row]()
    for value in (own for own in turn.scopes.values_in(place) if not isinstance(own, Number)):
        holders = [at for at in turn.values.holders.get(value.start, ()) if ledger.is_retrieved[at]]
        if len(holders) == 1 and (parent := int(ledger.parents[holders[0]])) >= 0 and parent not in rows:
            near = range(max(0, holders[0] - _ROW_FIELDS), min(len(ledger.fields), holders[0] + _ROW_FIELDS))
            fellows = (at for at in near if ledger.parents[at] == parent and ledger.is_single[at])
            sizes = [(at, own.signed_size) for at in fellows for own in ledger.fields[at].values if type(own) is Number]
            rows[parent] = {int(ledger.columns[at]): size for at, size in sizes[:_ROW_NUMBERS]}
    return list(rows.values())


def _comes_to(number: Number, result: float) -> bool:
    low, high = accepted(number, number.amounts[0])
    return low <= abs(result) <= high
