"""Which turns go to the judge, and how its answer changes a ruling."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from groundstream.events import Judgement, Signal, Span, SpanEvidence
from groundstream.evidence.pieces import Exhibit, gap_in_evidence, hidden_evidence
from groundstream.scoring.verdicts import Assessment, Ruling
from groundstream.settings import JudgeSettings

_UNCERTAIN = (0.2, 0.8)
_UNSUPPORTED = ("unsupported_claim", "fabricated_detail")


class Judge(Protocol):
    def ask(self, exhibits: Sequence[Exhibit]) -> list[Judgement | Signal]: ...


def consult(judge: Judge, settings: JudgeSettings, cases: Sequence[tuple[Assessment, Ruling]]) -> None:
    """Record the judge's signal, and its judgement where it gave one, on each assessment."""
    due = []
    for assessment, ruling in cases:
        if reason := _why_not_asked(assessment, ruling, settings):
            assessment.judge_signal = Signal(state="skipped", reason=reason)
        else:
            due.append(assessment)
    for assessment, reply in zip(due, judge.ask([own.exhibit for own in due]) if due else (), strict=True):
        if isinstance(reply, Signal):
            assessment.judge_signal = reply
        else:
            assessment.judgement = reply
            assessment.judge_signal = Signal(state="scored", score=round(1 - reply.groundedness, 4))


def after_appeal(assessment: Assessment, ruling: Ruling) -> Ruling:
    """A judge can add spans that it quotes, and clear those that rest on the heads alone. It cannot undo a check."""
    judgement, review = assessment.judgement, assessment.review
    if judgement is None or review is None or ruling.score is None:
        return ruling
    doubt = round(1 - judgement.groundedness, 4)
    if not judgement.reliable:
        added = list(_spans(assessment, judgement, ruling.spans, doubt))
        spans = tuple(sorted([*ruling.spans, *added], key=lambda span: span.start))
        return replace(ruling, score=max(ruling.score, doubt), spans=spans)
    if judgement.findings:
        return ruling
    kept = tuple(
        span
        for span in ruling.spans
        if span.type != "overgeneration" or any(f.start < span.end and span.start < f.end for f in review.findings)
    )
    return replace(ruling, spans=kept, score=ruling.score if kept else min(ruling.score, doubt))


def _why_not_asked(assessment: Assessment, ruling: Ruling, settings: JudgeSettings) -> str | None:
    exhibit = assessment.exhibit
    if ruling.score is None or assessment.seen is None or gap_in_evidence(exhibit) or hidden_evidence(exhibit):
        return "there is no answer, or no whole evidence, to judge"
    # Drawn by content, so a repeated record is sampled alike by every worker.
    draw = hashlib.sha256(f"{exhibit.turn.transcript.digest}:{exhibit.turn.index}".encode()).digest()
    is_wanted = {
        "uncertain": _UNCERTAIN[0] <= ruling.score <= _UNCERTAIN[1],
        "flagged": bool(ruling.spans),
        "sample": int.from_bytes(draw[:4]) / 2**32 < settings.sample_rate,
        "all": True,
    }[settings.mode]
    return None if is_wanted else f"not chosen in the mode {settings.mode}"


def _spans(assessment: Assessment, judgement: Judgement, known: Sequence[Span], score: float) -> Iterator[Span]:
    taken = [(span.start, span.end) for span in known]
    for finding in judgement.findings:
        start, end = finding.start, finding.end
        if (
            start is None
            or end is None
            or not assessment.review
            or not assessment.exhibit.answer.word_range(start, end)
        ):
            continue
        if not any(a < end and start < b for a, b in taken):
            taken.append((start, end))
            fact = None if finding.category in _UNSUPPORTED else assessment.review.likeliest_field((start, end))
            evidence = SpanEvidence(source=fact.source, path=fact.path, value=fact.value) if fact else None
            yield Span(
                start=start,
                end=end,
                text=finding.quote,
                type="tool_output_contradiction" if evidence else "overgeneration",
                score=score,
                detectors=["judge"],
                evidence=evidence,
            )
