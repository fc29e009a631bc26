"""Recognise a record's shape and read it into transcripts."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import orjson
from pydantic import ValidationError

from groundstream.errors import RecordError
from groundstream.formats.access import Record, mapping, opened, peek, rfc_3339
from groundstream.formats.agents_sdk import agents_steps, is_agents_span
from groundstream.formats.anthropic import is_anthropic, read_anthropic
from groundstream.formats.bedrock import is_bedrock, read_bedrock
from groundstream.formats.chat import is_chat, read_chat
from groundstream.formats.claude_code import claude_event, read_claude_code
from groundstream.formats.codex import codex_event, read_codex
from groundstream.formats.decoding import as_text, decode
from groundstream.formats.envelope import Envelope, first_problem
from groundstream.formats.flat import is_flat, read_flat
from groundstream.formats.frames import frame_size, holds_json
from groundstream.formats.gemini import is_gemini, read_gemini
from groundstream.formats.langchain import is_langchain, read_langchain
from groundstream.formats.langfuse import is_langfuse, langfuse_steps
from groundstream.formats.langsmith import is_langsmith, langsmith_steps
from groundstream.formats.litellm import is_litellm, is_silent_call, litellm_exchange
from groundstream.formats.mixed import is_message, is_mixed, read_mixed
from groundstream.formats.otel import is_span, read_span
from groundstream.formats.otlp import PROTOBUF_OPENING, flattened, from_protobuf, is_export, spans_of
from groundstream.formats.responses import is_responses, read_responses
from groundstream.formats.steps import Part, Step, parts_of
from groundstream.settings import Limits
from groundstream.transcripts import Conversation, Transcript

# Each takes a request and its response. The first that recognises them reads them.
READERS: list[tuple[Callable[[Record, Record], bool], Callable[[Record, Record], Conversation]]] = [
    (is_langchain, read_langchain),
    (is_mixed, read_mixed),
    (is_responses, read_responses),
    (is_gemini, read_gemini),
    (is_bedrock, read_bedrock),
    (is_anthropic, read_anthropic),
    (is_chat, read_chat),
    (is_flat, read_flat),
]
# Each gives the steps of a trace.
TRACERS: list[tuple[Callable[[Record], bool], Callable[[Record], Iterable[Step]]]] = [
    (is_agents_span, agents_steps),
    (is_langsmith, langsmith_steps),
    (is_langfuse, langfuse_steps),
]
# Each reads the lines of a log as one conversation.
LOGS: list[tuple[Callable[[Record], object], Callable[[list[Record]], Conversation]]] = [
    (claude_event, read_claude_code),
    (codex_event, read_codex),
]
_LINES_TO_KNOW_A_LOG = 5
_DEFAULT_LIMITS = Limits()


@dataclass
class Contents:
    """What one record holds. Only a trace's export can hold more than one thing."""

    transcripts: list[Transcript] = field(default_factory=list)
    # Why the first unreadable part could not be read.
    error: RecordError | None = None
    skipped_spans: int = 0

    def whole(self) -> list[Transcript]:
        if self.error:
            raise self.error
        return self.transcripts


def read_record(
    payload: bytes, default_id: str, default_time: str | None = None, limits: Limits = _DEFAULT_LIMITS
) -> list[Transcript]:
    """The transcripts in one record. Raises `RecordError` with the cause unless all of it can be read."""
    return read_value(decode_record(payload, limits), default_id, default_time, limits)


def read_value(
    record: Any, default_id: str, default_time: str | None = None, limits: Limits = _DEFAULT_LIMITS
) -> list[Transcript]:
    return read_contents(record, default_id, default_time, limits).whole()


def decode_record(payload: bytes, limits: Limits) -> Any:
    frame = frame_size(payload)
    if frame and not holds_json(payload):
        raise RecordError(
            "invalid_json", "the record is in a Schema Registry frame and is not JSON; set --schema-registry-url"
        )
    try:
        return decode(payload[frame:], limits)
    except RecordError as error:
        if error.code != "too_large" and payload.startswith(PROTOBUF_OPENING) and (export := from_protobuf(payload)):
            return export
        raise


def read_contents(record: Any, default_id: str, default_time: str | None, limits: Limits) -> Contents:
    if is_conversation(record):
        record = {"messages": record}
    elif peek(record) and all(map(_is_traced, record)):
        record = {"data": record}
    if not isinstance(record, dict):
        raise RecordError("unknown_format", f"a transcript is a JSON object, not {_json_kind(record)}")
    digest = hashlib.sha256(orjson.dumps(record, option=orjson.OPT_SORT_KEYS)).hexdigest()
    try:
        parts = _parts(record)
    except RecursionError as error:
        raise _refusal(error, "") from None
    contents = Contents()
    for number, read in enumerate(parts):
        try:
            if conversation := read():
                transcript = _transcript(record, conversation, digest, default_id, default_time)
                contents.transcripts.append(_checked(transcript, limits))
            else:
                contents.skipped_spans += 1
        except (RecordError, ValidationError, RecursionError) as error:
            contents.error = contents.error or _refusal(error, f"span {number}: " if len(parts) > 1 else "")
    if len(contents.transcripts) > 1:
        contents.transcripts = [replace(own, id=f"{own.id}-{index}") for index, own in enumerate(contents.transcripts)]
    return contents


def is_conversation(value: Any) -> bool:
    """Whether this is an array of one conversation's messages or log lines, and so one record and not several."""
    items = peek(value)
    return bool(items) and (bool(_log_reader(items)) or any(map(is_message, items))) and not any(map(_is_whole, items))


def _is_whole(item: Record) -> bool:
    return bool(item.keys() & {"messages", "answer", "conversations", "request"}) or _is_traced(item)


def _is_traced(item: Any) -> bool:
    return isinstance(item, dict) and (is_span(item) or any(recognises(item) for recognises, _ in TRACERS))


def _log_reader(lines: list[Record]) -> Callable[[list[Record]], Conversation] | None:
    return next((read for line in lines[:_LINES_TO_KNOW_A_LOG] for is_own, read in LOGS if is_own(line)), None)


def _parts(record: Record) -> list[Part]:
    if is_export(record):
        return [partial(read_span, span) for span in spans_of(record)]
    # A page from a tracing tool's API.
    page = peek(record.get("data") or record.get("runs")) if not record.keys() & {"answer", "messages"} else []
    items = page if page and all(map(_is_traced, page)) else [record]
    steps = [step for item in items for recognises, read in TRACERS if recognises(item) for step in read(item)]
    spans: list[Part] = [partial(read_span, flattened(item)) for item in items if not steps and is_span(item)]
    return [*parts_of(steps), *spans] or [partial(_read_body, record)]


def _read_body(record: Record) -> Conversation | None:
    if read_log := _log_reader(lines := peek(record.get("messages"))):
        return read_log(lines)
    if _log_reader([record]) or is_message(record):
        raise RecordError(
            "unknown_format",
            "the record is one message or one line of a log; send the conversation as one array, "
            "or its file with `groundstream produce`",
        )
    if is_litellm(record):
        if is_silent_call(record):
            return None
        conversation = _read_exchange(*litellm_exchange(record))
        return replace(conversation, time=rfc_3339(record.get("startTime")) or conversation.time, has_own_metadata=True)
    if "request" in record and not ("messages" in record or "answer" in record):
        request, response = (mapping(opened(record.get(key), key), key) for key in ("request", "response"))
        if _is_embedding(response):
            return None
        if "response" in record and (not response or response.get("error")):
            raise RecordError("no_assistant_turn", "the logged call has no reply: its `response` is empty or an error")
        conversation = _read_exchange(request, response)
        if response and conversation.messages and conversation.messages[-1].role != "assistant":
            raise RecordError("no_assistant_turn", "the logged call's `response` holds no assistant message")
        return conversation
    response = reply if isinstance(reply := record.get("response"), dict) else {}
    return None if _is_embedding(response or record) else _read_exchange(record, response)


def _is_embedding(response: Record) -> bool:
    if response.keys() & {"answer", "output", "messages", "choices"}:
        return False
    return any(own.keys() & {"embedding", "embeddings"} for own in (response, *peek(response.get("data"))[:1]))


def _read_exchange(request: Record, response: Record) -> Conversation:
    for recognises, read in READERS:
        if recognises(request, response):
            return read(request, response)
    keys = ", ".join(repr(key[:40]) for key in [*request, *response][:20]) or "none"
    raise RecordError("unknown_format", f"expected `answer`, `messages` or a provider's log; the keys found are {keys}")


def _transcript(
    record: Record, conversation: Conversation, digest: str, default_id: str, time: str | None
) -> Transcript:
    # A native record's own metadata may hold personal data.
    envelope = Envelope.model_validate(record | {"metadata": None} if conversation.has_own_metadata else record)
    return Transcript(
        id=envelope.id or default_id,
        digest=digest,
        conversation=conversation,
        time=envelope.time or conversation.time or time,
        tenant=envelope.tenant,
        agent=envelope.agent or conversation.agent,
        metadata=envelope.metadata or {},
        sources={name: as_text(text) for name, text in (envelope.sources or {}).items()},
        all_turns=envelope.turns == "all",
        citations=tuple(cited if isinstance(cited, str) else cited.id for cited in envelope.citations or ()),
        signals=tuple(envelope.signals or ()),
    )


def _checked(transcript: Transcript, limits: Limits) -> Transcript:
    count = len(transcript.conversation.messages)
    if count > limits.max_messages:
        raise RecordError("too_large", f"the transcript has {count:,} messages; the limit is {limits.max_messages:,}")
    turns = transcript.turns()
    if not turns:
        raise RecordError("no_assistant_turn", "the transcript has no `answer` and no assistant message")
    longest = max(len(turn.answer) for turn in turns)
    if longest > limits.max_answer_chars:
        raise RecordError(
            "too_large", f"an answer has {longest:,} characters; the limit is {limits.max_answer_chars:,}"
        )
    return transcript


def _refusal(error: Exception, place: str) -> RecordError:
    if isinstance(error, RecordError):
        return RecordError(error.code, place + error.message)
    if isinstance(error, ValidationError):
        return RecordError("unknown_format", place + first_problem(error))
    return RecordError("too_deep", f"{place}JSON inside a string nests too deeply")


def _json_kind(value: Any) -> str:
    kinds: dict[type, str] = {list: "an array", str: "a string", bool: "a boolean", type(None): "null"}
    return kinds.get(type(value), "a number")
