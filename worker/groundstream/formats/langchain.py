"""LangChain and LangGraph dumps: flat messages, `{type, data}`, and `{lc, id, kwargs}`."""

from typing import Any

from groundstream.formats.access import Record, call, mapping, mappings, peek, text, unknown_part
from groundstream.formats.drafts import Draft
from groundstream.formats.joining import conversation_of
from groundstream.formats.logprobs import read_tokens
from groundstream.formats.tools import read_tools
from groundstream.transcripts import Conversation

_KINDS = ("human", "ai", "system", "tool", "function", "chat")
# Calls are read from `tool_calls`, and reasoning is never the answer.
_UNSPOKEN = (
    "tool_use tool_call tool_call_chunk invalid_tool_call function_call thinking redacted_thinking reasoning "
    "reasoning_content"
).split()
_MEDIA = ("image", "image_url", "audio", "input_audio", "video", "file", "media", "document", "text-plain")


def is_langchain(request: Record, _response: Record) -> bool:
    messages = peek(_state(request).get("messages"))
    return any("lc" in message or ("role" not in message and _kind(message) in _KINDS) for message in messages)


def read_langchain(request: Record, _response: Record) -> Conversation:
    drafts = [_draft(message) for message in mappings(_state(request).get("messages"), "messages")]
    return conversation_of(drafts, read_tools(request.get("tools")), has_own_metadata="values" in request)


def _state(record: Record) -> Record:
    """A LangGraph snapshot keeps its messages under `values`."""
    return values if isinstance(values := record.get("values"), dict) else record


def _kind(message: Record) -> str:
    path = message.get("id")
    name = path[-1] if "lc" in message and isinstance(path, list) and path else message.get("type")
    return text(name).removesuffix("Chunk").removesuffix("Message").lower()


def _draft(message: Record) -> Draft:
    kind, body = _kind(message), mapping(message.get("kwargs") or message.get("data") or message, "messages")
    draft = Draft.by(body.get("role") or kind)
    if kind in ("tool", "function") or body.get("role") == "tool":
        # `artifact` never reaches the model, so it is no evidence.
        draft.answer(
            call(body.get("tool_call_id"), body.get("name"), None), body.get("content"), body.get("status") == "error"
        )
        return draft
    content = body.get("content")
    for part in content if isinstance(content, list) else [content]:
        _add(draft, part)
    parsed = mappings(body.get("tool_calls"), "tool_calls") + mappings(
        body.get("invalid_tool_calls"), "invalid_tool_calls"
    )
    extra = mapping(body.get("additional_kwargs"), "additional_kwargs")
    # `additional_kwargs` repeats the calls, and is their only place in old dumps.
    for entry in parsed or peek(extra.get("tool_calls")) or peek([extra.get("function_call")]):
        own = mapping(entry.get("function"), "function") or entry
        draft.ask(call(entry.get("id"), own.get("name"), own.get("args", own.get("arguments"))))
    draft.tokens = read_tokens(mapping(body.get("response_metadata"), "response_metadata").get("logprobs"))
    return draft


def _add(draft: Draft, part: Any) -> None:
    kind = text(part.get("type", "text")) if isinstance(part, dict) else "text"
    if kind in ("text", "output_text", "input_text"):
        draft.say(text(part.get("text") if isinstance(part, dict) else part), continues=True)
    elif kind == "refusal":
        draft.say(text(part.get("refusal")))
    elif kind in _MEDIA:
        draft.show_media()
    elif kind.endswith(("_tool_use", "_tool_result", "_call", "_call_chunk", "non_standard")) and kind not in _UNSPOKEN:
        draft.hides_evidence = True
    elif kind not in _UNSPOKEN:
        raise unknown_part(kind)
