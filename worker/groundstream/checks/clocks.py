"""Accept a time of day that the evidence implies: an end after a duration, or the same moment in another zone."""

import re

from groundstream.checks.scope import Scopes
from groundstream.values.types import Number, Time

_DAY_MINUTES = 1440
_LENGTH_KEYS = frozenset("duration length delay eta".split())
_MINUTES = {"second": 1 / 60, "minute": 1, "hour": 60, None: 1}
_ELSEWHERE = re.compile(r"\** (?:in [A-Z]|(?:in )?your (?:local )?time|for you\b|[A-Z]\w+ time)")


def is_implied_time(scopes: Scopes, time: Time, right: list[Time]) -> bool:
    """`right` holds the times of the answer that the evidence states."""
    start, end = scopes.sentence((time.start, time.end))
    beside = [other for other in right if start <= other.start < end]
    is_elsewhere = _ELSEWHERE.match(scopes.answer.text, time.end)
    for other in beside:
        is_converted = other.names_zone and is_elsewhere
        if is_converted and (time.minutes[0] - other.minutes[0]) % 30 == 0:
            return True
    ledger = scopes.ledger
    timed = ledger.holding(Time)
    for at, length in ledger.numbers:
        if _LENGTH_KEYS.intersection(ledger.fields[at].key) and length.unit in _MINUTES:
            record = timed[ledger.parents[timed] == ledger.parents[at]]
            starts = (value for own in record for value in ledger.fields[own].values if isinstance(value, Time))
            if any(_after(own, length) in time.minutes for own in starts):
                return True
    return False


def _after(start: Time, length: Number) -> int:
    return round(start.minutes[0] + length.size * _MINUTES[length.unit]) % _DAY_MINUTES
