"""Check every value that the answer states."""

import math
import re
from bisect import insort
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Literal

import numpy as np

from groundstream.checks.arguments import Arguments
from groundstream.checks.arithmetic import TOTAL_WORDS, Arithmetic
from groundstream.checks.binding import Binder
from groundstream.checks.clocks import is_implied_moment, shifted_times
from groundstream.checks.findings import Finding
from groundstream.checks.money import MONEY_KEYS, Money
from groundstream.checks.qualifiers import wrong_qualifier
from groundstream.checks.reckoning import Reckoner
from groundstream.checks.scope import Scopes
from groundstream.checks.sheet import cue, key_words
from groundstream.checks.support import SupportFinder
from groundstream.context.normalize import json_path
from groundstream.text.sentences import Range
from groundstream.text.words import stem
from groundstream.values.types import Date, Identifier, Name, Number, Time, Value

Standing = Literal["stated", "loose", "derived", "wrong"]

_SMALL = 12
_SLOTS = 40
_MAX_COUNT = 999
# The relevance of one label in the value's own clause.
_POINTED_AT = 1.0
_PRICE_WORDS = frozenset(map(cue, ("price", "cost", "fare")))
_COUNTED_NOUNS = frozenset(map(cue, "result item option match record entry".split()))
_REST_OF_LABEL = re.compile(r"[ -]?[A-Za-z]+(?: [A-Za-z]+){1,3}\**:")
# A rate is given for one of something: `1 GBP = 189 JPY`.
_ONE_UNIT = re.compile(r"(?: [A-Za-z]+){0,2}\** (?:=|≈|equals|buys|is (?:worth|equal to|equivalent to)) ")
_GUESS = re.compile(r"\b(?:could|might|typically|usually|for example|e\.g)\b")
_USUAL_PERIOD = re.compile(r"[pl]ast (?:24 hours|52 weeks|30 days)")
_NUMBERING_WORDS = frozenset("option step part passage item choice number no top phase point method way day".split())


@dataclass
class ValueReport:
    findings: list[Finding] = field(default_factory=list)
    standings: list[tuple[Value, Standing]] = field(default_factory=list)
    # The fields that the answer states rightly.
    used: set[int] = field(default_factory=set)
    # Words that differ in a passage that is otherwise copied, with the field that it is copied from.
    reworded: dict[Range, int] = field(default_factory=dict)
    # The fields that hold each value, by where the value starts.
    holders: dict[int, Collection[int]] = field(default_factory=dict)


def check_values(scopes: Scopes) -> ValueReport:
    return _ValueChecker(scopes).run()


class _ValueChecker:
    def __init__(self, scopes: Scopes) -> None:
        self._scopes = scopes
        self._ledger = scopes.ledger
        self._support_of = cache(SupportFinder(self._ledger).find)
        self._arithmetic = Arithmetic(scopes)
        self._money = Money(self._ledger)
        self._arguments = Arguments(scopes, self._money)
        self._binder = Binder(scopes, self._support_of)
        self._report = ValueReport()

    def run(self) -> ValueReport:
        values = [value for value in self._scopes.values if not self._is_layout(value)]
        shifted = shifted_times(self._scopes, self._support_of)
        self._report.standings += [(value, "derived") for value in shifted]
        values = [value for value in values if value not in shifted] if shifted else values
        for value in values:
            if support := self._support_of(value):
                self._report.holders[value.start] = support.exact.keys()
                finding = self._check_supported(value) if support.exact else None
                self._record(value, "stated" if support.exact else "loose", finding)
        right = [
            value for value, standing in self._report.standings if isinstance(value, Number) and standing == "stated"
        ]
        times = [value for value in values if isinstance(value, Time) and self._support_of(value)]
        unsupported = self._settle([value for value in values if not self._support_of(value)], right, times)
        # A total may come before terms that are worked out themselves.
        derived = [value.start for value, standing in self._report.standings if standing == "derived"]
        early = [value for value in unsupported if isinstance(value, Number) and value.start < max(derived, default=0)]
        settled = set(early) - self._settle(list(early), right, times).keys()
        for value, finding in unsupported.items():
            if value not in settled:
                self._record(value, "wrong", finding)
        return self._report

    def _settle(self, values: list[Value], right: list[Number], times: list[Time]) -> dict[Value, Finding]:
        """Record those that are worked out from `right`, which gains them, and explain the others."""
        unsupported = {}
        for value in values:
            relevance = self._scopes.relevance((value.start, value.end))
            finding = self._explain(value, relevance)
            if self._is_under_its_key(value, finding):
                unsupported[value] = finding
            elif isinstance(value, Number) and self._is_implied(value, right, relevance, finding):
                insort(right, value, key=lambda number: number.start)
                self._record(value, "derived", None)
            elif isinstance(value, Time | Date) and is_implied_moment(self._scopes, value, times):
                self._record(value, "derived", None)
            else:
                unsupported[value] = finding
        return unsupported

    @cached_property
    def _reckoner(self) -> Reckoner:
        return Reckoner(self._scopes, self._arithmetic.series)

    def _is_under_its_key(self, value: Value, finding: Finding) -> bool:
        """`Draws: 5` copies the field `draws`, so it is no sum or count that happens to come to 5."""
        if finding.kind not in ("near_miss", "other_value") or not isinstance(value, Number) or value.unit_range:
            return False
        answer, place = self._scopes.answer, (value.start, value.end)
        label = answer.words_in(self._scopes.sentence(place)[0], value.start)
        if not label or ":" not in answer.text[label[-1].end : value.start] or value.currencies:
            return False
        key = key_words((finding.evidence.path or "").rpartition(".")[2]) if finding.evidence else ()
        said = {word.stem for word in label}
        return said == set(map(stem, key)) and not said & TOTAL_WORDS

    def _is_implied(self, number: Number, right: list[Number], relevance: np.ndarray, finding: Finding) -> bool:
        return (
            # A slip of one digit in a field that the answer points at is likelier than an unannounced sum.
            self._arithmetic.implies(number, right, relevance, finding.kind != "near_miss")
            or self._money.implies(number, right, relevance)
            or self._arguments.confirm(number)
            or self._arguments.lead_to(number, right, relevance)
            or self._reckoner.accepts(number, right, relevance, finding)
        )

    def _record(self, value: Value, standing: Standing, finding: Finding | None) -> None:
        self._report.standings.append((value, "wrong" if finding else standing))
        self._report.findings += [finding] if finding else []

    def _is_layout(self, value: Value) -> bool:
        """`Option 2`, `Flight 1:`, `[3]` and the `5` of `4 out of 5` number things without claiming anything."""
        text = self._scopes.answer.text
        if isinstance(value, Number) and value.size == 1 and _ONE_UNIT.match(text, value.end):
            return True
        if not isinstance(value, Number) or value.currencies or value.unit or value.amounts[0].step != 1:
            return False
        if value.is_spelled and text[value.end : value.end + 1] == "-":
            return True
        before, after = text[max(0, value.start - 12) : value.start].lower(), text[value.end : value.end + 3]
        if before.endswith(("out of ", "/")) and value.size in (5, 10, 100):
            return True
        if before.endswith("per ") and value.size in (100, 1000, 10_000, 100_000):
            return True
        is_numbered = before.rstrip(" #.").rpartition(" ")[2].strip("*(").removesuffix("s") in _NUMBERING_WORDS
        is_heading = after.lstrip("*").startswith(":")
        is_cited = before.endswith("[") or after.startswith("]")
        return value.size <= _SMALL and (is_numbered or is_heading or is_cited or value.is_ordinal)

    def _check_supported(self, value: Value) -> Finding | None:
        holders = self._support_of(value).exact
        relevance = self._scopes.relevance((value.start, value.end))
        finding = self._binder.check(value, relevance)
        if isinstance(value, Number):
            if finding and self._arithmetic.implies(value, self._operands(value, finding), relevance, False):
                return None
            finding = finding or wrong_qualifier(self._scopes, value, holders, relevance)
            finding = finding or self._wrong_count(value, relevance[list(holders)].max())
        if not finding:
            self._report.used.add(max(holders, key=lambda position: relevance[position]))
        return finding

    def _operands(self, number: Number, finding: Finding) -> list[Number]:
        """Of two swapped parts, each is the total less the other, so the rival's value is no operand."""
        near = self._scopes.values_in(self._scopes.sentence((number.start, number.end)))
        rival = finding.evidence.value if finding.evidence else None
        numbers = [other for other in near if isinstance(other, Number) and other is not number]
        return [other for other in numbers if other.size != rival or other.start < number.start]

    def _explain(self, value: Value, relevance: np.ndarray) -> Finding:
        """Name the field that an unsupported value was meant to be, where there is one."""
        place = (value.start, value.end)
        if isinstance(value, Number) and (finding := self._wrong_count(value, 0)):
            return finding
        holders = self._ledger.holding(type(value))
        scores = relevance[holders] - 0.6 * self._ledger.among(holders, list(self._report.used))
        scores += 0.5 * self._are_prices_meant(value, holders)
        slots = [
            (score + 1.2 * _is_near_miss(value, held) + _likeness(value, held), int(position), held)
            for score, position in sorted(zip(scores, holders, strict=True), reverse=True)[:_SLOTS]
            for held in self._ledger.fields[position].values
            if type(held) is type(value) and _could_be(value, held)
        ]
        score, position, held = max(slots, key=lambda slot: slot[:2], default=(0.0, 0, value))
        is_total = isinstance(value, Number) and bool(self._arithmetic.cues(value) & TOTAL_WORDS)
        is_open_slot = bool(slots) and position not in self._report.used
        is_slip = bool(slots) and _is_near_miss(value, held) and not _is_small(value)
        if is_slip and (is_open_slot or not (is_total or self._is_other_end(value, position))):
            return Finding("near_miss", *_wrong_part(value, held), self._ledger.cite(position))
        has_own_field = is_open_slot and "total" in self._ledger.fields[position].key
        if isinstance(value, Number) and is_total and not has_own_field and (finding := self._wrong_total(value)):
            return finding
        if is_open_slot and score >= _POINTED_AT and self._could_fill(value, position, held):
            return Finding("other_value", *_wrong_part(value, held), self._ledger.cite(position))
        if self._is_built_link(value):
            return Finding("unknown_term", *place)
        is_doubtful = self._is_in_label(value) or self._is_no_report(value)
        return Finding("unknown_small_number" if is_doubtful else _unknown_kind(value), *place)

    def _are_prices_meant(self, value: Value, holders: np.ndarray) -> np.ndarray:
        """`It costs $5` points at `price` as plainly as `the price is $5` does."""
        clause = self._scopes.answer.words_in(*self._scopes.clause((value.start, value.end)))
        said = {cue(word.text) for word in clause}
        is_price = isinstance(value, Number) and bool(value.currencies) and bool(said & _PRICE_WORDS)
        reaches = [self._ledger.reach(label) for label in (_PRICE_WORDS - said if is_price else ())]
        return np.isin(holders, np.concatenate([holders[:0], *reaches]))

    def _is_built_link(self, value: Value) -> bool:
        """An agent may put a returned id into an address that it knows."""
        if not (isinstance(value, Identifier) and value.is_link and "/" in value.key):
            return False
        ending = value.key.rpartition("/")[2]
        return len(ending) > 3 and any(str(own.fact.value).lower() == ending for own in self._ledger.fields)

    def _is_no_report(self, value: Value) -> bool:
        """`The past 24 hours` is a usual period, and `could save 90%` a guess."""
        start = self._scopes.clause((value.start, value.end))[0]
        text = self._scopes.answer.text
        return isinstance(value, Number) and bool(
            _GUESS.search(text, start, value.start) or _USUAL_PERIOD.match(text, max(0, value.start - 5))
        )

    def _is_other_end(self, value: Value, position: int) -> bool:
        """In `from May 20 to June 20`, one date is no slip for the other."""
        others = self._scopes.values_in(self._scopes.clause((value.start, value.end)))
        dates = (other for other in others if isinstance(other, Date))
        return isinstance(value, Date) and any(position in self._support_of(other).exact for other in dates)

    def _is_in_label(self, value: Value) -> bool:
        """`24 Hour Volume:` and `52-week high:` name a field."""
        return isinstance(value, Number) and bool(
            value.unit and _REST_OF_LABEL.match(self._scopes.answer.text, value.end)
        )

    def _could_fill(self, value: Value, position: int, held: Value) -> bool:
        # Any text has a small number near to another.
        if _is_small(value) and self._ledger.fields[position].is_prose and _likeness(value, held) <= 0.5:
            return False
        clause = self._scopes.answer.words_in(*self._scopes.clause((value.start, value.end)))
        key = set(map(cue, self._ledger.fields[position].key)) - {cue("total")}
        is_money = isinstance(value, Number) and value.currencies and key & MONEY_KEYS
        return bool(is_money) or _likeness(value, held) > 0 or any(cue(word.text) in key for word in clause)

    def _wrong_total(self, number: Number) -> Finding | None:
        totals = [(abs(sum(sizes)), first) for first, sizes in self._arithmetic.series]
        total, first = min(totals, key=lambda entry: abs(entry[0] - number.size), default=(0.0, 0))
        if not total or abs(total - number.size) > total / 2:
            return None
        evidence = self._ledger.cite_series(first, round(total, 6))
        return Finding("wrong_total", number.start, number.end, evidence)

    def _wrong_count(self, number: Number, best_relevance: float) -> Finding | None:
        """`5 tests failed`, where `failed_tests` has three items and nothing near says five."""
        if number.currencies or number.unit or number.hedge or number.amounts[0].step != 1:
            return None
        if self._scopes.answer.text[number.end : number.end + 1] not in " *" or number.size > _MAX_COUNT:
            return None
        is_whole = self._support_of(number).exact and self._binder.is_whole(number)
        if is_whole or best_relevance >= _POINTED_AT or number.size in self._arithmetic.counts:
            return None
        clause_end = self._scopes.clause((number.start, number.end))[1]
        nouns = {cue(word.text) for word in self._scopes.answer.words_in(number.end, clause_end)[:3]}
        for first, path, length in reversed(self._ledger.lists):
            key = {cue(word) for step in path[-1:] if isinstance(step, str) for word in key_words(step)}
            is_only_list = len(self._ledger.lists) == 1 and not best_relevance and cue("error") not in key
            if nouns & key or (is_only_list and nouns & _COUNTED_NOUNS):
                is_counted_elsewhere = any(
                    {"total", "count"} & set(self._ledger.fields[at].key) for at in self._support_of(number).exact
                )
                if is_counted_elsewhere or any(
                    not self._ledger.is_retrieved[at] for at in self._support_of(number).exact
                ):
                    return None
                return Finding(
                    "wrong_count", number.start, number.end, self._ledger.cite_computed(first, json_path(path), length)
                )
        return None


def _is_small(value: Value) -> bool:
    return isinstance(value, Number) and value.size <= _SMALL and value.amounts[0].step == 1 and not value.currencies


def _is_year(number: Number) -> bool:
    return 1900 <= number.size <= 2100 and number.end - number.start == 4 and not (number.unit or number.currencies)


def _unknown_kind(value: Value) -> str:
    if isinstance(value, Identifier):
        # `CO2` and `COVID-19` have the form of an id, but are words.
        is_term = sum(map(str.isdigit, value.key)) < 3
        return "unknown_link" if value.is_link else "unknown_term" if is_term else "unknown_id"
    if _is_small(value):
        return "unknown_small_number"
    if isinstance(value, Number) and _is_year(value):
        return "unknown_year"
    return {Date: "unknown_date", Time: "unknown_time"}.get(type(value), "unknown_number")


def _could_be(value: Value, held: Value) -> bool:
    if isinstance(value, Identifier) and isinstance(held, Identifier):
        return value.is_link == held.is_link
    if isinstance(value, Number) and isinstance(held, Number):
        return not (value.currencies and held.unit not in (None, "cent")) and not (value.unit and held.currencies)
    return True


def _likeness(value: Value, held: Value) -> float:
    if isinstance(value, Number) and isinstance(held, Number):
        has_same_unit = bool(value.unit and value.unit == held.unit) or bool(value.currencies & held.currencies)
        return 0.6 * has_same_unit + 0.5 * (value.size / 3 <= held.size <= value.size * 3)
    if isinstance(value, Identifier) and isinstance(held, Identifier):
        return 0.5 * (value.is_link or len(held.key) == len(value.key))
    return 0.5


def _is_near_miss(value: Value, held: Value) -> bool:
    """One character changed, or two neighbours exchanged."""
    if isinstance(value, Date) and isinstance(held, Date):
        return sum(a is not None and a != b for a, b in zip(value.days[0], held.days[0], strict=True)) == 1
    if isinstance(value, Number) and isinstance(held, Number):
        places = max(0, round(-math.log10(value.amounts[0].step)))
        scales = (1, 100) if value.unit == "percent" else (1, 0.01) if held.unit == "cent" else (1,)
        return any(_one_slip(f"{value.size:.{places}f}", f"{held.size * scale:.{places}f}") for scale in scales)
    if isinstance(value, Time) and isinstance(held, Time):
        return sum(a != b for a, b in zip(divmod(value.minutes[0], 60), divmod(held.minutes[0], 60), strict=True)) == 1
    return (
        isinstance(value, Identifier | Name) and isinstance(held, Identifier | Name) and _one_slip(value.key, held.key)
    )


def _one_slip(one: str, other: str) -> bool:
    if len(one) != len(other):
        return False
    differing = [i for i, (a, b) in enumerate(zip(one, other, strict=True)) if a != b]
    return len(differing) == 1 or (
        len(differing) == 2 and differing[1] - differing[0] == 1 and sorted(one) == sorted(other)
    )


def _wrong_part(value: Value, held: Value) -> Range:
    if isinstance(value, Date) and isinstance(held, Date) and value.parts:
        wrong = [part for part, a, b in zip(value.parts, value.days[0], held.days[0], strict=True) if part and a != b]
        if len(wrong) == 1:
            return wrong[0]
    return value.start, value.end
