"""Anthropic Messages."""

from typing import Any

from groundstream.formats.access import Record, mappings, peek, text
from groundstream.formats.blocks import TOOL_CHANGES, add_content
from groundstream.formats.drafts import Draft
from groundstream.formats.joining import conversation_of
from groundstream.formats.misplaced import refuse_misplaced_text
from groundstream.formats.tools import read_tools
from groundstream.transcripts import Conversation

_OWN_BLOCKS = ("tool_use", "tool_result", "thinking", "redacted_thinking", "image", "document", "search_result")


def is_anthropic(request: Record, response: Record) -> bool:
    kinds = (text(block.get("type")) for m in peek(request.get("messages")) for block in peek(m.get("content")))
    is_reply = response.get("type") == "message" or "stop_reason" in response
    has_system = "messages" in request and "system" in request
    has_chat_roles = any(m.get("role") == "tool" or m.get("tool_calls") for m in peek(request.get("messages")))
    is_chat = has_chat_roles or "choices" in response or "choices" in request
    return is_reply or (not is_chat and (has_system or any(kind.endswith(_OWN_BLOCKS) for kind in kinds)))


def read_anthropic(request: Record, response: Record) -> Conversation:
    messages = [{"role": "system", "content": request["system"]}] if request.get("system") else []
    messages += mappings(request.get("messages"), "messages")
    messages += [response | {"role": "assistant"}] if "content" in response else []
    blocks = [block for message in messages for block in peek(message.get("content"))]
    # An MCP server's tools are not named in the request, and those that change along the way are not known by turn.
    is_open = request.get("mcp_servers") or any(block.get("type") in TOOL_CHANGES for block in blocks)
    return conversation_of(map(_draft, messages), None if is_open else read_tools(_with_members(request, blocks)))


def _with_members(request: Record, blocks: list[Record]) -> Any:
    """A call names the toolset that it belongs to, so a member that is newer than our list is known too."""
    declared = request.get("tools")
    families = {text(tool.get("type")).partition("_toolset")[0] for tool in peek(declared)}
    members = [text(block.get("name")) for block in blocks if text(block.get("toolset_name")) in families - {""}]
    return [*declared, *members] if members and isinstance(declared, list) else declared


def _draft(message: Record) -> Draft:
    refuse_misplaced_text(message)
    draft = Draft.by(message.get("role"))
    add_content(draft, message.get("content"), continues=True)
    return draft
