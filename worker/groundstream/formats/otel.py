"""One OpenTelemetry GenAI span, with its attributes as a plain object."""

from dataclasses import replace

from groundstream.errors import RecordError
from groundstream.events import Trace
from groundstream.formats.access import Record, call, either, mapping, mappings, opened, rfc_3339, text, unknown_part
from groundstream.formats.drafts import Draft
from groundstream.formats.joining import conversation_of
from groundstream.formats.tools import read_tools
from groundstream.transcripts import Conversation

_SPEAKING = ("chat", "generate_content", "text_completion")
_OUTPUT = "gen_ai.output.messages"


def is_span(record: Record) -> bool:
    has_ids = any(key in record for key in ("span_id", "spanId", "context")) and "answer" not in record
    attributes = record.get("attributes")
    return isinstance(attributes, dict | list) and (
        _OUTPUT in attributes or (has_ids and "name" in record and "messages" not in record)
    )


def read_span(span: Record) -> Conversation | None:
    """None for a span in which no model speaks, such as an HTTP request, an embedding or a tool's run."""
    attributes = mapping(span.get("attributes"), "attributes")
    if _OUTPUT not in attributes:
        if attributes.get("gen_ai.operation.name") in _SPEAKING:
            raise RecordError("no_assistant_turn", f"a GenAI span has no `{_OUTPUT}`; turn on message content capture")
        return None

    def listed(name: str) -> list[Record]:
        return mappings(opened(attributes.get(name), name), name)

    system = attributes.get("gen_ai.system_instructions")
    is_plain = isinstance(system, str) and not system.startswith("[")
    parts = [{"type": "text", "content": system}] if is_plain else listed("gen_ai.system_instructions")
    output = listed(_OUTPUT)
    if not output:
        raise RecordError("no_assistant_turn", f"a GenAI span's `{_OUTPUT}` is empty")
    messages = [*([{"role": "system", "parts": parts}] if parts else []), *listed("gen_ai.input.messages"), *output]
    conversation = conversation_of(map(_draft, messages), read_tools(listed("gen_ai.tool.definitions") or None))
    ids = mapping(span.get("context"), "context") | span
    trace_id, span_id = (text(either(ids, key)).removeprefix("0x") for key in ("traceId", "spanId"))
    return replace(
        conversation,
        time=rfc_3339(either(span, "startTimeUnixNano") or either(span, "startTime")),
        agent=text(attributes.get("gen_ai.agent.name") or attributes.get("service.name")) or None,
        trace=Trace(trace_id=trace_id[:64], span_id=span_id[:64]) if trace_id else None,
        has_own_metadata=True,
    )


def _draft(message: Record) -> Draft:
    draft = Draft.by(message.get("role"))
    for part in mappings(message.get("parts"), "parts") or [{"type": "text", "content": message.get("content")}]:
        kind = text(part.get("type"))
        if kind == "text":
            draft.say(text(part.get("content")))
        elif kind == "tool_call":
            draft.ask(call(part.get("id"), part.get("name"), part.get("arguments")))
        elif kind.endswith("tool_call_response"):
            content = next((part[key] for key in ("response", "result", kind) if key in part), None)
            draft.answer(call(part.get("id"), part.get("name"), None), content)
        elif kind == "server_tool_call":
            draft.hides_evidence = True
        elif kind in ("blob", "file", "uri", "binary") or kind.endswith("-url"):
            draft.show_media()
        elif kind not in ("reasoning", "thinking"):
            raise unknown_part(kind)
    return draft
