"""Write up what the detectors made of a turn as a verdict."""

import hashlib
from collections.abc import Mapping

import orjson

from groundstream.advice.citations import check_citations
from groundstream.advice.risk import assess_risk
from groundstream.advice.scope import IN_SCOPE, scope_adherence
from groundstream.events import ProfileStamp, Recommendation, Signal, Status, Verdict, severity
from groundstream.profiles.profile import Profile
from groundstream.scoring.assessment import Assessment as Assessment
from groundstream.scoring.assessment import Ruling as Ruling
from groundstream.scoring.showing import shown_claims, shown_query, shown_results


def write_verdict(
    assessment: Assessment, ruling: Ruling, profile: Profile, risk_weights: Mapping[str, float], excerpts: bool = False
) -> Verdict:
    turn, calls = assessment.exhibit.turn, assessment.calls.calls if ruling.calls is None else ruling.calls
    transcript, score = turn.transcript, ruling.score
    failures = assessment.review.failures.items() if assessment.review else ()
    failed = {f"check:{name}": Signal(state="failed", reason=f"raised {error}") for name, error in failures}
    # `safe` is earned: every claim was found supported, by checks that all ran.
    is_uncertain = bool(failed) or ruling.is_doubted or any(call.findings for call in calls)
    is_uncertain = is_uncertain or any(state != "supported" for state, _ in ruling.claims)
    version = profile.version
    if digest := assessment.rules.digest:
        version = hashlib.sha256(f"{version}:{digest}".encode()).hexdigest()[: len(version)]
    identity = [transcript.id, transcript.digest, turn.index, version]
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
        signals=assessment.signals | {"entropy": assessment.calls.signal} | judged | failed,
        risk=assess_risk(exhibit, assessment.review, assessment.seen, risk_weights),
        citations=check_citations(exhibit, assessment.review, ruling.spans, profile.manifest.connectives),
        judge=assessment.judgement,
        scope_adherence=scope,
        out_of_scope=None if scope is None else scope < IN_SCOPE,
        combined_score=None if scope is None or groundedness is None else round((scope + groundedness) / 2, 4),
        coverage=assessment.coverage,
        trace=transcript.conversation.trace,
        profile=ProfileStamp(name=profile.manifest.name, version=version),
        query=shown_query(assessment) if excerpts else None,
        claims=list(shown_claims(assessment, ruling, excerpts)),
        results=list(shown_results(assessment, ruling, excerpts)),
        suppressed=list(ruling.suppressed),
    )


def recommendation(status: Status, groundedness: float | None, is_uncertain: bool = False) -> Recommendation:
    if groundedness is None:
        return "review"
    if groundedness >= 0.9 and status == "grounded" and not is_uncertain:
        return "safe"
    return "block" if groundedness < 0.7 and status == "hallucinated" else "review"
