"""The steps of a trace, as tracing tools export them. Each call to a model is one transcript."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from groundstream.events import Trace
from groundstream.formats.access import call, rfc_3339, text
from groundstream.formats.mixed import read_logged
from groundstream.formats.results import read_result
from groundstream.transcripts import Conversation, Message

# Reads one part of a record. It gives None for a part in which no model speaks.
Part = Callable[[], Conversation | None]


@dataclass(frozen=True, slots=True)
class Step:
    kind: Literal["model", "tool", "other"]
    input: Any
    output: Any
    name: Any
    trace_id: Any
    span_id: Any
    started: Any
    tools: Any = None
    agent: Any = None
    is_error: bool = False


def parts_of(steps: Iterable[Step]) -> Iterator[Part]:
    ran: dict[str, list[Step]] = {}
    for step in sorted(steps, key=lambda step: text(step.started)):
        earlier = ran.setdefault(text(step.trace_id), [])
        yield partial(_read, step, earlier, len(earlier))
        if step.kind == "tool":
            earlier.append(step)


def traced(conversation: Conversation, trace_id: Any, span_id: Any, started: Any, agent: Any) -> Conversation:
    trace, span = (text(own).removeprefix("0x")[:64] for own in (trace_id, span_id))
    return replace(
        conversation,
        time=rfc_3339(started),
        agent=text(agent) or None,
        trace=Trace(trace_id=trace, span_id=span) if trace else None,
        has_own_metadata=True,
    )


def _read(step: Step, ran: list[Step], count: int) -> Conversation | None:
    if step.kind != "model":
        return None
    conversation = read_logged(step.input, step.output, step.tools)
    *history, reply = conversation.messages
    # A step traced by hand often logs the question alone, and the results stand in the steps before it.
    if not any(message.role == "tool" for message in history):
        conversation = replace(conversation, messages=(*history, *map(_result, ran[:count]), reply))
    return traced(conversation, step.trace_id, step.span_id, step.started, step.agent)


def _result(step: Step) -> Message:
    result, failed = read_result(step.output)
    asked = call(step.span_id, step.name, step.input)
    return Message("tool", result, source=asked.id or asked.name, call=asked, is_error=step.is_error or failed)
