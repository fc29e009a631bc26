"""Cut a file into records, however it was saved: JSON lines, an array or indented objects; gzip; UTF-8 or UTF-16."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from itertools import chain, count
from typing import IO, Any

from groundstream.errors import RecordError
from groundstream.formats.decoding import too_large
from groundstream.formats.frames import FRAME_BYTES, frame_size, holds_json
from groundstream.formats.gathering import gathered
from groundstream.formats.rows import Row
from groundstream.settings import Limits

__all__ = ["Row", "read_rows"]

_CHUNK = 1 << 16
# An OTLP export opens with a line feed too, but control bytes follow it.
_PROTOBUF = re.compile(rb"\n[^{\[].{0,300}?[\x00-\x08\x0e-\x1f]|\n.\n.?[\n\x12]", re.DOTALL)
_TOKEN = re.compile(rb'"(?:[^"\\\n]++|\\.)*+(?:"|(?P<cut>\\?)\Z)?|(?P<mark>[\[\]{},])')


def read_rows(stream: IO[bytes], limits: Limits) -> Iterator[Row]:
    """Records are read as they arrive, so a pipe can be followed and a large file is never held whole."""
    return gathered(_rows_until_damage(stream, limits), limits)


def _rows_until_damage(stream: IO[bytes], limits: Limits) -> Iterator[Row]:
    line = 0
    try:
        for row in _rows(_as_utf8(stream), limits):
            line = row.line
            yield row
    except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError) as error:
        yield Row(line + 1, line + 1, RecordError("invalid_json", f"the file is damaged from here on: {error}"))


def _rows(stream: io.BufferedReader, limits: Limits) -> Iterator[Row]:
    if _PROTOBUF.match(stream.peek(16)):
        yield Row(1, 1, stream.read(limits.max_record_bytes + 1))
        return
    if frame_size(stream.peek(32)):
        yield from _framed(stream, limits)
        return
    stream = io.BufferedReader(_Chunks(_with_line_feeds(_chunks(b"", stream))), _CHUNK)
    opening = b""
    while (byte := stream.read(1)) and byte.isspace():
        opening += byte
    first = opening.count(b"\n") + 1
    if not byte:
        return
    head = byte + stream.readline(_CHUNK)
    is_whole, following = _is_whole(head), b""
    if byte == b"[" or (byte == b"{" and not is_whole):
        while (following := stream.readline(_CHUNK)).isspace():
            head += following
    # A bad first line is followed by a whole record, and the first line of an indented value by its members.
    if byte == b"[":
        opens_items = head.strip() == b"[" or not head.endswith(b"\n") or head.rstrip().endswith(b",")
        is_one_value = opens_items or not following or not (is_whole or _is_whole(following))
    else:
        is_one_value = head.endswith(b"\n") and bool(following) and not following.startswith(b"{")
    rest = _rejoined(head + following, stream)
    yield from _values(rest, first, limits, in_array=byte == b"[") if is_one_value else _lines(rest, first, limits)


def _framed(stream: io.BufferedReader, limits: Limits) -> Iterator[Row]:
    """A dump of a topic. JSON ends with its line, but nothing says where a binary record ends."""
    for number in count(1):
        if not (magic := stream.read(1)):
            return
        head = magic + stream.read(FRAME_BYTES.get(magic[0], 0))
        if not holds_json(head):
            yield Row(number, number, head + stream.read(limits.max_record_bytes))
            return
        yield Row(number, number, head + stream.readline(limits.max_record_bytes).rstrip())


def _with_line_feeds(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """CR and CRLF become LF. JSON has neither inside a string."""
    follows_return = False
    for chunk in filter(None, chunks):
        yield (chunk.removeprefix(b"\n") if follows_return else chunk).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        follows_return = chunk.endswith(b"\r")


def _lines(stream: IO[bytes], first: int, limits: Limits) -> Iterator[Row]:
    number = first
    while text := stream.readline(limits.max_record_bytes + 3):
        size = len(text)
        while size > limits.max_record_bytes + 2 and not text.endswith(b"\n") and (text := stream.readline(_CHUNK)):
            size += len(text)
        if size > limits.max_record_bytes + 2:
            yield Row(number, number, too_large(size, limits))
        elif payload := text.removeprefix(codecs.BOM_UTF8).strip():
            yield Row(number, number, payload)
        number += 1


def _values(stream: io.BufferedReader, line: int, limits: Limits, in_array: bool) -> Iterator[Row]:
    """The items of arrays, or objects that follow each other. Brackets alone tell where each ends.

    A streaming parser would refuse Python's NaN, and could not go on after a bad item.
    """
    item, size, opens, depth, number, array = bytearray(), 0, line, 0, 0, 0
    for text, mark in chain(_marks(stream), [(b"", None)]):
        before, depth = depth, depth + (mark in (b"[", b"{")) - (mark in (b"]", b"}"))
        is_between = in_array and (before, mark) in ((0, b"["), (1, b","), (1, b"]"))
        own = text if is_between or not mark else text + mark
        line += text.count(b"\n")
        if not size:
            own = own.lstrip()
            opens = line - own.count(b"\n")
        size += len(own)
        if len(item) <= limits.max_record_bytes + _CHUNK:
            item += own
        if size and (is_between or mark is None or (not in_array and (depth, mark) == (0, b"}"))):
            payload, number = bytes(item.rstrip()), number + 1
            size -= len(item) - len(payload)
            yield Row(number, opens, payload if size <= limits.max_record_bytes else too_large(size, limits), array)
            item, size = bytearray(), 0
        array += (before, mark) == (0, b"[")
    if in_array and depth == 1:
        yield Row(number + 1, line, RecordError("invalid_json", "the file ends before its array is closed"))


def _marks(stream: io.BufferedReader) -> Iterator[tuple[bytes, bytes]]:
    """Each bracket or comma outside strings, after the text that leads to it. The end of a chunk is an empty mark."""
    reopening = b""
    while chunk := stream.read1(_CHUNK):
        text, start, reopening = reopening + chunk, len(reopening), b""
        for token in _TOKEN.finditer(text):
            if token["mark"]:
                yield text[start : token.start()], token["mark"]
                start = token.end()
            elif token["cut"] is not None:
                reopening = b'"' + token["cut"]
        yield text[start:], b""


def _is_whole(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def _as_utf8(stream: Any) -> io.BufferedReader:
    head = stream.read(4)
    if head.startswith(b"\x1f\x8b"):
        stream = _rejoined(b"", gzip.GzipFile(fileobj=_rejoined(head, stream)))
        head = stream.read(4)
    head += stream.read(28) if head[:1] in (b"\0", b"\1") else b""
    if frame_size(head) or (head.startswith(b"\n") and b"\0" not in head[1:2]):
        return _rejoined(head + stream.read1(_CHUNK), stream)
    encoding = json.detect_encoding(head)
    if encoding.startswith("utf-8"):
        return _rejoined(head.removeprefix(codecs.BOM_UTF8), stream)
    chunks = codecs.iterdecode(_chunks(head, stream), encoding, "surrogatepass")
    return io.BufferedReader(_Chunks(text.encode("utf-8", "surrogatepass") for text in chunks))


def _rejoined(head: bytes, stream: Any) -> io.BufferedReader:
    return io.BufferedReader(_Chunks(_chunks(head, stream)), _CHUNK)


def _chunks(head: bytes, stream: Any) -> Iterator[bytes]:
    yield head
    while chunk := stream.read1(_CHUNK):
        yield chunk


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._rest or next(self._chunks, b"")
        size = min(len(buffer), len(chunk))
        buffer[:size], self._rest = chunk[:size], chunk[size:]
        return size
