"""The OpenAI Agents SDK's trace spans, as `span.export()` gives them. Its input lists are Responses items."""

from groundstream.errors import RecordError
from groundstream.formats.access import Record, mapping
from groundstream.formats.steps import Step


def is_agents_span(record: Record) -> bool:
    return record.get("object") in ("trace", "trace.span") or "span_data" in record


def agents_steps(span: Record) -> list[Step]:
    data = mapping(span.get("span_data"), "span_data")
    kind, given, output = data.get("type"), data.get("input"), data.get("output")
    if kind == "response":
        output = mapping(data.get("response"), "span_data.response")
        if not output:
            raise RecordError(
                "no_assistant_turn",
                "an Agents SDK `response` span exports only an id; add its `input` and `response` to `span_data`, "
                "or send `result.to_input_list()`",
            )
        # A response repeats the rest of its request.
        repeated = ("instructions", "tools", "previous_response_id", "conversation")
        given = {"input": given} | {key: output.get(key) for key in repeated}
    own = Step(
        "model" if kind in ("generation", "response") else "tool" if kind == "function" else "other",
        given,
        output,
        data.get("name"),
        span.get("trace_id"),
        span.get("id"),
        span.get("started_at"),
        tools=data.get("tools"),
        is_error=bool(span.get("error")),
    )
    return [own]
