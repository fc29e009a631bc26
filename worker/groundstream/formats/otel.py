"""One OpenTelemetry span, with its attributes as a plain object: GenAI's, OpenInference's or Langfuse's."""

from groundstream.errors import RecordError
from groundstream.formats.access import Record, either, mapping, mappings, opened, peek
from groundstream.formats.blocks import add_content
from groundstream.formats.drafts import Draft
from groundstream.formats.joining import conversation_of
from groundstream.formats.langfuse import generation_in
from groundstream.formats.mixed import read_logged
from groundstream.formats.openinference import read_openinference
from groundstream.formats.steps import traced
from groundstream.formats.tools import read_tools
from groundstream.transcripts import Conversation

_SPEAKING = ("chat", "generate_content", "text_completion")
_OUTPUT = "gen_ai.output.messages"


def is_span(record: Record) -> bool:
    has_ids = any(key in record for key in ("span_id", "spanId", "context")) and "answer" not in record
    attributes = record.get("attributes")
    is_named = isinstance(attributes, dict | list) and (
        _OUTPUT in attributes or "openinference.span.kind" in attributes
    )
    has_attributes = isinstance(attributes, dict | list) or ("span_kind" in record and isinstance(attributes, str))
    is_frame_row = "span_kind" in record and "context.trace_id" in record
    return is_named or is_frame_row or (has_attributes and has_ids and "name" in record and "messages" not in record)


def read_span(span: Record) -> Conversation | None:
    """None for a span in which no model speaks, such as an HTTP request, an embedding or a tool's run."""
    attributes = mapping(span.get("attributes"), "attributes")
    if _OUTPUT in attributes:
        conversation = _read_gen_ai(attributes)
    elif generation := generation_in(attributes):
        conversation = read_logged(*generation)
    elif inferred := read_openinference(span):
        conversation = inferred
    elif attributes.get("gen_ai.operation.name") in _SPEAKING:
        raise RecordError("no_assistant_turn", f"a GenAI span has no `{_OUTPUT}`; turn on message content capture")
    else:
        return None
    ids = mapping(span.get("context"), "context") | {key.removeprefix("context."): own for key, own in span.items()}
    started = either(span, "startTimeUnixNano") or either(span, "startTime")
    agent = attributes.get("gen_ai.agent.name") or attributes.get("service.name")
    return traced(conversation, either(ids, "traceId"), either(ids, "spanId"), started, agent)


def _read_gen_ai(attributes: Record) -> Conversation:
    def listed(name: str) -> list[Record]:
        return mappings(opened(attributes.get(name), name), name)

    system = attributes.get("gen_ai.system_instructions")
    is_plain = isinstance(system, str) and not system.startswith("[")
    parts = [{"type": "text", "content": system}] if is_plain else listed("gen_ai.system_instructions")
    output = listed(_OUTPUT)
    if not output:
        raise RecordError("no_assistant_turn", f"a GenAI span's `{_OUTPUT}` is empty")
    # Output messages are a model's alternative choices. Only an agent's whole loop has results among them.
    kinds = [part.get("type") for message in output for part in peek(message.get("parts"))]
    is_loop = "tool_call_response" in kinds or any(message.get("role") in ("tool", "user") for message in output)
    opening = [{"role": "system", "parts": parts}] if parts else []
    messages = [*opening, *listed("gen_ai.input.messages"), *(output if is_loop else output[:1])]
    return conversation_of(map(_draft, messages), read_tools(listed("gen_ai.tool.definitions") or None))


def _draft(message: Record) -> Draft:
    draft = Draft.by(message.get("role"))
    add_content(draft, mappings(message.get("parts"), "parts") or message.get("content"))
    return draft
