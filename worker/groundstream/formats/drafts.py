"""Collect the blocks of one provider message into the messages that the pipeline reads."""

from dataclasses import dataclass, field
from typing import Any

from groundstream.errors import RecordError
from groundstream.formats.results import read_result
from groundstream.transcripts import UNREAD_MEDIA, Call, Message, Role, Token

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "tool", "function"), "user"),
    **dict.fromkeys(("assistant", "model", "ai"), "assistant"),
}


@dataclass
class Draft:
    role: Role
    tokens: list[Token] = field(default_factory=list)
    # Set when a tool that the provider ran gave results that the record lacks.
    hides_evidence: bool = False
    # The calls that the provider ran itself, by id.
    hosted: dict[str | None, Call] = field(default_factory=dict)
    # Evidence that stands beside the conversation, such as the time of day.
    notes: list[str] = field(default_factory=list)
    _texts: list[str] = field(default_factory=list)
    _calls: list[Call] = field(default_factory=list)
    _results: list[Message] = field(default_factory=list)
    _continues: bool = False

    @classmethod
    def by(cls, role: Any) -> "Draft":
        if not isinstance(role, str) or role.lower() not in _ROLES:
            raise RecordError("unknown_format", f"a message has the unknown role {str(role)[:40]!r}")
        return cls(_ROLES[role.lower()])

    @classmethod
    def aside(cls, note: str) -> "Draft":
        return cls("system", notes=[note])

    @classmethod
    def unread(cls) -> "Draft":
        return cls.aside(UNREAD_MEDIA)

    @property
    def has_results(self) -> bool:
        return bool(self._results)

    @property
    def is_empty(self) -> bool:
        return not (self._texts or self._calls or self._results or self.notes or self.hides_evidence)

    def note(self, text: str) -> None:
        self.notes.append(text)

    def pass_over(self) -> None:
        """A block that cannot be read may have been evidence."""
        if UNREAD_MEDIA not in self.notes:
            self.note(UNREAD_MEDIA)

    def say(self, text: str, continues: bool = False) -> None:
        """Some providers cut an answer into blocks in mid-sentence, so each block `continues` the last."""
        if text:
            joins = continues and self._continues and self.role == "assistant"
            self._texts.append(text if joins or not self._texts else f"\n{text}")
            self._continues = True

    def show_media(self) -> None:
        if self.role != "assistant":
            self.say(UNREAD_MEDIA)

    def ask(self, call: Call) -> None:
        self._calls.append(call)
        self._continues = False

    def ask_only(self, calls: list[Call]) -> None:
        """Where a message lists its calls apart, those among its blocks are repeats."""
        self._calls = calls or self._calls

    def answer(self, call: Call, content: Any, is_error: bool = False, is_document: bool = False) -> None:
        text, failed = read_result(content)
        # In the assistant's own message, the provider ran the tool and no call waits for the result.
        source = (call.id or call.name or "provider") if self.role == "assistant" or is_document else ""
        self._results.append(Message("tool", text, source=source, call=call, is_error=is_error or failed))
        self._continues = False

    def messages(self) -> list[Message]:
        """Results come first, since they are evidence for the text beside them."""
        is_aside = bool(self.notes or self.hides_evidence) and self.role != "assistant"
        if (self._results or is_aside) and not self._texts and not self._calls:
            return self._results
        return [*self._results, Message(self.role, "".join(self._texts), tuple(self._calls), tokens=tuple(self.tokens))]
