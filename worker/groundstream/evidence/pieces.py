"""The evidence for a turn: everything before it that the assistant did not write."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from groundstream.answer.structure import Answer
from groundstream.evidence.cache import ContextCache, cache_key
from groundstream.evidence.normalize import Normalized
from groundstream.transcripts import UNREAD_MEDIA, Call, Transcript, Turn

PieceKind = Literal["result", "source", "user", "system"]

_MASK = r"(?:redacted|filtered|masked|omitted|scrubbed|withheld|hidden|removed)"
_PLACEHOLDER = re.compile(
    rf"[\[<(*_]+[^\[\]<>]{{0,40}}{_MASK}[^\[\]<>]{{0,60}}[\]>)*_]+|redacted(?:[-_ ]by[-_ ]\w+)?|\*{{3,}}|█+",
    re.IGNORECASE,
)


def is_placeholder(value: object) -> bool:
    """Whether a logger put this in place of the real text."""
    return (
        isinstance(value, str)
        and len(value) < 120
        and value.lstrip()[:1] in "[<(*_█rR"
        and bool(_PLACEHOLDER.fullmatch(value.strip()))
    )


@dataclass(frozen=True, slots=True)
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
        return bool(self.content.facts) and all(is_placeholder(fact.value) for fact in self.content.facts)


@dataclass(frozen=True, slots=True)
class Exhibit:
    """One turn laid out for the detectors."""

    turn: Turn
    answer: Answer
    evidence: tuple[Piece, ...]


def gap_in_evidence(exhibit: Exhibit) -> str | None:
    """Why no tool result or source can be read, where that is so."""
    retrieved = [piece for piece in exhibit.evidence if piece.is_retrieved]
    if any(not piece.is_redacted for piece in retrieved):
        return None
    if exhibit.turn.transcript.conversation.held_by_provider:
        return "the evidence is held by the provider"
    return (
        "the evidence is redacted or is not text"
        if retrieved
        else "there is no tool result or source to check the answer against"
    )


def hidden_evidence(exhibit: Exhibit) -> str | None:
    """Why some of what the agent saw cannot be read, where that is so."""
    if exhibit.turn.transcript.conversation.held_by_provider:
        return "part of the evidence is held by the provider"
    for piece in exhibit.evidence:
        if any(fact.value == UNREAD_MEDIA for fact in piece.content.facts):
            return "part of the evidence cannot be read: an image, a recording, a file or a block of an unknown type"
        if piece.is_redacted or (
            piece.is_retrieved and any(is_placeholder(fact.value) for fact in piece.content.facts)
        ):
            return "part of the evidence is redacted"
    return None


def gather(turns: Sequence[Turn], cache: ContextCache) -> list[Exhibit]:
    """Lay out a batch of turns, with one visit to the cache."""
    transcripts = {id(turn.transcript): turn.transcript for turn in turns}
    texts: dict[str, str] = {}
    keys: dict[int, list[str]] = {}
    for identity, transcript in transcripts.items():
        own = [text for _, _, text, _ in _entries(transcript)]
        keys[identity] = [cache_key(transcript.tenant, text) for text in own]
        texts.update(zip(keys[identity], own, strict=True))
    contents = cache.fetch(texts)
    pieces = {identity: list(_pieces(transcripts[identity], keys[identity], contents)) for identity in transcripts}
    return [
        Exhibit(
            turn,
            Answer(turn.answer, turn.transcript.sources),
            tuple(p for p in pieces[id(turn.transcript)] if p.position < turn.index),
        )
        for turn in turns
    ]


def _entries(transcript: Transcript) -> Iterator[tuple[PieceKind, str, str, int]]:
    for name, text in transcript.sources.items():
        yield "source", name, text, -1
    for position, message in enumerate(transcript.conversation.messages):
        if message.role == "tool":
            yield "result", message.source, message.text, position
        elif message.role != "assistant" and message.text:
            yield message.role, message.role, message.text, position


def _pieces(transcript: Transcript, keys: list[str], contents: dict[str, Normalized]) -> Iterator[Piece]:
    for key, (kind, source, _, position) in zip(keys, _entries(transcript), strict=True):
        if kind == "result":
            message = transcript.conversation.messages[position]
            yield Piece(key, kind, source, contents[key], position, message.call, message.is_error)
        else:
            yield Piece(key, kind, source, contents[key], position)
