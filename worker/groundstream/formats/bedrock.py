"""Amazon Bedrock Converse. A block's key gives its kind."""

from typing import Any

from groundstream.formats.access import Record, call, mapping, mappings, peek, text
from groundstream.formats.drafts import Draft
from groundstream.formats.joining import conversation_of
from groundstream.formats.results import read_result
from groundstream.formats.tools import read_tools
from groundstream.transcripts import UNREAD_MEDIA, Conversation

_TOOL_CHANGES = {"toolAddition", "toolRemoval"}
_MEDIA = {"image", "document", "video", "audio"}


def is_bedrock(request: Record, response: Record) -> bool:
    blocks = (block for message in peek(request.get("messages")) for block in peek(message.get("content")))
    has_own_blocks = any(block.keys() & {"toolUse", "toolResult", "reasoningContent"} for block in blocks)
    return "stopReason" in response or ("messages" in request and "toolConfig" in request) or has_own_blocks


def has_bedrock_blocks(message: Record) -> bool:
    keys = {"toolUse", "toolResult", "reasoningContent", *_MEDIA}
    return any("type" not in block and block.keys() & keys for block in peek(message.get("content")))


def read_bedrock(request: Record, response: Record) -> Conversation:
    reply = mapping(mapping(response.get("output"), "output").get("message"), "output.message")
    drafts = [bedrock_draft("system", request["system"])] if request.get("system") else []
    for message in [*mappings(request.get("messages"), "messages"), *([reply] if reply else [])]:
        drafts.append(bedrock_draft(message.get("role"), message.get("content")))
    declared = mapping(request.get("toolConfig"), "toolConfig").get("tools")
    blocks = (block for message in peek(request.get("messages")) for block in peek(message.get("content")))
    # Where the tools change along the way, those of any one turn are unknown.
    return conversation_of(
        drafts, None if any(block.keys() & _TOOL_CHANGES for block in blocks) else read_tools(declared)
    )


def bedrock_draft(role: Any, content: Any) -> Draft:
    draft = Draft.by(role)
    for block in mappings(content, "content"):
        if "text" in block:
            draft.say(text(block["text"]), continues=True)
        elif use := mapping(block.get("toolUse"), "toolUse"):
            if use.get("type") != "server_tool_use":
                draft.ask(call(use.get("toolUseId"), use.get("name"), use.get("input")))
        elif result := mapping(block.get("toolResult"), "toolResult"):
            parts = [read_result(_result_part(part)) for part in mappings(result.get("content"), "toolResult.content")]
            failed = result.get("status") == "error" or any(failed for _, failed in parts)
            draft.answer(call(result.get("toolUseId"), "", None), "\n".join(part for part, _ in parts), failed)
        elif cited := mapping(block.get("citationsContent"), "citationsContent"):
            for part in mappings(cited.get("content"), "citationsContent.content"):
                draft.say(text(part.get("text")), continues=True)
        elif guarded := mapping(block.get("guardContent"), "guardContent"):
            draft.say(text(mapping(guarded.get("text"), "guardContent.text").get("text", UNREAD_MEDIA)))
        elif "searchResult" in block:
            draft.answer(call(None, "search_result", None), block["searchResult"], is_document=True)
        elif block.keys() & _MEDIA:
            draft.show_media()
        elif not block.keys() & {"reasoningContent", "cachePoint", *_TOOL_CHANGES}:
            draft.pass_over()
    return draft


def _result_part(part: Record) -> Any:
    return UNREAD_MEDIA if part.keys() & _MEDIA else part.get("json", part.get("text", part))
