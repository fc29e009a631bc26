"""Anthropic Messages."""

from typing import Any

from groundstream.formats.access import Record, call, mappings, peek, text, unknown_part
from groundstream.formats.drafts import Draft
from groundstream.formats.joining import conversation_of
from groundstream.formats.tools import read_tools
from groundstream.transcripts import Call, Conversation

_UNSPOKEN = ("thinking", "redacted_thinking", "container_upload", "fallback", "mcp_tool_listing")
_OWN_BLOCKS = ("tool_use", "tool_result", "thinking", "redacted_thinking", "image", "document", "search_result")


def is_anthropic(request: Record, response: Record) -> bool:
    kinds = (text(block.get("type")) for m in peek(request.get("messages")) for block in peek(m.get("content")))
    is_reply = response.get("type") == "message" or "stop_reason" in response
    has_system = "messages" in request and "system" in request and "choices" not in response
    has_chat_roles = any(m.get("role") == "tool" or m.get("tool_calls") for m in peek(request.get("messages")))
    return is_reply or (not has_chat_roles and (has_system or any(kind.endswith(_OWN_BLOCKS) for kind in kinds)))


def read_anthropic(request: Record, response: Record) -> Conversation:
    drafts = [_draft("system", request["system"])] if request.get("system") else []
    drafts += [_draft(m.get("role"), m.get("content")) for m in mappings(request.get("messages"), "messages")]
    drafts += [_draft("assistant", response["content"])] if "content" in response else []
    # An MCP server's tools are not named in the request, so the whole set is unknown.
    return conversation_of(drafts, None if request.get("mcp_servers") else read_tools(request.get("tools")))


def _draft(role: Any, content: Any) -> Draft:
    draft = Draft.by(role)
    hosted: dict[str, Call] = {}
    for block in [{"type": "text", "text": content}] if isinstance(content, str) else mappings(content, "content"):
        kind, answered = text(block.get("type")), text(block.get("tool_use_id"))
        if kind == "text":
            draft.say(text(block.get("text")), continues=True)
        elif kind == "tool_use":
            draft.ask(call(block.get("id"), block.get("name"), block.get("input")))
        elif kind.endswith("_tool_use"):
            hosted[text(block.get("id"))] = call(block.get("id"), block.get("name"), block.get("input"))
        elif kind.endswith("tool_result"):
            pages = peek(block.get("content"))
            is_sealed = any("encrypted_content" in page for page in pages)
            draft.hides_evidence |= is_sealed
            result = [page | {"encrypted_content": None} for page in pages] if is_sealed else block.get("content")
            draft.answer(hosted.get(answered) or call(answered, "", None), result, block.get("is_error") is True)
        elif kind in ("document", "search_result"):
            draft.answer(call(None, block.get("title") or kind, None), [block], is_document=True)
        elif kind == "compaction":
            draft.hides_evidence = True
        elif kind == "image":
            draft.show_media()
        elif kind not in _UNSPOKEN:
            raise unknown_part(kind)
    return draft
