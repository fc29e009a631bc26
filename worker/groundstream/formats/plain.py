"""The usual chat message: a role, a text and well-formed calls.

Every turn of a conversation repeats its history, so these are read without the chat reader's models and drafts.
"""

from typing import Any

from groundstream.formats.access import Record
from groundstream.formats.results import read_result
from groundstream.transcripts import Call, Message

_ROLES = ("user", "assistant", "tool", "system")
_TEXT_KEYS = frozenset("role content name tool_call_id".split())
# OpenAI's client writes these whether or not they are set.
_UNSET_KEYS = _TEXT_KEYS.union("tool_calls function_call refusal audio annotations".split())
_CALL_KEYS = frozenset("id type function index".split())


def is_plain(message: Any) -> bool:
    if type(message) is not dict or message.get("role") not in _ROLES:
        return False
    for key, value in message.items():
        if key == "tool_calls" and type(value) is list:
            if not all(map(_is_plain_call, value)):
                return False
        elif key not in (_TEXT_KEYS if type(value) is str else _UNSET_KEYS if value is None else ()):
            return False
    return True


def plain_message(message: Record) -> Message:
    role, text = message["role"], message.get("content") or ""
    if role == "tool":
        text, has_failed = read_result(text)
        return Message(
            role, text, (), "", Call(message.get("tool_call_id") or None, message.get("name") or "", ""), has_failed
        )
    listed = message.get("tool_calls")
    return Message(role, text, tuple(map(_plain_call, listed))) if listed else Message(role, text)


def _is_plain_call(entry: Any) -> bool:
    if type(entry) is not dict or not entry.keys() <= _CALL_KEYS or type(own := entry.get("function")) is not dict:
        return False
    return type(entry.get("id")) is type(own.get("name")) is type(own.get("arguments")) is str


def _plain_call(entry: Record) -> Call:
    return Call(entry["id"] or None, entry["function"]["name"], entry["function"]["arguments"])
