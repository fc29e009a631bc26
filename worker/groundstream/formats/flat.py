"""The flat shape: a query, its tool results and the answer."""

import ast
from typing import Any

import orjson
from pydantic import Field

from groundstream.formats.access import Record
from groundstream.formats.envelope import Shape
from groundstream.formats.logprobs import read_tokens
from groundstream.formats.results import read_result
from groundstream.formats.text_calls import with_text_calls
from groundstream.formats.tools import read_tools
from groundstream.transcripts import Conversation, Message

_TOOLS_MARK = "Available tools:"


class FlatBody(Shape):
    query: str | None = None
    context: Any = Field(default=None, description="One tool result, as text or JSON. A list of strings is several.")
    answer: str | None = None
    output: str | None = Field(default=None, description="Another name for `answer`.")
    tools: list[dict[str, Any] | str] | None = None
    logprobs: Any = Field(default=None, description="As in a Chat Completions choice.")


def is_flat(record: Record, _response: Record) -> bool:
    return "answer" in record or "output" in record or "context" in record


def read_flat(record: Record, _response: Record) -> Conversation:
    body = FlatBody.model_validate(record)
    tools = body.tools
    messages = [Message("user", body.query)] if body.query else []
    for source, content in _results(body.context):
        text, is_error = read_result(content)
        result, listed = _split_tools(text)
        tools = listed if tools is None else tools
        if result.strip() or is_error:
            messages.append(Message("tool", result, source=source, is_error=is_error))
    answer = body.output if body.answer is None else body.answer
    if answer is not None:
        messages += with_text_calls(Message("assistant", answer, tokens=tuple(read_tokens(body.logprobs))))
    return Conversation(tuple(messages), read_tools(tools))


def _results(context: Any) -> list[tuple[str, Any]]:
    if context is None:
        return []
    if isinstance(context, list) and context and all(isinstance(item, str) for item in context):
        return [(f"context[{i}]", text) for i, text in enumerate(context)]
    return [("context", context)]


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
