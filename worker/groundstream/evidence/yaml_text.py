"""Read a tool result that is YAML. Much prose parses as YAML too, so whatever is doubtful stays text."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml

_MAX_CHARS = 200_000
_MAX_DEPTH = 50
_MIN_LEAVES = 3
_OPENING = re.compile(r"\s*(?:---\n)?(?:- )*[^\W\d][^\n:]{0,40}:[ \n]")
# Lines that are each a key and its value are read well enough as text, and are cited whole.
_LIST_OR_FOLD = re.compile(r"^ *+(?:- |(?![\w. -]{1,40}:(?: |$))\S)", re.MULTILINE)
_KEY = re.compile(r"[^\s*]+(?: [^\s*]+){0,3}")
# A failure that a tool printed is read as text.
_FAILURE = re.compile(r"\w*(?:error|exception)|traceback|fatal", re.IGNORECASE)
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

Pairs = list[tuple[str, Any]]


def from_yaml(text: str, mapping: Callable[[Pairs], Any], plain: Callable[[str], Any]) -> Any:
    """None where it is not YAML. `mapping` makes an object of its members, and `plain` reads an unquoted scalar."""
    if len(text) > _MAX_CHARS or text.count("\n") < _MIN_LEAVES - 1 or not _OPENING.match(text):
        return None
    if _FAILURE.match(text.lstrip()) or not _LIST_OR_FOLD.search(text):
        return None
    reader = _Reader(yaml.parse(text, _LOADER), mapping, plain)
    try:
        value = reader.document()
    except (yaml.YAMLError, ValueError):
        return None
    # What follows a `#` would be lost as a comment.
    return value if reader.leaves >= _MIN_LEAVES and reader.hashes == text.count("#") else None


class _Reader:
    """Works on the parser's events, so that no alias is expanded, no tag is run and the depth is bounded."""

    def __init__(self, events: Iterator[Any], mapping: Callable[[Pairs], Any], plain: Callable[[str], Any]) -> None:
        self._events, self._mapping, self._plain = events, mapping, plain
        self.leaves = self.hashes = 0

    def document(self) -> Any:
        *_, first = (next(self._events) for _ in range(3))
        value = self._value(first, 0)
        *_, last = (next(self._events) for _ in range(2))
        if not isinstance(last, yaml.StreamEndEvent):
            raise ValueError("several documents")
        return value

    def _value(self, event: Any, depth: int) -> Any:
        if event.anchor or event.tag or depth > _MAX_DEPTH:
            raise ValueError("an alias, a tag or too deep a nest")
        if isinstance(event, yaml.ScalarEvent):
            self.leaves += 1
            self.hashes += event.value.count("#")
            return event.value if event.style else self._plain(event.value)
        is_list = isinstance(event, yaml.SequenceStartEvent)
        items: list[Any] = []
        while not isinstance(inner := next(self._events), yaml.CollectionEndEvent):
            items.append(self._value(inner, depth + 1) if is_list else self._member(inner, depth))
        if not is_list and len({key for key, _ in items}) < len(items):
            raise ValueError("records that follow each other with no list around them")
        return items if is_list else self._mapping(items)

    def _member(self, key: Any, depth: int) -> tuple[str, Any]:
        if not isinstance(key, yaml.ScalarEvent) or key.anchor or not (depth > 1 or _KEY.fullmatch(key.value)):
            raise ValueError("a sentence before a colon")
        self.hashes += key.value.count("#")
        return key.value, self._value(next(self._events), depth + 1)
