"""A conversation as every reader hands it to the pipeline."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from groundstream.events import SpanType, Trace

Role = Literal["system", "user", "assistant", "tool"]

# Stands for an image, a recording or a file, none of which can be read.
UNREAD_MEDIA = "[media omitted]"


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str = ""
    parameters: dict[str, Any] | None = None


# This and `Message` are never changed. Frozen, they would take far longer to make, and each turn repeats its history.
@dataclass(slots=True, unsafe_hash=True)
class Call:
    id: str | None
    name: str
    arguments: str
    is_free_text: bool = False

    def parsed(self) -> dict[str, Any] | None:
        """None where the arguments are not a JSON object. Some providers write no arguments as an empty string."""
        try:
            value = json.loads(self.arguments.strip() or "{}")
        except (ValueError, RecursionError):
            return None
        return value if isinstance(value, dict) else None


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    # Its own and its rivals', as far as the provider gave them.
    logprobs: tuple[float, ...]


@dataclass(slots=True, unsafe_hash=True)
class Message:
    role: Role
    text: str = ""
    calls: tuple[Call, ...] = ()
    # The rest describe a tool result: its name in verdicts, the call that it answers, and whether that failed.
    source: str = ""
    call: Call | None = None
    is_error: bool = False
    tokens: tuple[Token, ...] = ()


@dataclass(frozen=True, slots=True)
class Conversation:
    messages: tuple[Message, ...]
    # None means that the tools are unknown, so none can be called missing.
    tools: tuple[Tool, ...] | None = None
    held_by_provider: bool = False
    # What the format itself says of the record.
    time: str | None = None
    agent: str | None = None
    trace: Trace | None = None
    has_own_metadata: bool = False


@dataclass(frozen=True, slots=True)
class LabelledSpan:
    start: int
    end: int
    type: SpanType


@dataclass(frozen=True, slots=True)
class Transcript:
    id: str
    digest: str
    conversation: Conversation
    time: str | None = None
    tenant: str | None = None
    agent: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)
    all_turns: bool = False
    # The ids of citations that are kept outside the answer, and the names of the user's own signals.
    citations: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()

    def turns(self) -> list["Turn"]:
        """The assistant turns to check, in order."""
        found = [i for i, message in enumerate(self.conversation.messages) if message.role == "assistant"]
        return [Turn(self, i) for i in (found if self.all_turns else found[-1:])]


@dataclass(frozen=True, slots=True)
class Turn:
    transcript: Transcript
    index: int

    @property
    def message(self) -> Message:
        return self.transcript.conversation.messages[self.index]

    @property
    def answer(self) -> str:
        return self.message.text

    @property
    def history(self) -> tuple[Message, ...]:
        return self.transcript.conversation.messages[: self.index]

    @property
    def tools(self) -> tuple[Tool, ...] | None:
        return self.transcript.conversation.tools

    @property
    def follows_result(self) -> bool:
        return self.index > 0 and self.transcript.conversation.messages[self.index - 1].role == "tool"

    def answering(self, answer: str) -> "Turn":
        """The same turn with another answer."""
        return self._in(messages=(*self.history, replace(self.message, text=answer)))

    def after(self, history: tuple[Message, ...]) -> "Turn":
        """The same turn, after as many other messages."""
        return self._in(messages=(*history, self.message))

    def declaring(self, tools: tuple[Tool, ...]) -> "Turn":
        return self._in(tools=tools)

    def _in(self, **changes: Any) -> "Turn":
        conversation = replace(self.transcript.conversation, **changes)
        return Turn(replace(self.transcript, conversation=conversation), self.index)
