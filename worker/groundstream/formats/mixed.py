"""A list of messages in any framework's dialect, or in several, with a reply in any provider's form."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import groupby
from typing import Any

from groundstream.errors import RecordError
from groundstream.formats.access import Record, either, mapping, mappings, opened, peek, rfc_3339, text
from groundstream.formats.bedrock import bedrock_draft, has_bedrock_blocks
from groundstream.formats.chat import chat_drafts
from groundstream.formats.drafts import Draft
from groundstream.formats.gemini import gemini_draft
from groundstream.formats.joining import conversation_of
from groundstream.formats.langchain import is_langchain_message, langchain_draft, state_of
from groundstream.formats.plain import is_plain
from groundstream.formats.pydantic_ai import is_pydantic_message, pydantic_drafts
from groundstream.formats.responses import is_held_by_provider, item_drafts
from groundstream.formats.sharegpt import chatml_messages, is_sharegpt_message, sharegpt_drafts
from groundstream.formats.tools import read_tools
from groundstream.formats.vercel import ui_drafts
from groundstream.transcripts import Conversation

Reader = Callable[[list[Record]], Iterable[Draft]]
_ITEM_ENDINGS = ("_call", "_output", "_call_result", "reasoning", "item_reference", "compaction", "_reminder", "_tools")
_REPLY_KEYS = ("response", "answer", "output", "completion")


def is_message(value: Any) -> bool:
    """Whether this is one message of a conversation, and no record in its own right."""
    if not isinstance(value, dict) or value.keys() & {"messages", "answer", "context", "conversations", "request"}:
        return False
    is_item = text(value.get("type")).endswith(_ITEM_ENDINGS) and ("output" not in value or either(value, "callId"))
    has_role = "role" in value and "query" not in value and "output" not in value
    is_langchain = is_langchain_message(value) and value.keys() & {"content", "kwargs", "data"}
    return bool(has_role or is_item or is_langchain or is_pydantic_message(value) or is_sharegpt_message(value))


def is_mixed(request: Record, response: Record) -> bool:
    """Whether no one provider's reader could read all of it."""
    if not (messages := peek(_messages(request))):
        return bool(request.get("input")) and "choices" in response
    readers = set(map(_reader, messages))
    if request.get("messages") is None:
        return not request.keys() & {"answer", "output", "context"}
    is_bedrock = _bedrock_drafts in readers and readers <= {chat_drafts, _bedrock_drafts}
    has_foreign_reply = "candidates" in response or isinstance(response.get("output"), list) or is_message(response)
    if has_foreign_reply and response.get("type") != "message":
        return True
    if is_bedrock and "choices" not in response:
        return False
    return readers != {chat_drafts} or bool(_reply_beside(request))


def read_mixed(request: Record, response: Record) -> Conversation:
    has_reply = bool(response) or "choices" in request
    return read_with_reply(request, _required(response or request) if has_reply else _reply_beside(request))


def read_logged(given: Any, reply: Any, tools: Any = None) -> Conversation:
    """One call's input and output, as a tracing tool keeps them: bodies, messages or text, perhaps as JSON strings."""
    given, reply = _opened(given), _opened(reply, only_if=_is_structured_reply)
    if isinstance(given, dict) and given.keys() & {"messages", "input", "contents", "prompt", "prompts"}:
        request = given
    else:
        request = {"input": [given] if is_message(given) else given}
    listed: Any = next(
        (own for key in ("messages", "input", "contents", "prompt", "prompts") if (own := request.get(key))), []
    )
    # LangChain logs a batch of one.
    listed = listed[0] if isinstance(listed, list) and len(listed) == 1 and isinstance(listed[0], list) else listed
    is_listed = isinstance(listed, list) and all(map(is_message, listed))
    messages = listed if is_listed else [{"role": "user", "content": text(listed)}]
    replies = _required(reply)
    # A graph's output is its whole state, the input included.
    is_state = isinstance(reply, dict) and "messages" in reply and next(iter(_drafts(replies[:1]))).role != "assistant"
    declared = [message["content"] for message in messages if _declares_tool(message)]
    messages = [] if is_state else [message for message in messages if not _declares_tool(message)]
    return read_with_reply(
        request | {"messages": messages, "tools": request.get("tools") or tools or declared or None}, replies
    )


def read_with_reply(request: Record, reply: list[Record]) -> Conversation:
    system = request.get("system") or request.get("instructions")
    opening = [{"role": "system", "content": system}] if system else []
    listed = _messages(request) or request.get("input")
    earlier = [{"role": "user", "content": listed}] if isinstance(listed, str) else mappings(listed, "messages")
    declared = opened(request.get("tools") or None, "tools") if request.get("tools") != [] else []
    tools = read_tools(request.get("functions") if declared is None else declared)
    drafts = [*_drafts([*opening, *earlier]), *_drafts(reply)]
    is_snapshot = state_of(request) is not request
    conversation = conversation_of(drafts, tools, is_held_by_provider(request | {"prompt": None}), is_snapshot)
    timed = (message.get("timestamp") or message.get("createdAt") for message in (reply or earlier)[-1:])
    return replace(conversation, time=rfc_3339(next(timed, None)))


def _messages(request: Record) -> Any:
    listed = state_of(request).get("messages") or request.get("conversations") or request.get("conversation")
    return listed if isinstance(listed, list) else chatml_messages(request.get("text"))


def _reply_beside(request: Record) -> list[Record]:
    """Where the messages stop short of the answer, an earlier turn must not be checked in its place."""
    reply = next((request[key] for key in _REPLY_KEYS if isinstance(request.get(key), str) and request[key]), None)
    if reply is None or any(draft.role == "assistant" for draft in _drafts(peek(_messages(request))[-1:])):
        return []
    return _replies(reply)


def _required(reply: Any) -> list[Record]:
    found = _replies(reply)
    if not any(draft.role == "assistant" for draft in _drafts(found)):
        raise RecordError("no_assistant_turn", "the logged call has no reply: its output is empty or an error")
    return found


def _replies(reply: Any) -> list[Record]:
    """The messages of a reply. Of several choices, the first."""
    if isinstance(reply, list) and reply and all(map(_is_structured_reply, reply)):
        return [message for item in reply for message in _replies(item)]
    if is_message(reply):
        return [reply]
    if not isinstance(reply, dict):
        is_blocks = isinstance(reply, list) and all("type" in block for block in peek(reply)) and peek(reply)
        return [{"role": "assistant", "content": reply if is_blocks else text(reply)}] if reply else []
    if choices := reply.get("choices") or reply.get("generations") or reply.get("candidates"):
        first = choices[0] if isinstance(choices, list) else None
        choice = mapping(first[0] if isinstance(first, list) and first else first, "choices[0]")
        said = choice.get("message") or choice.get("content") or choice.get("text")
        if isinstance(said, dict) and not is_langchain_message(said):
            return [{"role": "model" if "parts" in said else "assistant", "logprobs": choice.get("logprobs")} | said]
        return _replies(said)
    if reply.get("error") or reply.keys() & {"choices", "generations", "candidates"}:
        return []
    if reply.get("tool_calls"):
        return [{"role": "assistant"} | reply]
    key = next((key for key in ("messages", "message", "content", "text", *_REPLY_KEYS) if reply.get(key)), None)
    if _is_structured_reply(reply) or (key and len(reply) <= 2):
        return _replies(reply[key]) if key else []
    return _replies(text(reply)) if any(reply.values()) else []


def _is_structured_reply(value: Any) -> bool:
    """Any other JSON is an answer that the model wrote as JSON."""
    if isinstance(value, list):
        return bool(value) and all(_is_structured_reply(item) or "type" in item for item in peek(value) or [{}])
    if not isinstance(value, dict):
        return isinstance(value, str)
    is_body = value.keys() & {"choices", "generations", "candidates", "messages", "stopReason", "tool_calls", "usage"}
    return bool(is_body) or is_message(value) or value.get("object") == "response"


def _opened(value: Any, only_if: Callable[[Any], bool] = lambda _: True) -> Any:
    if not isinstance(value, str) or not value.lstrip().startswith(('{"', "[{", "[[", '"', "{\n", "[\n")):
        return value
    try:
        inner = opened(value, "input or output")
    except RecordError:
        # Text may open like JSON, but a list of messages that was cut short must not pass for text.
        if '"role"' in value or '"kwargs"' in value:
            raise
        return value
    return _opened(inner, only_if) if only_if(inner) else value


def _declares_tool(message: Record) -> bool:
    """Langfuse lists a LangChain model's tools as messages."""
    content = message.get("content")
    is_declaration = isinstance(content, dict) and content.keys() & {"function", "input_schema", "parameters"}
    return message.get("role") == "tool" and bool(is_declaration) and not message.get("tool_call_id")


def _drafts(messages: list[Record]) -> list[Draft]:
    return [draft for read, run in groupby(messages, _reader) for draft in read(list(run))]


def _reader(message: Record) -> Reader:
    if is_plain(message):
        return chat_drafts
    if is_pydantic_message(message):
        return pydantic_drafts
    if is_sharegpt_message(message):
        return sharegpt_drafts
    if is_langchain_message(message):
        return _langchain_drafts
    if parts := peek(message.get("parts")):
        return _ui_drafts if any("type" in part for part in parts) else _gemini_drafts
    if has_bedrock_blocks(message):
        return _bedrock_drafts
    is_spoken_item = any(part.get("type") == "output_text" for part in peek(message.get("content")))
    return item_drafts if ("role" not in message and "type" in message) or is_spoken_item else chat_drafts


def _langchain_drafts(messages: list[Record]) -> Iterable[Draft]:
    return map(langchain_draft, messages)


def _ui_drafts(messages: list[Record]) -> Iterable[Draft]:
    return (draft for message in messages for draft in ui_drafts(message))


def _gemini_drafts(messages: list[Record]) -> Iterable[Draft]:
    return (gemini_draft(message.get("role"), message) for message in messages)


def _bedrock_drafts(messages: list[Record]) -> Iterable[Draft]:
    return (bedrock_draft(message.get("role"), message["content"]) for message in messages)
