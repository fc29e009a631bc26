"""Pydantic AI's requests and responses, as `all_messages_json()` writes them."""

from collections.abc import Iterable, Iterator

from groundstream.formats.access import Record, call, mappings, text
from groundstream.formats.drafts import Draft

_TO_THE_MODEL = ("system-prompt", "instruction", "instruction-delta", "retry-prompt", "retry-feedback")
_UNSPOKEN = ("thinking", "model-settings-delta", "instruction-digest", "instruction-baseline")


def is_pydantic_message(message: Record) -> bool:
    return message.get("kind") in ("request", "response") and "parts" in message


def pydantic_drafts(messages: Iterable[Record]) -> Iterator[Draft]:
    instructions = None
    for message in messages:
        draft = Draft.by("assistant" if message["kind"] == "response" else "user")
        # Each request repeats them.
        if message.get("instructions") not in (None, instructions):
            instructions = message["instructions"]
            draft.note(text(instructions))
        for part in mappings(message["parts"], "parts"):
            _add(draft, text(part.get("part_kind")), part)
        yield draft


def _add(draft: Draft, kind: str, part: Record) -> None:
    content, asked = part.get("content"), call(part.get("tool_call_id"), part.get("tool_name"), part.get("args"))
    if kind in ("text", "speech"):
        draft.say(text(part.get("transcript", content)), continues=True)
    elif kind == "user-prompt":
        for item in content if isinstance(content, list) else [content]:
            if not isinstance(item, dict) or "content" in item:
                draft.say(text(item["content"] if isinstance(item, dict) else item))
            elif item.get("kind") != "cache-point":
                draft.show_media()
    elif kind == "tool-call":
        draft.ask(asked)
    elif kind == "builtin-tool-call":
        draft.hosted[asked.id] = asked
        # The provider keeps the pages that it searched.
        draft.hides_evidence |= "search" in asked.name or "fetch" in asked.name
    elif kind.endswith("tool-return") or (kind == "retry-prompt" and asked.name):
        is_error = kind == "retry-prompt" or part.get("outcome", "success") != "success"
        draft.answer(draft.hosted.get(asked.id, asked), content, is_error)
    elif kind in _TO_THE_MODEL:
        draft.note(text(content))
    elif kind == "file":
        draft.show_media()
    elif kind == "compaction":
        draft.hides_evidence = True
    elif kind not in _UNSPOKEN and not kind.endswith("-delta"):
        draft.pass_over()
