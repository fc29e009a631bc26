"""Reach into a provider's JSON. A value of the wrong kind is refused by name, never passed over."""

import json
from datetime import UTC, datetime
from typing import Any

from groundstream.errors import RecordError
from groundstream.formats.decoding import as_text, made_strict
from groundstream.transcripts import Call

Record = dict[str, Any]


def mapping(value: Any, name: str) -> Record:
    if value is not None and not isinstance(value, dict):
        raise RecordError("unknown_format", f"field `{name}` must be an object")
    return value or {}


def mappings(value: Any, name: str) -> list[Record]:
    items = [] if value is None else value
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise RecordError("unknown_format", f"field `{name}` must be a list of objects")
    return items


def peek(value: Any) -> list[Record]:
    """The objects in a list, for recognising a format before it is read."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def either(record: Record, camel_case: str) -> Any:
    """A member whose key may be spelled `likeThis` or `like_this`."""
    snake_case = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in camel_case)
    return record.get(snake_case) if record.get(camel_case) is None else record[camel_case]


def opened(value: Any, name: str) -> Any:
    """Span attributes and some loggers hold JSON as a string."""
    if not isinstance(value, str):
        return value
    try:
        return made_strict(json.loads(value))
    except (ValueError, RecursionError):
        raise RecordError("invalid_json", f"field `{name}` is not valid JSON; a logger may have cut it short") from None


def text(value: Any) -> str:
    return "" if value is None else as_text(value)


def call(call_id: Any, name: Any, arguments: Any, is_free_text: bool = False) -> Call:
    return Call(text(call_id) or None, text(name), text(arguments), is_free_text)


def unknown_part(kind: Any) -> RecordError:
    # Passing over a part could hide the answer or its evidence.
    return RecordError("unknown_format", f"a message has a part of unknown type {text(kind)[:40]!r}")


def rfc_3339(value: Any) -> str | None:
    """A format's own time: ISO text, or an epoch in any unit from seconds to nanoseconds."""
    try:
        if isinstance(value, str) and not value.isdecimal():
            moment = datetime.fromisoformat(value)
        else:
            seconds = float(value)
            while 1e11 < seconds < 1e21:
                seconds /= 1000
            moment = datetime.fromtimestamp(seconds, UTC)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None
    return moment.isoformat().replace("+00:00", "Z") if moment.year > 1970 else None
