"""The flat shape: a query, its tool results and the answer."""

import ast
from typing import Any

import orjson
from pydantic import Field

from groundstream.formats.decoding import as_text
from groundstream.formats.envelope import Shape
from groundstream.formats.tools import read_tools
from groundstream.transcripts import Conversation, Message

_TOOLS_MARK = "Available tools:"


class FlatBody(Shape):
    query: str | None = None
    context: Any = Field(default=None, description="One tool result, as text or JSON. A list of strings is several.")
    answer: str | None = None
    output: str | None = Field(default=None, description="Another name for `answer`.")
    tools: list[dict[str, Any] | str] | None = None


def is_flat(record: dict[str, Any]) -> bool:
    return "answer" in record or "output" in record or "context" in record


def read_flat(record: dict[str, Any]) -> Conversation:
    body = FlatBody.model_validate(record)
    tools = body.tools
    messages = [Message("user", body.query)] if body.query else []
    for source, text in _results(body.context):
        result, listed = _split_tools(text)
        tools = listed if tools is None else tools
        if result.strip():
            messages.append(Message("tool", result, source=source))
    answer = body.output if body.answer is None else body.answer
    if answer is not None:
        messages.append(Message("assistant", answer))
    return Conversation(tuple(messages), read_tools(tools))


def _results(context: Any) -> list[tuple[str, str]]:
    if context is None:
        return []
    if isinstance(context, list) and context and all(isinstance(item, str) for item in context):
        return [(f"context[{i}]", text) for i, text in enumerate(context)]
    return [("context", as_text(context))]


def _split_tools(text: str) -> tuple[str, list[Any] | None]:
    result, mark, tail = text.rpartition(_TOOLS_MARK)
    tail = tail.strip()
    if not (mark and tail.startswith("[") and tail.endswith("]")):
        return text, None
    try:
        return result.rstrip(), orjson.loads(tail)
    except orjson.JSONDecodeError:
        pass
    if "{" not in tail:
        return result.rstrip(), [name.strip(" '\"") for name in tail[1:-1].split(",")]
    try:
        return result.rstrip(), list(ast.literal_eval(tail))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text, None
