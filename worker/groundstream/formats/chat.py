"""The chat shape, and OpenAI Chat Completions: `messages` and `tools`, with or without a response's `choices`."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import Field, field_validator

from groundstream.errors import RecordError
from groundstream.formats.access import Record, call, mapping, mappings, peek, rfc_3339, text, unknown_part
from groundstream.formats.drafts import Draft
from groundstream.formats.envelope import Shape
from groundstream.formats.joining import conversation_of
from groundstream.formats.logprobs import read_tokens
from groundstream.formats.tools import read_tools
from groundstream.transcripts import Conversation

_MEDIA_PARTS = ("image_url", "input_audio", "file")
_LOGPROBS = Field(default=None, description="As in a Chat Completions choice.")


class FunctionCall(Shape):
    name: str | None = None
    arguments: Any = None


class ToolCall(FunctionCall):
    id: str | None = None
    function: FunctionCall | None = None
    custom: dict[str, Any] | None = None


class ChatMessage(Shape):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Any = None
    refusal: str | None = None
    name: str | None = None
    tool_calls: list[ToolCall] | None = None
    function_call: FunctionCall | None = None
    tool_call_id: str | None = None
    annotations: Any = None
    audio: Any = None
    logprobs: Any = _LOGPROBS

    @field_validator("role", mode="before")
    @classmethod
    def _in_any_case(cls, role: Any) -> Any:
        """Loggers that write an enum's name give `ASSISTANT`."""
        return role.lower() if isinstance(role, str) else role


class ChatBody(Shape):
    messages: list[ChatMessage]
    tools: list[dict[str, Any] | str] | None = None
    functions: list[dict[str, Any]] | None = Field(default=None, description="The older name for `tools`.")
    logprobs: Any = _LOGPROBS


def is_chat(request: Record, _response: Record) -> bool:
    return request.get("messages") is not None


def read_chat(request: Record, response: Record) -> Conversation:
    body = ChatBody.model_validate(request)
    drafts, logprobs = [_draft(message) for message in body.messages], body.logprobs
    reply = response or (request if "choices" in request else {})
    if reply:
        choice = next(iter(mappings(reply.get("choices"), "choices")), {})
        if not (message := mapping(choice.get("message"), "choices[0].message")):
            # An earlier turn must not be checked in its place.
            raise RecordError("no_assistant_turn", "the response has no `choices[0].message`")
        drafts.append(_draft(ChatMessage.model_validate({"role": "assistant"} | message)))
        logprobs = choice.get("logprobs")
    if drafts and (tokens := read_tokens(logprobs)):
        drafts[-1].tokens = tokens
    conversation = conversation_of(drafts, read_tools(body.functions if body.tools is None else body.tools))
    return replace(conversation, time=rfc_3339(reply.get("created")))


def _draft(message: ChatMessage) -> Draft:
    draft = Draft.by(message.role)
    if message.role in ("tool", "function"):
        draft.answer(call(message.tool_call_id, message.name, None), message.content)
        return draft
    spoken = message.audio.get("transcript") if isinstance(message.audio, dict) else None
    content = message.content if message.content not in (None, "") else message.refusal or spoken
    for part in content if isinstance(content, list) else [text(content)]:
        kind = text(part.get("type", "text")) if isinstance(part, dict) else "text"
        if kind in ("text", "refusal") and not (isinstance(part, dict) and kind not in part):
            draft.say(text(part[kind] if isinstance(part, dict) else part))
        elif kind in _MEDIA_PARTS:
            draft.show_media()
        elif kind not in ("thinking", "reasoning"):
            raise unknown_part(kind)
    for entry in message.tool_calls or ():
        own, custom = entry.function or entry, entry.custom
        draft.ask(
            call(entry.id, custom.get("name"), custom.get("input"), True)
            if custom
            else call(entry.id, own.name, own.arguments)
        )
    if not message.tool_calls and message.function_call and message.function_call.name:
        draft.ask(call(None, message.function_call.name, message.function_call.arguments))
    draft.tokens = read_tokens(message.logprobs)
    # A search model cites pages that it read and the record lacks.
    draft.hides_evidence = any(note.get("type") == "url_citation" for note in peek(message.annotations))
    return draft
