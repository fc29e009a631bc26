"""Link every value that the answer states: match it, bind it to its record, derive it, or say what it stands for."""

import re
from bisect import insort
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Literal

import numpy as np

from groundstream.evidence.sheet import key_words
from groundstream.findings import Finding
from groundstream.linking.arguments import Arguments
from groundstream.linking.arithmetic import TOTAL_WORDS, Arithmetic
from groundstream.linking.bind import Binder
from groundstream.linking.clocks import is_implied_moment, shifted_times
from groundstream.linking.explanations import Explainer
from groundstream.linking.match import SupportFinder
from groundstream.linking.money import Money
from groundstream.linking.qualifiers import wrong_qualifier
from groundstream.linking.reckoning import Reckoner
from groundstream.linking.scope import Scopes
from groundstream.text.sentences import Range
from groundstream.text.words import stem
from groundstream.values.types import Date, Number, Time, Value

Standing = Literal["stated", "loose", "derived", "wrong"]

_MAX_NUMBERING = 12
# A rate is given for one of something: `1 GBP = 189 JPY`.
_ONE_UNIT = re.compile(r"(?: [A-Za-z]+){0,2}\** (?:=|≈|equals|buys|is (?:worth|equal to|equivalent to)) ")
# No arithmetic gives an id.
_NAMES_A_THING = re.compile(r"\b(?:ending(?: in| with)?|id|code|zip)[:* ]+$", re.IGNORECASE)
_NUMBERING_WORDS = frozenset("option step part passage item choice number no top phase point method way day".split())


@dataclass
class ValueReport:
    """Only the linker writes to it. Its mismatches count where a check reports them."""

    findings: list[Finding] = field(default_factory=list)
    standings: list[tuple[Value, Standing]] = field(default_factory=list)
    # The fields that the answer states rightly.
    used: set[int] = field(default_factory=set)
    # Words that differ in a passage that is otherwise copied, with the field that it is copied from.
    reworded: dict[Range, int] = field(default_factory=dict)
    # The fields that hold each value, by where the value starts.
    holders: dict[int, Collection[int]] = field(default_factory=dict)
    # How each derived value was worked out, by where it starts.
    operations: dict[int, str] = field(default_factory=dict)
    misquotes: list[Finding] = field(default_factory=list)


def link_values(scopes: Scopes) -> ValueReport:
    return _ValueLinker(scopes).run()


class _ValueLinker:
    def __init__(self, scopes: Scopes) -> None:
        self._scopes = scopes
        self._ledger = scopes.ledger
        self._support_of = cache(SupportFinder(self._ledger).find)
        self._arithmetic = Arithmetic(scopes)
        self._money = Money(self._ledger)
        self._arguments = Arguments(scopes, self._money)
        self._binder = Binder(scopes, self._support_of)
        self._report = ValueReport()
        self._explainer = Explainer(scopes, self._support_of, self._arithmetic, self._report.used)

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
            finding = self._explainer.explain(value, relevance)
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
        key = key_words((finding.fact.path or "").rpartition(".")[2]) if finding.fact else ()
        said = {word.stem for word in label}
        return said == set(map(stem, key)) and not said & TOTAL_WORDS

    def _is_implied(self, number: Number, right: list[Number], relevance: np.ndarray, finding: Finding) -> bool:
        if _NAMES_A_THING.search(self._scopes.answer.text, max(0, number.start - 20), number.start):
            return False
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
        if text.startswith("xx", value.end) or (value.is_spelled and text[value.end : value.end + 1] == "-"):
            return True
        before, after = text[max(0, value.start - 12) : value.start].lower(), text[value.end : value.end + 3]
        if before.endswith(("out of ", "/")) and value.size in (5, 10, 100):
            return True
        if before.endswith("per ") and value.size in (100, 1000, 10_000, 100_000):
            return True
        is_numbered = before.rstrip(" #.").rpartition(" ")[2].strip("*(").removesuffix("s") in _NUMBERING_WORDS
        is_heading = after.lstrip("*").startswith(":")
        is_cited = before.endswith("[") or after.startswith("]")
        return value.size <= _MAX_NUMBERING and (is_numbered or is_heading or is_cited or value.is_ordinal)

    def _check_supported(self, value: Value) -> Finding | None:
        holders = self._support_of(value).exact
        relevance = self._scopes.relevance((value.start, value.end))
        finding = self._binder.check(value, relevance)
        if isinstance(value, Number):
            if finding and self._arithmetic.implies(value, self._operands(value, finding), relevance, False):
                return None
            finding = finding or wrong_qualifier(self._scopes, value, holders, relevance)
            finding = finding or self._explainer.wrong_count(value, relevance[list(holders)].max())
        if not finding:
            self._report.used.add(max(holders, key=lambda position: relevance[position]))
        return finding

    def _operands(self, number: Number, finding: Finding) -> list[Number]:
        """Of two swapped parts, each is the total less the other, so the rival's value is no operand."""
        near = self._scopes.values_in(self._scopes.sentence((number.start, number.end)))
        rival = finding.fact.value if finding.fact else None
        numbers = [other for other in near if isinstance(other, Number) and other is not number]
        return [other for other in numbers if other.size != rival or other.start < number.start]
