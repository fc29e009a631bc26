"""Refuse a message whose words stand under a key that no format defines, as a mistyped `content` does."""

from difflib import SequenceMatcher
from functools import lru_cache

from groundstream.errors import RecordError
from groundstream.formats.access import Record

_OTHER_NAMES = frozenset("text message body value parts output response answer result data".split())
_ALIKE = 0.7


@lru_cache(maxsize=256)
def _may_mean_content(name: str) -> bool:
    return name in _OTHER_NAMES or SequenceMatcher(None, name, "content").ratio() > _ALIKE


def refuse_misplaced_text(message: Record) -> None:
    if message.get("content") not in (None, "", []):
        return
    for key, value in message.items():
        if value and _may_mean_content(key[:20].lower()):
            raise RecordError("unknown_format", f"a message has no `content`, but has {key[:40]!r}, which is not read")
