"""A second look for one plain step of arithmetic that gives a number, in whatever format the operands came.

`derive` goes by the words that announce an operation and by the fields that a claim points at. This goes by layout
alone, so it is held to the same bound: the steps may give only a few of the numbers around the one in question.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

import numpy as np

from groundstream.evidence.passages import Passage
from groundstream.linking.chance import Sizes, neighbour_spacing
from groundstream.linking.countables import latest_owners
from groundstream.linking.turn import LinkedTurn
from groundstream.text.words import is_content
from groundstream.values.types import Number
from groundstream.values.units import PERCENT

_NEIGHBOURS = np.array([step for step in range(-20, 21) if step])
_NEAREST, _ROWS, _ROW_NUMBERS, _COLUMN_NUMBERS, _FEW_NUMBERS = 5, 3, 8, 24, 24


def is_one_step_away(turn: LinkedTurn, number: Number, bearable: float) -> bool:
    """`bearable` is the share of its neighbours that the steps so far may give too."""
    chance = chance_of(number, _steps(turn, number))
    return chance is not None and chance <= bearable


def chance_of(number: Number, steps: Iterable[Sizes]) -> float | None:
    """The share of its neighbours that the steps have given by the time that they give it, if they do."""
    size, step = number.amounts[0]
    if not 0 < size < 1e12:
        return None
    spacing = neighbour_spacing(size, step)
    neighbours = size + _NEIGHBOURS * spacing
    neighbours = neighbours[(neighbours > size / 2) & (neighbours < 2 * size)]
    wanted, is_given = np.append(neighbours, size), np.zeros(len(neighbours) + 1, dtype=bool)
    # A share or an estimate is rounded. Other results come out as they are written.
    slack = (spacing if number.hedge else step) / 2 if number.hedge or number.unit == PERCENT or step < 1 else 0.011
    with np.errstate(all="ignore"):
        for results in steps:
            is_given |= (np.abs(np.abs(results)[:, None] - wanted) <= slack).any(0)
            if is_given[-1]:
                return float((is_given[:-1].sum() + 0.5) / (len(neighbours) + 2))
    return None


def _steps(turn: LinkedTurn, number: Number) -> Iterator[Sizes]:
    """The plainest first."""
    sentence = turn.scopes.sentence((number.start, number.end))
    others = [own for own, _ in turn.values.standings if isinstance(own, Number) and own is not number and own.size]
    others.sort(key=lambda own: (not sentence[0] <= own.start < sentence[1], abs(own.start - number.start)))
    near = _distinct([own.size for own in others if own.unit != PERCENT][:_NEAREST])
    rows, columns = _layout(turn)
    said = {word.stem for word in turn.answer.words_in(*sentence) if is_content(word.text)}
    meant = sorted(rows, key=lambda own: -len(said & own[0]))[:_ROWS]
    meant_rows = [sizes for terms, sizes in meant if said & terms or len(rows) <= _ROWS]
    if number.unit == PERCENT:
        yield from (_shares(own, own) for own in (near[:3], *meant_rows, near))
        yield from (100 * np.append(np.diff(own) / own[:-1], np.diff(own) / own[1:]) for own in columns)
        return
    yield np.array([own.sum() for own in columns])
    yield from (_gaps(own, own) for own in (*meant_rows, near[:3]))
    held = _distinct([size for _, sizes in rows for size in sizes])
    rates = held[(held < 1) | (held % 1 != 0)] if len(held) > _FEW_NUMBERS else held
    yield np.outer(near[:2], rates[(rates < 1) & bool(number.currencies)]).ravel()
    yield np.outer(near[:2], _given_prices(turn) if number.currencies else []).ravel()
    # Something for each of a party, or for each of a few days.
    times = _distinct([len(own) for own in columns if len(own) <= 6] + [own for own in near[:3] if own in range(2, 13)])
    yield np.outer(times, np.append(near[:3], _gaps(near[:2], near[:2]))).ravel()
    yield from [_gaps(held, held, adds=False)] if len(held) <= _FEW_NUMBERS else ()


def _layout(turn: LinkedTurn) -> tuple[list[tuple[set[Hashable], Sizes]], list[Sizes]]:
    """Of the latest results: each record or line with its terms and numbers, and the numbers of each column."""
    rows: dict[int, tuple[set[Hashable], list[float]]] = {}
    columns: dict[Hashable, list[float]] = defaultdict(list)
    for owner in latest_owners(turn):
        for passage in turn.passages.in_order(owner):
            if passage.sizes:
                terms = passage.record if passage.is_whole_field else passage.terms
                rows.setdefault(id(terms), (set(terms), []))[1].extend(passage.sizes)
                for place, size in enumerate(passage.sizes):
                    columns[owner, _column(passage), place].append(size)
    return (
        [(terms, _distinct(sizes[:_ROW_NUMBERS])) for terms, sizes in rows.values()],
        [np.array(own) for own in columns.values() if 1 < len(own) <= _COLUMN_NUMBERS],
    )


def _given_prices(turn: LinkedTurn) -> list[float]:
    """A tariff may stand in the instructions or in the request."""
    fields = (field for sheet in turn.scopes.ledger.sheets_of("system", "user") for field in sheet.fields)
    prices = [own.size for field in fields for own in field.values if isinstance(own, Number) and own.currencies]
    return prices if len(prices) <= _ROWS else []


def _column(passage: Passage) -> Hashable:
    return passage.column, len(passage.sizes)


def _distinct(sizes: list[float]) -> Sizes:
    return np.array(list(dict.fromkeys(own for own in sizes if own)), dtype=float)


def _gaps(one: Sizes, other: Sizes, adds: bool = True) -> Sizes:
    is_pair = np.greater.outer(one, other)
    return np.append(np.subtract.outer(one, other)[is_pair], np.add.outer(one, other)[is_pair & adds])


def _shares(one: Sizes, other: Sizes) -> Sizes:
    ratios = np.divide.outer(one, other)[np.not_equal.outer(one, other)]
    shares: Sizes = 100 * np.append(ratios[ratios < 1], ratios - 1)
    return shares
