"""Bytes to a JSON value, within the limits."""

import json
import math
import re
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import orjson

from groundstream.errors import RecordError
from groundstream.settings import Limits

_SURROGATE = re.compile("[\ud800-\udfff]")
# orjson reads an integer past 64 bits as a float, which would change a long id.
_LONG_INTEGER = re.compile(rb"[:,\[]\s*-?\d{19}")
_ZEROED = bytes.maketrans(b"123456789", b"0" * 9)
_CONTAINERS = frozenset((dict, list))
_NO_MARKS = bytes(set(range(256)) - set(b'"[]{}'))
_STEP = np.zeros(256, dtype=np.int8)
_STEP[list(b"[{")] = 1
_STEP[list(b"]}")] = -1


def decode(payload: bytes, limits: Limits) -> Any:
    if len(payload) > limits.max_record_bytes:
        raise too_large(len(payload), limits)
    may_be_deep = payload.count(b"[") + payload.count(b"{") > limits.max_depth
    if b"0" * 19 not in payload.translate(_ZEROED) or not _LONG_INTEGER.search(payload):
        with suppress(orjson.JSONDecodeError):
            value = orjson.loads(payload)
            if not (may_be_deep and _nests_past(value, limits.max_depth)):
                return value
    if may_be_deep and _depth(payload) > limits.max_depth:
        raise RecordError("too_deep", f"the record nests more than {limits.max_depth} levels deep")
    return _decode_as_python_writes(payload)


def too_large(size: int, limits: Limits) -> RecordError:
    return RecordError("too_large", f"the record has {size:,} bytes; the limit is {limits.max_record_bytes:,}")


def encode(value: Any) -> bytes:
    """A caller's dict as the bytes that a producer would have sent, so that both take one path."""
    try:
        return orjson.dumps(value, option=orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY)
    except TypeError:
        pass
    try:
        return json.dumps(value).encode()
    except RecursionError:
        raise RecordError("too_deep", "the record nests too deeply") from None
    except (TypeError, ValueError) as error:
        raise RecordError("invalid_json", f"the record is not made of JSON values: {error}") from None


def valid_text(text: str) -> str:
    """Replace lone surrogates one for one, which keeps every offset."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def _nests_past(value: Any, limit: int) -> bool:
    """Quicker than `_depth` for a conversation, whose brackets are mostly inside strings."""
    level = [value if type(value) in _CONTAINERS else []]
    for _ in range(limit):
        members = (own.values() if type(own) is dict else own for own in level)
        if not (level := [own for own in chain.from_iterable(members) if type(own) in _CONTAINERS]):
            return False
    return True


def _depth(payload: bytes) -> int:
    unescaped = payload.replace(b"\\\\", b"").replace(b'\\"', b"")
    codes = np.frombuffer(unescaped.translate(None, _NO_MARKS), dtype=np.uint8)
    in_string = np.logical_xor.accumulate(codes == ord('"'))
    return int(np.cumsum(_STEP[codes[~in_string]], dtype=np.int32).max(initial=0))


def _decode_as_python_writes(payload: bytes) -> Any:
    """Python's `json` writes NaN and lone surrogates, which strict JSON forbids."""
    try:
        return made_strict(json.loads(payload))
    except json.JSONDecodeError as error:
        raise RecordError("invalid_json", f"not valid JSON: {error.msg} (character {error.pos + 1})") from None
    except UnicodeDecodeError as error:
        raise RecordError("invalid_json", f"not UTF-8 text: byte {error.start + 1} cannot be decoded") from None
    except ValueError:
        raise RecordError("invalid_json", "a number has too many digits") from None
    except RecursionError:
        raise RecordError("too_deep", "the record nests too deeply") from None


def made_strict(value: Any) -> Any:
    if isinstance(value, str):
        return valid_text(value)
    if isinstance(value, dict):
        return {valid_text(key): made_strict(item) for key, item in value.items()}
    if isinstance(value, list):
        return [made_strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        return str(value)
    return value
