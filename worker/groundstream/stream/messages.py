"""Records as they come from Kafka, and verdicts and dead letters as they go to it, cut to fit their topics."""

import base64
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from groundstream.errors import RecordError
from groundstream.events import DeadLetter, RecordSource, Status, Verdict
from groundstream.records import Outcome, RawRecord

Headers = list[tuple[str, bytes]]

_PAYLOAD_BYTES = 256 * 1024
_KEPT_FINDINGS = 20
_MAX_TRACEPARENT_BYTES = 256


@dataclass(frozen=True, slots=True)
class Incoming:
    source: RecordSource
    key: bytes | None
    # None is a tombstone.
    value: bytes | None
    timestamp_ms: int | None = None
    traceparent: bytes | None = None
    headers: tuple[tuple[str, bytes], ...] = ()

    @property
    def name(self) -> str:
        return self.source.name

    def as_raw(self) -> RawRecord:
        return RawRecord(self.value or b"", self.name, _rfc_3339(self.timestamp_ms))


@dataclass(frozen=True, slots=True)
class Outgoing:
    key: bytes | None
    value: bytes
    headers: Headers

    @property
    def size(self) -> int:
        return len(self.key or b"") + len(self.value) + sum(len(name) + len(value) + 4 for name, value in self.headers)


def verdict_messages(
    outcome: Outcome, record: Incoming, max_bytes: int, keeps_text: bool
) -> tuple[list[tuple[Outgoing, Status]], RecordError | None]:
    """The verdicts that can be sent, and why the record needs a dead letter, if it does."""
    messages, error = [], outcome.error
    for scored in outcome.verdicts:
        verdict = scored.model_copy(update={"source": record.source})
        try:
            messages.append(
                (verdict_message(verdict if keeps_text else without_text(verdict), record, max_bytes), verdict.status)
            )
        except RecordError as too_large:
            error = too_large
    return messages, error


def without_text(verdict: Verdict) -> Verdict:
    """Offsets, paths, names and scores stay. Whatever can quote the conversation goes."""
    fields: dict[str, Any] = verdict.to_dict() | {"answer": "", "query": None, "correction": None}
    for span in fields["spans"]:
        span |= {"text": "", "evidence": span["evidence"] and span["evidence"] | {"value": None}}
    for finding in (finding for call in fields["calls"] for finding in call["findings"]):
        finding["message"] = ""
    for finding in fields["judge"]["findings"] if fields["judge"] else ():
        finding |= {"quote": "", "explanation": ""}
    for fact in (fact for claim in fields["claims"] for fact in claim["facts"]):
        fact["excerpt"] = None
    for result in fields["results"]:
        result |= {"arguments": None, "excerpt": None}
    for muted in fields["suppressed"]:
        muted["text"] = ""
    return Verdict.model_validate(fields)


def verdict_message(verdict: Verdict, record: Incoming, max_bytes: int) -> Outgoing:
    """Raises `RecordError` where even the barest form of the verdict is too large."""
    key = verdict.transcript_id.encode() if record.key is None else record.key
    headers = [*_headers(verdict.id, "groundstream.verdict", record), ("status", verdict.status.encode())]
    for shorten in (lambda whole: whole, _with_fewer_findings, _without_evidence, _without_metadata, _barest):
        verdict = shorten(verdict)
        if (message := Outgoing(key, verdict.to_json(), headers)).size <= max_bytes:
            return message
    raise RecordError(
        "too_large",
        f"the verdict does not fit its topic's {max_bytes:,} bytes; shorten the key, `id`, `tenant` or `agent`",
    )


def dead_letter(
    error: RecordError, source: RecordSource, payload: bytes | None, room: int = _PAYLOAD_BYTES
) -> DeadLetter:
    """A payload of None is one that could not be had."""
    kept = (payload or b"")[: min(room, _PAYLOAD_BYTES)]
    return DeadLetter(
        code=error.code,
        message=error.message,
        source=source,
        payload_base64=base64.b64encode(kept).decode(),
        truncated=kept != payload,
    )


def dead_letter_message(error: RecordError, record: Incoming, max_bytes: int, keeps_text: bool = True) -> Outgoing:
    headers = [*_headers(record.name, "groundstream.dead-letter", record), ("code", error.code.encode())]
    # A compacted topic refuses a message with no key.
    message = Outgoing(record.name.encode(), dead_letter(error, record.source, b"").to_json(), headers)
    if record.key is not None and (keyed := replace(message, key=record.key)).size <= max_bytes // 2:
        message = keyed
    room = max(0, max_bytes - message.size) // 4 * 3 if keeps_text else 0
    return replace(message, value=dead_letter(error, record.source, record.value or b"", room).to_json())


def _headers(event_id: str, event_type: str, record: Incoming) -> Headers:
    attributes = {
        "ce_specversion": "1.0",
        "ce_id": event_id,
        "ce_type": event_type,
        "ce_source": f"/groundstream/{record.source.topic}",
        "content-type": "application/json",
    }
    trace = record.traceparent
    passed_on = [("traceparent", trace)] if trace and len(trace) <= _MAX_TRACEPARENT_BYTES else []
    return [(name, value.encode()) for name, value in attributes.items()] + passed_on


def _with_fewer_findings(verdict: Verdict) -> Verdict:
    spans = sorted(verdict.spans, key=lambda span: -span.score)[:_KEPT_FINDINGS]
    claims = sorted(verdict.claims, key=lambda claim: (claim.state == "supported", -claim.score))[:_KEPT_FINDINGS]
    fewer = {
        "spans": sorted(spans, key=lambda span: span.start),
        "claims": sorted(claims, key=lambda claim: claim.start),
        "suppressed": verdict.suppressed[:_KEPT_FINDINGS],
    }
    return verdict.model_copy(update=fewer | {"truncated": True})


def _without_evidence(verdict: Verdict) -> Verdict:
    return verdict.model_copy(update={"claims": [], "results": [], "suppressed": [], "query": None, "correction": None})


def _without_metadata(verdict: Verdict) -> Verdict:
    return verdict.model_copy(update={"metadata": {}})


def _barest(verdict: Verdict) -> Verdict:
    calls = [call for call in verdict.calls if call.findings][:1]
    return without_text(
        verdict.model_copy(update={"spans": verdict.spans[:1], "calls": calls, "citations": None, "judge": None})
    )


def _rfc_3339(timestamp_ms: int | None) -> str | None:
    if timestamp_ms is None or timestamp_ms < 0:
        return None
    try:
        moment = datetime.fromtimestamp(timestamp_ms / 1000, UTC)
    except (ValueError, OverflowError, OSError):
        return None
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
