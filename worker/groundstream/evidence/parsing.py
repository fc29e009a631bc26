"""Find the structured values in a tool result: JSON or a Python repr, alone or among text, or YAML."""

import ast
import json
import math
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from groundstream.evidence.yaml_text import from_yaml
from groundstream.formats.decoding import valid_text

_OPENER = re.compile(r"\{\s*[\"'}\d]|\[\s*[-\"'{\[(\]\dtfnTFN]")
_BRACKET_OR_STRING = re.compile(r"""[\[\]{}()]|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""", re.DOTALL)
_LABEL = re.compile(r"(?:^|\n)[ \t]*([^\n]{1,120}?)\s*:\s*$")
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(\.[0-9]+(?:[eE][-+]?[0-9]+)?)?")
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}
# Each failed attempt may read the rest of the text, so their number is bounded. What follows stays as text.
_MAX_FAILED_ATTEMPTS = 30


class Members(list[tuple[str, Any]]):
    """An object's members in order. Unlike a dict it keeps repeated keys."""


class SpelledNumber(float):
    """A float that remembers its spelling, so that the models read `189.50` as it was written."""

    __slots__ = ("spelling",)
    spelling: str


@dataclass(frozen=True, slots=True)
class Document:
    """One part of a result: a structured value with the label before it, or a run of plain text."""

    value: Any
    label: str = ""
    is_text: bool = False


def _decimal(spelling: str) -> SpelledNumber | str:
    number = SpelledNumber(spelling)
    number.spelling = spelling
    return number if math.isfinite(number) else spelling


def _integer(spelling: str) -> int | str:
    return int(spelling) if len(spelling) < 19 else spelling


def _plain_scalar(spelling: str) -> Any:
    """As JSON would read it. So a date, `no` and a code with leading zeros stay text."""
    if spelling.lower() in _CONSTANTS:
        return _CONSTANTS[spelling.lower()]
    if not (number := _JSON_NUMBER.fullmatch(spelling)):
        return spelling
    return _decimal(spelling) if number[1] else _integer(spelling)


_DECODER = json.JSONDecoder(
    object_pairs_hook=Members, parse_float=_decimal, parse_int=_integer, parse_constant=str, strict=False
)


def documents(text: str) -> Iterator[Document]:
    """Every character of the result lands in one document, as a value, a label or text."""
    whole = _json_at(text, len(text) - len(text.lstrip()))
    if whole and not text[whole[1] :].strip():
        yield Document(whole[0])
        return
    if (value := from_yaml(text, Members, _plain_scalar)) is not None:
        yield Document(value)
        return
    consumed = position = failures = 0
    while failures < _MAX_FAILED_ATTEMPTS and (opener := _OPENER.search(text, position)):
        start = opener.start()
        parsed = _json_at(text, start) or _repr_at(text, start)
        if parsed is None:
            failures += 1
            position = start + 1
            continue
        value, position = parsed
        label = _LABEL.search(text[max(consumed, start - 200) : start])
        if label or _stands_alone(value) or (start == 0 and position == len(text.rstrip())):
            before = text[consumed : start - len(label.group()) if label else start]
            if before.strip():
                yield Document(before, is_text=True)
            yield Document(value, label.group(1) if label else "")
            consumed = position
    if text[consumed:].strip():
        yield Document(text[consumed:], is_text=True)


def embedded(text: str) -> list[Any] | None:
    """The object or array that a string holds in full, if it holds one."""
    stripped = text.strip()
    if not _OPENER.match(stripped) or stripped[-1] not in "]}":
        return None
    parsed = _json_at(stripped, 0) or _repr_at(stripped, 0)
    return parsed[0] if parsed and parsed[1] == len(stripped) and isinstance(parsed[0], list) else None


def _stands_alone(value: Any) -> bool:
    """A bare `[1]` in prose is a citation, not data."""
    return isinstance(value, Members) or any(isinstance(item, list | str) for item in value)


def _json_at(text: str, start: int) -> tuple[Any, int] | None:
    try:
        return _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None


def _repr_at(text: str, start: int) -> tuple[Any, int] | None:
    depth = 0
    for token in _BRACKET_OR_STRING.finditer(text, start):
        depth += (token.group() in "[{(") - (token.group() in "]})")
        if depth == 0:
            try:
                with warnings.catch_warnings(action="ignore"):
                    value = _literal(ast.parse(text[start : token.end()], mode="eval").body)
            except (ValueError, SyntaxError, RecursionError, MemoryError):
                return None
            return (value, token.end()) if isinstance(value, list) else None
    return None


def _literal(node: ast.expr) -> Any:
    """Read a repr without running it. Whatever is not a literal, such as `Decimal('1.5')`, stays as text."""
    match node:
        case ast.Dict(keys=keys, values=values):
            pairs = zip(keys, values, strict=True)
            return Members((str(_literal(key)) if key else "**", _literal(value)) for key, value in pairs)
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return [_literal(item) for item in items]
        case ast.Constant(value=str() as text):
            return valid_text(text)
        case ast.Constant(value=None | bool() as constant):
            return constant
        case ast.Name(id="true" | "false" | "null" as name):
            return json.loads(name)
    spelling = ast.unparse(node)
    if re.fullmatch(r"-?\d+", spelling):
        return _integer(spelling)
    return _decimal(spelling) if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]?\d+)?", spelling) else spelling
