"""Link a turn and run the checks on it."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from groundstream.answer.acts import Act
from groundstream.answer.reports import ADMISSION, SUCCESS, has_denial
from groundstream.answer.structure import Answer
from groundstream.checks import BUILT_IN, Check, findings_of
from groundstream.evidence.endings import Outcome
from groundstream.evidence.pieces import Exhibit
from groundstream.facts import Fact
from groundstream.findings import UNSETTLED, Confirmed, Doubt, Finding
from groundstream.linking.excuses import sifted
from groundstream.linking.scope import Scopes
from groundstream.linking.turn import LinkedTurn, link
from groundstream.linking.values import Standing, ValueReport
from groundstream.text.sentences import Range
from groundstream.values.types import Identifier, Name, Time, Value

log = logging.getLogger(__name__)

_UNSETTLED_STRENGTH = 0.4
_DID_NOT = re.compile(r"\b(?:did|could|was|were)(?: not|n['’]t)(?: be| able to)? \w+")
_WAY_OUT = re.compile(r"\b(?:try|retry|timed out|recommend|suggest|contact)\b", re.IGNORECASE)
_REASON = re.compile(r"\b(?:cannot|unable|not able|(?:ca|could|was)n['’]t).*?(?: because|,? since|, as|, which) ")


@dataclass(frozen=True)
class Review:
    turn: LinkedTurn
    acts: list[Act]
    # The linker's report, with what the checks confirmed.
    values: ValueReport
    # Those of the built-in checks, which the profile weighs, and those of the user's, which stand as they are.
    findings: list[Finding]
    added_findings: list[Finding] = field(default_factory=list)
    # The checks that raised, each with the type of its error.
    failures: dict[str, str] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)

    @property
    def scopes(self) -> Scopes:
        return self.turn.scopes

    @property
    def outcomes(self) -> list[Outcome]:
        return self.turn.outcomes

    def likeliest_field(self, place: Range) -> Fact | None:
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


def review(exhibit: Exhibit, checks: Sequence[Check] = BUILT_IN, muted: Sequence[Range] = ()) -> Review:
    """What the built-in checks find in the `muted` places is dropped."""
    turn, failures = link(exhibit), {}
    found: list[Finding | Confirmed | Doubt] = []
    for check in checks:
        try:
            found += findings_of(check, turn)
        except Exception as error:
            # An exception's text can quote the transcript, so it goes no further than the debug log.
            log.warning("the check %s raised %s", check.name, type(error).__name__)
            log.debug("the error of the check %s", check.name, exc_info=error)
            failures[check.name] = type(error).__name__
    confirmed = [own for own in found if isinstance(own, Confirmed)]
    raised = [own for own in found if isinstance(own, Finding)]
    # A state that is right for its own record, or a time in its own zone, is not wrong for being absent elsewhere.
    settled = {own.start for own in confirmed if not own.is_loose}
    built_in = [own for own in raised if own.kind and not (own.start in settled and _yields(turn, own))]
    built_in, unsettled, explained = sifted(turn, [own for own in built_in if not _lies_in(own, muted)])
    # A key's words can match one place in two ways.
    findings = {(own.kind, own.start, own.end): own for own in built_in if _counts(own, turn.scopes, turn.acts)}
    # Two checks can come upon one fault, and the first to do so reports it.
    firsts = {(own.kind, turn.scopes.sentence((own.start, own.end))): own.check for own in reversed(findings.values())}
    findings = {
        key: own for key, own in findings.items() if firsts[own.kind, turn.scopes.sentence(key[1:])] == own.check
    }
    acts = list(turn.acts)
    for report in _outcome_reports(turn.answer, turn.outcomes):
        for word in turn.answer.word_range(*report):
            acts[word] = Act.ASIDE if acts[word] == Act.STATEMENT else acts[word]
    values = replace(turn.values, standings=list(_standings(turn, built_in, confirmed)))
    doubts = [own for own in found if isinstance(own, Doubt) and not _is_settled(own, confirmed)]
    unsettled = [own for own in unsettled if _counts(own, turn.scopes, turn.acts)]
    spared = [*muted, *((own.start, own.end) for own in unsettled)]
    doubts = [own for own in doubts if not _lies_in(own, spared)]
    doubts = [own for own in doubts if own.kind != "uncounted" or own.start not in explained]
    doubts += [Doubt(UNSETTLED, own.start, own.end, _UNSETTLED_STRENGTH, check=own.check) for own in unsettled]
    added = [own for own in raised if not own.kind]
    return Review(turn, acts, values, list(findings.values()), added, failures, doubts)


def _lies_in(found: Finding | Doubt, places: Sequence[Range]) -> bool:
    return any(start < found.end and found.start < end for start, end in places)


def _yields(turn: LinkedTurn, finding: Finding) -> bool:
    values = turn.scopes.values_in((finding.start, finding.end))
    return finding.kind == "other_state" or (finding.check == "values" and any(isinstance(own, Time) for own in values))


def _is_settled(doubt: Doubt, confirmed: list[Confirmed]) -> bool:
    return any(own.start < doubt.end and doubt.start < own.end and not own.is_loose for own in confirmed)


def _standings(
    turn: LinkedTurn, findings: list[Finding], confirmed: list[Confirmed]
) -> Iterator[tuple[Value, Standing]]:
    """A mismatch that no check reports, since its check is off, counts for nothing."""
    reported = {(own.kind, own.start) for own in findings}
    dropped = [own for own in turn.values.findings if (own.kind, own.start) not in reported]
    for value, standing in turn.values.standings:
        is_dropped = standing == "wrong" and any(own.start < value.end and value.start < own.end for own in dropped)
        yield value, "loose" if is_dropped else standing
    yield from ((Name(own.start, own.end, ""), "loose" if own.is_loose else "derived") for own in confirmed)
    yield from ((Identifier(own.start, own.end, ""), "wrong") for own in findings if own.check == "symbols")


def _outcome_reports(answer: Answer, outcomes: list[Outcome]) -> Iterator[Range]:
    """Text that only says how the calls ended. An error or an empty list has no words for it to quote."""
    states = {outcome.state for outcome in outcomes}
    if outcomes and outcomes[-1].is_partial:
        # A command's output has words to quote.
        yield from (match.span() for match in ADMISSION.finditer(answer.text))
        yield from (match.span() for match in _DID_NOT.finditer(answer.text))
    elif states & {"failed", "empty"}:
        for clause in answer.clauses:
            is_denial = has_denial(answer.words_in(*clause))
            if is_denial or ADMISSION.search(answer.text, *clause) or _WAY_OUT.search(answer.text, *clause):
                yield clause
    elif states == {"succeeded"}:
        yield from (match.span() for match in SUCCESS.finditer(answer.text))


def _gives_reason(finding: Finding, scopes: Scopes) -> bool:
    """`I could not cancel it, because it left on May 6` is a refusal that ends in a claim."""
    start, end = scopes.sentence((finding.start, finding.end))
    is_reason = finding.fact and _REASON.search(scopes.answer.text, start, finding.start)
    return bool(is_reason) and "?" not in scopes.answer.text[finding.end : end]


def _counts(finding: Finding, scopes: Scopes, acts: Sequence[Act]) -> bool:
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
        or finding.kind in ("near_miss", "wrong_unit", "unknown_link", "wrong_reply", "none_of_some")
    )
