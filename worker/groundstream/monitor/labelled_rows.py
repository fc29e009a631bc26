"""One marked turn as a row to fit on."""

from typing import Any

from groundstream.events import Mark
from groundstream.formats.labels import Labels
from groundstream.monitor.readings import digest
from groundstream.transcripts import Message, Turn


def labelled_row(turn: Turn, mark: Mark, record: Any) -> dict[str, Any]:
    """Labels speak of a row's last turn. So the record stays as it came only if this turn is its last."""
    transcript = turn.transcript
    if isinstance(record, dict) and turn.index == transcript.turns()[-1].index:
        row = {name: value for name, value in record.items() if name not in Labels.model_fields and name != "turns"}
    else:
        row = _as_chat(turn)
    group = record.get("group") if isinstance(record, dict) else None
    labels: dict[str, Any] = {"hallucinated": mark.label != "false_alarm", "group": group or _opening_digest(turn)}
    if mark.label == "false_alarm":
        labels["spans"] = []
    elif mark.label == "true_catch" and mark.spans:
        labels["spans"] = [span.to_dict() for span in mark.spans]
    elif mark.label == "true_catch" and mark.patterns:
        labels["fault"] = mark.patterns[0].type
    return row | labels | {"mark": {"label": mark.label, "verdict_id": mark.verdict_id, "time": mark.time}}


def _opening_digest(turn: Turn) -> str:
    """The turns of one conversation share it, whatever their records' ids."""
    first = {message.role: message.text for message in reversed(turn.history)}
    transcript = turn.transcript
    return digest(transcript.tenant, transcript.agent, first.get("user"), first.get("tool") or transcript.sources)


def _as_chat(turn: Turn) -> dict[str, Any]:
    transcript = turn.transcript
    tools = turn.tools and [
        {"name": own.name, "description": own.description, "parameters": own.parameters} for own in turn.tools
    ]
    row = {
        "id": transcript.id,
        "time": transcript.time,
        "tenant": transcript.tenant,
        "agent": transcript.agent,
        "messages": [_chat_message(own) for own in (*turn.history, turn.message)],
        "tools": tools,
        "sources": transcript.sources or None,
        "citations": transcript.citations or None,
    }
    return {name: value for name, value in row.items() if value is not None}


def _chat_message(message: Message) -> dict[str, Any]:
    written: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.role == "tool":
        written |= {"tool_call_id": message.source, "name": message.call and message.call.name}
        if message.is_error:
            # The chat shape has no flag for a failure, and an MCP reply has.
            written["content"] = {"content": [{"type": "text", "text": message.text}], "isError": True}
    if message.calls:
        written["tool_calls"] = [
            {"id": own.id, "custom": {"name": own.name, "input": own.arguments}}
            if own.is_free_text
            else {"id": own.id, "function": {"name": own.name, "arguments": own.arguments}}
            for own in message.calls
        ]
    return written
