"""Run every check on one turn."""

import re
from dataclasses import dataclass

import numpy as np

from groundstream.answer.acts import Act, read_acts
from groundstream.checks.comparisons import check_comparisons
from groundstream.checks.denials import check_denials
from groundstream.checks.flags import check_flags
from groundstream.checks.gaps import check_gaps
from groundstream.checks.listings import check_listings
from groundstream.checks.names import check_names
from groundstream.checks.offers import check_offers
from groundstream.checks.outcomes import check_outcomes, outcome_reports
from groundstream.checks.printouts import check_printouts
from groundstream.checks.quotations import check_quotations
from groundstream.checks.roles import check_roles
from groundstream.checks.schedules import check_schedules
from groundstream.checks.states import check_states, check_weekdays
from groundstream.checks.statuses import check_statuses
from groundstream.checks.strays import check_strays
from groundstream.checks.symbols import check_symbols
from groundstream.checks.tallies import check_tallies
from groundstream.checks.trends import check_trends
from groundstream.events import SpanEvidence
from groundstream.evidence.endings import Outcome, latest_outcomes
from groundstream.evidence.ledger import Ledger
from groundstream.evidence.pieces import Exhibit
from groundstream.findings import Finding
from groundstream.linking.scope import Scopes
from groundstream.linking.values import ValueReport, check_values
from groundstream.text.sentences import Range
from groundstream.values.types import Time

_REASON = re.compile(r"\b(?:cannot|unable|not able|(?:ca|could|was)n['’]t).*?(?: because|,? since|, as|, which) ")


@dataclass(frozen=True)
class Review:
    scopes: Scopes
    acts: list[Act]
    values: ValueReport
    outcomes: list[Outcome]
    findings: list[Finding]

    def likeliest_field(self, place: Range) -> SpanEvidence | None:
        """The field that wrong words at this place most likely stand for: pointed at, and not stated elsewhere."""
        ledger = self.scopes.ledger
        if not ledger.is_retrieved.any():
            return None
        for (start, end), copied in self.values.reworded.items():
            if start < place[1] and end > place[0]:
                return ledger.cite(copied)
        scores = self.scopes.relevance(place) + np.where(ledger.is_retrieved, 0, -np.inf)
        scores[list(self.values.used)] -= 1.0
        wording = self.scopes.word_at(place).text
        said = {word.stem for word in self.scopes.answer.words}
        best = np.argsort(-scores, kind="stable")[:40]
        for position in best:
            field = ledger.fields[position]
            scores[position] += 0.5 * (_look(str(field.fact.value)) == _look(wording))
            scores[position] -= 0.5 * (bool(field.stems) and said.issuperset(field.stems))
        return ledger.cite(int(best[scores[best].argmax()]))


def _look(text: str) -> str:
    return "digits" if any(map(str.isdigit, text)) else "capital" if text[:1].isupper() else "lower"


def review(exhibit: Exhibit) -> Review:
    answer = exhibit.answer
    scopes = Scopes(answer, Ledger(exhibit.evidence))
    acts, offers = read_acts(answer)
    values = check_values(scopes)
    outcomes = latest_outcomes(scopes.ledger)
    question = next((message.text for message in reversed(exhibit.turn.history) if message.role == "user"), "")
    check_weekdays(scopes, values)
    check_strays(scopes, values)
    findings = [
        *values.findings,
        *check_schedules(scopes, values),
        *check_statuses(scopes, values),
        *check_states(scopes, values, outcomes),
        *check_comparisons(scopes),
        *check_trends(scopes, values),
        *check_gaps(scopes, values),
        *check_tallies(scopes, values),
        *check_printouts(scopes, values),
        *check_names(scopes, values),
        *check_listings(scopes, values),
        *check_quotations(scopes, values),
        *check_denials(scopes),
        *check_roles(scopes),
        *check_symbols(scopes, values),
        *check_flags(scopes, acts, question.strip(), values),
        *check_outcomes(scopes, acts, outcomes),
        *check_offers(answer, offers, exhibit.turn.tools),
    ]
    findings = [finding for finding in findings if _counts(finding, scopes, acts)]
    # A key's words can match one place in two ways.
    findings = list({(own.kind, own.start, own.end): own for own in findings}.values())
    for report in outcome_reports(answer, outcomes):
        for word in answer.word_range(*report):
            acts[word] = Act.ASIDE if acts[word] == Act.STATEMENT else acts[word]
    return Review(scopes, acts, values, outcomes, findings)


def _gives_reason(finding: Finding, scopes: Scopes) -> bool:
    """`I could not cancel it, because it left on May 6` is a refusal that ends in a claim."""
    start, end = scopes.sentence((finding.start, finding.end))
    is_reason = finding.evidence and _REASON.search(scopes.answer.text, start, finding.start)
    return bool(is_reason) and "?" not in scopes.answer.text[finding.end : end]


def _counts(finding: Finding, scopes: Scopes, acts: list[Act]) -> bool:
    """A question or offer may bring in a value of its own, such as an example, but may not misquote one."""
    words = scopes.answer.word_range(finding.start, finding.end)
    if not words:
        return False
    is_claim = acts[words.start] in (Act.STATEMENT, Act.FOREIGN) or _gives_reason(finding, scopes)
    # `How about 3 PM?` proposes a time, however close to a returned one.
    if not is_claim and any(isinstance(value, Time) for value in scopes.values_in((finding.start, finding.start + 1))):
        return finding.type == "missing_tool"
    return (
        is_claim
        or finding.type == "missing_tool"
        or finding.kind in ("near_miss", "wrong_unit", "unknown_link", "wrong_reply")
    )
