"""The chat shape, and OpenAI Chat Completions: `messages` and `tools`, with or without a response's `choices`."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import Field, field_validator

from groundstream.errors import RecordError
from groundstream.formats.access import Record, call, mapping, mappings, peek, rfc_3339
from groundstream.formats.blocks import RESULT_TYPES, add_content
from groundstream.formats.drafts import Draft
from groundstream.formats.envelope import Shape
from groundstream.formats.joining import conversation_of
from groundstream.formats.logprobs import read_tokens
from groundstream.formats.misplaced import refuse_misplaced_text
from groundstream.formats.plain import is_plain, plain_message
from groundstream.formats.tools import read_tools
from groundstream.transcripts import Call, Conversation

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
    messages = request["messages"]
    history = messages[:-1] if isinstance(messages, list) and all(map(is_plain, messages)) else []
    body = ChatBody.model_validate(request | {"messages": messages[-1:]} if history else request)
    for listed in messages[len(history) :]:
        refuse_misplaced_text(listed)
    drafts, logprobs = [_draft(message) for message in body.messages], body.logprobs
    reply = response or (request if "choices" in request else {})
    if reply:
        choice = next(iter(mappings(reply.get("choices"), "choices")), {})
        completed = {"content": choice["text"]} if choice.get("text") else {}
        if not (message := mapping(choice.get("message"), "choices[0].message") or completed):
            # An earlier turn must not be checked in its place.
            raise RecordError("no_assistant_turn", "the response has no `choices[0].message`")
        drafts += chat_drafts([{"role": "assistant"} | message])
        logprobs = choice.get("logprobs")
    if drafts and (tokens := read_tokens(logprobs)):
        drafts[-1].tokens = tokens
    tools = read_tools(body.functions if body.tools is None else body.tools)
    conversation = conversation_of([*map(plain_message, history), *drafts], tools)
    return replace(conversation, time=rfc_3339(reply.get("created")))


def chat_drafts(messages: list[Record]) -> list[Draft]:
    for message in messages:
        refuse_misplaced_text(message)
    return [_draft(ChatMessage.model_validate(message)) for message in messages]


def _call(entry: ToolCall) -> Call:
    if entry.custom:
        return call(entry.id, entry.custom.get("name"), entry.custom.get("input"), True)
    own = entry.function or entry
    return call(entry.id, own.name, own.arguments)


def _draft(message: ChatMessage) -> Draft:
    draft = Draft.by(message.role)
    holds_results = any(block.get("type") in RESULT_TYPES for block in peek(message.content))
    if message.role in ("tool", "function") and not holds_results:
        draft.answer(call(message.tool_call_id, message.name, None), message.content)
        return draft
    spoken = message.audio.get("transcript") if isinstance(message.audio, dict) else None
    content = message.content if message.content not in (None, "") else message.refusal or spoken
    add_content(draft, content)
    calls = [_call(entry) for entry in message.tool_calls or ()]
    if not calls and message.function_call and message.function_call.name:
        calls = [call(None, message.function_call.name, message.function_call.arguments)]
    draft.ask_only(calls)
    draft.tokens = read_tokens(message.logprobs) or draft.tokens
    # A search model cites pages that it read and the record lacks.
    draft.hides_evidence |= any(note.get("type") == "url_citation" for note in peek(message.annotations))
    return draft
