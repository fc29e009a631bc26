"""OpenInference's attributes: flat as in OTLP, nested, or in the columns of a Phoenix data frame."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from groundstream.errors import RecordError
from groundstream.formats.access import Record, call, mapping, opened, text
from groundstream.formats.blocks import add_content
from groundstream.formats.drafts import Draft
from groundstream.formats.joining import conversation_of
from groundstream.formats.mixed import read_logged
from groundstream.formats.responses import is_held_by_provider
from groundstream.formats.tools import read_tools
from groundstream.transcripts import Conversation

# What stands under these is the user's own JSON, and no further attributes.
_LEAVES = (".content", ".arguments", ".json_schema", ".value", ".invocation_parameters")
_REDACTED = "__REDACTED__"


def read_openinference(span: Record) -> Conversation | None:
    flat = dict(_dotted("", span.get("attributes")))
    if (flat.get("openinference.span.kind") or span.get("span_kind")) != "LLM":
        return None
    tools = [opened(own.get("tool.json_schema"), "llm.tools") for own in _items(flat, "llm.tools.")] or None
    given, output = _items(flat, "llm.input_messages."), _items(flat, "llm.output_messages.")
    if not output and flat.get("output.value") in (None, _REDACTED):
        raise RecordError("no_assistant_turn", "an LLM span has no output: the call failed, or outputs are hidden")
    if not output:
        return read_logged(flat.get("input.value"), flat.get("output.value"), tools)
    settings = mapping(opened(flat.get("llm.invocation_parameters"), "llm.invocation_parameters"), "llm")
    drafts = [_add(Draft.by(own.get("message.role") or "user"), own) for own in given]
    # Several outputs are the items of one reply, unless choices were asked for.
    reply = Draft.by("assistant")
    for own in output[:1] if settings.get("n") not in (None, 1) else output:
        _add(reply, own)
    # Past its limit on attributes, a span drops the earliest.
    if not given or span.get("droppedAttributesCount"):
        reply.pass_over()
    conversation = conversation_of([*drafts, reply], read_tools(tools), is_held_by_provider(settings))
    asked = sum(len(message.calls) for message in conversation.messages[:-1])
    # Some instrumentations keep only one of the results that share a message.
    has_lost_results = asked > sum(message.role == "tool" for message in conversation.messages)
    return replace(conversation, held_by_provider=True) if has_lost_results else conversation


def _add(draft: Draft, message: Record) -> Draft:
    parts = _items(message, "message.contents.")
    blocks = [{key.removeprefix("message_content."): value for key, value in part.items()} for part in parts]
    # Calls are listed apart as well.
    blocks = [block for block in blocks if block.get("type") != "tool_use"]
    content = message.get("message.content")
    if message.get("message.role") in ("tool", "function") or message.get("message.tool_call_id"):
        draft.answer(call(message.get("message.tool_call_id"), message.get("message.name"), None), content or blocks)
        return draft
    # The text may stand in both places.
    add_content(draft, blocks if any("text" in block for block in blocks) else [text(content), *blocks])
    for own in _items(message, "message.tool_calls."):
        named, name, arguments = (own.get(f"tool_call.{key}") for key in ("id", "function.name", "function.arguments"))
        draft.ask(call(named, name, arguments))
    if name := message.get("message.function_call_name"):
        draft.ask(call(None, name, message.get("message.function_call_arguments_json")))
    return draft


def _dotted(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict | list) or name.endswith(_LEAVES):
        yield from [(name, value)] if value is not None else ()
        return
    for step, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _dotted(f"{name}.{step}" if name else str(step), item)


def _items(flat: Record, prefix: str) -> list[Record]:
    """The list whose items' attributes stand under `prefix` and an index."""
    items: dict[int, Record] = {}
    for name, value in flat.items():
        index, _, rest = name.removeprefix(prefix).partition(".")
        if name.startswith(prefix) and index.isdecimal() and len(index) < 10:
            items.setdefault(int(index), {})[rest] = value
    return [items[index] for index in sorted(items)]
