"""Read a request's body within the limits, and cut it into records."""

import asyncio
import io
import zlib
from itertools import islice

from starlette.requests import ClientDisconnect, Request

from groundstream.errors import RecordError
from groundstream.formats.decoding import too_large
from groundstream.formats.files import read_rows
from groundstream.records import RawRecord
from groundstream.serve.admission import Share
from groundstream.serve.refusals import Refusal
from groundstream.settings import Limits

_SECONDS = 60.0
_GZIP_OR_DEFLATE = zlib.MAX_WBITS | 32
_GZIP_OPENING = b"\x1f\x8b"


async def read_body(request: Request, limits: Limits, share: Share) -> bytes:
    """Stops at the first byte past the limit, as sent or as unpacked."""
    most = limits.max_record_bytes
    if (declared := int(request.headers.get("content-length", 0))) > most:
        raise too_large(declared, limits)
    encoding = request.headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("identity", "gzip", "deflate"):
        raise Refusal(415, "unsupported_encoding", "Content-Encoding must be gzip or deflate, or absent")
    unpacker = None if encoding == "identity" else zlib.decompressobj(_GZIP_OR_DEFLATE)
    body, received = bytearray(), 0
    try:
        async with asyncio.timeout(_SECONDS):
            async for chunk in request.stream():
                if not received and chunk.startswith(_GZIP_OPENING):
                    # A file that is posted as it was saved.
                    encoding, unpacker = "gzip", zlib.decompressobj(_GZIP_OR_DEFLATE)
                received += len(chunk)
                body += unpacker.decompress(chunk, most + 1 - len(body)) if unpacker else chunk
                if max(received, len(body)) > most:
                    raise RecordError("too_large", f"the body is larger than the limit of {most:,} bytes")
                share.hold(size=len(body))
        if unpacker and (not unpacker.eof or unpacker.unused_data):
            raise zlib.error
    except zlib.error:
        raise Refusal(400, "invalid_encoding", f"the body is not one whole {encoding} stream") from None
    except (TimeoutError, ClientDisconnect):
        raise Refusal(408, "incomplete_body", f"the whole body did not arrive within {_SECONDS:g} seconds") from None
    if body.startswith(_GZIP_OPENING):
        raise Refusal(400, "invalid_encoding", "the body is compressed twice")
    return bytes(body)


def records_in(body: bytes, limits: Limits, most: int) -> list[RawRecord]:
    """A body is read as a file is, so each record gets the id and the verdict that `score` gives it."""
    rows = list(islice(read_rows(io.BytesIO(body), limits), most + 1))
    if len(rows) > most:
        raise RecordError("too_large", f"the body has more than {most:,} records; send fewer, or raise --max-queue")
    return [RawRecord(row.payload, str(row.number)) for row in rows]
