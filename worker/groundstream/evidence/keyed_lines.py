"""Give keys to text that a tool printed as `key: value` lines, as YAML, headers and many commands do."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from groundstream.evidence.normalize import Fact

_LINE = re.compile(r"(?:- )?([A-Za-z][\w.-]*(?: [\w.-]+){0,2}) ?(?::(?: +|$)|= ?)(.{0,120})")
_ERROR = re.compile(r"\w*(?:error|exception)|traceback|failed|fatal", re.IGNORECASE)
_CONSTANTS = {"true": True, "false": False, "null": None}
_MIN_LINES = 3
_MAX_VALUE_WORDS = 6


def with_keys(facts: Sequence[Fact]) -> list[Fact]:
    """The same facts, where each such line has a path: its record, the heading above it, and its key."""
    matches = [_keyed(fact) for fact in facts]
    keyed = Counter(fact.document for fact, match in zip(facts, matches, strict=True) if match and match[2])
    lines = Counter(fact.document for fact in facts) if keyed else keyed
    found, keys = list(facts), set[str]()
    record, heading, seen = 0, "", list[str]()
    for i, (fact, match) in enumerate(zip(facts, matches, strict=True)):
        if not match or keyed[fact.document] < max(_MIN_LINES, lines[fact.document] / 2):
            continue
        key, text = match[1], match[2].strip("\"'")
        if not match[2]:
            record, heading, seen = record + 1, key, []
            continue
        # A record's first key opens the next one. Any other that repeats lists one more value.
        if seen and key == seen[0] != seen[-1]:
            record, seen = record + 1, []
        keys = keys if seen else set()
        repeat = _tag(len(seen)) if key in keys else ""
        seen.append(key)
        keys.add(key)
        value: Any = _CONSTANTS.get(text.lower(), text)
        found[i] = Fact(fact.document, (heading + _tag(record), key + repeat), value)
    return found


def _keyed(fact: Fact) -> re.Match[str] | None:
    match = _LINE.fullmatch(fact.value) if fact.path is None else None
    return match if match and match[2].count(" ") < _MAX_VALUE_WORDS and not _ERROR.match(match[1]) else None


def _tag(record: int) -> str:
    """Marks that tell records apart and hold no word. An index would make the lines count as a list."""
    return f"{record:b}".replace("0", "-").replace("1", "+")
