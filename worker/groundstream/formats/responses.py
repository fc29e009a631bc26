"""OpenAI Responses. One assistant turn spans several items."""

from dataclasses import replace
from typing import Any

from groundstream.formats.access import Record, call, either, mappings, peek, rfc_3339, text
from groundstream.formats.blocks import add_content
from groundstream.formats.drafts import Draft
from groundstream.formats.joining import conversation_of
from groundstream.formats.misplaced import refuse_misplaced_text
from groundstream.formats.results import as_blocks, unsealed
from groundstream.formats.tools import read_tools
from groundstream.transcripts import UNREAD_MEDIA, Conversation

_UNSPOKEN = (
    "reasoning reasoning_deadline configuration_update compaction_trigger additional_tools "
    "mcp_list_tools mcp_approval_request mcp_approval_response program"
).split()
_RESULTS = ("_output", "_call_result")
_HELD = ("item_reference", "compaction")
# The members in which a tool that the provider ran may leave its results.
_HOSTED_RESULTS = ("output", "outputs", "results", "error")


def is_responses(request: Record, response: Record) -> bool:
    is_reply = response.get("object") == "response" or isinstance(response.get("output"), list)
    return is_reply or any("role" in item or "call_id" in item for item in peek(request.get("input")))


def read_responses(request: Record, response: Record) -> Conversation:
    given = request.get("input")
    earlier = [{"role": "user", "content": given}] if isinstance(given, str) else mappings(given, "input")
    instructions = [{"role": "system", "content": request["instructions"]}] if request.get("instructions") else []
    later = mappings(response.get("output", request.get("output")), "output")
    declared = [*mappings(request.get("tools"), "tools")]
    declared += [tool for item in earlier if item.get("type") == "additional_tools" for tool in peek(item.get("tools"))]
    drafts = item_drafts([*instructions, *earlier]) + item_drafts(later)
    conversation = conversation_of(drafts, read_tools(declared or None), is_held_by_provider(request))
    return replace(conversation, time=rfc_3339(response.get("created_at")))


def is_held_by_provider(request: Record) -> bool:
    conversation = request.get("conversation")
    is_stored = bool(conversation) and not isinstance(conversation, list)
    return is_stored or any(request.get(key) for key in ("previous_response_id", "prompt"))


def item_drafts(items: list[Record]) -> list[Draft]:
    drafts: list[Draft] = []
    for item in items:
        # A reference may be a bare id.
        kind = text(item.get("type") or ("item_reference" if item.keys() - {"type"} == {"id"} else "message"))
        if kind in _UNSPOKEN:
            continue
        is_speaking = bool(drafts) and drafts[-1].role == "assistant"
        if kind != "message" and not kind.endswith(("_call", *_RESULTS)):
            drafts += [] if is_speaking else [Draft("system")]
            _add_aside(drafts[-1], kind, item)
            continue
        role = item.get("role") if kind == "message" else "tool" if kind.endswith(_RESULTS) else "assistant"
        if not (role == "assistant" and is_speaking):
            drafts.append(Draft.by(role))
        _add(drafts[-1], kind, item)
    return drafts


def _add_aside(draft: Draft, kind: str, item: Record) -> None:
    if kind == "current_time_reminder":
        draft.note(f"The current time is {text(item.get('current_time'))}")
    elif kind in _HELD:
        draft.hides_evidence = True
    else:
        draft.pass_over()


def _result(item: Record) -> Any:
    result = item.get("output", item.get("result", item.get("tools")))
    if item["type"] == "video_read_call_output" and isinstance(result, dict):
        return UNREAD_MEDIA
    # The JavaScript Agents SDK writes one block, not a list.
    if item["type"] == "function_call_result" and isinstance(result, dict):
        return as_blocks([result])
    return as_blocks(result) if item["type"].startswith(("function", "custom")) else unsealed(result)


def _add(draft: Draft, kind: str, item: Record) -> None:
    if kind == "message":
        refuse_misplaced_text(item)
        add_content(draft, item.get("content"))
    elif kind in ("function_call", "custom_tool_call"):
        is_custom = kind == "custom_tool_call"
        draft.ask(
            call(either(item, "callId"), item.get("name"), item.get("input" if is_custom else "arguments"), is_custom)
        )
    elif kind.endswith(_RESULTS):
        draft.answer(call(either(item, "callId"), "", None), _result(item), item.get("is_error") is True)
    elif item.get("call_id"):
        # A built-in tool that the caller runs, such as a shell.
        draft.ask(call(item["call_id"], kind.removesuffix("_call"), item.get("action") or item.get("operation"), True))
    else:
        key = next((key for key in _HOSTED_RESULTS if item.get(key) is not None), None)
        draft.hides_evidence |= key is None
        if key:
            asked = call(item.get("id"), item.get("name") or kind.removesuffix("_call"), item.get("arguments"))
            draft.answer(asked, item[key], key == "error")
