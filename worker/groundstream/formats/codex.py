"""Codex's session files, whose lines wrap Responses items, and what `codex exec --json` prints."""

from dataclasses import replace

from groundstream.formats.access import Record, mapping, peek, rfc_3339, text
from groundstream.formats.joining import conversation_of
from groundstream.formats.log_lines import GAP, Event, is_event, marks_a_gap
from groundstream.formats.responses import item_drafts
from groundstream.transcripts import Conversation

_THREAD = "codex"
_WRAPPERS = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_UNSPOKEN = ("reasoning", "todo_list", "error", "ghost_snapshot")


def codex_event(line: Record) -> Event | None:
    kind = line["type"] if is_event(line) else ""
    if not (kind.startswith(("thread.", "turn.", "item.")) or (kind in _WRAPPERS and "payload" in line)):
        return None
    body = line.get("payload") or line.get("item")
    own = body if isinstance(body, dict) else {}
    if kind in ("session_meta", "thread.started", "compacted"):
        return Event(_THREAD, line if kind == "compacted" else None, "restart")
    if kind == "turn.started":
        return Event(_THREAD, line, "prompt")
    if kind not in ("response_item", "item.completed") or own.get("type") in _UNSPOKEN:
        return Event(_THREAD, None)
    is_reply = own.get("role") == "assistant" or text(own.get("type")).endswith(("_call", "agent_message"))
    return Event(_THREAD, line, "prompt" if own.get("role") == "user" else "reply" if is_reply else "other")


def read_codex(lines: list[Record]) -> Conversation:
    items: list[Record] = []
    time = None
    for line in lines:
        event = codex_event(line)
        # The printed form leaves the prompt out.
        if marks_a_gap(line) or line.get("type") == "turn.started":
            items.append(GAP)
        elif event and event.kept:
            body = mapping(line.get("payload") or line.get("item"), "payload")
            if line["type"] == "compacted":
                items = peek(body.get("replacement_history")) or [{"role": "system", "content": body.get("message")}]
            else:
                items += [body] if line["type"] == "response_item" else _as_items(body)
            time = line.get("timestamp") if event.part == "reply" else time
    conversation = conversation_of(item_drafts(items), None, has_own_metadata=True)
    return replace(conversation, time=rfc_3339(time), agent="codex")


def _as_items(printed: Record) -> list[Record]:
    kind = printed.get("type")
    if kind == "agent_message":
        return [{"role": "assistant", "content": text(printed.get("text"))}]
    if kind == "command_execution":
        name, arguments = "shell", {"command": printed.get("command")}
        result = f"{text(printed.get('aggregated_output'))}\nExit code: {printed.get('exit_code')}"
    elif kind == "mcp_tool_call":
        name, arguments = text(printed.get("tool")), printed.get("arguments") or {}
        result = printed.get("result") or printed.get("error") or ""
    elif kind == "file_change":
        name, arguments, result = "apply_patch", {}, text({key: printed.get(key) for key in ("changes", "status")})
    else:
        return [GAP]
    named = {"call_id": printed.get("id")}
    return [
        named | {"type": "function_call", "name": name, "arguments": arguments},
        named | {"type": "function_call_output", "output": result, "is_error": printed.get("status") == "failed"},
    ]
