"""Accept a number that the evidence implies: a count, sum, mean, difference, product, share or duration."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, combinations, permutations

import numpy as np

from groundstream.evidence.headers import is_cell
from groundstream.evidence.sheet import cue
from groundstream.linking.clocks import lengths_of_time
from groundstream.linking.counts import counts_of, counts_what_follows
from groundstream.linking.match import accepted
from groundstream.linking.scope import Scopes
from groundstream.text.words import stem_set
from groundstream.values.types import Number
from groundstream.values.units import CENT, PERCENT, conversions

TOTAL_WORDS = stem_set("total sum add altogether combined overall subtotal together all both spent average mean")
CHANGE_WORDS = stem_set(
    "difference differ more less fewer extra additional refund save savings remaining left increase decrease change "
    "longer shorter sooner later faster slower cheaper higher lower above below up down by rose fell drop "
    "gain grew growth margin ahead gap balance after"
)
_AGE_WORDS = stem_set("age born")
_RATIO_WORDS = stem_set("average avg mean per")
_MEAN_WORDS = _RATIO_WORDS | stem_set("median midpoint middle halfway each split")
_SPREAD_WORDS = stem_set("difference differ gap range spread margin more less higher lower cheaper save ahead by")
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
_TELLING_DIGITS = 3
_PART_OF = re.compile(r"(?:\d\**(?: \w+)? (?:out )?of (?:the )?|\d/)\**$")
_OF_WHOLE = re.compile(r"\** (?:out )?of (?:the |your )?\**(\d{1,9}) ")
_SHARE = re.compile(r"(?<![\d.,])(\d{1,9})\** (?:out )?of (?:the |your )?\**(\d{1,9}) ")
_TIME_UNITS = ("minute", "hour", "day", "week", "month", "year")
_QUANTITY_KEYS = frozenset("quantity qty count units nights".split())
# These announce a change only where nothing speaks against one.
_FAINT_CUES = stem_set("after all both up down by")
_OPERANDS = 10
_MAX_COUNT = 12


class Arithmetic:
    """With enough operands any number can be made, so each operation is tried only on numbers that belong together."""

    def __init__(self, scopes: Scopes) -> None:
        self._scopes = scopes
        self._ledger = scopes.ledger

    def implies(self, number: Number, stated: list[Number], relevance: np.ndarray, unannounced: bool) -> bool:
        """`stated` holds the answer's other right numbers. `unannounced` also tries sums that no word announces."""
        results = self._results(number, stated, relevance, unannounced)
        bounds = [accepted(number, amount) for amount in number.amounts]
        return any(low <= result <= high for result in results for low, high in bounds)

    def cues(self, number: Number) -> set[str]:
        sentence = self._scopes.sentence((number.start, number.end))
        return {word.stem for word in self._scopes.answer.words_in(*sentence)}

    @cached_property
    def series(self) -> list[tuple[int, list[float]]]:
        """The values of one field across a list, or of one object's fields, each with its first field."""
        groups: dict[tuple[object, ...], list[tuple[int, float]]] = defaultdict(list)
        for position, number in self._ledger.numbers:
            field = self._ledger.fields[position]
            if (path := field.fact.path) and not field.is_prose:
                owner, entry = self._ledger.owners[position], (position, number.signed_size)
                cell = path[-1] if is_cell(path) else None
                groups["column", owner, cell, *(step for step in path if isinstance(step, str))].append(entry)
                if len(path) > 1 and isinstance(path[-2], str):
                    groups["parent", self._ledger.parents[position]].append(entry)
        for rows in self._ledger.printed_tables:
            for row in rows:
                for cell, size in enumerate(row.sizes):
                    groups["printed", rows[0].position, cell] += [] if size is None else [(row.position, size)]
        return [(own[0][0], [size for _, size in own]) for own in groups.values() if len(own) > 1]

    @cached_property
    def counts(self) -> set[int]:
        return counts_of(self._scopes)

    def _results(
        self, number: Number, stated: list[Number], relevance: np.ndarray, unannounced: bool
    ) -> Iterator[float]:
        text, cues = self._scopes.answer.text, self.cues(number)
        close = {word.stem for word in self._scopes.answer.words_in(*self._scopes.clause((number.start, number.end)))}
        if idle := _IDLE_CUE.search(text, max(0, number.start - 8), number.start):
            cues.discard(idle[1].lower())
        if not unannounced:
            cues -= _FAINT_CUES | (CHANGE_WORDS - close)
        near = sorted(stated, key=lambda other: abs(other.start - number.start))[:_OPERANDS]
        if not number.currencies and number.unit in (None, "day") and number.amounts[0].step == 1:
            yield from self.counts
            yield from (sum(tally.values()) for _, tally in self._ledger.tallies)
            yield from [number.size] if counts_what_follows(text, number) else ()
        if number.unit in _TIME_UNITS or "night" in cues:
            yield from lengths_of_time(self._scopes, number, relevance)
        elif not number.unit and not number.currencies and cues & _AGE_WORDS:
            yield from lengths_of_time(self._scopes, replace(number, unit="year"), relevance)
        yield from self._named_by_keys(number, near)
        if number.unit == PERCENT:
            yield from (100 - other.size for other in near if other.unit == PERCENT)
            parts = {other.size for other in near[:2]}
            wholes = ((size, sum(sizes)) for _, sizes in self.series for size in parts.intersection(sizes))
            yield from (100 * part / whole for part, whole in wholes if whole)
            pairs = self._pairs(near, relevance, across_lines=False)
            for a, b in pairs if unannounced else self._within_sentence(number, near):
                yield from (100 * a / b, 100 * abs(a - b) / b, 100 * a / (a + b)) if b else ()
        if cues & (TOTAL_WORDS | CHANGE_WORDS) or "=" in text[number.start - 4 : number.start]:
            yield from self._totals(number, stated, near)
            yield from self._combinations(number, near, relevance, bool(cues & CHANGE_WORDS))
        if number.unit and cues & close & CHANGE_WORDS:
            yield from self._converted_differences(number.unit, relevance)
        if cues & {"per", "each", "time"}:
            yield from (a.size / b.size for a, b in permutations(near[:4], 2) if b.size)
        if cues & _RATIO_WORDS:
            yield from (a / b for a, b in self._in_one_record(relevance) if b)
        lead = text[max(0, number.start - 20) : number.start]
        if _AMOUNTS_TO.search(lead):
            yield from self._totals(number, stated, near)
            yield from (a * b for a, b in self._in_one_record(relevance))
        if _OVER_OR_UNDER.match(text, number.end):
            yield from (abs(a - b) for a, b in self._pairs(near, relevance))
        if _PART_OF.search(lead) and near and not number.currencies:
            yield from self._wholes(near[0])
        if whole := _OF_WHOLE.match(text, number.end):
            yield from (int(whole[1]) - part for part in self._parts(int(whole[1])))
        start = self._scopes.sentence((number.start, number.end))[0]
        for share in _SHARE.finditer(text, start, number.start):
            yield int(share[2]) - int(share[1])
        if number.unit == CENT:
            yield from (100 * abs(a - b) for a, b in self._pairs(near, relevance))
        if period := _PERIOD.match(text, number.end):
            factors = _PERIOD_FACTORS[period[1] or period[2]]
            yield from (other.size * by for other in near[:2] if _same_measure(other, number) for by in factors)
            if cues & CHANGE_WORDS:
                yield from (abs(a - b) * by for a, b in self._in_one_column(relevance) for by in factors)
        if _digits(number) >= _TELLING_DIGITS:
            yield from self._unlikely_by_chance(number, near)
        for other in near[:2]:
            scalings = conversions(other.unit, number.unit) if other.unit and number.unit else ()
            scalings = () if other.unit == number.unit else scalings
            yield from (other.size * factor + offset for factor, offset in scalings)
        if unannounced and _digits(number) > _TELLING_DIGITS:
            yield from (a - b for a, b in self._in_one_record(relevance) if b > _MAX_COUNT)
        if unannounced:
            for one, other in combinations(near[:4], 2):
                yield one.size * other.size / (100 if PERCENT in (one.unit, other.unit) else 1)
                if _same_measure(one, other) and _same_measure(one, number):
                    yield from (one.size + other.size, abs(one.size - other.size))

    def _unlikely_by_chance(self, number: Number, near: list[Number]) -> Iterator[float]:
        """A number of several digits seldom equals one of these by accident, so no word need announce it."""
        for _, sizes in self.series[-_OPERANDS:]:
            yield abs(sum(sizes))
            if _digits(number) > _TELLING_DIGITS or self.cues(number) & _MEAN_WORDS:
                yield abs(sum(sizes)) / len(sizes)
        if number.currencies:
            yield from (price.size * count.size for price in near[:1] if price.currencies for count in self._asked)
        if _digits(number) > _TELLING_DIGITS:
            for one, other in permutations([*near[:3], *self._asked], 2):
                if other.unit == PERCENT:
                    yield from (one.size * (base + other.size / 100) for base in (0, 1))
                elif other.size > 1:
                    yield from (one.size * other.size, one.size / other.size)

    @cached_property
    def _asked(self) -> list[Number]:
        """The numbers in the user's last message."""
        fields = (field for sheet in self._ledger.sheets_of("user")[-1:] for field in sheet.fields)
        return [value for field in fields for value in field.values if isinstance(value, Number)][:4]

    def _named_by_keys(self, number: Number, near: list[Number]) -> Iterator[float]:
        """Where keys say what to work out: `22 episodes` over a list, a price by its quantity, hours by `per day`."""
        ledger = self._ledger
        nouns = {cue(word.text) for word in self._scopes.answer.words_in(number.end, number.end + 2)}
        yield from (abs(sum(sizes)) for at, sizes in self.series if nouns.intersection(map(cue, ledger.fields[at].key)))
        if number.currencies:
            yield from self._line_prices
        for at, rate in ledger.numbers if number.unit in _TIME_UNITS else ():
            if rate.size and ledger.fields[at].key[-2:] == ("per", number.unit):
                yield from (other.size / rate.size for other in near[:2])

    @cached_property
    def _line_prices(self) -> list[float]:
        ledger, fields = self._ledger, self._ledger.fields
        counted = ((at, own) for at, own in ledger.numbers if _QUANTITY_KEYS.intersection(fields[at].key[-1:]))
        counts = {ledger.parents[at]: own.size for at, own in counted}
        priced = ((ledger.parents[at], own) for at, own in ledger.numbers if "price" in fields[at].key)
        return [price.size * counts[record] for record, price in priced if record in counts]

    def _converted_differences(self, unit: str, relevance: np.ndarray) -> Iterator[float]:
        ledger = self._ledger
        units = {own.unit for _, own in ledger.numbers}.union(ledger.unit_fields.values())
        factors = {by for own in units if own and own != unit for by, offset in conversions(own, unit) if not offset}
        yield from (abs(a - b) * by for a, b in (self._pairs([], relevance) if factors else ()) for by in factors)

    def _within_sentence(self, number: Number, near: list[Number]) -> Iterator[tuple[float, float]]:
        start, end = self._scopes.sentence((number.start, number.end))
        return permutations([other.size for other in near[:4] if start <= other.start < end], 2)

    def _in_one_column(self, relevance: np.ndarray) -> Iterator[tuple[float, float]]:
        columns = self._ledger.columns
        return (
            (a, b) for (i, a), (j, b) in combinations(self._relevant(relevance), 2) if columns[i] == columns[j] >= 0
        )

    def _in_one_record(self, relevance: np.ndarray) -> Iterator[tuple[float, float]]:
        """Pairs such as a price and its quantity."""
        parents = self._ledger.parents
        return (
            (a, b) for (i, a), (j, b) in permutations(self._relevant(relevance), 2) if parents[i] == parents[j] >= 0
        )

    def _wholes(self, part: Number) -> Iterator[float]:
        """In `3 of 215`, the whole is the part and the other counts beside it."""
        ledger = self._ledger
        records = {ledger.parents[at] for at, held in ledger.numbers if held.size == part.size} - {-1}
        for record in list(records)[:_OPERANDS]:
            counts = [held.size for at, held in ledger.numbers if ledger.parents[at] == record and not held.unit]
            yield from (part.size + count for count in counts[:_OPERANDS])
            yield sum(counts)

    def _parts(self, whole: int) -> Iterator[float]:
        """The counts that stand beside a whole, in its field or its record."""
        ledger = self._ledger
        holders = [at for at, held in ledger.numbers if held.size == whole][:_OPERANDS]
        records = {ledger.parents[at] for at in holders} - {-1}
        return (held.size for at, held in ledger.numbers if at in holders or ledger.parents[at] in records)

    def _totals(self, number: Number, stated: list[Number], near: list[Number]) -> Iterator[float]:
        alike = [other for other in stated if _same_measure(other, number)]
        yield from accumulate([other.size for other in reversed(alike) if other.start < number.start][:50])
        yield from accumulate([other.size for other in alike if other.start > number.start][:50])
        times, cues = {1, *self._multipliers(near)}, self.cues(number)
        for _, sizes in self.series:
            total = abs(sum(sizes))
            yield from (total * count for count in times)
            yield from [total / 100] if number.currencies or not number.unit else ()
            yield from [total / len(sizes)] if cues & _MEAN_WORDS else ()
            yield from [max(sizes) - min(sizes)] if cues & _SPREAD_WORDS else ()
        yield from self._line_totals

    @cached_property
    def _line_totals(self) -> list[float]:
        """Price times quantity summed over a list, and one field summed within a group or across results."""
        ledger = self._ledger
        totals: dict[tuple[object, ...], list[float]] = defaultdict(list)
        products: dict[tuple[object, ...], float] = defaultdict(float)
        rows: dict[int, list[tuple[int, float]]] = defaultdict(list)
        for position, number in ledger.numbers:
            if ledger.fields[position].fact.path:
                rows[ledger.parents[position]].append((position, number.size))
                totals[ledger.columns[position],].append(number.size)
        for row in rows.values():
            for (i, a), (j, b) in combinations(row[:6], 2):
                products[ledger.owners[i], ledger.columns[i], ledger.columns[j]] += a * b
        for position, field in enumerate(ledger.fields):
            if isinstance(field.fact.value, str | bool) and not field.is_prose:
                for i, size in rows.get(ledger.parents[position], [])[:6]:
                    totals[ledger.owners[i], ledger.columns[i], ledger.columns[position], field.fact.value].append(size)
        # A sum of one term is just another record's value.
        return [*products.values(), *(sum(terms) for terms in totals.values() if len(terms) > 1)]

    def _multipliers(self, near: list[Number]) -> set[float]:
        lengths = {length for _, _, length in self._ledger.lists[-6:]}
        stated = {other.size for other in near if not other.currencies}
        return {count for count in (*lengths, *stated) if 1 < count <= _MAX_COUNT}

    def _combinations(
        self, number: Number, near: list[Number], relevance: np.ndarray, is_change: bool
    ) -> Iterator[float]:
        alike = [other.size for other in near if _same_measure(other, number)]
        times = self._multipliers(near)
        is_mean = bool(self.cues(number) & _MEAN_WORDS)
        for a, b in combinations(alike, 2):
            yield from (a + b, abs(a - b), (a + b) / 2) if is_mean else (a + b, abs(a - b))
        yield from (size * count for size in alike for count in times)
        for rate in (other.size / 100 for other in near if other.unit == PERCENT):
            yield from (size * factor for size in alike for factor in (rate, 1 + rate, 1 - rate))
        fields = [size for _, size in self._relevant(relevance)]
        yield from (size * count for size in fields[:4] for count in times)
        for a, b in self._pairs([], relevance):
            yield abs(a - b) if is_change else a + b
        if is_change:
            totals = [abs(sum(sizes)) for _, sizes in self.series[-4:]]
            yield from (abs(a - b) for a in alike[:3] for b in (*fields[:4], *totals))

    def _relevant(self, relevance: np.ndarray) -> list[tuple[int, float]]:
        numbers = self._ledger.numbers
        # Among equals the latest counts, as it is what the conversation has come to.
        order = np.argsort(relevance[self._number_fields], kind="stable")[::-1][:_OPERANDS]
        return [(numbers[i][0], numbers[i][1].size) for i in order]

    @cached_property
    def _number_fields(self) -> np.ndarray:
        return np.array([position for position, _ in self._ledger.numbers], dtype=np.intp)

    def _pairs(
        self, near: list[Number], relevance: np.ndarray, across_lines: bool = True
    ) -> Iterator[tuple[float, float]]:
        """Any two numbers of a text give some percentage, so a share is not taken `across_lines`."""
        yield from ((a.size, b.size) for a, b in permutations(near[:4], 2))
        columns, parents = self._ledger.columns, self._ledger.parents
        for (i, a), (j, b) in permutations(self._relevant(relevance)[:6], 2):
            if (columns[i] == columns[j] or parents[i] == parents[j]) and (across_lines or i == j or parents[i] >= 0):
                yield a, b


def _same_measure(one: Number, other: Number) -> bool:
    return bool(one.currencies) == bool(other.currencies) and (one.unit == other.unit or not (one.unit and other.unit))


def _digits(number: Number) -> int:
    """How many significant digits it is written with."""
    return len(f"{number.size / number.amounts[0].step:.0f}".rstrip("0"))
