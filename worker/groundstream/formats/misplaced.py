"""Refuse a message whose words stand under a key that no format defines, as a mistyped `content` does."""

from difflib import SequenceMatcher

from groundstream.errors import RecordError
from groundstream.formats.access import Record

_OTHER_NAMES = frozenset("text message body value parts output response answer result data".split())
_ALIKE = 0.7


def refuse_misplaced_text(message: Record) -> None:
    if message.get("content") not in (None, "", []):
        return
    for key, value in message.items():
        name = key[:20].lower()
        if value and (name in _OTHER_NAMES or SequenceMatcher(None, name, "content").ratio() > _ALIKE):
            raise RecordError("unknown_format", f"a message has no `content`, but has {key[:40]!r}, which is not read")
