"""Check a time of day that the answer gives in a named zone."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, tzinfo

from groundstream.findings import Confirmed, Finding, fault
from groundstream.linking.turn import LinkedTurn
from groundstream.linking.zones import implied_zones, instants, named_zones
from groundstream.values.types import Time

_MAX_TIMES = 40


def zones(turn: LinkedTurn) -> Iterator[Finding | Confirmed]:
    """A time that is not what the returned instant comes to in the zone that the answer names.

    Result: {"start": "2026-05-12T01:00:00Z"}
    Answer: It starts at 01:00 Tokyo time.
    """
    scopes, ledger = turn.scopes, turn.scopes.ledger
    times = [own for own in scopes.values if isinstance(own, Time)][:_MAX_TIMES]
    held = list(instants(ledger)) if times else []
    for time in times if held else ():
        meant, end = named_zones(scopes, time)
        possible = meant
        if not meant and not time.names_zone:
            possible, meant = implied_zones(scopes, time, turn.question)
        if any(60 * own.hour + own.minute in time.minutes for _, own in _in_zones(held, possible)):
            yield Confirmed(time.start, end)
            continue
        local = _in_zones(held, meant)
        # A time that the user or a field without a zone gives may be local already.
        holders = set(turn.values.holders.get(time.start, ()))
        is_meant = holders <= {at for at, _ in held} and (holders or len(held) == len(times) == 1)
        if local and is_meant:
            at, true = max(local, key=lambda own: own[0] in holders)
            yield fault("wrong_zone", time.start, end, replace(ledger.cite(at), value=true.isoformat()))


def _in_zones(held: list[tuple[int, datetime]], zones: list[tzinfo]) -> list[tuple[int, datetime]]:
    return [(at, moment.astimezone(zone)) for zone in zones for at, moment in held if 1 < moment.year < 9999]
