"""Read what the monitor needs of a verdict, so that those of other releases count too."""

import hashlib
from datetime import UTC, datetime
from typing import Any, TypeVar

import orjson
from pydantic import Field, ValidationError, field_validator

from groundstream.events import CheckedCall, Event, RecordSource, Signal, Span, Status

_NAME_CHARS = 120
# Times outside these bounds come from a broken clock or a default value.
_EARLIEST = datetime(2000, 1, 1, tzinfo=UTC).timestamp()
_AHEAD_SECONDS = 3600
_COUNTED_BY = {"", "id", "status", "tenant", "agent"}


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def digest(*parts: object) -> str:
    return hashlib.blake2b(orjson.dumps(parts), digest_size=8).hexdigest()


def short_name(name: str | None) -> str | None:
    """Long names stay apart from each other."""
    if name and len(name) > _NAME_CHARS:
        return clipped(name, _NAME_CHARS - 16) + digest(name)
    return name


def rfc_3339(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace(".000", "")[:-6] + "Z"


def json_text(value: Any, most: int) -> str:
    try:
        return clipped(orjson.dumps(value).decode(), most)
    except orjson.JSONEncodeError:
        return "…"


def arrival(record_time: float | None, now: float) -> float:
    """When a record reached its topic, as far as its timestamp can be believed."""
    return record_time if record_time and _EARLIEST <= record_time <= now else now


class Reading(Event):
    id: str
    status: Status
    transcript_id: str | None = None
    turn: int | None = None
    source: RecordSource | None = None
    time: Any = None
    tenant: str | None = None
    agent: str | None = None
    reason: str | None = None
    score: float | None = None
    answer: str = ""
    spans: list[Span] = Field(default_factory=list)
    calls: list[CheckedCall] = Field(default_factory=list)
    signals: dict[str, Signal] = Field(default_factory=dict)
    truncated: bool = False

    @field_validator("id", "transcript_id", "tenant", "agent")
    @classmethod
    def _shortened(cls, name: str | None) -> str | None:
        return short_name(name)

    @field_validator("tenant", "agent")
    @classmethod
    def _empty_as_absent(cls, name: str | None) -> str | None:
        """Prometheus and Alertmanager cannot tell the two apart."""
        return name or None

    @property
    def types(self) -> list[str]:
        """The types of its spans and of the call findings that count against it, each once."""
        findings = [finding.type for call in self.calls for finding in call.findings]
        return sorted({*(span.type for span in self.spans), *findings} - {"uncertain_call"})

    def moment(self, arrived: float) -> float | None:
        """Its `time`, where that can be believed."""
        try:
            stated = datetime.fromisoformat(self.time.upper())
            seconds = stated.replace(tzinfo=stated.tzinfo or UTC).timestamp()
        except (AttributeError, ValueError, OverflowError):
            return None
        return seconds if _EARLIEST <= seconds <= arrived + _AHEAD_SECONDS else None


AnyReading = TypeVar("AnyReading", bound=Reading)


def read_verdict(value: bytes, keeps_text: bool) -> Reading | None:
    try:
        # orjson reads deeper nesting than pydantic does.
        reading = validated(Reading, orjson.loads(value))
    except ValueError:
        return None
    return reading if keeps_text else _without_text(reading)


def letter_fields(value: bytes, place: str) -> tuple[str, dict[str, Any]]:
    """The name of the refused record, and the letter, which has at least a `code`."""
    try:
        letter = orjson.loads(value)
        return "{topic}-{partition}-{offset}".format_map(letter["source"]), letter | {"code": str(letter["code"])}
    except (ValueError, LookupError, TypeError, RecursionError):
        return place, {"code": "unreadable"}


def validated(sort: type[AnyReading], fields: Any) -> AnyReading:
    try:
        return sort.model_validate(fields)
    except ValidationError as error:
        # A turn still counts when its details cannot be read, as with a type of span that a later release adds.
        if (broken := {own["loc"][0] if own["loc"] else "" for own in error.errors()}) & _COUNTED_BY:
            raise
        return sort.model_validate({name: fields[name] for name in fields.keys() - broken} | {"truncated": True})


def _without_text(reading: Reading) -> Reading:
    spans = [
        span.model_copy(
            update={"text": "", "evidence": span.evidence and span.evidence.model_copy(update={"value": None})}
        )
        for span in reading.spans
    ]
    calls = [
        call.model_copy(update={"findings": [finding.model_copy(update={"message": ""}) for finding in call.findings]})
        for call in reading.calls
    ]
    return reading.model_copy(update={"answer": "", "spans": spans, "calls": calls})
