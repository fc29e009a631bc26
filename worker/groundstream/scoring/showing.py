"""What a verdict shows of its turn, so that a person can tell whether it is right: claims, facts and calls."""

from collections.abc import Iterator

from groundstream.events import CallResult, CheckedClaim, ClaimFact
from groundstream.evidence.endings import outcome_of
from groundstream.facts import Fact
from groundstream.scoring.assessment import Assessment, Ruling

_QUERY_CHARS, _FACT_CHARS, _ARGUMENT_CHARS, _RESULT_CHARS = 2000, 300, 300, 600
_FACTS, _RESULTS = 4, 12
# Past this many claims, only those that are not supported show their facts.
_CLAIMS_WITH_FACTS = 60


def shown_query(assessment: Assessment) -> str | None:
    asked = (own.text for own in reversed(assessment.exhibit.turn.history) if own.role == "user")
    return next(asked, "")[:_QUERY_CHARS] or None


def shown_claims(assessment: Assessment, ruling: Ruling, with_excerpts: bool) -> Iterator[CheckedClaim]:
    if assessment.review is None or assessment.stated is None:
        return
    turn, room = assessment.review.turn, 2 * _CLAIMS_WITH_FACTS
    for number, (claim, (state, score)) in enumerate(zip(assessment.stated.claims, ruling.claims, strict=False)):
        facts: list[Fact] = []
        if (number < _CLAIMS_WITH_FACTS or state != "supported") and (room := room - 1) >= 0:
            cited = (own.fact for own in assessment.review.findings if claim.start <= own.start < claim.end)
            facts = [*(filter(None, cited) if state == "contradicted" else ()), *turn.facts_of(claim)]
        shown = {(own.source, own.path, own.text[:_FACT_CHARS] if with_excerpts else None): None for own in facts}
        kept = [ClaimFact(source=source, path=path, excerpt=excerpt) for source, path, excerpt in list(shown)[:_FACTS]]
        yield CheckedClaim(start=claim.start, end=claim.end, state=state, score=score, facts=kept)


def shown_results(assessment: Assessment, ruling: Ruling, with_excerpts: bool) -> Iterator[CallResult]:
    if assessment.review is None:
        return
    ledger, messages = assessment.review.scopes.ledger, assessment.exhibit.turn.history
    owners = [owner for owner, piece in enumerate(ledger.evidence) if piece.kind == "result"]
    cited = list(dict.fromkeys(span.evidence.source for span in ruling.spans if span.evidence))[:_RESULTS]
    ended = {own.owner: own for own in assessment.review.outcomes}
    latest = set(owners[-_RESULTS:])
    for owner in owners if cited else owners[-_RESULTS:]:
        piece = ledger.evidence[owner]
        if owner in latest or piece.source in cited:
            yield CallResult(
                source=piece.source,
                tool=piece.call.name[:_ARGUMENT_CHARS] if piece.call else None,
                outcome=(ended.get(owner) or ledger.of_piece(outcome_of, owner)).state,
                arguments=piece.call.arguments[:_ARGUMENT_CHARS] if piece.call and with_excerpts else None,
                excerpt=messages[piece.position].text[:_RESULT_CHARS] if with_excerpts else None,
            )
