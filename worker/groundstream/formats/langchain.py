"""LangChain and LangGraph dumps: flat messages, `{type, data}`, and `{lc, id, kwargs}`."""

from groundstream.formats.access import Record, call, mapping, mappings, peek, text
from groundstream.formats.blocks import add_content
from groundstream.formats.drafts import Draft
from groundstream.formats.joining import conversation_of
from groundstream.formats.logprobs import read_tokens
from groundstream.formats.misplaced import refuse_misplaced_text
from groundstream.formats.results import as_blocks
from groundstream.formats.tools import read_tools
from groundstream.transcripts import Conversation

_KINDS = ("human", "ai", "system", "tool", "function", "chat")


def is_langchain(request: Record, response: Record) -> bool:
    messages = peek(state_of(request).get("messages"))
    return bool(messages) and not response and all(map(is_langchain_message, messages))


def is_langchain_message(message: Record) -> bool:
    if "lc" in message or ("role" not in message and _kind(message) in _KINDS):
        return True
    # Tracing tools give it a role, and leave the rest as it is.
    has_own_calls = any("args" in entry for entry in peek(message.get("tool_calls")))
    return "role" in message and (has_own_calls or "additional_kwargs" in message or message["role"] in ("human", "ai"))


def read_langchain(request: Record, _response: Record) -> Conversation:
    state = state_of(request)
    drafts = [langchain_draft(message) for message in mappings(state.get("messages"), "messages")]
    return conversation_of(drafts, read_tools(request.get("tools")), has_own_metadata=state is not request)


def state_of(record: Record) -> Record:
    """A LangGraph snapshot keeps its messages under `values`, and a checkpoint under `channel_values`."""
    state = record.get("values") or record.get("channel_values")
    return state if isinstance(state, dict) and "messages" in state else record


def _kind(message: Record) -> str:
    path = message.get("id")
    name = path[-1] if "lc" in message and isinstance(path, list) and path else message.get("type")
    return text(name).removesuffix("Chunk").removesuffix("Message").lower()


def langchain_draft(message: Record) -> Draft:
    kind, body = _kind(message), mapping(message.get("kwargs") or message.get("data") or message, "messages")
    refuse_misplaced_text(body)
    draft = Draft.by(body.get("role") or kind)
    if kind in ("tool", "function") or body.get("role") == "tool":
        # `artifact` never reaches the model, so it is no evidence.
        asked = call(body.get("tool_call_id"), body.get("name"), None)
        draft.answer(asked, as_blocks(body.get("content")), body.get("status") == "error")
        return draft
    add_content(draft, body.get("content"), continues=True)
    parsed = [entry for key in ("tool_calls", "invalid_tool_calls") for entry in mappings(body.get(key), key)]
    extra = mapping(body.get("additional_kwargs"), "additional_kwargs")
    calls = []
    # `additional_kwargs` repeats the calls, and is their only place in old dumps.
    for entry in parsed or peek(extra.get("tool_calls")) or peek([extra.get("function_call")]):
        own = mapping(entry.get("function"), "function") or entry
        calls.append(call(entry.get("id"), own.get("name"), own.get("args", own.get("arguments"))))
    draft.ask_only(calls)
    draft.tokens = read_tokens(mapping(body.get("response_metadata"), "response_metadata").get("logprobs"))
    return draft
