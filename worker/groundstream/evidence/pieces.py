"""The evidence for a turn: everything before it that the assistant did not write."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal

from groundstream.answer.structure import Answer
from groundstream.evidence.cache import ContextCache, cache_key
from groundstream.evidence.normalize import Normalized
from groundstream.evidence.placeholders import is_placeholder as is_placeholder
from groundstream.transcripts import UNREAD_MEDIA, Call, Transcript, Turn

PieceKind = Literal["result", "source", "user", "system"]


# A frozen dataclass takes far longer to make, and every turn makes one for each message before it.
@dataclass(slots=True, unsafe_hash=True)
class Piece:
    key: str
    kind: PieceKind
    source: str
    content: Normalized
    # How many messages come before this one. Sources precede every message.
    position: int
    call: Call | None = None
    is_error: bool = False

    @property
    def is_retrieved(self) -> bool:
        return self.kind in ("result", "source")

    @property
    def is_redacted(self) -> bool:
        return 0 < len(self.content.placeholders) == len(self.content.facts)


@dataclass(frozen=True, slots=True)
class Exhibit:
    """One turn laid out for the detectors."""

    turn: Turn
    answer: Answer
    evidence: tuple[Piece, ...]


def gap_in_evidence(exhibit: Exhibit) -> str | None:
    """Why no tool result or source can be read, where that is so."""
    if any(piece.is_retrieved and not piece.is_redacted for piece in exhibit.evidence):
        return None
    if exhibit.turn.transcript.conversation.held_by_provider:
        return "the evidence is held by the provider"
    return (
        "the evidence is redacted or is not text"
        if any(piece.is_retrieved for piece in exhibit.evidence)
        else "there is no tool result or source to check the answer against"
    )


def hidden_evidence(exhibit: Exhibit) -> str | None:
    """Why some of what the agent saw cannot be read, where that is so."""
    if exhibit.turn.transcript.conversation.held_by_provider:
        return "part of the evidence is held by the provider"
    for piece in [piece for piece in exhibit.evidence if piece.content.placeholders]:
        if UNREAD_MEDIA in piece.content.placeholders:
            return "part of the evidence cannot be read: an image, a recording, a file or a block of an unknown type"
        if piece.is_redacted or piece.is_retrieved:
            return "part of the evidence is redacted"
    return None


def gather(turns: Sequence[Turn], cache: ContextCache) -> list[Exhibit]:
    """Lay out a batch of turns, with one visit to the cache."""
    transcripts = {id(turn.transcript): turn.transcript for turn in turns}
    entries = {identity: list(_entries(transcript)) for identity, transcript in transcripts.items()}
    contents = cache.fetch({key: text for own in entries.values() for key, text, *_ in own})
    pieces = {
        identity: tuple([Piece(key, kind, source, contents[key], *rest) for key, _, kind, source, rest in own])
        for identity, own in entries.items()
    }
    exhibits = []
    for turn in turns:
        own = pieces[id(turn.transcript)]
        count = bisect_left(own, turn.index, key=attrgetter("position"))
        exhibits.append(Exhibit(turn, Answer(turn.answer, turn.transcript.sources), own[:count]))
    return exhibits


def _entries(transcript: Transcript) -> Iterator[tuple[str, str, PieceKind, str, tuple[int, Call | None, bool]]]:
    """Each piece's key and text, then its other fields."""
    tenant = transcript.tenant
    for name, text in transcript.sources.items():
        yield cache_key(tenant, text), text, "source", name, (-1, None, False)
    for position, message in enumerate(transcript.conversation.messages):
        role, text = message.role, message.text
        if role == "tool":
            yield cache_key(tenant, text), text, "result", message.source, (position, message.call, message.is_error)
        elif role != "assistant" and text:
            yield cache_key(tenant, text), text, role, role, (position, None, False)
