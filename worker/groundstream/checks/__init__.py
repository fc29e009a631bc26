"""The registry of checks. A check is a pure function from linked claims to findings, and needs no model."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol, get_args

from groundstream.answer.claims import Claim
from groundstream.checks import (
    comparisons,
    completeness,
    deeds,
    denials,
    extremes,
    flags,
    gaps,
    listings,
    mismatches,
    mixups,
    names,
    offers,
    outcomes,
    predicates,
    printouts,
    quantities,
    rankings,
    reversals,
    roles,
    schedules,
    states,
    statuses,
    symbols,
    tallies,
    trends,
    weekdays,
    wordings,
    zones,
)
from groundstream.events import SpanType
from groundstream.findings import Confirmed, Doubt, Finding
from groundstream.linking.turn import LinkedTurn


class Check(Protocol):
    @property
    def name(self) -> str: ...

    def __call__(self, claim: Claim, turn: LinkedTurn) -> Iterable[Finding]: ...


@dataclass(frozen=True)
class BuiltIn:
    """A check that reads all of a turn's claims in one go. Its docstring says what it finds, and gives an example."""

    find: Callable[[LinkedTurn], Iterable[Finding | Confirmed | Doubt]]

    @property
    def name(self) -> str:
        return self.find.__name__

    @property
    def description(self) -> str:
        return inspect.getdoc(self.find) or ""

    def __call__(self, claim: Claim, turn: LinkedTurn) -> Iterable[Finding]:
        found = (own for own in findings_of(self, turn) if isinstance(own, Finding))
        return [own for own in found if claim.start <= own.start < claim.end]


BUILT_IN = (
    BuiltIn(mismatches.values),
    BuiltIn(mismatches.totals),
    BuiltIn(mismatches.records),
    BuiltIn(mismatches.qualifiers),
    BuiltIn(weekdays.weekdays),
    BuiltIn(schedules.schedules),
    BuiltIn(statuses.statuses),
    BuiltIn(states.states),
    BuiltIn(comparisons.comparisons),
    BuiltIn(extremes.extremes),
    BuiltIn(zones.zones),
    BuiltIn(completeness.completeness),
    BuiltIn(trends.trends),
    BuiltIn(gaps.gaps),
    BuiltIn(tallies.tallies),
    BuiltIn(printouts.printouts),
    BuiltIn(names.names),
    BuiltIn(listings.listings),
    BuiltIn(mismatches.quotations),
    BuiltIn(denials.denials),
    BuiltIn(roles.roles),
    BuiltIn(symbols.symbols),
    BuiltIn(flags.flags),
    BuiltIn(outcomes.outcomes),
    BuiltIn(deeds.deeds),
    BuiltIn(offers.offers),
    BuiltIn(mixups.mixups),
    BuiltIn(wordings.wordings),
    BuiltIn(quantities.quantities),
    BuiltIn(rankings.rankings),
    BuiltIn(reversals.reversals),
    BuiltIn(predicates.predicates),
)


def findings_of(check: Check, turn: LinkedTurn) -> list[Finding | Confirmed | Doubt]:
    """Raises where a check does, or gives what is no finding on this answer."""
    if isinstance(check, BuiltIn):
        return [own if isinstance(own, Confirmed) else replace(own, check=check.name) for own in check.find(turn)]
    return list(_vetted(check, turn))


def _vetted(check: Check, turn: LinkedTurn) -> Iterator[Finding]:
    for finding in (own for claim in turn.claims for own in check(claim, turn) or ()):
        if not isinstance(finding, Finding):
            raise TypeError(f"a check gives Findings, and this is a {type(finding).__name__}")
        if not 0 <= finding.start < finding.end <= len(turn.answer.text):
            raise IndexError(f"{finding.start} to {finding.end} is no part of the answer")
        if finding.type not in get_args(SpanType) or not 0 <= finding.strength <= 1:
            raise ValueError(f"a finding's type is one of {get_args(SpanType)}, and its strength from 0 to 1")
        yield replace(finding, check=check.name, kind="")
