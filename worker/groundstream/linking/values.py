"""Link every value that the answer states: match it, bind it to its record, derive it, or say what it stands for."""

import re
from bisect import insort
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

import numpy as np

from groundstream.evidence.sheet import key_words
from groundstream.findings import Finding, fault
from groundstream.linking.arguments import Arguments
from groundstream.linking.bind import Binder
from groundstream.linking.clocks import is_implied_moment, shifted_times
from groundstream.linking.counts import Counts, is_count
from groundstream.linking.derive import TOTAL_WORDS, Deriver
from groundstream.linking.equations import written_result
from groundstream.linking.explanations import Explainer
from groundstream.linking.lines import other_line
from groundstream.linking.match import SupportFinder, accepted
from groundstream.linking.money import Money
from groundstream.linking.qualifiers import wrong_qualifier
from groundstream.linking.scope import Scopes
from groundstream.text.sentences import Range
from groundstream.text.words import stem
from groundstream.values.types import Date, Number, Time, Value

Standing = Literal["stated", "loose", "derived", "wrong"]

_MAX_NUMBERING = 12
# A rate is given for one of something: `1 GBP = 189 JPY`.
_ONE_UNIT = re.compile(r"(?: [A-Za-z]+){0,2}\** (?:=|≈|equals|buys|is (?:worth|equal to|equivalent to)) ")
NAMES_A_THING = re.compile(r"\b(?:ending(?: in| with)?|id|code|zip)[:* ]+$", re.IGNORECASE)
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


def link_values(scopes: Scopes, counts: Counts) -> ValueReport:
    return _ValueLinker(scopes, counts).run()


def names_a_thing(scopes: Scopes, number: Number) -> bool:
    """No arithmetic gives an id."""
    return bool(NAMES_A_THING.search(scopes.answer.text, max(0, number.start - 20), number.start))


class _ValueLinker:
    def __init__(self, scopes: Scopes, counts: Counts) -> None:
        self._scopes, self._counts = scopes, counts
        self._ledger = scopes.ledger
        self._support_of = cache(SupportFinder(self._ledger).find)
        money = Money(self._ledger)
        self._deriver, self._arguments = Deriver(scopes, money), Arguments(scopes, money)
        self._binder = Binder(scopes, self._support_of)
        self._report = ValueReport()
        self._miscounts: dict[int, Finding] = {}
        self._explainer = Explainer(scopes, self._support_of, self._deriver, self._report.used)

    def run(self) -> ValueReport:
        values = [value for value in self._scopes.values if not self._is_layout(value)]
        shifted = shifted_times(self._scopes, self._support_of)
        self._report.standings += [(value, "derived") for value in shifted]
        values = [value for value in values if value not in shifted] if shifted else values
        self._report.operations |= {value.start: "time zone" for value in shifted}
        values = [value for value in values if not (isinstance(value, Number) and self._is_counted(value))]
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
        unsupported: dict[Value, Finding] = {}
        for value in values:
            relevance = self._scopes.relevance((value.start, value.end))
            finding = self._explainer.explain(value, relevance)
            if isinstance(value, Number) and (wrong := self._wrong_sum(value)):
                unsupported[value] = wrong
            elif not self._is_under_its_key(value, finding) and (
                how := self._derive(value, right, times, relevance, finding)
            ):
                if isinstance(value, Number):
                    insort(right, value, key=lambda number: number.start)
                self._record(value, "derived", None)
                self._report.operations[value.start] = how
            else:
                unsupported[value] = self._miscounts.get(value.start) or self._recomputed(
                    value, right, relevance, finding
                )
        return unsupported

    def _recomputed(self, value: Value, right: list[Number], relevance: np.ndarray, finding: Finding) -> Finding:
        """A figure that its words say was worked out stands for the right result, sooner than for a far-off field."""
        held, results = finding.fact and finding.fact.value, self._ledger.holding(Number)
        if not isinstance(value, Number) or finding.kind not in ("other_value", "unknown_number") or not len(results):
            return finding
        is_close = isinstance(held, int | float) and abs(held - value.size) < value.size / 3
        if is_close or (true := self._deriver.nearest(value, right, relevance)) is None:
            return finding
        fact = self._ledger.cite_computed(
            int(results[relevance[results].argmax()]), None, int(true) if true % 1 == 0 else true
        )
        return fault("wrong_total", value.start, value.end, replace(fact, path=None))

    def _is_counted(self, number: Number) -> bool:
        """Settle a count that is right, or that only some unrelated field happens to hold."""
        if not is_count(self._scopes, number):
            return False
        place, support = (number.start, number.end), self._support_of(number)
        relevance = self._scopes.relevance(place)
        if any(self._gives_count(at, relevance) for at in support.exact):
            return False
        tally = self._counts.tally(place)
        true = tally.against(number.size)
        if number.size in tally.possible:
            self._record(number, "derived", None)
            self._report.operations[number.start] = "count"
        elif true and support:
            self._record(number, "wrong", fault("wrong_count", *place, true))
        elif true:
            self._miscounts[number.start] = fault("wrong_count", *place, true)
        return number.size in tally.possible or bool(true and support)

    def _gives_count(self, position: int, relevance: np.ndarray) -> bool:
        field = self._ledger.fields[position]
        is_pointed_at = relevance[position] >= 1 and (field.is_prose or field.key[-1:] != ("id",))
        return is_pointed_at or not self._ledger.is_retrieved[position] or bool({"total", "count"} & set(field.key))

    def _wrong_sum(self, number: Number) -> Finding | None:
        """The answer's own arithmetic is off by more than the rounding of its operands explains."""
        if not (written := written_result(self._scopes, number)) or self._comes_to(number, written[0]):
            return None
        held = [at for term in written[1] for at in self._support_of(term).exact]
        is_rounded = abs(abs(written[0]) - number.size) <= 0.02 * number.size and any(
            own.amounts[0].step < 0.01 or own.hedge for own in written[1]
        )
        if is_rounded or not held or number.unit:
            return None
        return fault(
            "wrong_sum", number.start, number.end, self._ledger.cite_computed(held[0], None, round(written[0], 6))
        )

    @staticmethod
    def _comes_to(number: Number, result: float) -> bool:
        low, high = accepted(number, number.amounts[0])
        return any(low <= abs(result) * scale <= high for scale in ((1, 100) if number.unit == "percent" else (1,)))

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

    def _derive(
        self, value: Value, right: list[Number], times: list[Time], relevance: np.ndarray, finding: Finding
    ) -> str | None:
        if isinstance(value, Time | Date):
            return "time" if is_implied_moment(self._scopes, value, times) else None
        if not isinstance(value, Number) or names_a_thing(self._scopes, value):
            return None
        if (written := written_result(self._scopes, value)) and self._comes_to(value, written[0]):
            return "equation"
        # Some sum comes to any small number, and this one's rows were counted.
        if value.is_spelled and value.start in self._miscounts:
            return None
        if self._arguments.confirm(value) or self._arguments.lead_to(value, right, relevance):
            return "argument"
        return self._deriver.derive(value, right, relevance, self._miscounts.get(value.start, finding))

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
        finding = self._binder.check(value, relevance) or other_line(self._scopes, value, self._support_of)
        if isinstance(value, Number):
            if finding and self._deriver.derive(value, self._operands(value, finding), relevance, finding):
                return None
            finding = finding or wrong_qualifier(self._scopes, value, holders, relevance)
        if not finding:
            self._report.used.add(max(holders, key=relevance.item))
        return finding

    def _operands(self, number: Number, finding: Finding) -> list[Number]:
        """Of two swapped parts, each is the total less the other, so the rival's value is no operand."""
        near = self._scopes.values_in(self._scopes.sentence((number.start, number.end)))
        rival = finding.fact.value if finding.fact else None
        numbers = [other for other in near if isinstance(other, Number) and other is not number]
        return [other for other in numbers if other.size != rival or other.start < number.start]
