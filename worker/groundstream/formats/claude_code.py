"""Claude Code's session files, and what it prints with `--output-format stream-json`. Each line is one event."""

from dataclasses import replace

from groundstream.formats.access import Record, either, mapping, peek, rfc_3339, text
from groundstream.formats.blocks import add_content
from groundstream.formats.drafts import Draft
from groundstream.formats.joining import conversation_of
from groundstream.formats.log_lines import Event, is_event, marks_a_gap
from groundstream.formats.mixed import is_message
from groundstream.transcripts import Conversation

# The rest of a line is bookkeeping, or repeats the result.
_READ_KEYS = ("type", "message", "rendered", "timestamp", "sessionId", "session_id", "isMeta", "isCompactSummary")
_ATTACHED_KEYS = ("content", "snippet", "prompt", "date")


def claude_event(line: Record) -> Event | None:
    if not is_event(line) or not line.keys() & {"sessionId", "session_id", "leafUuid", "messageId"} or is_message(line):
        return None
    # A subagent has a conversation of its own.
    helper = line.get("parent_tool_use_id") or line.get("agentId") or line.get("isSidechain") or ""
    thread = f"{text(either(line, 'sessionId'))}/{helper}".removesuffix("/")
    kind, message = line["type"], line.get("message") if isinstance(line.get("message"), dict) else None
    kept = {key: line[key] for key in _READ_KEYS if key in line}
    if kind == "assistant" and message and message.get("model") != "<synthetic>":
        return Event(thread, kept, "reply")
    if kind == "user" and message:
        is_result = any(block.get("type") == "tool_result" for block in peek(message.get("content")))
        return Event(thread, kept, "other" if is_result or line.get("isMeta") else "prompt")
    if kind == "attachment" and (shown := line.get("rendered") or _attached(line.get("attachment"))):
        return Event(thread, kept | {"rendered": shown})
    return Event(thread, None, "restart" if line.get("subtype") == "compact_boundary" else "other")


def read_claude_code(lines: list[Record]) -> Conversation:
    drafts: list[Draft] = []
    time, has_prompt = None, False
    for line in lines:
        event = claude_event(line)
        if marks_a_gap(line):
            drafts.append(Draft.unread())
        elif not event or not event.kept:
            continue
        elif line["type"] == "attachment":
            drafts.append(Draft.aside("\n".join(text(own.get("content")) for own in peek(event.kept["rendered"]))))
        else:
            # Each block of a reply has a line of its own.
            if not (event.part == "reply" and drafts and drafts[-1].role == "assistant"):
                drafts.append(
                    Draft.by("system" if line.get("isMeta") or line.get("isCompactSummary") else line["type"])
                )
            add_content(drafts[-1], mapping(line["message"], "message").get("content"))
            time = line.get("timestamp") if event.part == "reply" else time
            has_prompt |= event.part == "prompt"
    # The printed form leaves the prompt out.
    conversation = conversation_of(drafts if has_prompt else [Draft.unread(), *drafts], None, has_own_metadata=True)
    return replace(conversation, time=rfc_3339(time), agent="claude-code")


def _attached(attachment: object) -> list[Record]:
    """What was attached, where the line does not say how the model was shown it."""
    own = attachment if isinstance(attachment, dict) else {}
    return [{"content": own[key]} for key in _ATTACHED_KEYS if own.get(key)]
