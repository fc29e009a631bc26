"""What every tracing tool is told of a verdict."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

import orjson

from groundstream.events import Status, Trace, Verdict

NAME = "groundedness"
_EXPLANATION_CHARS = 1000
_BASE64_ID = re.compile(r"[A-Za-z0-9+/]{11}=|[A-Za-z0-9+/]{22}==")
_TRACEPARENT = re.compile(rb"[0-9a-f]{2}-([0-9a-f]{32})-([0-9a-f]{16})-[0-9a-f]{2}")


@dataclass(frozen=True)
class Evaluation:
    id: str
    trace: Trace | None
    time: datetime
    label: Status
    # None where the turn is unverifiable.
    groundedness: float | None
    explanation: str
    details: dict[str, str | int]


def evaluation_of(verdict: Verdict, default_time: datetime, keeps_text: bool, traceparent: bytes = b"") -> Evaluation:
    """`default_time` must be the same when the verdict is read again, since Langfuse tells repeats by it."""
    faults = "; ".join(_faults(verdict, keeps_text)) or verdict.reason
    explanation = f"{verdict.status}: {faults}" if faults else verdict.status
    details: dict[str, str | int | None] = {
        "verdict_id": verdict.id,
        "status": verdict.status,
        "recommendation": verdict.recommendation,
        "turn": verdict.turn,
        "tenant": verdict.tenant,
        "agent": verdict.agent,
        "profile": f"{verdict.profile.name} {verdict.profile.version}",
    }
    return Evaluation(
        id=verdict.id,
        trace=_trace(verdict.trace, traceparent),
        time=_moment(verdict.time) or default_time,
        label=verdict.status,
        groundedness=verdict.groundedness,
        explanation=explanation
        if len(explanation) <= _EXPLANATION_CHARS
        else explanation[: _EXPLANATION_CHARS - 1] + "…",
        details={name: value for name, value in details.items() if value is not None},
    )


def _trace(own: Trace | None, traceparent: bytes) -> Trace | None:
    if own:
        return Trace(trace_id=_as_hex(own.trace_id), span_id=_as_hex(own.span_id))
    parent = _TRACEPARENT.match(traceparent)
    return Trace(trace_id=parent[1].decode(), span_id=parent[2].decode()) if parent else None


def _as_hex(written: str) -> str:
    """Protobuf's own JSON writes an id in base64, and the SDK's console exporter with `0x`."""
    return base64.b64decode(written).hex() if _BASE64_ID.fullmatch(written) else written.removeprefix("0x")


def _faults(verdict: Verdict, keeps_text: bool) -> Iterator[str]:
    for span in verdict.spans:
        said = _json(span.text) if keeps_text and span.text else None
        if evidence := span.evidence:
            place = " of ".join(filter(None, (evidence.path, span.tool or evidence.source)))
            yield f"{said}, but {place} is {_json(evidence.value)}" if said else f"it contradicts {place}"
        else:
            yield f"{said} ({span.type})" if said else span.type
    for call in verdict.calls:
        yield from (f"{finding.type} in a call to {call.name}" for finding in call.findings)


def _json(value: object) -> str:
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:
        return str(value)


def _moment(time: str | None) -> datetime | None:
    try:
        stated = datetime.fromisoformat((time or "").upper())
        moment = stated.replace(tzinfo=stated.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
    # OTLP's nanoseconds hold no others.
    return moment if 1970 <= moment.year < 2500 else None
