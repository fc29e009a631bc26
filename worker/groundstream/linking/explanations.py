"""Say what a value that nothing supports was meant to be: a slip in a field, a wrong total or count, or new."""

import math
import re
from collections.abc import Callable
from itertools import compress, count
from operator import ne

import numpy as np

from groundstream.evidence.sheet import cue
from groundstream.findings import Finding, fault
from groundstream.linking.counts import picks_some
from groundstream.linking.derive import TOTAL_WORDS, Deriver
from groundstream.linking.match import Support
from groundstream.linking.money import MONEY_KEYS
from groundstream.linking.scope import Scopes
from groundstream.text.sentences import Range
from groundstream.values.types import Date, Identifier, Name, Number, Time, Value

_SMALL = 12
_SLOTS = 40
# The relevance of one label in the value's own clause.
_POINTED_AT = 1.0
# What a field gains for being one slip from the value.
_SLIP_BONUS = 1.2
_PRICE_WORDS = frozenset(map(cue, ("price", "cost", "fare")))
_REST_OF_LABEL = re.compile(r"[ -]?[A-Za-z]+(?: [A-Za-z]+){1,3}\**:")
_GUESS = re.compile(r"\b(?:could|might|typically|usually|for example|e\.g)\b")
_USUAL_PERIOD = re.compile(r"[pl]ast (?:24 hours|52 weeks|30 days)")


class Explainer:
    def __init__(
        self, scopes: Scopes, support_of: Callable[[Value], Support], deriver: Deriver, used: set[int]
    ) -> None:
        """`used` holds the fields that the answer states rightly, and may still grow."""
        self._scopes, self._ledger = scopes, scopes.ledger
        self._support_of, self._deriver, self._used = support_of, deriver, used

    def explain(self, value: Value, relevance: np.ndarray) -> Finding:
        """Name the field that an unsupported value was meant to be, where there is one."""
        place = (value.start, value.end)
        holders = self._ledger.holding(type(value))
        scores = relevance[holders] - 0.6 * self._ledger.among(holders, list(self._used))
        scores += 0.5 * self._are_prices_meant(value, holders)
        best = scores.argsort(kind="stable")[::-1][:_SLOTS]
        slots = [
            (score + _SLIP_BONUS * _is_near_miss(value, held) + _likeness(value, held), position, held)
            for score, position in zip(scores[best].tolist(), holders[best].tolist(), strict=True)
            for held in self._ledger.fields[position].values
            if type(held) is type(value) and _could_be(value, held)
        ]
        score, position, held = max(slots, key=lambda slot: slot[:2], default=(0.0, 0, value))
        is_total = isinstance(value, Number) and bool(self._deriver.cues(value) & TOTAL_WORDS)
        is_open_slot = bool(slots) and position not in self._used
        is_slip = bool(slots) and _is_near_miss(value, held) and not _is_small(value)
        # A small whole number is one slip from many, as 1 is from `1.5`, so its field must be pointed at.
        is_slip = is_slip and not (_is_small(held) and score < _POINTED_AT + _SLIP_BONUS)
        if is_slip and (is_open_slot or not (is_total or self._is_other_end(value, position))):
            return fault("near_miss", *_wrong_part(value, held), self._ledger.cite(position))
        has_own_field = is_open_slot and "total" in self._ledger.fields[position].key
        if isinstance(value, Number) and is_total and not has_own_field and (finding := self._wrong_total(value)):
            return finding
        if is_open_slot and score >= _POINTED_AT and self._could_fill(value, position, held):
            return fault("other_value", *_wrong_part(value, held), self._ledger.cite(position))
        if self._is_built_link(value):
            return fault("unknown_term", *place)
        is_doubtful = self._is_in_label(value) or self._is_no_report(value)
        return fault("unknown_small_number" if is_doubtful else _unknown_kind(value), *place)

    def _are_prices_meant(self, value: Value, holders: np.ndarray) -> np.ndarray:
        """`It costs $5` points at `price` as plainly as `the price is $5` does."""
        clause = self._scopes.answer.words_in(*self._scopes.clause((value.start, value.end)))
        said = {cue(word.text) for word in clause}
        is_price = isinstance(value, Number) and bool(value.currencies) and bool(said & _PRICE_WORDS)
        reaches = [self._ledger.reach(label) for label in (_PRICE_WORDS - said if is_price else ())]
        return self._ledger.among(holders, np.concatenate([holders[:0], *reaches]))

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
        # A count of some of the rows stands for no field that is merely about as large.
        is_count = isinstance(value, Number) and value.is_spelled and picks_some(self._scopes, (value.start, value.end))
        is_alike = _likeness(value, held) > 0 and not is_count
        return bool(is_money) or is_alike or any(cue(word.text) in key for word in clause)

    def _wrong_total(self, number: Number) -> Finding | None:
        totals = [(abs(sum(sizes)), first) for first, sizes in self._deriver.operands.series]
        total, first = min(totals, key=lambda entry: abs(entry[0] - number.size), default=(0.0, 0))
        if not total or abs(total - number.size) > total / 2:
            return None
        evidence = self._ledger.cite_series(first, round(total, 6))
        return fault("wrong_total", number.start, number.end, evidence)


def _is_small(value: Value) -> bool:
    """Any such value is one slip away from some other."""
    if isinstance(value, Identifier):
        return len(value.key) <= 2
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
    differing = list(compress(count(), map(ne, one, other)))
    return len(differing) == 1 or (
        len(differing) == 2 and differing[1] - differing[0] == 1 and sorted(one) == sorted(other)
    )


def _wrong_part(value: Value, held: Value) -> Range:
    if isinstance(value, Date) and isinstance(held, Date) and value.parts:
        wrong = [part for part, a, b in zip(value.parts, value.days[0], held.days[0], strict=True) if part and a != b]
        if len(wrong) == 1:
            return wrong[0]
    return value.start, value.end
