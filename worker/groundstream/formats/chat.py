"""The chat shape: `messages` and `tools`, as in OpenAI Chat Completions."""

from typing import Any, Literal

from groundstream.errors import RecordError
from groundstream.formats.decoding import as_text
from groundstream.formats.envelope import Shape
from groundstream.formats.joining import join_results
from groundstream.formats.tools import read_tools
from groundstream.transcripts import Call, Conversation, Message

_MEDIA_PARTS = {"image_url", "input_audio", "file"}


class FunctionCall(Shape):
    name: str | None = None
    arguments: Any = None


class ToolCall(FunctionCall):
    id: str | None = None
    function: FunctionCall | None = None


class ChatMessage(Shape):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Any = None
    refusal: str | None = None
    name: str | None = None
    tool_calls: list[ToolCall] | None = None
    function_call: FunctionCall | None = None
    tool_call_id: str | None = None


class ChatBody(Shape):
    messages: list[ChatMessage]
    tools: list[dict[str, Any] | str] | None = None


def is_chat(record: dict[str, Any]) -> bool:
    return record.get("messages") is not None


def read_chat(record: dict[str, Any]) -> Conversation:
    body = ChatBody.model_validate(record)
    return Conversation(join_results(map(_read_message, body.messages)), read_tools(body.tools))


def _read_message(message: ChatMessage) -> Message:
    if message.role == "tool" or message.role == "function":
        asked = Call(message.tool_call_id, message.name or "", "")
        return Message("tool", _result_text(message.content), call=asked)
    text = _spoken_text(message.content)
    if message.role != "assistant":
        return Message("user" if message.role == "user" else "system", text)
    calls = [_read_call(call.id, call.function or call) for call in message.tool_calls or ()]
    if not calls and message.function_call and message.function_call.name:
        calls.append(_read_call(None, message.function_call))
    return Message("assistant", text or message.refusal or "", tuple(calls))


def _read_call(call_id: str | None, function: FunctionCall) -> Call:
    return Call(call_id, function.name or "", "" if function.arguments is None else as_text(function.arguments))


def _spoken_text(content: Any) -> str:
    if content is None or not isinstance(content, list):
        return "" if content is None else as_text(content)
    texts = []
    for part in content:
        if (text := _part_text(part)) is not None:
            texts.append(text)
        elif not (isinstance(part, dict) and str(part.get("type")) in _MEDIA_PARTS):
            # Passing over a part could hide the answer or its evidence.
            kind = part.get("type") if isinstance(part, dict) else type(part).__name__
            raise RecordError("unknown_format", f"a message has a content part of unknown type {str(kind)[:40]!r}")
    return "\n".join(texts)


def _result_text(content: Any) -> str:
    if isinstance(content, list) and content and all(isinstance(part, dict) and "type" in part for part in content):
        texts = [_part_text(part) for part in content]
        if None not in texts:
            return "\n".join(map(str, texts))
    return "" if content is None else as_text(content)


def _part_text(part: Any) -> str | None:
    if isinstance(part, dict) and part.get("type", "text") in ("text", "refusal"):
        part = part.get(part.get("type", "text"))
    return part if isinstance(part, str) else None
