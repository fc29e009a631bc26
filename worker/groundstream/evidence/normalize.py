"""Turn a tool result into compact passages for the models, and facts with paths for the checks."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

from groundstream.evidence.cleaning import without_control_codes, without_media
from groundstream.evidence.escapes import with_line_breaks
from groundstream.evidence.parsing import Members, SpelledNumber, documents, embedded
from groundstream.evidence.placeholders import is_placeholder
from groundstream.formats.decoding import valid_text
from groundstream.text.sentences import pieces, sentence_texts
from groundstream.transcripts import UNREAD_MEDIA

# Part of every cache key. Raise it whenever the output of `normalize` changes.
NORMALIZER_VERSION = 5
PASSAGE_BYTES = 400
_MAX_DEPTH = 200
_PLAIN_KEY = re.compile(r"[^\W\d]\w*")
_KEY_ESCAPES = {ord("\\"): "\\\\", ord("'"): "\\'"} | {code: f"\\u{code:04x}" for code in range(32)}
_CONSTANTS = {None: "null", True: "true", False: "false"}

Path = tuple[str | int, ...]


class Fact(NamedTuple):
    """A scalar or an empty container at a path, or one sentence of plain text, whose path is None."""

    document: int
    path: Path | None
    value: Any


# A named tuple's own constructor is written in Python.
_fact: Callable[[tuple[int, Path, Any]], Fact] = partial(tuple.__new__, Fact)


@dataclass(frozen=True, init=False)
class Normalized:
    # The result as it was returned.
    text: str
    facts: tuple[Fact, ...]
    # One per document: the text before its colon, such as `Stock API`.
    labels: tuple[str, ...]

    def __init__(
        self, passages: tuple[str, ...] | None, facts: tuple[Fact, ...], labels: tuple[str, ...], text: str = ""
    ) -> None:
        vars(self).update({} if passages is None else {"passages": passages}, text=text, facts=facts, labels=labels)

    @cached_property
    def passages(self) -> tuple[str, ...]:
        """Most turns need none, so the text is read again for them."""
        passages: list[str] = []
        for label, value, is_prose in _parts(_cleaned(self.text)[0]):
            passages += _packed("", sentence_texts(value), " ") if is_prose else _rendered(label, value)
        return tuple(passages)

    @cached_property
    def placeholders(self) -> list[str]:
        """The values that a logger or a reader put in place of the real ones."""
        return [value for _, _, value in self.facts if type(value) is str and is_placeholder(value)]


def normalize(text: str) -> Normalized:
    facts: list[Fact] = []
    labels: list[str] = []
    cleaned, has_media = _cleaned(text)
    for number, (label, value, is_prose) in enumerate(_parts(cleaned)):
        labels.append(label)
        if is_prose:
            facts += [Fact(number, None, part) for part in sentence_texts(value)]
        else:
            _add_facts(facts, number, (), value, {})
    if has_media and all(fact.value != UNREAD_MEDIA for fact in facts):
        # Only a fact of its own tells that part of the result is unread.
        facts.append(Fact(len(labels), None, UNREAD_MEDIA))
        labels.append("")
    return Normalized(None, tuple(facts), tuple(labels), text)


def _cleaned(text: str) -> tuple[str, bool]:
    return without_media(without_control_codes(text))


def _parts(text: str) -> Iterator[tuple[str, Any, bool]]:
    """Each document's label and value, and whether that is prose."""
    for document in documents(text):
        value = with_line_breaks(document.value) if document.is_text else _unwrapped(document.value, 0)
        yield document.label, value, isinstance(value, str) and (document.is_text or len(value) > PASSAGE_BYTES)


def json_path(path: Path) -> str:
    """RFC 9535 notation."""
    return "$" + "".join(map(_path_step, path))


def _path_step(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    return f".{step}" if _PLAIN_KEY.fullmatch(step) else f"['{step.translate(_KEY_ESCAPES)}']"


def _unwrapped(value: Any, depth: int) -> Any:
    """Open JSON that is held inside strings. Past the depth limit, what is left becomes one string."""
    if isinstance(value, str):
        inner = embedded(value) if depth < _MAX_DEPTH else None
        return valid_text(value) if inner is None else _unwrapped(inner, depth + 1)
    if not isinstance(value, list):
        return value
    if depth >= _MAX_DEPTH:
        return valid_text(" ".join(_leaves(value)))
    # In place, as a copy would double a large result's memory.
    is_object = isinstance(value, Members)
    for i, member in enumerate(value):
        key, item = member if is_object else ("", member)
        is_plain = (
            (item.isascii() and "[" not in item and "{" not in item)
            if isinstance(item, str)
            else not isinstance(item, list)
        )
        if not (is_plain and key.isascii()):
            opened = _unwrapped(item, depth + 1)
            value[i] = (valid_text(key), opened) if is_object else opened
    return value


def _leaves(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, list | tuple):
            pending += reversed(item)
        else:
            yield _scalar_text(item)


def _add_facts(facts: list[Fact], document: int, path: Path, value: Any, texts: dict[str, str]) -> None:
    """Records repeat their `texts`, and one copy of each is kept."""
    if not isinstance(value, list):
        facts.append(Fact(document, path, float(value) if isinstance(value, float) else value))
    elif not value:
        facts.append(Fact(document, path, {} if isinstance(value, Members) else []))
    else:
        for step, item in value if isinstance(value, Members) else enumerate(value):
            if isinstance(item, list):
                _add_facts(facts, document, (*path, step), item, texts)
                continue
            own = (
                texts.setdefault(item, item) if type(item) is str else float(item) if isinstance(item, float) else item
            )
            facts.append(_fact((document, (*path, step), own)))


def _scalar_text(value: Any) -> str:
    if isinstance(value, str):
        return " ".join(value.split()) or '""'
    if isinstance(value, SpelledNumber):
        return value.spelling
    if value is None or isinstance(value, bool):
        return _CONSTANTS[value]
    return str(value)


def _inline(value: Any, room: int) -> str | None:
    """The value on one line, or None where it needs more than `room` characters."""
    if not isinstance(value, list):
        text = _scalar_text(value)
        return text if len(text) <= room else None
    parts = []
    is_object = isinstance(value, Members)
    for item in value:
        key, item = (f"{item[0]}: ", item[1]) if is_object else ("", item)
        room -= len(key) + 2
        part = None if room < 0 else _inline(item, room) if isinstance(item, list) else _scalar_text(item)
        if part is None or len(part) > room:
            return None
        room -= len(part)
        parts.append(key + part)
    return ("{%s}" if is_object else "[%s]") % ", ".join(parts)


def _rendered(heading: str, value: Any) -> Iterator[str]:
    """Keep a record's fields together, and repeat its heading on each passage that it needs."""
    prefix = f"{heading}: " if heading else ""
    if not isinstance(value, list) or not value:
        yield from _packed(prefix, sentence_texts(_inline(value, 2**31) or ""), " ")
        return
    is_object = isinstance(value, Members)
    short: list[str] = []
    long: list[tuple[str, Any]] = []
    for key, item in value if is_object else enumerate(value):
        if (text := _inline(item, PASSAGE_BYTES - 60)) is not None:
            short.append(f"{key}: {text}" if is_object else text)
        else:
            long.append((str(key) if is_object else f"{heading[:60]} {key + 1}".strip(), item))
    yield from _packed(prefix, short, ", ")
    if heading and not short and is_object:
        long[0] = (f"{heading} {long[0][0]}", long[0][1])
    for key, item in long:
        yield from _rendered(key, item)


def _packed(prefix: str, parts: Iterable[str], joint: str) -> Iterator[str]:
    if len(prefix.encode()) > PASSAGE_BYTES // 2:
        parts, prefix = [prefix, *parts], ""
    room = PASSAGE_BYTES - len(prefix.encode())
    held: list[str] = []
    size = 0
    for part in parts:
        is_short = len(part) <= room and part.isascii()
        cuts = [part.strip()] if is_short else [part[start:end] for start, end in pieces(part, (0, len(part)), room)]
        for cut in filter(None, cuts):
            needed = len(cut.encode()) + len(joint)
            if held and size + needed > room:
                yield prefix + joint.join(held)
                held, size = [], 0
            held.append(cut)
            size += needed
    if held:
        yield prefix + joint.join(held)
