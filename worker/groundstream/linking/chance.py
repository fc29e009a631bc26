"""Operations that no word announces.

One counts only while the steps so far give few of the number's neighbours too. That share bounds how often a wrong
number passes.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from groundstream.findings import Finding
from groundstream.linking.reckoning import (
    CHANGE_WORDS,
    CLOSE,
    LABEL,
    MAX_RESULTS,
    TOTAL_WORDS,
    Case,
    Family,
    unit_factors,
)
from groundstream.text.words import stem_set
from groundstream.values.types import Amount, Number
from groundstream.values.units import CENT, PERCENT, conversions

Sizes = NDArray[np.float64]

_ANNOUNCING = TOTAL_WORDS | CHANGE_WORDS | stem_set("than per each leave over under short come work gross net share")
_NEIGHBOURS = np.array([step for step in range(-30, 31) if step])
# The most often that a wrong number may pass, and one that stands where an unstated field should.
_CHANCE, _CHANCE_OF_A_SLIP, _CHANCE_UNANNOUNCED = 0.15, 0.08, 0.035


def _bearable_chance(case: Case, finding: Finding) -> float:
    answer, place = case.scopes.answer, (case.number.start, case.number.end)
    start, end = case.scopes.sentence(place)
    rings = (case.scopes.clause(place), *case.scopes.column(place))
    is_announced = any(word.stem in _ANNOUNCING for ring in rings for word in answer.words_in(*ring))
    beside = [own.size for own in case.near if start <= own.start < end]
    if not finding.fact or finding.fact.value in ([own.size for own in case.stated] if is_announced else beside):
        return _CHANCE
    if not is_announced and (not beside or LABEL.search(answer.text, start, place[0])):
        # Only a number of many digits can then outweigh the field that it stands for.
        return 0.0 if finding.kind == "near_miss" or _digits(case.number) < 3 else _CHANCE_UNANNOUNCED
    return _CHANCE_OF_A_SLIP if is_announced else _CHANCE_UNANNOUNCED


def unlikely_by_chance(case: Case, finding: Finding) -> str | None:
    """The operation that gives the number. `finding` is what it would be otherwise."""
    (size, step), bearable = case.number.amounts[0], _bearable_chance(case, finding)
    if not 0 < size < 1e15 or not bearable:
        return None
    neighbours = size + _NEIGHBOURS * neighbour_spacing(size, step)
    neighbours = neighbours[(neighbours > size / 2) & (neighbours < 2 * size)]
    wanted, is_given = np.append(neighbours, size), np.zeros(len(neighbours) + 1, dtype=bool)
    with np.errstate(all="ignore"):
        for operation, results in _unannounced(case):
            sizes = np.abs(np.fromiter(islice(results, MAX_RESULTS), float))
            is_given |= (np.abs(sizes[:, None] - wanted) <= step / 2).any(0)
            if is_given[-1]:
                # A number with few neighbours proves little.
                return operation if max(is_given[:-1].sum(), 0.5) <= bearable * len(neighbours) else None
    return None


def _unannounced(case: Case) -> Iterator[Family]:
    """The plainest first."""
    number, operands, near, ledger = case.number, case.operands, case.near[:CLOSE], case.ledger
    held = [own for own in operands.pointed_at(case.relevance, 400) if ledger.is_retrieved[own[0]] and own[1].size]
    scales, sums, series = (
        unit_factors(case.ledger, number, held[:12]),
        np.array(operands.sums[-12:]),
        operands.series[-12:],
    )
    following = case.running_sums(own for own in case.stated if own.start > number.start)
    yield (
        "sum",
        chain(
            np.outer(scales, sums).flat if number.unit != PERCENT else (),
            (own for own in following if own not in case.alike(case.near)),
        ),
    )
    if number.unit == PERCENT:
        short = (sizes for _, sizes in series if len(sizes) <= 12 and min(sizes) > 0)
        yield "share", (100 * size / sum(sizes) for sizes in short for size in sizes)
    elif case.scopes.answer.text.startswith((" basis point", " bp"), number.end):
        yield "difference", 100 * _added(distinct_sizes(near), distinct_sizes(near))
    close = np.array(case.alike(near))
    yield "product", 2 * close if case.cues & stem_set("round both twice double pair") else ()
    yield "sum or difference", _added(close, close)
    yield from _steps(number, near, near + operands.asked)
    yield "mean", (sum(sizes) / len(sizes) for _, sizes in series if _digits(number) > 3)
    if number.currencies and case.cues & TOTAL_WORDS:
        # A difference in price, for each of a party.
        prices, party = np.array(case.alike(case.near)[:6]), {size for _, _, size in ledger.lists if 1 < size <= 6}
        yield "difference", np.outer(list(party), _added(prices, prices)).flat
    for groups in (ledger.parents, ledger.columns):
        members = {int(groups[at]): list[Number]() for at, _ in held}
        for at, own in held:
            members[int(groups[at])].append(own)
        for group in [own[:12] for own in members.values() if len(own) > 1][:CLOSE]:
            steps = _steps(number, group, group, only_adds=groups is ledger.columns)
            yield from ((operation, np.outer(scales, results).flat) for operation, results in steps)
    totals = [Number(0, 0, (Amount(float(size), 0.0),)) for size in sums]
    yield from _steps(number, near[:2] + operands.asked, [own for _, own in held[:12]] + totals)
    yield "sum", chain((total / 100 for total in operands.weighted_sums), _added(sums, sums))
    products = np.outer(distinct_sizes(near), distinct_sizes(near + operands.asked)).ravel()
    yield "sum", np.append(np.add.outer(products, distinct_sizes(near)), np.add.outer(products, products) / 100)


def _steps(
    number: Number, one: Sequence[Number], other: Sequence[Number], only_adds: bool = False
) -> Iterator[tuple[str, Sizes]]:
    """An operand of 1 would only copy the other."""
    a, b = (side.ravel() for side in np.meshgrid(distinct_sizes(one), distinct_sizes(other)))
    a, b = a[a != b], b[a != b]
    if number.unit == PERCENT:
        shares = (a / b, b / a, 1 - b / a, a / b - 1, a / (a + b), (a - b)[(a < 1) & (b < 1)])
        yield "share", 100 * np.concatenate(shares)
        return
    yield (
        "sum or difference",
        _added(*(distinct_sizes([own for own in side if _is_term_of(number, own)]) for side in (one, other))),
    )
    rates = np.array([own.size / 100 for own in (*one, *other) if own.unit == PERCENT])
    amounts = distinct_sizes([own for own in (*one, *other) if own.unit != PERCENT])
    yield "share", np.outer(np.append(rates, 1 + rates), amounts).ravel()
    scaling = (a != 1) & (b != 1) & (not only_adds)
    yield "product", (a * b)[scaling]
    yield "ratio", np.append((a / b)[scaling], (b / a)[scaling])


def neighbour_spacing(size: float, step: float) -> float:
    """The neighbours of a round number are as round as it is."""
    while step * 100 <= size and round(size / step) % 10 == 0:
        step *= 10
    return step


def distinct_sizes(numbers: Sequence[Number]) -> Sizes:
    return np.array(list(dict.fromkeys(own.size for own in numbers if own.size)))


def _added(one: Sizes, other: Sizes) -> Sizes:
    is_pair = np.not_equal.outer(one, other)
    return np.append(np.subtract.outer(one, other)[is_pair], np.add.outer(one, other)[is_pair])


def _is_term_of(total: Number, term: Number) -> bool:
    """A humidity less a temperature is no temperature."""
    if total.currencies or term.currencies:
        return {total.unit, term.unit} <= {None, CENT}
    if total.unit and term.unit:
        return total.unit == term.unit or bool(conversions(term.unit, total.unit))
    return term.unit != PERCENT


def _digits(number: Number) -> int:
    """How many significant digits it is written with."""
    return len(f"{number.size / number.amounts[0].step:.0f}".rstrip("0"))
