"""Join each tool result to the call that it answers."""

from collections.abc import Iterable
from dataclasses import replace

from groundstream.transcripts import Call, Message


def join_results(messages: Iterable[Message]) -> tuple[Message, ...]:
    """Readers put the id and name that a result gives in its `call`. Join by id, then by name, then by order."""
    joined: list[Message] = []
    unanswered: list[Call] = []
    for position, message in enumerate(messages):
        if message.calls:
            follows_calls = bool(joined) and joined[-1].role == "assistant"
            unanswered = [*(unanswered if follows_calls else ()), *message.calls]
        if message.role == "tool":
            given = message.call or Call(None, "", "")
            call = _take_call(unanswered, given) or given
            message = replace(message, call=call, source=given.id or call.id or call.name or f"messages[{position}]")
        joined.append(message)
    return tuple(joined)


def _take_call(unanswered: list[Call], given: Call) -> Call | None:
    if not unanswered:
        return None
    by_id = next((i for i, call in enumerate(unanswered) if given.id and call.id == given.id), None)
    if by_id is None:
        return unanswered.pop(next((i for i, call in enumerate(unanswered) if call.name == given.name), 0))
    return unanswered.pop(by_id)
