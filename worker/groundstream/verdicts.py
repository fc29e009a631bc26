"""Write up what the detectors made of a turn as a verdict."""

import hashlib
from dataclasses import dataclass, field

import orjson

from groundstream.checks.review import Review
from groundstream.context.evidence import Exhibit
from groundstream.detectors.observation import Observation
from groundstream.events import CheckedCall, ProfileStamp, Recommendation, Severity, Signal, Span, Status, Verdict
from groundstream.fusion.judging import Opinion
from groundstream.transcripts import Turn


@dataclass
class Assessment:
    """Everything that is known of one turn. An answer with no words has no review."""

    exhibit: Exhibit
    review: Review | None = None
    seen: Observation | None = None
    opinions: dict[str, Opinion] = field(default_factory=dict)
    signals: dict[str, Signal] = field(default_factory=dict)
    coverage: float = 0.0


@dataclass(frozen=True)
class Ruling:
    """A score with its spans, or the reason why there is none."""

    score: float | None = None
    spans: tuple[Span, ...] = ()
    reason: str | None = None

    @property
    def status(self) -> Status:
        return "unverifiable" if self.score is None else "hallucinated" if self.spans else "grounded"


def write_verdict(
    turn: Turn, ruling: Ruling, signals: dict[str, Signal], coverage: float, profile: ProfileStamp
) -> Verdict:
    transcript, score = turn.transcript, ruling.score
    identity = [transcript.id, transcript.digest, turn.index, profile.version]
    groundedness = None if score is None else round(1 - score, 4)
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
        recommendation=recommendation(ruling.status, groundedness),
        answer=turn.answer,
        spans=list(ruling.spans),
        calls=[CheckedCall(id=call.id, name=call.name) for call in turn.message.calls],
        signals=signals,
        coverage=coverage,
        profile=profile,
    )


def severity(score: float) -> Severity:
    return "low" if score < 0.34 else "high" if score >= 0.67 else "medium"


def recommendation(status: Status, groundedness: float | None) -> Recommendation:
    if groundedness is None:
        return "review"
    if groundedness >= 0.9 and status == "grounded":
        return "safe"
    return "block" if groundedness < 0.7 and status == "hallucinated" else "review"
