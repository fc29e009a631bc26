"""The typed blocks of a message. Frameworks pass each other's along, so one table reads them wherever they stand."""

from collections.abc import Callable
from typing import Any

from groundstream.errors import RecordError
from groundstream.formats.access import Record, call, either, mapping, peek, text, unknown_part
from groundstream.formats.drafts import Draft
from groundstream.formats.logprobs import read_tokens
from groundstream.formats.results import MEDIA_TYPES, as_blocks, unsealed
from groundstream.transcripts import UNREAD_MEDIA, Call

RESULT_TYPES = ("tool_result", "tool-result", "tool_call_response", "tool-approval-response")
TOOL_CHANGES = ("tool_addition", "tool_removal")
_TEXT_TYPES = ("text", "input_text", "output_text", "refusal")
_UNSPOKEN = frozenset(
    [
        *"container_upload fallback mcp_tool_listing step-start tool-approval-request tool-approval-response".split(),
        *TOOL_CHANGES,
    ]
)
# Reasoning is never the answer.
_REASONING = ("think", "thought", "reasoning")
_HELD = ("compaction", "item_reference", "source", "source-url", "source-document")


def add_content(draft: Draft, content: Any, continues: bool = False) -> None:
    """A text, one block or a list of those. `continues` is for providers that cut an answer in mid-sentence."""
    for block in content if isinstance(content, list) else [content]:
        if not isinstance(block, dict) or (block is content and not block.keys() & {"type", "text"}):
            draft.say(text(block), continues)
        elif (kind := text(block.get("type") or "text")) in _TEXT_TYPES:
            draft.say(_words(block), continues and kind != "refusal")
            draft.tokens += read_tokens(block.get("logprobs"))
        elif kind in _READERS:
            _READERS[kind](draft, block)
        else:
            _add_other(draft, kind, block)


def _words(block: Record) -> str:
    key = next((key for key in ("text", "refusal", "content") if key in block), None)
    if key is None and not block.get("type"):
        raise unknown_part(next(iter(block), ""))
    if key is None:
        raise RecordError("unknown_format", f"a message has a part of type {block['type']!r} with no `text`")
    words = block[key]
    return text(words["value"] if isinstance(words, dict) and "value" in words else words)


def _add_other(draft: Draft, kind: str, block: Record) -> None:
    if kind in _UNSPOKEN or any(word in kind for word in _REASONING):
        return
    if kind in _HELD or kind.endswith(("_call", "_call_chunk")):
        draft.hides_evidence = True
    elif kind.endswith("_tool_use"):
        _ask_provider(draft, block)
    elif kind.endswith("_tool_result"):
        _answer(draft, block)
    elif kind in MEDIA_TYPES or kind.endswith("-url"):
        draft.show_media()
    else:
        # Words that the user may have seen must be checked, whatever their block is called.
        draft.say(block["text"] if isinstance(block.get("text"), str) else "")
        draft.pass_over()


def _call(block: Record) -> Call:
    arguments = next((block[key] for key in ("input", "args", "arguments") if key in block), None)
    named = block.get("toolCallId") or block.get("call_id") or block.get("id")
    return call(named, block.get("toolName") or block.get("name"), arguments)


def _ask(draft: Draft, block: Record) -> None:
    if block.get("providerExecuted"):
        _ask_provider(draft, block)
    else:
        draft.ask(_call(block))


def _ask_provider(draft: Draft, block: Record) -> None:
    asked = _call(block)
    draft.hosted[asked.id] = asked


def _ask_server(draft: Draft, block: Record) -> None:
    """A search reports that it ran, and the provider keeps the pages."""
    _ask_provider(draft, block)
    draft.hides_evidence = True


def _answer(draft: Draft, block: Record) -> None:
    kind = block["type"]
    answered = text(block.get("tool_use_id") or either(block, "toolCallId") or block.get("id"))
    result = next((block[key] for key in ("content", "output", "response", "result", kind) if key in block), None)
    is_error = either(block, "isError") is True or block.get("status") == "error"
    if kind == "tool-result" and "output" in block and isinstance(result, dict) and "type" in result:
        is_error = text(result["type"]).startswith(("error", "execution-denied"))
        held = result.get("value", result.get("reason", result["type"]))
        result = as_blocks(held) if result["type"] == "content" else held
    elif kind == "tool_result":
        result = as_blocks(result)
    elif any("encrypted_content" in page for page in peek(result)):
        draft.hides_evidence = True
        result = [page | {"encrypted_content": None} for page in peek(result)]
    asked = draft.hosted.get(answered) or call(answered, block.get("toolName") or block.get("name"), None)
    draft.answer(asked, unsealed(result), is_error)


def _attach(draft: Draft, block: Record) -> None:
    content = [block] if block["type"] != "text-plain" else block.get("text") or UNREAD_MEDIA
    draft.answer(call(None, block.get("title") or block["type"], None), as_blocks(content), is_document=True)


def _unwrap(draft: Draft, block: Record) -> None:
    """LangChain wraps a provider's block that it has no type for."""
    inner = mapping(block.get("value"), "value")
    if inner.get("type"):
        add_content(draft, [inner])
    else:
        draft.pass_over()


_READERS: dict[str, Callable[[Draft, Record], None]] = {
    **dict.fromkeys("tool_use tool-call tool_call tool_call_chunk invalid_tool_call function_call".split(), _ask),
    **dict.fromkeys("tool_result tool-result tool_call_response server_tool_call_response".split(), _answer),
    **dict.fromkeys(("document", "search_result", "text-plain"), _attach),
    "server_tool_call": _ask_server,
    "non_standard": _unwrap,
}
