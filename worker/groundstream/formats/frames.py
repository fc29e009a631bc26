"""The few bytes in which a Confluent serializer names a record's schema, ahead of the record itself."""

import re

# After its first byte, a frame holds a 4-byte id or a 16-byte GUID.
FRAME_BYTES = {0: 5, 1: 17}
# In UTF-16 and UTF-32, JSON may open with a zero too.
_WIDE_TEXT = re.compile(rb"\0(?:[{\[\s]\0|\0\0[{\[\s]\0\0\0)")


def frame_size(payload: bytes) -> int:
    """Zero where the bytes open with no frame."""
    size = FRAME_BYTES.get(payload[0], 0) if payload and not _WIDE_TEXT.match(payload) else 0
    return size if len(payload) > size else 0


def holds_json(payload: bytes) -> bool:
    size = frame_size(payload)
    return payload[size : size + 1] in (b"{", b"[")
