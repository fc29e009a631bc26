"""Make a conversation of a reader's messages, with each tool result joined to the call that it answers."""

from collections.abc import Iterable

from groundstream.formats.drafts import Draft
from groundstream.formats.text_calls import declared_in_text, with_text_calls
from groundstream.transcripts import Call, Conversation, Message, Tool


def conversation_of(
    drafts: Iterable[Draft | Message],
    tools: tuple[Tool, ...] | None,
    is_held: bool = False,
    has_own_metadata: bool = False,
) -> Conversation:
    messages: list[Message] = []
    for draft in drafts:
        if isinstance(draft, Message):
            messages += with_text_calls(draft) if "<tool_" in draft.text else (draft,)
            continue
        is_held = is_held or draft.hides_evidence
        # Notes go ahead of the latest results, so that the answer still follows those.
        at = len(messages)
        while draft.notes and at and messages[at - 1].role == "tool":
            at -= 1
        messages[at:at] = [Message("system", note) for note in draft.notes]
        messages += [read for message in draft.messages() for read in with_text_calls(message)]
    tools = declared_in_text(messages) if tools is None else tools
    return Conversation(join_results(messages), tools, is_held, has_own_metadata=has_own_metadata)


def join_results(messages: Iterable[Message]) -> tuple[Message, ...]:
    """Readers put the id and name that a result gives in its `call`. Join by id, then by name, then by order."""
    joined: list[Message] = []
    unanswered: list[Call] = []
    for position, message in enumerate(messages):
        if message.calls:
            follows_calls = bool(joined) and joined[-1].role == "assistant"
            unanswered = [*(unanswered if follows_calls else ()), *message.calls]
        if message.role == "tool" and not message.source:
            given = message.call or Call(None, "", "")
            call = _take_call(unanswered, given) or given
            source = given.id or call.id or call.name or f"messages[{position}]"
            message = Message("tool", message.text, message.calls, source, call, message.is_error, message.tokens)
        joined.append(message)
    return tuple(joined)


def _take_call(unanswered: list[Call], given: Call) -> Call | None:
    if len(unanswered) < 2:
        return unanswered.pop() if unanswered else None
    by_id = next((i for i, call in enumerate(unanswered) if given.id and call.id == given.id), None)
    if by_id is None:
        return unanswered.pop(next((i for i, call in enumerate(unanswered) if call.name == given.name), 0))
    return unanswered.pop(by_id)
