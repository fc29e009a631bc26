"""Calls and results that a model's template writes as text: `<tool_call>…</tool_call>` and `<tool_response>`."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from groundstream.formats.access import call, text
from groundstream.formats.decoding import encode, made_strict
from groundstream.formats.tools import read_tools
from groundstream.transcripts import Call, Message, Tool

# Code and reasoning are matched first, so that a tag which they only mention is left alone.
_CALL = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]{1,200}`|<(think|thinking)>.*?(?:</\1>|\Z)"
    r"|<tool_call>\s*(?P<body>[\[{].*?)(?:</tool_call>|(?=<tool_call>)|\Z)",
    re.DOTALL,
)
_RESPONSE = re.compile(r"<tool_response>(.*?)(?:</tool_response>|\Z)", re.DOTALL)
_TOOLS = re.compile(r"<tools>\s*([\[{].*?)(?:</tools>|\Z)", re.DOTALL)
_MAX_REPR_CHARS = 100_000
_NAME = re.compile(r"""["']name["']\s*:\s*["']([^"']{1,200})""")


def with_text_calls(message: Message) -> Iterator[Message]:
    if message.role == "assistant" and "<tool_call>" in message.text:
        calls = [own for match in _CALL.finditer(message.text) if match["body"] for own in written_calls(match["body"])]
        rest = _CALL.sub(lambda match: "" if match["body"] else match.group(), message.text).strip()
        # A server that parses the tags may also leave them in the text.
        yield replace(message, text=rest, calls=message.calls or tuple(calls)) if calls else message
    elif (
        message.role != "system" and message.role != "assistant" and message.text.lstrip().startswith("<tool_response>")
    ):
        yield from (_result(message, body.strip()) for body in _RESPONSE.findall(message.text))
        if rest := _RESPONSE.sub("", message.text).strip():
            yield replace(message, text=rest)
    else:
        yield message


def declared_in_text(messages: Iterable[Message]) -> tuple[Tool, ...] | None:
    """The tools that a system message lists between `<tools>` tags: as one list, or one on each line."""
    for message in messages:
        if message.role == "system" and (listed := _TOOLS.search(message.text)):
            whole = _parsed(listed[1])
            found = whole if isinstance(whole, list) else [whole] if whole else map(_parsed, listed[1].split("\n"))
            return read_tools([tool for tool in found if tool] or None)
    return None


def _result(message: Message, body: str) -> Message:
    """Hermes puts a result under `content`, beside the name of its tool."""
    value: Any = _parsed(body) if "content" in body else None
    keys = value.keys() if isinstance(value, dict) else set()
    if "content" in keys and len(keys) > 1 and keys <= {"name", "content", "tool_call_id"}:
        asked = call(value.get("tool_call_id"), value.get("name"), None)
        return replace(message, role="tool", text=text(value["content"]), call=asked)
    return replace(message, role="tool", text=body)


def _parsed(body: str) -> Any:
    """JSON, or the Python repr that Hermes's own parser takes too. None for anything else."""
    try:
        return made_strict(json.loads(body))
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(body.strip()) if len(body) < _MAX_REPR_CHARS else None
        return made_strict(json.loads(encode(value)))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


def written_calls(body: str) -> list[Call]:
    if (value := _parsed(body)) is None:
        name = _NAME.search(body)
        return [call(None, name and name[1], body.strip())]
    return [
        call(None, item.get("name"), item.get("arguments", item.get("parameters")))
        if isinstance(item, dict)
        else call(None, "", item)
        for item in (value if isinstance(value, list) else [value])
    ]
