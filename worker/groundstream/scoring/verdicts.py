"""Write up what the detectors made of a turn as a verdict."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import orjson

from groundstream.advice.citations import check_citations
from groundstream.advice.risk import assess_risk
from groundstream.advice.scope import IN_SCOPE, scope_adherence
from groundstream.calls.review import CallReview
from groundstream.events import Judgement, ProfileStamp, Recommendation, Signal, Span, Status, Verdict, severity
from groundstream.evidence.pieces import Exhibit
from groundstream.profiles.profile import Profile
from groundstream.readers.observation import Observation
from groundstream.review import Review
from groundstream.scoring.opinions import Opinion


@dataclass
class Assessment:
    """Everything that is known of one turn. An answer with no words has no review."""

    exhibit: Exhibit
    review: Review | None = None
    seen: Observation | None = None
    opinions: dict[str, Opinion] = field(default_factory=dict)
    signals: dict[str, Signal] = field(default_factory=dict)
    coverage: float = 0.0
    calls: CallReview = field(default_factory=CallReview)
    judge_signal: Signal | None = None
    judgement: Judgement | None = None


@dataclass(frozen=True)
class Ruling:
    """A score with its spans, or the reason why there is none."""

    score: float | None = None
    spans: tuple[Span, ...] = ()
    reason: str | None = None
    has_wrong_call: bool = False

    @property
    def status(self) -> Status:
        return (
            "unverifiable"
            if self.score is None
            else "hallucinated"
            if self.spans or self.has_wrong_call
            else "grounded"
        )


def write_verdict(
    assessment: Assessment, ruling: Ruling, profile: Profile, risk_weights: Mapping[str, float]
) -> Verdict:
    turn, calls = assessment.exhibit.turn, assessment.calls.calls
    transcript, score = turn.transcript, ruling.score
    is_uncertain = any(call.findings for call in calls)
    identity = [transcript.id, transcript.digest, turn.index, profile.version]
    groundedness = None if score is None else round(1 - score, 4)
    exhibit, judged = assessment.exhibit, {"judge": assessment.judge_signal} if assessment.judge_signal else {}
    scope = None if score is None else scope_adherence(exhibit.answer, assessment.seen, ruling.spans)
    return Verdict(
        id=hashlib.sha256(orjson.dumps(identity)).hexdigest()[:32],
        transcript_id=transcript.id,
        turn=turn.index,
        time=transcript.time,
        tenant=transcript.tenant,
        agent=transcript.agent,
        metadata=transcript.metadata,
        status=ruling.status,
        reason=ruling.reason,
        score=score,
        groundedness=groundedness,
        severity=None if score is None else severity(score),
        recommendation=recommendation(ruling.status, groundedness, is_uncertain),
        answer=turn.answer,
        spans=list(ruling.spans),
        calls=list(calls),
        signals=assessment.signals | {"entropy": assessment.calls.signal} | judged,
        risk=assess_risk(exhibit, assessment.review, assessment.seen, risk_weights),
        citations=check_citations(exhibit, assessment.review, ruling.spans, profile.manifest.connectives),
        judge=assessment.judgement,
        scope_adherence=scope,
        out_of_scope=None if scope is None else scope < IN_SCOPE,
        combined_score=None if scope is None or groundedness is None else round((scope + groundedness) / 2, 4),
        coverage=assessment.coverage,
        trace=transcript.conversation.trace,
        profile=ProfileStamp(name=profile.manifest.name, version=profile.version),
    )


def recommendation(status: Status, groundedness: float | None, is_uncertain: bool = False) -> Recommendation:
    if groundedness is None:
        return "review"
    if groundedness >= 0.9 and status == "grounded" and not is_uncertain:
        return "safe"
    return "block" if groundedness < 0.7 and status == "hallucinated" else "review"
