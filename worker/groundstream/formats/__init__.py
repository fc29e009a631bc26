"""Recognise a record's shape and read it into transcripts."""

import hashlib
from collections.abc import Callable
from typing import Any

import orjson
from pydantic import ValidationError

from groundstream.errors import RecordError
from groundstream.formats.chat import is_chat, read_chat
from groundstream.formats.decoding import as_text, decode
from groundstream.formats.envelope import Envelope
from groundstream.formats.flat import is_flat, read_flat
from groundstream.settings import Limits
from groundstream.transcripts import Conversation, Transcript

Record = dict[str, Any]

# The first shape that recognises a record reads it.
READERS: list[tuple[Callable[[Record], bool], Callable[[Record], Conversation]]] = [
    (is_chat, read_chat),
    (is_flat, read_flat),
]
_DEFAULT_LIMITS = Limits()


def read_record(
    payload: bytes, default_id: str, default_time: str | None = None, limits: Limits = _DEFAULT_LIMITS
) -> list[Transcript]:
    """The transcripts in one record. Raises `RecordError` with the cause where there are none."""
    return read_value(decode(payload, limits), default_id, default_time, limits)


def read_value(
    record: Any, default_id: str, default_time: str | None = None, limits: Limits = _DEFAULT_LIMITS
) -> list[Transcript]:
    if not isinstance(record, dict):
        raise RecordError("unknown_format", f"a transcript is a JSON object, not {_json_kind(record)}")
    try:
        conversation = _read_body(record)
        envelope = Envelope.model_validate(record)
    except ValidationError as error:
        raise RecordError("unknown_format", first_problem(error)) from None
    transcript = Transcript(
        id=envelope.id or default_id,
        digest=hashlib.sha256(orjson.dumps(record, option=orjson.OPT_SORT_KEYS)).hexdigest(),
        conversation=conversation,
        time=envelope.time or default_time,
        tenant=envelope.tenant,
        agent=envelope.agent,
        metadata=envelope.metadata or {},
        sources={name: as_text(text) for name, text in (envelope.sources or {}).items()},
        all_turns=envelope.turns == "all",
    )
    _check(transcript, limits)
    return [transcript]


def first_problem(error: ValidationError) -> str:
    """The field and the rule that it breaks, without the value: that is the user's text."""
    problem = error.errors(include_input=False)[0]
    field = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in problem["loc"]).lstrip(".")
    return f"field `{field[:200]}`: {problem['msg'].removeprefix('Value error, ')}"


def _read_body(record: Record) -> Conversation:
    for recognises, read in READERS:
        if recognises(record):
            return read(record)
    keys = ", ".join(repr(key[:40]) for key in list(record)[:20]) or "none"
    raise RecordError("unknown_format", f"expected `answer` or `messages`; the keys found are {keys}")


def _check(transcript: Transcript, limits: Limits) -> None:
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


def _json_kind(value: Any) -> str:
    kinds: dict[type, str] = {list: "an array", str: "a string", bool: "a boolean", type(None): "null"}
    return kinds.get(type(value), "a number")
