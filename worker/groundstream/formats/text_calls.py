"""Calls and results that a model's template writes as text: `<tool_call>…</tool_call>` and `<tool_response>`."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from groundstream.formats.access import call
from groundstream.formats.decoding import made_strict
from groundstream.transcripts import Call, Message

# Code and reasoning are matched first, so that a tag which they only mention is left alone.
_CALL = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]{1,200}`|<(think|thinking)>.*?(?:</\1>|\Z)"
    r"|<tool_call>\s*(?P<body>[\[{].*?)(?:</tool_call>|(?=<tool_call>)|\Z)",
    re.DOTALL,
)
_RESPONSE = re.compile(r"<tool_response>(.*?)(?:</tool_response>|\Z)", re.DOTALL)
_NAME = re.compile(r"""["']name["']\s*:\s*["']([^"']{1,200})""")


def with_text_calls(message: Message) -> Iterator[Message]:
    if message.role == "assistant" and "<tool_call>" in message.text:
        calls = [own for match in _CALL.finditer(message.text) if match["body"] for own in _calls(match["body"])]
        rest = _CALL.sub(lambda match: "" if match["body"] else match.group(), message.text).strip()
        # A server that parses the tags may also leave them in the text.
        yield replace(message, text=rest, calls=message.calls or tuple(calls)) if calls else message
    elif (
        message.role != "system" and message.role != "assistant" and message.text.lstrip().startswith("<tool_response>")
    ):
        yield from (replace(message, role="tool", text=body.strip()) for body in _RESPONSE.findall(message.text))
        if rest := _RESPONSE.sub("", message.text).strip():
            yield replace(message, text=rest)
    else:
        yield message


def _calls(body: str) -> list[Call]:
    try:
        value = made_strict(json.loads(body))
    except (ValueError, RecursionError):
        name = _NAME.search(body)
        return [call(None, name and name[1], body.strip())]
    return [
        call(None, item.get("name"), item.get("arguments", item.get("parameters")))
        if isinstance(item, dict)
        else call(None, "", item)
        for item in (value if isinstance(value, list) else [value])
    ]
