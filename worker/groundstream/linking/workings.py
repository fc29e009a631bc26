"""Follow an answer's own working: a value that nothing holds may come from the values that the answer states rightly.

Such a step is believed where the steps so far give few of the number's neighbours too. Where they give many, the
number can be neither confirmed nor called wrong.
"""

from collections.abc import Iterator, Set
from itertools import pairwise

import numpy as np

from groundstream.linking.chance import Sizes, distinct_sizes
from groundstream.linking.clocks import day_number
from groundstream.linking.steps import chance_of
from groundstream.linking.turn import LinkedTurn
from groundstream.values.types import Date, Number, Time
from groundstream.values.units import PERCENT

_ANCHORS, _OPERANDS, _TERMS, _MAX_VALUES, _FEW_HELD = 2, 16, 8, 200, 40
_MINUTES, _DAYS = {"minute": 1, "hour": 60}, {"day": 1, "week": 7}
_FEW_MOMENTS = 3
_LOOKED_UP = ("count", "argument")


def is_shown(turn: LinkedTurn, number: Number, bearable: float) -> bool:
    """`bearable` is the share of its neighbours that the steps may give too."""
    chance = chance_of(number, _steps(turn, number, frozenset()))
    return chance is not None and chance <= bearable


def is_possible(turn: LinkedTurn, number: Number, explained: Set[int]) -> bool:
    """Some step gives it, in an answer that works other numbers out. Those that start at `explained` were."""
    numbers = ((own, standing) for own, standing in turn.values.standings[:_MAX_VALUES] if isinstance(own, Number))
    reckons = any(
        own.start in explained or (standing == "derived" and turn.values.operations.get(own.start) not in _LOOKED_UP)
        for own, standing in numbers
    )
    return reckons and chance_of(number, _steps(turn, number, explained)) is not None


def is_moved_moment(turn: LinkedTurn, moment: Time | Date) -> bool:
    """It lies a given length of time before or after another that the answer states: `15 minutes early, so by 8:25`."""
    right = [own for own, standing in turn.values.standings[:_MAX_VALUES] if standing == "stated"]
    starts = [own for own in right if type(own) is type(moment) and own.start < moment.start]
    units = _MINUTES if isinstance(moment, Time) else _DAYS
    lengths = {
        own.size * units[own.unit] for own in (*right, *_noted(turn)) if isinstance(own, Number) and own.unit in units
    }
    if len(starts) > _FEW_MOMENTS or len(lengths) > _FEW_MOMENTS:
        return False
    return any(_between(moment, own) in lengths for own in starts)


def _between(one: Time | Date, other: object) -> int | None:
    if isinstance(one, Time) and isinstance(other, Time):
        return abs(one.minutes[0] - other.minutes[0])
    if isinstance(one, Date) and isinstance(other, Date) and one.days[0].day and other.days[0].day:
        return abs(day_number(one.days[0], other.days[0].year) - day_number(other.days[0], one.days[0].year))
    return None


def _noted(turn: LinkedTurn) -> list[Number]:
    """Those of the results and the requests, where there are few."""
    ledger = turn.scopes.ledger
    few = ledger.numbers if len(ledger.numbers) <= _FEW_HELD else []
    return [own for at, own in few if ledger.evidence[ledger.owners[at]].kind != "system"]


def _steps(turn: LinkedTurn, number: Number, explained: Set[int]) -> Iterator[Sizes]:
    """The plainest first. All but a sum take one operand from the number's own sentence."""
    if len(turn.values.standings) > _MAX_VALUES:
        return
    start, end = turn.scopes.sentence((number.start, number.end))
    right = (
        own
        for own, standing in turn.values.standings
        if isinstance(own, Number) and own is not number
        if standing != "wrong" or own.start in explained or turn.values.holders.get(own.start)
    )
    stated = sorted((own for own in right if own.size and not own.is_ordinal), key=lambda own: own.start)
    near = sorted(stated, key=lambda own: abs(own.start - number.start))[:_OPERANDS]
    beside = [own for own in near if start <= own.start < end and own.unit != PERCENT]
    if number.unit != PERCENT:
        for after in (end, number.start):
            yield _balances(turn, [own for own in stated if own.start > after and _is_like(own, number)])
    for others in (near, _noted(turn)):
        for anchor in beside[:_ANCHORS]:
            yield _with(number, anchor, [own for own in others if own.size not in (0, 1, anchor.size)])
    if number.unit != PERCENT:
        terms = distinct_sizes([own for own in near if _is_like(own, number)][:_TERMS])
        yield np.subtract.outer(terms, terms).ravel()
        # A price for each, times a quantity, and a fee.
        yield np.add.outer(
            np.outer(distinct_sizes(beside[:3]), distinct_sizes(near)), distinct_sizes(beside[:3])
        ).ravel()


def _balances(turn: LinkedTurn, terms: list[Number]) -> Sizes:
    """A result that comes before its terms: their sum, or the first of them less the others. A list counts whole."""
    homes = [turn.answer.sentences[turn.scopes.word_at((own.start, own.end)).sentence] for own in terms]
    ends = [not (one.is_item and other.is_item and one.outline == other.outline) for one, other in pairwise(homes)]
    sums = np.cumsum([own.size for own in terms])[1:_TERMS][[*ends, True][1 : min(len(terms), _TERMS)]]
    return np.append(sums, 2 * sum(own.size for own in terms[:1]) - sums)


def _with(number: Number, anchor: Number, others: list[Number]) -> Sizes:
    sizes = distinct_sizes([own for own in others if own.unit != PERCENT])
    if number.unit == PERCENT:
        shares = anchor.size / sizes
        return 100 * np.append(shares[shares < 1], (shares - 1)[(shares > 0.5) & (shares < 2)])
    alike = distinct_sizes([own for own in others if _is_like(own, anchor) and _is_like(own, number)])
    rates = distinct_sizes([own for own in others if own.unit == PERCENT]) / 100
    return np.concatenate(
        [anchor.size + alike, anchor.size - alike, anchor.size / sizes, anchor.size * sizes, anchor.size * rates]
    )


def _is_like(one: Number, other: Number) -> bool:
    return one.unit == other.unit and bool(one.currencies) == bool(other.currencies)
