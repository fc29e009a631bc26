"""Validate arguments against a tool's JSON Schema, which is itself untrusted input.

Only references inside the schema are followed, patterns run on RE2 in linear time, and the work is bounded.
A keyword that cannot be applied is passed over, since a fault in the schema is not a fault in the call.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache
from itertools import islice
from typing import Any

import re2
from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry

Keyword = Callable[[Any, Any, Any, Any], Any]

_MAX_STEPS = 50_000
_MAX_UNIQUE_ITEMS = 300
_MAX_PROBLEMS = 10
_MESSAGE_CHARS = 300
_STANDARD = Draft202012Validator.VALIDATORS
# Python's names, and the numbers of Gemini's enum.
_TYPES: dict[Any, str] = {"dict": "object", "float": "number", "int": "integer", "str": "string", "bool": "boolean"}
_TYPES |= {"list": "array", "tuple": "array"} | dict(enumerate("string number integer boolean array object".split(), 1))
_steps_left: ContextVar[int] = ContextVar("steps_left")


class _TooMuchWork(BaseException):
    """Not an `Exception`, so that it passes the guards around each keyword."""


def problems(arguments: dict[str, Any], schema: dict[str, Any]) -> list[tuple[str | None, str]]:
    """Each argument that breaks the schema, with the rule that it breaks."""
    required = schema.get("required") if isinstance(schema.get("required"), list) else []
    # Models write null for an optional argument that they mean to leave out.
    given = {name: value for name, value in arguments.items() if value is not None or name in (required or ())}
    found: dict[str | None, str] = {}
    _steps_left.set(_MAX_STEPS)
    with suppress(_TooMuchWork, RecursionError):
        errors = _Validator(_without_dialects(schema), registry=Registry()).iter_errors(given)
        for error in islice(errors, _MAX_PROBLEMS):
            name = str(error.path[0]) if error.path else None
            message = error.message
            found.setdefault(name, message if len(message) <= _MESSAGE_CHARS else "…" + message[-_MESSAGE_CHARS:])
    return list(found.items())


def _without_dialects(schema: Any) -> Any:
    """`$schema` would switch to a stock validator, and `$id` would move what `#` refers to."""
    if isinstance(schema, dict):
        kept = ((k, v) for k, v in schema.items() if not (k in ("$schema", "$id") and isinstance(v, str)))
        return {key: _without_dialects(value) for key, value in kept}
    return [_without_dialects(item) for item in schema] if isinstance(schema, list) else schema


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors, options.max_mem = False, 1 << 20
    return re2.compile(pattern, options)


def _pattern(_validator: Any, pattern: str, instance: Any, _schema: Any) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not _compiled(pattern).search(instance):
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: Any, instance: Any, _schema: Any) -> Iterator[ValidationError]:
    for name, value in instance.items() if isinstance(instance, dict) else ():
        for pattern, own in patterns.items():
            _step()
            yield from validator.descend(value, own, path=name) if _compiled(pattern).search(name) else ()


def _additional_properties(validator: Any, rule: Any, instance: Any, schema: Any) -> Iterator[ValidationError]:
    patterns = [_compiled(pattern) for pattern in schema.get("patternProperties", ())]
    for name in instance.keys() - schema.get("properties", {}).keys() if isinstance(instance, dict) else ():
        _step(1 + len(patterns))
        if any(pattern.search(name) for pattern in patterns):
            continue
        if rule is False:
            yield ValidationError(f"{name!r} is not a declared argument", path=[name])
        else:
            yield from validator.descend(instance[name], rule, path=name)


def _required(_validator: Any, names: Any, instance: Any, _schema: Any) -> Iterator[ValidationError]:
    for name in names if isinstance(instance, dict) and isinstance(names, list) else ():
        yield from () if name in instance else [ValidationError(f"{name!r} is required", path=[name])]


def _type(validator: Any, types: Any, instance: Any, schema: Any) -> Any:
    written = [own.lower() if isinstance(own, str) else own for own in (types if isinstance(types, list) else [types])]
    names = [_TYPES.get(own, own) for own in written] + ["null"] * bool(schema.get("nullable"))
    return _STANDARD["type"](validator, names, instance, schema)


def _spelled(value: Any) -> str:
    return str(value).removesuffix(".0")


def _only_if(applies: Callable[[Any, Any], bool], name: str) -> Keyword:
    return lambda validator, rule, instance, schema: (
        _STANDARD[name](validator, rule, instance, schema) if applies(rule, instance) else ()
    )


def _step(count: int = 1) -> None:
    _steps_left.set(_steps_left.get() - count)
    if _steps_left.get() < 0:
        raise _TooMuchWork


def _guarded(keyword: Keyword) -> Keyword:
    def apply(validator: Any, rule: Any, instance: Any, schema: Any) -> Iterator[ValidationError]:
        _step(1 + (len(rule) // 10 if isinstance(rule, list | dict) else 0))
        with suppress(Exception):
            yield from keyword(validator, rule, instance, schema) or ()

    return apply


_KEYWORDS: dict[str, Keyword] = {
    **_STANDARD,
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
    "required": _required,
    "type": _type,
    # Gemini's schemas list every choice as a string, whatever its type.
    "enum": _only_if(lambda choices, value: isinstance(value, str) or _spelled(value) not in choices, "enum"),
    "$ref": _only_if(lambda rule, _: rule.startswith("#"), "$ref"),
    "uniqueItems": _only_if(lambda _, items: len(items) <= _MAX_UNIQUE_ITEMS, "uniqueItems"),
    # In draft 4 these two are flags on `minimum` and `maximum`.
    "exclusiveMinimum": _only_if(lambda rule, _: not isinstance(rule, bool), "exclusiveMinimum"),
    "exclusiveMaximum": _only_if(lambda rule, _: not isinstance(rule, bool), "exclusiveMaximum"),
    # The library applies these with its own pattern engine or resolver.
    **dict.fromkeys(("unevaluatedProperties", "unevaluatedItems", "$dynamicRef"), lambda *_: ()),
}
_Validator = validators.extend(Draft202012Validator, {name: _guarded(own) for name, own in _KEYWORDS.items()})  # type: ignore[no-untyped-call]
