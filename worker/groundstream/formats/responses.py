"""OpenAI Responses. One assistant turn spans several items."""

from dataclasses import replace

from groundstream.formats.access import Record, call, mappings, peek, rfc_3339, text, unknown_part
from groundstream.formats.drafts import Draft
from groundstream.formats.joining import conversation_of
from groundstream.formats.logprobs import read_tokens
from groundstream.formats.tools import read_tools
from groundstream.transcripts import Conversation

_UNSPOKEN = (
    "reasoning reasoning_deadline current_time_reminder configuration_update compaction_trigger additional_tools "
    "mcp_list_tools mcp_approval_request mcp_approval_response program"
).split()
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
    is_held = any(request.get(key) for key in ("previous_response_id", "conversation", "prompt"))
    is_held |= any(item.get("type") in _HELD for item in earlier)
    conversation = conversation_of(
        _drafts([*instructions, *earlier]) + _drafts(later), read_tools(declared or None), is_held
    )
    return replace(conversation, time=rfc_3339(response.get("created_at")))


def _drafts(items: list[Record]) -> list[Draft]:
    drafts: list[Draft] = []
    for item in items:
        kind = text(item.get("type") or "message")
        if kind in _UNSPOKEN or kind in _HELD:
            continue
        role = item.get("role") if kind == "message" else "tool" if kind.endswith("_output") else "assistant"
        if not (role == "assistant" and drafts and drafts[-1].role == "assistant"):
            drafts.append(Draft.by(role))
        _add(drafts[-1], kind, item)
    return drafts


def _add(draft: Draft, kind: str, item: Record) -> None:
    if kind == "message":
        content = item.get("content")
        for part in [{"type": "text", "text": content}] if isinstance(content, str) else mappings(content, "content"):
            if part.get("type") in ("input_image", "input_file", "input_audio"):
                draft.show_media()
            elif "text" in part or "refusal" in part:
                draft.say(text(part.get("text", part.get("refusal"))))
                draft.tokens += read_tokens(part.get("logprobs"))
            else:
                raise unknown_part(part.get("type"))
    elif kind in ("function_call", "custom_tool_call"):
        is_custom = kind == "custom_tool_call"
        draft.ask(
            call(item.get("call_id"), item.get("name"), item.get("input" if is_custom else "arguments"), is_custom)
        )
    elif kind.endswith("_output"):
        draft.answer(call(item.get("call_id"), "", None), item.get("output", item.get("result", item.get("tools"))))
    elif kind.endswith("_call") and item.get("call_id"):
        # A built-in tool that the caller runs, such as a shell.
        draft.ask(call(item["call_id"], kind.removesuffix("_call"), item.get("action") or item.get("operation"), True))
    elif kind.endswith("_call"):
        key = next((key for key in _HOSTED_RESULTS if item.get(key) is not None), None)
        draft.hides_evidence |= key is None
        if key:
            asked = call(item.get("id"), item.get("name") or kind.removesuffix("_call"), item.get("arguments"))
            draft.answer(asked, item[key], key == "error")
    else:
        raise unknown_part(kind)
