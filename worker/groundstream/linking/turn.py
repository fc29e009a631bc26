"""A turn whose claims are linked to the facts that they rest on. This is what checks and readers are given."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from groundstream.answer.acts import Act, Offer, read_acts
from groundstream.answer.claims import Claim, find_claims
from groundstream.answer.structure import Answer
from groundstream.evidence.endings import Outcome, latest_outcomes
from groundstream.evidence.ledger import Ledger
from groundstream.evidence.passages import Passages
from groundstream.evidence.pieces import Exhibit
from groundstream.facts import Fact, Link, LinkKind
from groundstream.linking.copies import find_copies
from groundstream.linking.counts import Counts
from groundstream.linking.retrieve import Excerpt, Retrieved, Retriever
from groundstream.linking.scope import Scopes
from groundstream.linking.strays import rebind_entries
from groundstream.linking.values import ValueReport, link_values
from groundstream.text.words import content_stems
from groundstream.transcripts import Tool
from groundstream.values.types import Number, Value

_FACTS_IN_A_LINK = 4


@dataclass(frozen=True)
class LinkedTurn:
    exhibit: Exhibit
    scopes: Scopes
    acts: tuple[Act, ...]
    offers: tuple[Offer, ...]
    values: ValueReport
    counts: Counts
    # How the calls since the user last spoke ended.
    outcomes: list[Outcome]

    @property
    def answer(self) -> Answer:
        return self.exhibit.answer

    @property
    def tools(self) -> tuple[Tool, ...] | None:
        return self.exhibit.turn.tools

    @cached_property
    def question(self) -> str:
        return next((own.text for own in reversed(self.exhibit.turn.history) if own.role == "user"), "").strip()

    @cached_property
    def facts(self) -> tuple[Fact, ...]:
        """All of the evidence."""
        return tuple(map(self.scopes.ledger.cite, range(len(self.scopes.ledger.fields))))

    @cached_property
    def bare_claims(self) -> tuple[Claim, ...]:
        """The claims without their links, which take a search each."""
        return tuple(find_claims(self.answer))

    @cached_property
    def claims(self) -> tuple[Claim, ...]:
        return tuple(map(self.linked, self.bare_claims))

    def linked(self, claim: Claim) -> Claim:
        mentions = self.scopes.values_in((claim.start, claim.end))
        return replace(claim, mentions=tuple(mentions), links=tuple(self._links(mentions)), facts=self.facts_of(claim))

    def facts_of(self, claim: Claim) -> tuple[Fact, ...]:
        found = self.retrieved(claim)
        return tuple(self._facts(found.excerpts[: found.matching] or found.excerpts[:1]))

    def retrieved(self, claim: Claim) -> Retrieved:
        if claim.start not in self._found:
            mentions = self.scopes.values_in((claim.start, claim.end))
            held = [(self.answer.text[own.start : own.end], self._holders(own)) for own in mentions]
            self._found[claim.start] = self.retriever.retrieve(claim, held)
        return self._found[claim.start]

    def brief(self, claim: Claim) -> str:
        return self.retriever.brief(self.retrieved(claim))

    @cached_property
    def retriever(self) -> Retriever:
        return Retriever(self.scopes.ledger, content_stems(self.answer.text), self.question)

    @cached_property
    def passages(self) -> Passages:
        return Passages(self.scopes.ledger)

    @cached_property
    def _found(self) -> dict[int, Retrieved]:
        return {}

    def _holders(self, value: Value) -> Collection[int]:
        """The fields that hold a value, or else the one of its kind that the words around it point at."""
        if self._standings.get(value) != "wrong":
            return self.values.holders.get(value.start, ())
        alike = self.scopes.ledger.holding(type(value))[::-1]
        return [int(alike[self.scopes.relevance((value.start, value.end))[alike].argmax()])] if len(alike) else []

    def _facts(self, excerpts: tuple[Excerpt, ...]) -> Iterator[Fact]:
        ledger = self.scopes.ledger
        for own in (own for own in excerpts if own.position < len(ledger.fields)):
            fact = ledger.cite(own.position)
            yield replace(fact, value=own.text) if ledger.fields[own.position].is_prose else fact

    def _links(self, mentions: list[Value]) -> Iterator[Link]:
        ledger, report = self.scopes.ledger, self.values
        for value in mentions:
            place, standing = (value.start, value.end), self._standings.get(value)
            if standing == "stated":
                relevance = self.scopes.relevance(place)
                holders = sorted(report.holders[value.start], key=lambda at: -relevance[at])[:_FACTS_IN_A_LINK]
                yield Link(*place, _likeness(value, ledger, holders[0]), tuple(map(ledger.cite, holders)))
            elif standing == "derived":
                yield Link(*place, "derived", operation=report.operations.get(value.start))
            elif standing:
                meant = (own for own in report.findings if own.start < value.end and value.start < own.end)
                yield Link(*place, "nearby", tuple(own.fact for own in meant if own.fact))

    @cached_property
    def _standings(self) -> dict[Value, str]:
        return dict(self.values.standings)


def link(exhibit: Exhibit) -> LinkedTurn:
    scopes = Scopes(exhibit.answer, Ledger(exhibit.evidence))
    acts, offers = read_acts(exhibit.answer)
    counts = Counts(scopes)
    values = link_values(scopes, counts)
    rebind_entries(scopes, values)
    find_copies(scopes, values)
    return LinkedTurn(exhibit, scopes, tuple(acts), tuple(offers), values, counts, latest_outcomes(scopes.ledger))


def _likeness(value: Value, ledger: Ledger, holder: int) -> LinkKind:
    sizes = [own.size for own in ledger.fields[holder].values if isinstance(own, Number)]
    if not isinstance(value, Number) or value.size in sizes:
        return "equal"
    return "rounded" if any(abs(size - value.size) <= 0.25 * size for size in sizes) else "converted"
