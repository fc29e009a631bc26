"""The rows that meet a bound which a count states, as in `four nodes are above 80% memory`."""

import re
from operator import ge, gt, le, lt
from typing import NamedTuple

from groundstream.answer.structure import Word
from groundstream.evidence.sheet import cue
from groundstream.evidence.tables import Table
from groundstream.linking.scope import Scopes
from groundstream.text.sentences import Range
from groundstream.values.types import Number

_TESTS = {
    **dict.fromkeys(("above", "over", "more than", "higher than", "greater than"), gt),
    **dict.fromkeys(("below", "under", "less than", "fewer than", "lower than"), lt),
    "at least": ge,
    "at most": le,
}
_BOUND = re.compile(rf"\b({'|'.join(_TESTS)}) \**")
_MAX_ROWS = 200


class Bounded(NamedTuple):
    rows: frozenset[str | int]
    # The stems that the bound accounts for.
    words: set[str]


def bounded_rows(scopes: Scopes, table: Table, place: Range, words: list[Word]) -> Bounded | None:
    """None unless the clause has one bound, and one column has both its unit and a word of the clause in its key."""
    end = scopes.clause(place)[1]
    bounds = list(_BOUND.finditer(scopes.answer.text, place[1], end))
    following = scopes.values_in((bounds[0].end(), end)) if len(bounds) == 1 else []
    limit = following[0] if following and following[0].start <= bounds[0].end() else None
    if not isinstance(limit, Number) or len(table.rows) > _MAX_ROWS:
        return None
    fields, said, fitting = table.ledger.fields, {cue(word.text): word.stem for word in words}, []
    for cells in table.columns.values():
        numbers = {name: own for name, at in cells.items() for own in fields[at].values[:1] if isinstance(own, Number)}
        keyed = said.keys() & set(map(cue, fields[next(iter(cells.values()))].key))
        if keyed and len(numbers) == len(table.rows) and all(own.unit == limit.unit for own in numbers.values()):
            fitting.append((numbers, keyed))
    if len(fitting) != 1:
        return None
    (numbers, keyed), holds = fitting[0], _TESTS[bounds[0][1]]
    spoken = scopes.answer.words_in(bounds[0].start(), max(limit.end, *limit.unit_range or (0,)))
    rows = frozenset(name for name, own in numbers.items() if holds(own.signed_size, limit.signed_size))
    return Bounded(rows, {word.stem for word in spoken} | {said[own] for own in keyed})
