"""A verdict as the page shows it: a row of the list, and what opens under it."""

from typing import Any

import orjson
from pydantic import Field

from groundstream.events import CallResult, CheckedClaim, Span, Suppressed, Trace
from groundstream.monitor.page.offers import offered_rules
from groundstream.monitor.page.results import shown_results
from groundstream.monitor.readings import Reading, clipped, json_text, validated

_ANSWER_CHARS = 20_000
_SPANS = 100
_ROW_CHARS = 220
_LEAD_CHARS = 70
_TEXT_CHARS = 500


class Explained(Reading):
    """What a verdict of an earlier release lacks."""

    query: str | None = None
    claims: list[CheckedClaim] = Field(default_factory=list)
    results: list[CallResult] = Field(default_factory=list)
    correction: str | None = None
    suppressed: list[Suppressed] = Field(default_factory=list)
    trace: Trace | None = None


def pieces(answer: str, spans: list[Span], start: int, end: int) -> list[tuple[str, str | None]]:
    """A stretch of the answer, cut at its spans. This is done here because offsets count code points, and a browser's
    strings do not."""
    cut: list[tuple[str, str | None]] = [("…", None)] if start else []
    done = start
    for span in sorted(spans, key=lambda span: span.start):
        first, last = max(span.start, done), min(span.end, end)
        if first < last:
            cut += [(answer[done:first], None), (answer[first:last], span.type)]
            done = last
    cut.append((answer[done:end] + ("…" if end < len(answer) else ""), None))
    return [(text, sort) for text, sort in cut if text]


def row_of(reading: Reading) -> dict[str, Any]:
    first = min(min((span.start for span in reading.spans), default=0), len(reading.answer))
    start = first - _LEAD_CHARS if first > 2 * _LEAD_CHARS else 0
    return {
        "id": reading.id,
        "status": reading.status,
        "score": reading.score,
        "types": reading.types,
        "pieces": pieces(reading.answer, reading.spans, start, start + _ROW_CHARS),
        "calls": [clipped(call.name, 80) for call in reading.calls[:5]],
    }


def detail_of(reading: Reading, value: bytes | None) -> dict[str, Any]:
    fields = orjson.loads(value) if value else {"tenant": reading.tenant, "agent": reading.agent}
    more = validated(Explained, fields) if value else Explained(id=reading.id, status=reading.status)
    answer, spans = reading.answer, sorted(reading.spans, key=lambda span: span.start)[:_SPANS]
    findings = [
        {"call": clipped(call.name, 80), "type": own.type, "message": clipped(own.message, _TEXT_CHARS)}
        for call in reading.calls
        for own in call.findings
    ]
    signals = [
        {"name": clipped(name, 40), "state": own.state, "score": own.score, "reason": clipped(own.reason or "", 200)}
        for name, own in list(reading.signals.items())[:20]
    ]
    muted = [
        {"type": own.type, "text": clipped(own.text, _TEXT_CHARS), "reason": clipped(own.reason, _TEXT_CHARS)}
        for own in more.suppressed[:_SPANS]
    ]
    unread = [clipped(answer[own.start : own.end], _TEXT_CHARS) for own in more.claims if own.state == "unread"]
    is_cut = len(answer) > _ANSWER_CHARS or len(reading.spans) > _SPANS
    return {
        "transcript_id": reading.transcript_id,
        "source": reading.source and reading.source.name,
        "trace_id": more.trace and more.trace.trace_id,
        "reason": reading.reason and clipped(reading.reason, _TEXT_CHARS),
        "query": more.query and clipped(more.query, 2000),
        "pieces": pieces(answer, spans, 0, _ANSWER_CHARS),
        "correction": more.correction and clipped(more.correction, _ANSWER_CHARS),
        "spans": [_span(span) for span in spans],
        "findings": findings[:_SPANS],
        "suppressed": muted,
        "unread": unread[:10],
        "results": shown_results(more.results, spans, more.claims),
        "signals": signals,
        # A rule must name the agent in full.
        "rules": offered_rules(reading, fields.get("tenant"), fields.get("agent")),
        "truncated": reading.truncated or more.truncated or is_cut,
    }


def _span(span: Span) -> dict[str, Any]:
    shown: dict[str, Any] = {"type": span.type, "text": clipped(span.text, _TEXT_CHARS), "score": span.score}
    shown |= {"check": span.check and clipped(span.check, 80), "tool": span.tool and clipped(span.tool, 80)}
    if evidence := span.evidence:
        shown |= {"source": clipped(evidence.source, 80), "path": evidence.path and clipped(evidence.path, _TEXT_CHARS)}
        # As text, since a browser would round a long number. Without the span's words, a null is a value left out.
        shown["value"] = json_text(evidence.value, _TEXT_CHARS) if span.text or evidence.value is not None else None
    return shown
