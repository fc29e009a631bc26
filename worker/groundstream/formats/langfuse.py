"""Langfuse's exports: an observation, a trace with its observations, a session, or a page from the API."""

from collections.abc import Iterator

from groundstream.formats.access import Record, either, mapping, peek, text
from groundstream.formats.steps import Step

_KINDS = frozenset("GENERATION SPAN EVENT AGENT TOOL CHAIN RETRIEVER EVALUATOR EMBEDDING GUARDRAIL".split())
_TRACE_KEYS = frozenset("observations htmlPath projectId project_id bookmarked".split())
_SPAN_PREFIX = "langfuse.observation."


def is_langfuse(record: Record) -> bool:
    if record.keys() & {"answer", "context", "query", "messages"}:
        return False
    if text(record.get("type")).upper() in _KINDS:
        return bool(either(record, "traceId") or either(record, "startTime"))
    is_trace = "timestamp" in record and "id" in record and not _TRACE_KEYS.isdisjoint(record)
    return is_trace or any(map(is_langfuse, [*peek(record.get("observations")), *peek(record.get("traces"))]))


def langfuse_steps(record: Record) -> Iterator[Step]:
    if "type" in record:
        yield _observation(record, {})
    elif sessions := peek(record.get("traces")):
        yield from (step for trace in sessions for step in langfuse_steps(trace))
    else:
        trace = mapping(record.get("trace"), "trace") or record
        steps = [_observation(own, trace) for own in peek(record.get("observations") or trace.get("observations"))]
        yield from steps
        if trace.get("output") and not any(step.kind == "model" and step.output for step in steps):
            # It ends after all its steps.
            last = max((text(step.started) for step in steps), default=trace.get("timestamp"))
            name = trace.get("name")
            yield Step("model", trace.get("input"), trace["output"], name, trace.get("id"), "", last, agent=name)


def generation_in(attributes: Record) -> tuple[object, object] | None:
    """The input and output of a generation, as the SDK sends it over OTLP."""
    if attributes.get(f"{_SPAN_PREFIX}type") != "generation":
        return None
    return attributes.get(f"{_SPAN_PREFIX}input"), attributes.get(f"{_SPAN_PREFIX}output")


def _observation(own: Record, trace: Record) -> Step:
    kind = text(own.get("type")).upper()
    # Older SDKs log an embedding as a generation.
    is_embedding = "embed" in f"{own.get('name')} {own.get('model')}".lower()
    return Step(
        "model" if kind == "GENERATION" and not is_embedding else "tool" if kind in ("TOOL", "RETRIEVER") else "other",
        own.get("input"),
        own.get("output"),
        own.get("name"),
        either(own, "traceId") or trace.get("id"),
        own.get("id"),
        either(own, "startTime"),
        agent=either(own, "traceName") or trace.get("name"),
        is_error=own.get("level") == "ERROR",
    )
