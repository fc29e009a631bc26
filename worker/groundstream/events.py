"""What groundstream publishes: verdicts, dead letters, alerts and marks. `schemas/` is generated from them."""

from typing import Annotated, Any, Literal

import orjson
from pydantic import BaseModel, ConfigDict, Field

from groundstream.errors import RefusalCode

Status = Literal["grounded", "hallucinated", "unverifiable"]
Severity = Literal["low", "medium", "high"]
Recommendation = Literal["safe", "review", "block"]
SpanType = Literal["tool_output_contradiction", "overgeneration", "missing_tool"]
CallFindingType = Literal[
    "malformed_call", "unknown_tool", "invalid_arguments", "invented_argument", "needless_call", "uncertain_call"
]
ClaimState = Literal["supported", "contradicted", "unsupported", "unread"]
CallOutcome = Literal["failed", "empty", "succeeded", "answered"]
JudgeCategory = Literal["factual_error", "unsupported_claim", "contradiction", "fabricated_detail", "misinterpretation"]
AlertKind = Literal["hallucinated", "unverifiable", "dead_letters"]
MarkLabel = Literal["false_alarm", "true_catch", "missed_error"]
Share = Annotated[float, Field(ge=0, le=1)]


def severity(score: float) -> Severity:
    return "low" if score < 0.34 else "high" if score >= 0.67 else "medium"


class Event(BaseModel):
    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump()

    def to_json(self) -> bytes:
        return orjson.dumps(self.model_dump())


class SpanEvidence(Event):
    """The value that a span contradicts."""

    source: str = Field(description="A call id, a source id, `context` or `context[i]`.")
    path: str | None = Field(description="The JSONPath inside the result, or null where it is plain text.")
    value: Any = Field(description="The true value.")


class Span(Event):
    """Words of the answer that the evidence does not bear out. Offsets count Unicode code points."""

    start: int = Field(ge=0)
    end: int = Field(ge=0)
    text: str
    type: SpanType
    score: Share
    detectors: list[str]
    evidence: SpanEvidence | None = None
    check: str | None = Field(default=None, description="The check that found it, or `reader` for the models.")
    tool: str | None = Field(default=None, description="The tool whose result `evidence` lies in.")


class ClaimFact(Event):
    source: str = Field(description="A call id, a source id, `context`, `context[i]`, `user` or `system`.")
    path: str | None = Field(description="The JSONPath inside the result, or null where it is plain text.")
    excerpt: str | None = Field(description="At most 300 characters. Null with `--excerpts off`.")


class CheckedClaim(Event):
    """One sentence, list item or table row of the answer, and the facts that it was read against."""

    start: int = Field(ge=0)
    end: int = Field(ge=0)
    state: ClaimState
    score: Share = Field(description="The probability that the claim is wrong.")
    facts: list[ClaimFact]


class CallResult(Event):
    """A call that came before the answer, and how it ended."""

    source: str = Field(description="As in a span's `evidence` and a claim's `facts`.")
    tool: str | None
    outcome: CallOutcome
    arguments: str | None = Field(description="At most 300 characters. Null with `--excerpts off`.")
    excerpt: str | None = Field(description="The result's first 600 characters. Null with `--excerpts off`.")


class Suppressed(Event):
    """A span or a call's finding that a rule muted. It counts for nothing else."""

    reason: str = Field(description="The rule's own.")
    check: str
    type: SpanType | CallFindingType
    tool: str | None
    score: Share
    start: int | None = Field(description="Null for a call's finding.")
    end: int | None
    text: str = Field(description="The span's words, or the finding's message.")


class CallFinding(Event):
    type: CallFindingType
    argument: str | None = None
    score: Share
    message: str


class CheckedCall(Event):
    id: str | None
    name: str
    findings: list[CallFinding] = []


def _absent(value: object) -> bool:
    return value is None


class Signal(Event):
    """One detector's result: a score when `scored`, else a reason."""

    model_config = ConfigDict(json_schema_serialization_defaults_required=False)

    state: Literal["scored", "skipped", "failed"]
    score: Share | None = Field(default=None, exclude_if=_absent)
    reason: str | None = Field(default=None, exclude_if=_absent)


class Risk(Event):
    """Warning signs in the answer's wording. Advice only: it does not set the status."""

    score: Share
    severity: Severity
    signals: list[str]


class CheckedCitation(Event):
    """One cited source, and the claim of the answer that it is attached to."""

    id: str
    start: int = Field(ge=0)
    end: int = Field(ge=0)
    result: Literal["supported", "unsupported", "missing_source"]


class Citations(Event):
    accuracy: Share | None = Field(description="The share that are supported, or null where nothing is cited.")
    checked: list[CheckedCitation]


class JudgeFinding(Event):
    """`start` and `end` are null where the quote is not in the answer."""

    quote: str
    start: int | None
    end: int | None
    explanation: str
    category: JudgeCategory


class Judgement(Event):
    """The judge's own figures, as it gave them."""

    groundedness: Share
    reliable: bool
    scope_adherence: Share | None
    citation_accuracy: Share | None
    findings: list[JudgeFinding]


class ProfileStamp(Event):
    name: str
    version: str


class Trace(Event):
    """The OpenTelemetry span that a transcript was read from."""

    trace_id: str
    span_id: str


class RecordSource(Event):
    topic: str
    partition: int
    offset: int

    @property
    def name(self) -> str:
        return f"{self.topic}-{self.partition}-{self.offset}"


class Verdict(Event):
    """The result of checking one assistant turn."""

    schema_version: Literal[1] = 1
    id: str = Field(description="Stable for one transcript, turn and profile, so consumers can drop repeats.")
    transcript_id: str
    turn: int = Field(description="The position of the checked message in the conversation, from 0.")
    time: str | None
    tenant: str | None
    agent: str | None
    metadata: dict[str, Any]
    status: Status
    reason: str | None = Field(description="Why the turn is unverifiable.")
    score: Share | None = Field(description="The probability that the turn is hallucinated.")
    groundedness: Share | None
    severity: Severity | None
    recommendation: Recommendation
    answer: str
    spans: list[Span]
    calls: list[CheckedCall]
    signals: dict[str, Signal]
    risk: Risk
    citations: Citations | None = Field(description="Null where the transcript has no `sources`.")
    judge: Judgement | None
    scope_adherence: Share | None = Field(description="The share of the answer that stays within the evidence.")
    out_of_scope: bool | None
    combined_score: Share | None = Field(description="The mean of `scope_adherence` and `groundedness`.")
    coverage: Share = Field(description="The share of the evidence that the model passes read.")
    profile: ProfileStamp
    trace: Trace | None = None
    source: RecordSource | None = Field(default=None, description="The Kafka record that held the transcript.")
    query: str | None = Field(default=None, description="The user's last message, cut to 2,000 characters.")
    claims: list[CheckedClaim] = []
    results: list[CallResult] = Field(default=[], description="The last 12 results, and those that a span cites.")
    correction: str | None = Field(default=None, description="The answer with its contradicted values put right.")
    suppressed: list[Suppressed] = []
    truncated: bool = Field(default=False, description="Whether parts were left out so that it fits its topic.")

    @property
    def failure(self) -> str | None:
        """Why a detector failed on this turn, if one did. The verdict stands without the judge or a single check."""
        own = {name: own for name, own in self.signals.items() if name != "judge" and not name.startswith("check:")}
        failed = (f"{name}: {signal.reason}" for name, signal in own.items() if signal.state == "failed")
        return next(failed, None)

    @property
    def failed_checks(self) -> list[str]:
        return [name.removeprefix("check:") for name in self.signals if name.startswith("check:")]


class DeadLetter(Event):
    """A record that could not be scored, and why."""

    schema_version: Literal[1] = 1
    code: RefusalCode
    message: str
    source: RecordSource
    payload_base64: str = Field(description="The first 256 KiB of the record.")
    truncated: bool


class AlertWindow(Event):
    """RFC 3339 times. The end is not part of the window."""

    start: str
    end: str


class AlertExample(Event):
    """One of the turns or dead letters that were counted. Long texts and values are cut."""

    id: str = Field(description="A verdict's id, or a dead letter's `topic-partition-offset`.")
    transcript_id: str | None = None
    spans: list[Span] = []
    note: str | None = Field(default=None, description="A call finding, why it is unverifiable, or a letter's code.")


class FaultPattern(Event):
    """What findings of the same fault share."""

    type: str = Field(description="A span's type, or a call finding's.")
    check: str | None
    tool: str | None
    field: str | None = Field(description="A JSONPath with `[*]` for each index, or a call's argument.")


class AlertPattern(FaultPattern):
    """The commonest fault in an alert's window."""

    count: int = Field(ge=1, description="The turns that have it.")
    since: str = Field(description="The time of the first of them.")


class Alert(Event):
    """A rate has passed its threshold, or has come back."""

    schema_version: Literal[1] = 1
    id: str = Field(description="The same when an alert is delivered again, so consumers can drop repeats.")
    incident: str = Field(description="Shared by a firing alert and the one that resolves it.")
    kind: AlertKind
    state: Literal["firing", "resolved"]
    reason: Literal["recovered", "quiet"] | None = Field(description="Why it resolved. `quiet`: the traffic stopped.")
    time: str = Field(description="When the monitor decided it.")
    tenant: str | None
    agent: str | None
    window: AlertWindow
    total: int = Field(ge=0, description="Turns in the window. For `dead_letters`, all verdicts and dead letters.")
    count: int = Field(ge=0, description="Those of this kind.")
    rate: Share
    threshold: Share
    examples: list[AlertExample]
    pattern: AlertPattern | None = None
    url: str | None = Field(default=None, description="The records behind it, on the monitor's page.")


class MarkedSpan(Event):
    start: int = Field(ge=0)
    end: int = Field(ge=0)
    type: SpanType


class Mark(Event):
    """A person's word on one verdict. Its key is `verdict_id`, and a tombstone undoes it. It quotes no text."""

    schema_version: Literal[1] = 1
    verdict_id: str
    label: MarkLabel
    time: str = Field(description="When it was marked.")
    verdict: RecordSource = Field(description="The Kafka record of the verdict.")
    tenant: str | None
    agent: str | None
    turn_time: str = Field(description="The time by which the turn was counted.")
    transcript_id: str | None
    turn: int | None
    source: RecordSource | None = Field(description="The Kafka record of the transcript.")
    answer_digest: str | None = Field(description="Tells the marked answer from another under the same id or offset.")
    spans: list[MarkedSpan]
    patterns: list[FaultPattern]
