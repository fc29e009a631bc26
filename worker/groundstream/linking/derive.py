"""Derive a number from the facts, by an operation that fits what its claim says.

With enough operands any number can be made. So an operation is tried first where a word announces it, and then only on
numbers that belong together. One that no word announces counts only while the steps so far give few of the number's
neighbours too. That share bounds how often a wrong number passes.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, combinations, islice, permutations

import numpy as np
from numpy.typing import NDArray

from groundstream.evidence.sheet import cue
from groundstream.findings import Finding
from groundstream.linking.clocks import lengths_of_time
from groundstream.linking.match import accepted, usual_unit
from groundstream.linking.money import Money
from groundstream.linking.operands import Operands
from groundstream.linking.scope import Scopes
from groundstream.text.words import stem_set
from groundstream.values.types import Amount, Number
from groundstream.values.units import CENT, PERCENT, conversions

Sizes = NDArray[np.float64]
Family = tuple[str, Iterable[float]]

TOTAL_WORDS = stem_set("total sum add altogether combined overall subtotal together all both spent average mean")
CHANGE_WORDS = stem_set(
    "difference differ more less fewer extra additional refund save savings remaining left increase decrease change "
    "longer shorter sooner later faster slower cheaper higher lower above below up down by rose fell drop "
    "gain grew growth margin ahead gap balance after"
)
_ANNOUNCING = TOTAL_WORDS | CHANGE_WORDS | stem_set("than per each leave over under short come work gross net share")
_RATIO_WORDS = stem_set("average avg mean per each apiece")
_MEAN_WORDS = _RATIO_WORDS | stem_set("median midpoint middle halfway split")
_SPREAD_WORDS = stem_set("difference differ gap range spread margin more less higher lower cheaper save ahead by")
# These announce a change only where nothing speaks against one.
_FAINT_CUES = stem_set("after all both up down by")
# `After 27 games` and `up to 10` announce no change.
_IDLE_CUE = re.compile(r"\b(after|up)(?: to)? \**$", re.IGNORECASE)
_AMOUNTS_TO = re.compile(r"\b(?:comes?|came|amounts?|works? out|adds? up) to \**$")
_OVER_OR_UNDER = re.compile(r"\** (?:over|under|short)\b(?! [\d$€£])")
_PERIOD = re.compile(
    r"\**(?: more| less| extra)?(?:(?: a| per| each|/) ?(year|month|week|day)\b| (annual|year|month|week)ly)"
)
# What takes an amount for another period to this one.
_PERIOD_FACTORS = {
    "year": (12, 52, 365),
    "annual": (12, 52, 365),
    "month": (1 / 12, 30),
    "week": (1 / 52, 7),
    "day": (1 / 7, 1 / 30, 1 / 365, 24),
}
_PART_OF = re.compile(r"(?:\d\**(?: \w+)? (?:out )?of (?:the )?|\d/)\**$")
_OF_WHOLE = re.compile(r"\** (?:out )?of (?:the |your )?\**(\d{1,9}) ")
_SHARE = re.compile(r"(?<![\d.,])(\d{1,9})\** (?:out )?of (?:the |your )?\**(\d{1,9}) ")
_LABEL = re.compile(r":[ *]*$")
_TIME_UNITS = ("minute", "hour", "day", "week", "month", "year")
_NEIGHBOURS = np.array([step for step in range(-30, 31) if step])
# The most often that a wrong number may pass, and one that stands where an unstated field should.
_CHANCE, _CHANCE_OF_A_SLIP, _CHANCE_UNANNOUNCED = 0.15, 0.08, 0.035
_CLOSE, _NEAR, _MAX_TERMS, _MAX_MULTIPLIER = 4, 10, 50, 12
_MAX_RESULTS = 5000
_SLIP = 0.2


@dataclass(frozen=True)
class _Case:
    number: Number
    # The answer's other right numbers, in order, and the nearest of them, those of its own sentence first.
    stated: list[Number]
    near: list[Number]
    relevance: np.ndarray
    cues: set[str]

    def alike(self, numbers: Iterable[Number]) -> list[float]:
        return [own.size for own in numbers if _same_measure(own, self.number)]


class Deriver:
    def __init__(self, scopes: Scopes, money: Money) -> None:
        self._scopes, self._ledger, self._money = scopes, scopes.ledger, money
        self.operands = Operands(scopes.ledger)

    def cues(self, number: Number) -> set[str]:
        sentence = self._scopes.sentence((number.start, number.end))
        return {word.stem for word in self._scopes.answer.words_in(*sentence)}

    def derive(self, number: Number, stated: list[Number], relevance: np.ndarray, finding: Finding) -> str | None:
        """The operation that gives the number. `finding` is what it would be otherwise."""
        start, end = self._scopes.sentence((number.start, number.end))
        order = sorted(
            stated[-10 * _MAX_TERMS :], key=lambda own: (not start <= own.start < end, abs(own.start - number.start))
        )
        is_held = finding.kind in ("wrong_record", "wrong_field", "wrong_line", "wrong_count")
        case = _Case(
            number, stated, order[:_NEAR], relevance, self._cues(number, is_held or finding.kind == "near_miss")
        )
        bounds = [accepted(number, amount) for amount in number.amounts]
        for operation, results in self._announced(case):
            if any(low <= result <= high for result in results for low, high in bounds):
                return operation
        return None if is_held else self._unlikely_by_chance(case, self._bearable_chance(case, finding))

    def nearest(self, number: Number, stated: list[Number], relevance: np.ndarray) -> float | None:
        """What a wrong number should have been: the one announced result that lies close to it."""
        near = sorted(stated[-_MAX_TERMS:], key=lambda own: abs(own.start - number.start))[:_NEAR]
        families = self._announced(_Case(number, stated, near, relevance, self._cues(number, True)))
        results = {round(own, 6) for _, results in families for own in islice(results, _MAX_RESULTS)}
        close = [own for own in results - {other.size for other in stated} if abs(own - number.size) <= _SLIP * own]
        return close[0] if len(close) == 1 else None

    def _cues(self, number: Number, has_rival: bool) -> set[str]:
        """A slip in a field that the answer points at is likelier than a sum that only a faint word announces."""
        answer, cues = self._scopes.answer, self.cues(number)
        if idle := _IDLE_CUE.search(answer.text, max(0, number.start - 8), number.start):
            cues.discard(idle[1].lower())
        close = {word.stem for word in answer.words_in(*self._scopes.clause((number.start, number.end)))}
        return cues - _FAINT_CUES - (CHANGE_WORDS - close) if has_rival else cues

    def _announced(self, case: _Case) -> Iterator[Family]:
        number, cues, text, operands = case.number, case.cues, self._scopes.answer.text, self.operands
        lead, ledger = text[max(0, number.start - 20) : number.start], self._ledger
        if number.unit in _TIME_UNITS or "night" in cues:
            yield "duration", lengths_of_time(self._scopes, number, case.relevance)
        elif not number.unit and not number.currencies and cues & {"age", "born"}:
            yield "duration", lengths_of_time(self._scopes, replace(number, unit="year"), case.relevance)
        yield from self._named_by_keys(case)
        if number.currencies or _LABEL.search(lead):
            # `For 2 people: $300` and `$135 (3 days at $45)` give their multiplier beside them.
            beside = self._scopes.values_in(self._scopes.sentence((number.start, number.end)))
            counts = [
                own.size for own in beside if isinstance(own, Number) and own is not number and not own.currencies
            ]
            prices = [*case.alike(case.near[:2]), *(own.size for _, own in operands.pointed_at(case.relevance, 3))]
            yield "product", (count * price for count in counts[:2] if 1 < count <= _MAX_MULTIPLIER for price in prices)
        if number.unit == PERCENT:
            yield "share", self._shares(case)
        if cues & (TOTAL_WORDS | CHANGE_WORDS) or _AMOUNTS_TO.search(lead) or "=" in lead[-4:]:
            yield from self._totals(case)
        if cues & CHANGE_WORDS or _OVER_OR_UNDER.match(text, number.end) or number.unit == CENT:
            yield "difference", self._differences(case)
        if cues & (_RATIO_WORDS | {"time"}) or _AMOUNTS_TO.search(lead):
            pairs = chain(
                permutations([own.size for own in case.near[:_CLOSE]], 2),
                operands.together(case.relevance, ledger.parents),
            )
            yield "ratio", (a / b for a, b in pairs if b and b != 1)
        if _AMOUNTS_TO.search(lead):
            yield "product", (a * b for a, b in operands.together(case.relevance, ledger.parents))
        if _PART_OF.search(lead) and case.near and not number.currencies:
            part = case.near[0].size
            yield (
                "sum",
                (whole for own in operands.beside(part) for whole in (sum(own), *(part + size for size in own))),
            )
        if whole := _OF_WHOLE.match(text, number.end):
            yield "difference", (int(whole[1]) - part for own in operands.beside(int(whole[1])) for part in own if part)
        start = self._scopes.sentence((number.start, number.end))[0]
        yield "difference", (int(share[2]) - int(share[1]) for share in _SHARE.finditer(text, start, number.start))
        if period := _PERIOD.match(text, number.end):
            gaps = (abs(a - b) for a, b in operands.together(case.relevance, ledger.columns) if cues & CHANGE_WORDS)
            sizes = [*case.alike(case.near[:2]), *gaps]
            yield "rate", (size * by for size in sizes for by in _PERIOD_FACTORS[period[1] or period[2]])
        for other in (own for own in case.near[:2] if own.unit and number.unit and own.unit != number.unit):
            yield (
                "conversion",
                (other.size * by + offset for by, offset in conversions(other.unit or "", number.unit or "")),
            )

    def _named_by_keys(self, case: _Case) -> Iterator[Family]:
        """Where keys say what to work out: `22 episodes` over a list, a price by its quantity, hours by `per day`."""
        ledger, number, operands = self._ledger, case.number, self.operands
        nouns = {cue(word.text) for word in self._scopes.answer.words_in(number.end, number.end + 2)}
        keyed = zip(operands.series, operands.sums, strict=True) if any(own in ledger.labels for own in nouns) else ()
        yield "sum", (total for (at, _), total in keyed if nouns.intersection(map(cue, ledger.fields[at].key)))
        yield "product", operands.line_prices if number.currencies else ()
        rates = (
            rate for at, rate in ledger.numbers if ledger.fields[at].key[-2:] == ("per", number.unit) and rate.size
        )
        yield (
            "ratio",
            (own.size / rate.size for rate in (rates if number.unit in _TIME_UNITS else ()) for own in case.near[:2]),
        )

    def _shares(self, case: _Case) -> Iterator[float]:
        yield from (100 - other.size for other in case.near if other.unit == PERCENT)
        parts = {other.size for other in case.near[:2]}
        for (_, sizes), whole in zip(self.operands.series, self.operands.sums, strict=True):
            yield from (100 * part / whole for part in parts.intersection(sizes) if whole)
            # Growth over a period runs from its first value to its last.
            yield from [100 * abs(sizes[-1] / sizes[0] - 1)] if sizes[0] and case.cues & CHANGE_WORDS else ()
        start, end = self._scopes.sentence((case.number.start, case.number.end))
        for a, b in permutations([own.size for own in case.near[:_CLOSE] if start <= own.start < end], 2):
            yield from (100 * a / b, 100 * abs(a - b) / b, 100 * a / (a + b)) if b else ()

    def _totals(self, case: _Case) -> Iterator[Family]:
        number, cues, operands = case.number, case.cues, self.operands
        before = case.alike(own for own in reversed(case.stated) if own.start < number.start)[:_MAX_TERMS]
        after = case.alike(own for own in case.stated if own.start > number.start)[:_MAX_TERMS]
        alike, fields = case.alike(case.near), [own.size for _, own in operands.pointed_at(case.relevance, _CLOSE)]
        lengths = [length for _, _, length in self._ledger.lists[-6:]]
        counts = (*lengths, *(own.size for own in (*case.near, *operands.asked) if not own.currencies))
        times = {count for count in counts if 1 < count <= _MAX_MULTIPLIER}
        yield (
            "sum",
            chain(accumulate(before), accumulate(after), operands.sums, (a + b for a, b in combinations(alike, 2))),
        )
        yield "sum", (total / 100 for total in operands.sums if number.currencies or not number.unit)
        said = {word.stem for word in self._scopes.answer.words_in(max(0, number.start - 200), number.end + 200)}
        yield (
            "sum",
            chain(
                operands.weighted_sums, (total for value, total in operands.group_sums if value <= said or value & said)
            ),
        )
        yield "product", (size * count for size in (*alike, *fields, *operands.sums) for count in times)
        if cues & _MEAN_WORDS:
            means = (abs(sum(sizes)) / len(sizes) for _, sizes in operands.series)
            yield "mean", chain(means, ((a + b) / 2 for a, b in combinations(alike, 2)))
        rates = [own.size / 100 for own in case.near if own.unit == PERCENT]
        yield "share", (size * by for rate in rates for size in alike for by in (rate, 1 + rate, 1 - rate))
        if not cues & CHANGE_WORDS:
            yield "sum", (a + b for a, b in self._pairs(case))

    def _differences(self, case: _Case) -> Iterator[float]:
        operands, alike = self.operands, case.alike(case.near)
        held = operands.pointed_at(case.relevance, _CLOSE)
        mixed = ((a, b) for a in alike[:3] for b in (*(own.size for _, own in held), *operands.sums[-_CLOSE:]))
        closest = combinations([own.size for own in case.near[:_CLOSE]], 2)
        scales = {100.0} if case.number.unit == CENT else {1.0, *self._scales(case.number, held)}
        for a, b in chain(combinations(alike, 2), mixed, closest, self._pairs(case)):
            yield from (abs(a - b) * by for by in scales)
        yield from (max(sizes) - min(sizes) for _, sizes in operands.series if case.cues & _SPREAD_WORDS)

    def _pairs(self, case: _Case) -> Iterator[tuple[float, float]]:
        for groups in (self._ledger.columns, self._ledger.parents):
            yield from self.operands.together(case.relevance, groups, 6)

    def _bearable_chance(self, case: _Case, finding: Finding) -> float:
        answer, place = self._scopes.answer, (case.number.start, case.number.end)
        start, end = self._scopes.sentence(place)
        rings = (self._scopes.clause(place), *self._scopes.column(place))
        is_announced = any(word.stem in _ANNOUNCING for ring in rings for word in answer.words_in(*ring))
        beside = [own.size for own in case.near if start <= own.start < end]
        if not finding.fact or finding.fact.value in ([own.size for own in case.stated] if is_announced else beside):
            return _CHANCE
        if not is_announced and (not beside or _LABEL.search(answer.text, start, place[0])):
            # Only a number of many digits can then outweigh the field that it stands for.
            return 0.0 if finding.kind == "near_miss" or _digits(case.number) < 3 else _CHANCE_UNANNOUNCED
        return _CHANCE_OF_A_SLIP if is_announced else _CHANCE_UNANNOUNCED

    def _unlikely_by_chance(self, case: _Case, bearable: float) -> str | None:
        size, step = case.number.amounts[0]
        if self._money.implies(case.number, case.stated, case.relevance):
            return "difference"
        if not 0 < size < 1e15 or not bearable:
            return None
        neighbours = size + _NEIGHBOURS * _spacing(size, step)
        neighbours = neighbours[(neighbours > size / 2) & (neighbours < 2 * size)]
        wanted, is_given = np.append(neighbours, size), np.zeros(len(neighbours) + 1, dtype=bool)
        with np.errstate(all="ignore"):
            for operation, results in self._unannounced(case):
                sizes = np.abs(np.fromiter(islice(results, _MAX_RESULTS), float))
                is_given |= (np.abs(sizes[:, None] - wanted) <= step / 2).any(0)
                if is_given[-1]:
                    # A number with few neighbours proves little.
                    return operation if max(is_given[:-1].sum(), 0.5) <= bearable * len(neighbours) else None
        return None

    def _unannounced(self, case: _Case) -> Iterator[Family]:
        """The plainest first."""
        number, operands, near, ledger = case.number, self.operands, case.near[:_CLOSE], self._ledger
        held = [own for own in operands.pointed_at(case.relevance, 400) if ledger.is_retrieved[own[0]] and own[1].size]
        scales, sums, series = self._scales(number, held[:12]), np.array(operands.sums[-12:]), operands.series[-12:]
        following = case.alike(own for own in case.stated if own.start > number.start)[:_MAX_TERMS]
        yield (
            "sum",
            chain(np.outer(scales, sums).flat if number.unit != PERCENT else (), list(accumulate(following))[1:]),
        )
        if number.unit == PERCENT:
            short = (sizes for _, sizes in series if len(sizes) <= 12 and min(sizes) > 0)
            yield "share", (100 * size / sum(sizes) for sizes in short for size in sizes)
        elif self._scopes.answer.text.startswith((" basis point", " bp"), number.end):
            yield "difference", 100 * _added(_sizes(near), _sizes(near))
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
            for group in [own[:12] for own in members.values() if len(own) > 1][:_CLOSE]:
                steps = _steps(number, group, group, only_adds=groups is ledger.columns)
                yield from ((operation, np.outer(scales, results).flat) for operation, results in steps)
        totals = [Number(0, 0, (Amount(float(size), 0.0),)) for size in sums]
        yield from _steps(number, near[:2] + operands.asked, [own for _, own in held[:12]] + totals)
        yield "sum", chain((total / 100 for total in operands.weighted_sums), _added(sums, sums))
        products = np.outer(_sizes(near), _sizes(near + operands.asked)).ravel()
        yield "sum", np.append(np.add.outer(products, _sizes(near)), np.add.outer(products, products) / 100)

    def _scales(self, number: Number, held: list[tuple[int, Number]]) -> list[float]:
        """What takes a field's unit to the number's."""
        if number.unit in (None, PERCENT, CENT):
            return [1.0]
        ledger = self._ledger
        units = {
            own.unit or ledger.unit_fields.get(int(ledger.parents[at])) or usual_unit(ledger.fields[at].key)
            for at, own in held
        }
        others = sorted(unit for unit in units if unit and unit != number.unit)
        factors = [by for unit in others for by, offset in conversions(unit, number.unit or "") if not offset]
        return [*factors, *([1.0] if number.unit in units or not factors else [])]


def _steps(
    number: Number, one: Sequence[Number], other: Sequence[Number], only_adds: bool = False
) -> Iterator[tuple[str, Sizes]]:
    """An operand of 1 would only copy the other."""
    a, b = (side.ravel() for side in np.meshgrid(_sizes(one), _sizes(other)))
    a, b = a[a != b], b[a != b]
    if number.unit == PERCENT:
        shares = (a / b, b / a, 1 - b / a, a / b - 1, a / (a + b), (a - b)[(a < 1) & (b < 1)])
        yield "share", 100 * np.concatenate(shares)
        return
    yield (
        "sum or difference",
        _added(*(_sizes([own for own in side if _is_term_of(number, own)]) for side in (one, other))),
    )
    rates = np.array([own.size / 100 for own in (*one, *other) if own.unit == PERCENT])
    amounts = _sizes([own for own in (*one, *other) if own.unit != PERCENT])
    yield "share", np.outer(np.append(rates, 1 + rates), amounts).ravel()
    scaling = (a != 1) & (b != 1) & (not only_adds)
    yield "product", (a * b)[scaling]
    yield "ratio", np.append((a / b)[scaling], (b / a)[scaling])


def _spacing(size: float, step: float) -> float:
    """The neighbours of a round number are as round as it is."""
    while step * 100 <= size and round(size / step) % 10 == 0:
        step *= 10
    return step


def _sizes(numbers: Sequence[Number]) -> Sizes:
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


def _same_measure(one: Number, other: Number) -> bool:
    return bool(one.currencies) == bool(other.currencies) and (one.unit == other.unit or not (one.unit and other.unit))


def _digits(number: Number) -> int:
    """How many significant digits it is written with."""
    return len(f"{number.size / number.amounts[0].step:.0f}".rstrip("0"))
