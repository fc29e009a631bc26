"""What is counted of each record. Tallies travel in batches to the partition that keeps their agent's windows."""

from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import Field

from groundstream.events import AlertExample, AlertKind, Span
from groundstream.monitor.patterns import Pattern, patterns_of, span_pattern
from groundstream.monitor.readings import Reading, clipped, digest, json_text, letter_fields
from groundstream.monitor.versioning import Part, Versioned

_EXAMPLE_SPANS = 3
_TEXT_CHARS = 200
_FIELDS = 10


class Subject(NamedTuple):
    """Whose rate a window holds: an agent's, or that of everything that the workers publish."""

    tenant: str | None
    agent: str | None
    is_pipeline: bool = False

    @property
    def key(self) -> str:
        return _key(self)

    @property
    def named(self) -> dict[str, Any]:
        return {"key": self.key, "tenant": self.tenant, "agent": self.agent}


@lru_cache(maxsize=65_536)
def _key(subject: Subject) -> str:
    return digest(*subject)


PIPELINE = Subject(None, None, True)


class Tally(Part):
    subject: Subject
    # 16 hex digits.
    id: str
    time: float
    arrived: float
    kind: AlertKind | None = None
    types: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    patterns: tuple[Pattern, ...] = ()
    example: AlertExample | None = None
    # The verdict's partition and offset.
    place: tuple[int, int] | None = None


class Batch(Versioned):
    id: str
    tallies: list[Tally] = Field(default_factory=list)
    # For some partitions of the verdict and dead-letter topics, the time up to which their records have been sent on.
    reached: dict[str, float] = Field(default_factory=dict)
    # How many partitions each of those topics has.
    sources: dict[str, int] = Field(default_factory=dict)


def verdict_tallies(reading: Reading, time: float, arrived: float, place: tuple[int, int] | None = None) -> list[Tally]:
    subject = Subject(reading.tenant, reading.agent)
    fields = dict.fromkeys(field for span in reading.spans if (field := span_pattern(span).field))
    own = Tally(
        subject=subject,
        id=digest(*subject, reading.id),
        time=time,
        arrived=arrived,
        kind=None if reading.status == "grounded" else reading.status,
        types=tuple(reading.types),
        fields=tuple(fields)[:_FIELDS],
        patterns=patterns_of(reading),
        example=None if reading.status == "grounded" else _example(reading),
        place=place,
    )
    # A dead letter has no time but its arrival, so it is weighed against the verdicts that arrive with it.
    return [own, Tally(subject=PIPELINE, id=digest(own.id), time=arrived, arrived=arrived)]


def letter_tally(value: bytes, place: str, arrived: float) -> Tally:
    """Whatever is on the dead-letter topic counts. A letter that a worker sent twice counts once."""
    name, letter = letter_fields(value, place)
    example = AlertExample(id=clipped(name, 300), note=clipped(str(letter["code"]), _TEXT_CHARS))
    return Tally(subject=PIPELINE, id=digest(name), time=arrived, arrived=arrived, kind="dead_letters", example=example)


def _example(reading: Reading) -> AlertExample:
    worst = sorted(reading.spans, key=lambda span: -span.score)[:_EXAMPLE_SPANS]
    findings = (
        f"{finding.type} in a call to {call.name}"
        for call in reading.calls
        for finding in call.findings
        if finding.type != "uncertain_call"
    )
    note = next(findings, reading.reason)
    return AlertExample(
        id=reading.id,
        transcript_id=reading.transcript_id,
        spans=[_cut(span) for span in sorted(worst, key=lambda span: span.start)],
        note=note and clipped(note, _TEXT_CHARS),
    )


def _cut(span: Span) -> Span:
    if evidence := span.evidence:
        text = json_text(evidence.value, _TEXT_CHARS)
        if isinstance(evidence.value, str):
            value = clipped(evidence.value, _TEXT_CHARS)
        else:
            value = text if text.endswith("…") else evidence.value
        path = evidence.path and clipped(evidence.path, _TEXT_CHARS)
        evidence = evidence.model_copy(update={"source": clipped(evidence.source, 80), "path": path, "value": value})
    detectors = [clipped(name, 40) for name in span.detectors[:8]]
    pattern = span_pattern(span)
    names = {"detectors": detectors, "check": pattern.check, "tool": pattern.tool}
    return span.model_copy(update={"text": clipped(span.text, _TEXT_CHARS), "evidence": evidence} | names)
