"""Check the word that says which way a worked-out gap runs: `$9 more than the $28`, `up 15% from 4,200`."""

import re
from collections.abc import Iterator
from itertools import permutations

from groundstream.findings import Finding, fault
from groundstream.linking.match import accepted
from groundstream.linking.scope import Scopes
from groundstream.linking.turn import LinkedTurn
from groundstream.linking.values import ValueReport
from groundstream.text.words import is_negation, stem_set
from groundstream.values.types import Number
from groundstream.values.units import PERCENT

_WAY_AFTER = re.compile(
    r"\**(?: ?[a-z°/]+)?\** (?P<word>(?P<up>more|higher|above|over|increase|rise|gain|jump|growth)"
    r"|less|fewer|lower|below|under|decrease|drop|decline|fall)\b"
)
_WAY_BEFORE = re.compile(
    r"\b(?P<word>(?P<up>up|rose|risen|grew|grown|increased?|rise)|down|fell|fallen|dropped|decreased?|declined?|drop)"
    r"(?: by| of)?(?: about| roughly| around| nearly)? \**$"
)
_BASE = re.compile(r"\b(?:than|from|compared (?:with|to)|versus|vs\.?|against|above|below)(?: [\w’'-]+){0,4} \(?\**$")
_RESTATES = re.compile(
    r"[^.,]{0,30}(?:[.,] | \()(?:That['’]s |That is |which is |an? )?"
    r"(?:\S+ (?:more|less), an? )?(?:\w+ of |up |down )?\**"
)
_EARLIER_KEYS = stem_set("prev previous prior old former baseline normal usual budget target estimate est expected")
_REACH_CHARS = 200
_OPERANDS = 6


def gaps(turn: LinkedTurn) -> Iterator[Finding]:
    """A worked-out difference that is said to run the wrong way.

    Result: {"basic": 28, "plus": 19}
    Answer: Plus is $19, which is $9 more than the $28 of Basic.
    """
    scopes, report = turn.scopes, turn.values
    text = scopes.answer.text
    for gap in (own for own, standing in report.standings if standing == "derived" and isinstance(own, Number)):
        said = _WAY_AFTER.match(text, gap.end) or _WAY_BEFORE.search(text, max(0, gap.start - 30), gap.start)
        words = scopes.answer.words_in(*scopes.clause((gap.start, gap.end)))
        if not said or any(is_negation(word.text) for word in words):
            continue
        pairs = [
            (now, base, at) for now, base, at in _pairs(scopes, report, gap) if now != base and _gives(gap, now, base)
        ]
        if pairs and all((now > base) != bool(said["up"]) for now, base, _ in pairs):
            yield fault("wrong_direction", *said.span("word"), scopes.ledger.cite(pairs[0][2]))


def _pairs(scopes: Scopes, report: ValueReport, gap: Number) -> Iterator[tuple[float, float, int]]:
    """A stated figure, the base that it is set against, and the base's field."""
    ledger, text = scopes.ledger, scopes.answer.text
    near = scopes.values_in((gap.start - _REACH_CHARS, scopes.sentence((gap.start, gap.end))[1]))
    stated = [own for own in near if isinstance(own, Number) and report.holders.get(own.start) and own.sign >= 0]
    for now, base in permutations(stated[-_OPERANDS:], 2):
        is_base = _BASE.search(text, max(scopes.clause((base.start, base.end))[0], base.start - 50), base.start)
        # A base in an earlier clause belongs to another change, unless that clause is all that leads to the gap.
        is_own = base.start >= scopes.clause((gap.start, gap.end))[0] or _RESTATES.fullmatch(text, base.end, gap.start)
        if is_base and is_own and (now.unit, now.currencies) == (base.unit, base.currencies):
            yield from ((now.size, base.size, at) for at in report.holders[base.start] if ledger.is_retrieved[at])
    held = {at for own in stated for at in report.holders[own.start]}
    for at, base in ledger.numbers if held else ():
        if ledger.is_retrieved[at] and base.sign >= 0 and _is_earlier(scopes, at):
            beside = (own for own in held if ledger.parents[own] == ledger.parents[at] and not _is_earlier(scopes, own))
            nows = (value for own in beside for value in ledger.fields[own].values if isinstance(value, Number))
            # `1,200 under the actual` may speak of the budget, so the answer must leave the base out.
            yield from ((now.size, base.size, at) for now in nows if at not in held and now.sign >= 0)


def _is_earlier(scopes: Scopes, position: int) -> bool:
    return not _EARLIER_KEYS.isdisjoint(stem_set(" ".join(scopes.ledger.fields[position].key)))


def _gives(gap: Number, now: float, base: float) -> bool:
    low, high = accepted(gap, gap.amounts[0])
    sizes = [abs(now - base), *([100 * abs(now - base) / base] if gap.unit == PERCENT and base else [])]
    return any(low <= size <= high for size in sizes)
