"""The operations that the words around a number announce, each on numbers that belong together."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, combinations, permutations

from groundstream.evidence.sheet import cue
from groundstream.linking.clocks import lengths_of_time
from groundstream.linking.reckoning import (
    CHANGE_WORDS,
    CLOSE,
    LABEL,
    TOTAL_WORDS,
    Case,
    Family,
    unit_factors,
)
from groundstream.text.words import stem_set
from groundstream.values.types import Number
from groundstream.values.units import CENT, PERCENT, conversions

_RATIO_WORDS = stem_set("average avg mean per each apiece")
_MEAN_WORDS = _RATIO_WORDS | stem_set("median midpoint middle halfway split")
_SPREAD_WORDS = stem_set("difference differ gap range spread margin more less higher lower cheaper save ahead by")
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
_PER = re.compile(r"\**(?: an? | per |/)([a-z]{3,})")
_PART_OF = re.compile(r"(?:\d\**(?: \w+)? (?:out )?of (?:the )?|\d/)\**$")
_OF_WHOLE = re.compile(r"\** (?:out )?of (?:the |your )?\**(\d{1,9}) ")
_SHARE = re.compile(r"(?<![\d.,])(\d{1,9})\** (?:out )?of (?:the |your )?\**(\d{1,9}) ")
_TIME_UNITS = ("minute", "hour", "day", "week", "month", "year")
_MAX_MULTIPLIER = 12


def announced(case: Case) -> Iterator[Family]:
    number, cues, text, operands = case.number, case.cues, case.scopes.answer.text, case.operands
    lead, ledger = text[max(0, number.start - 20) : number.start], case.ledger
    if number.unit in _TIME_UNITS or "night" in cues:
        yield "duration", lengths_of_time(case.scopes, number, case.relevance)
    elif not number.unit and not number.currencies and cues & {"age", "born"}:
        yield "duration", lengths_of_time(case.scopes, replace(number, unit="year"), case.relevance)
    yield from _named_by_keys(case)
    if number.currencies or LABEL.search(lead):
        # `For 2 people: $300` and `$135 (3 days at $45)` give their multiplier beside them.
        beside = case.scopes.values_in(case.scopes.sentence((number.start, number.end)))
        counts = [own.size for own in beside if isinstance(own, Number) and own is not number and not own.currencies]
        prices = [*case.alike(case.near[:2]), *(own.size for _, own in operands.pointed_at(case.relevance, 3))]
        yield "product", (count * price for count in counts[:2] if 1 < count <= _MAX_MULTIPLIER for price in prices)
    if number.unit == PERCENT:
        yield "share", _shares(case)
    if cues & (TOTAL_WORDS | CHANGE_WORDS) or _AMOUNTS_TO.search(lead) or "=" in lead[-4:]:
        yield from _totals(case)
    if cues & CHANGE_WORDS or _OVER_OR_UNDER.match(text, number.end) or number.unit == CENT:
        yield "difference", _differences(case)
    if cues & (_RATIO_WORDS | {"time"}) or _AMOUNTS_TO.search(lead):
        pairs = chain(
            permutations([own.size for own in case.near[:CLOSE]], 2),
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
    start = case.scopes.sentence((number.start, number.end))[0]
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


def _named_by_keys(case: Case) -> Iterator[Family]:
    """Where keys say what to work out: `22 episodes` over a list, a price by its quantity, hours by `per day`."""
    ledger, number, operands = case.ledger, case.number, case.operands
    nouns = {cue(word.text) for word in case.scopes.answer.words_in(number.end, number.end + 2)}
    keyed = zip(operands.series, operands.sums, strict=True) if any(own in ledger.labels for own in nouns) else ()
    yield "sum", (total for (at, _), total in keyed if nouns.intersection(map(cue, ledger.fields[at].key)))
    if per := _PER.match(case.scopes.answer.text, number.end):
        pointed = operands.pointed_at(case.relevance, CLOSE)
        parts = [(at, own.size) for at, own in pointed if own.size and cue(per[1]) in map(cue, ledger.fields[at].key)]
        yield (
            "ratio",
            (own.size / by for at, by in parts[:1] for i, own in pointed if ledger.parents[i] == ledger.parents[at]),
        )
    yield "product", operands.line_prices if number.currencies else ()
    rates = (rate for at, rate in ledger.numbers if ledger.fields[at].key[-2:] == ("per", number.unit) and rate.size)
    yield (
        "ratio",
        (own.size / rate.size for rate in (rates if number.unit in _TIME_UNITS else ()) for own in case.near[:2]),
    )


def _shares(case: Case) -> Iterator[float]:
    yield from (100 - other.size for other in case.near if other.unit == PERCENT)
    parts = {other.size for other in case.near[:2]}
    for (_, sizes), whole in zip(case.operands.series, case.operands.sums, strict=True):
        yield from (100 * part / whole for part in parts.intersection(sizes) if whole)
        # Growth over a period runs from its first value to its last.
        yield from [100 * abs(sizes[-1] / sizes[0] - 1)] if sizes[0] and case.cues & CHANGE_WORDS else ()
    start, end = case.scopes.sentence((case.number.start, case.number.end))
    for a, b in permutations([own.size for own in case.near[:CLOSE] if start <= own.start < end], 2):
        yield from (100 * a / b, 100 * abs(a - b) / b, 100 * a / (a + b)) if b else ()


def _totals(case: Case) -> Iterator[Family]:
    number, cues, operands = case.number, case.cues, case.operands
    before = case.running_sums(own for own in reversed(case.stated) if own.start < number.start)
    after = case.running_sums(own for own in case.stated if own.start > number.start)
    alike, fields = case.alike(case.near), [own.size for _, own in operands.pointed_at(case.relevance, CLOSE)]
    lengths = [length for _, _, length in case.ledger.lists[-6:]]
    counts = (*lengths, *(own.size for own in (*case.near, *operands.asked) if not own.currencies))
    times = {count for count in counts if 1 < count <= _MAX_MULTIPLIER}
    yield (
        "sum",
        chain(before, after, operands.sums, (a + b for a, b in combinations(alike, 2))),
    )
    yield "sum", (total / 100 for total in operands.sums if number.currencies or not number.unit)
    said = {word.stem for word in case.scopes.answer.words_in(max(0, number.start - 200), number.end + 200)}
    yield (
        "sum",
        chain(operands.weighted_sums, (total for value, total in operands.group_sums if value <= said or value & said)),
    )
    yield "product", (size * count for size in (*alike, *fields, *operands.sums) for count in times)
    if cues & _MEAN_WORDS:
        means = (abs(sum(sizes)) / len(sizes) for _, sizes in operands.series)
        yield "mean", chain(means, ((a + b) / 2 for a, b in combinations(alike, 2)))
    rates = [own.size / 100 for own in case.near if own.unit == PERCENT]
    yield "share", (size * by for rate in rates for size in alike for by in (rate, 1 + rate, 1 - rate))
    if not cues & CHANGE_WORDS:
        yield "sum", (a + b for a, b in _pairs(case))


def _differences(case: Case) -> Iterator[float]:
    operands, alike = case.operands, case.alike(case.near)
    held = operands.pointed_at(case.relevance, CLOSE)
    mixed = ((a, b) for a in alike[:3] for b in (*(own.size for _, own in held), *operands.sums[-CLOSE:]))
    closest = combinations([own.size for own in case.near[:CLOSE]], 2)
    scales = {100.0} if case.number.unit == CENT else {1.0, *unit_factors(case.ledger, case.number, held)}
    for a, b in chain(combinations(alike, 2), mixed, closest, _pairs(case)):
        yield from (abs(a - b) * by for by in scales)
    yield from (max(sizes) - min(sizes) for _, sizes in operands.series if case.cues & _SPREAD_WORDS)


def _pairs(case: Case) -> Iterator[tuple[float, float]]:
    for groups in (case.ledger.columns, case.ledger.parents):
        yield from case.operands.together(case.relevance, groups, 6)
