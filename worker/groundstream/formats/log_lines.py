"""One line of a log in which a conversation spans many."""

from typing import Literal, NamedTuple

from groundstream.formats.access import Record
from groundstream.transcripts import UNREAD_MEDIA

# Stands for a line that could not be read.
GAP = {"role": "system", "content": UNREAD_MEDIA}
_RECORD_KEYS = frozenset("answer output context query messages conversations request input attributes".split())


class Event(NamedTuple):
    # `session`, or `session/helper` for a subagent. Empty for a line that names no conversation.
    thread: str
    # As much of the line as its reader needs, and None for bookkeeping.
    kept: Record | None
    # After a restart, the model no longer sees what came before.
    part: Literal["prompt", "reply", "restart", "other"] = "other"


def is_event(line: Record) -> bool:
    kind = line.get("type")
    return isinstance(kind, str) and not kind.isupper() and _RECORD_KEYS.isdisjoint(line)


def marks_a_gap(line: Record) -> bool:
    return line == GAP
