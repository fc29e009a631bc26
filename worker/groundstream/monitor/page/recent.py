"""The latest verdicts, as the page shows them, within a fixed amount of memory."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import orjson

from groundstream.events import Span
from groundstream.monitor.readings import Reading, clipped, json_text
from groundstream.monitor.tallies import Subject

KEPT_VERDICTS = 2000
_KEPT_BYTES = 32 * 1024 * 1024
_ANSWER_CHARS = 20_000
_SPANS = 100
_ROW_CHARS = 220
_LEAD_CHARS = 70
_TEXT_CHARS = 500


@dataclass(frozen=True, slots=True)
class Shown:
    subject: Subject
    arrived: float
    row: dict[str, Any]
    detail: bytes


class Recent:
    def __init__(self) -> None:
        self._by_id: dict[str, Shown] = {}
        self._queues: dict[tuple[Subject, str], deque[str]] = {}
        self._bytes = 0

    @property
    def subjects(self) -> set[Subject]:
        return {subject for subject, _ in self._queues}

    def add(self, reading: Reading, arrived: float) -> None:
        if reading.id in self._by_id:
            return
        shown = self._by_id[reading.id] = _shown(reading, arrived)
        self._queues.setdefault((shown.subject, reading.status), deque()).append(reading.id)
        self._bytes += len(shown.detail)
        while len(self._by_id) > KEPT_VERDICTS or self._bytes > _KEPT_BYTES:
            # The longest queue gives way, so a busy agent's grounded turns do not push out a rare flagged one.
            key = max(self._queues, key=lambda key: len(self._queues[key]))
            self._bytes -= len(self._by_id.pop(self._queues[key].popleft()).detail)
            if not self._queues[key]:
                del self._queues[key]

    def rows(self, agent: str, status: str, sort: str, most: int) -> dict[str, Any]:
        """An empty filter lets all through."""
        matching = [
            own
            for own in self._by_id.values()
            if agent in ("", own.row["key"]) and status in ("", own.row["status"]) and sort in ("", *own.row["types"])
        ]
        matching.sort(key=lambda own: (own.arrived, own.row["time"], own.row["id"]), reverse=True)
        return {"matching": len(matching), "verdicts": [own.row for own in matching[:most]]}

    def detail(self, verdict_id: str) -> bytes | None:
        return self._by_id[verdict_id].detail if verdict_id in self._by_id else None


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


def _shown(reading: Reading, arrived: float) -> Shown:
    subject, answer = Subject(reading.tenant, reading.agent), reading.answer
    spans = sorted(reading.spans, key=lambda span: span.start)[:_SPANS]
    first = min(spans[0].start, len(answer)) if spans else 0
    start = first - _LEAD_CHARS if first > 2 * _LEAD_CHARS else 0
    row = {
        "id": reading.id,
        "key": subject.key,
        "tenant": reading.tenant,
        "agent": reading.agent,
        "time": reading.moment(arrived) or arrived,
        "status": reading.status,
        "score": reading.score,
        "types": reading.types,
        "pieces": pieces(answer, spans, start, start + _ROW_CHARS),
        "calls": [clipped(call.name, 80) for call in reading.calls[:5]],
    }
    findings = [
        {"call": clipped(call.name, 80), "type": own.type, "message": clipped(own.message, _TEXT_CHARS)}
        for call in reading.calls
        for own in call.findings
    ]
    signals = [
        {"name": clipped(name, 40), "state": own.state, "score": own.score, "reason": clipped(own.reason or "", 200)}
        for name, own in list(reading.signals.items())[:20]
    ]
    detail = row | {
        "transcript_id": reading.transcript_id,
        "reason": reading.reason and clipped(reading.reason, _TEXT_CHARS),
        "pieces": pieces(answer, spans, 0, _ANSWER_CHARS),
        "spans": [_span(span) for span in spans],
        "findings": findings[:_SPANS],
        "signals": signals,
        "truncated": reading.truncated or len(answer) > _ANSWER_CHARS or len(reading.spans) > _SPANS,
    }
    return Shown(subject, arrived, row, orjson.dumps(detail))


def _span(span: Span) -> dict[str, Any]:
    shown: dict[str, Any] = {"type": span.type, "text": clipped(span.text, _TEXT_CHARS), "score": span.score}
    if evidence := span.evidence:
        shown |= {"source": clipped(evidence.source, 80), "path": evidence.path and clipped(evidence.path, _TEXT_CHARS)}
        # As text, since a browser would round a long number. Without the span's words, a null is a value left out.
        shown["value"] = json_text(evidence.value, _TEXT_CHARS) if span.text or evidence.value is not None else None
    return shown
