"""OTLP exports, in JSON or protobuf: many spans in one record, as the Collector's Kafka exporter writes them."""

import base64
from collections.abc import Iterator
from typing import Any

from groundstream.formats.access import Record, either, mapping, mappings, opened, text

# An export opens with the tag of its first field, which is also the byte of a line feed.
PROTOBUF_OPENING = b"\n"


def is_export(record: Record) -> bool:
    return "resourceSpans" in record or "resource_spans" in record


def from_protobuf(payload: bytes) -> Record | None:
    """The export in its JSON form, or None where the bytes are not one."""
    from google.protobuf.json_format import MessageToDict
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    try:
        export: Record = MessageToDict(TracesData.FromString(payload))
    except (DecodeError, RecursionError):
        return None
    spans = [span for _, span in _raw_spans(export)]
    # OTLP's JSON writes ids in hex, where protobuf's own mapping has base64.
    for span in spans:
        span |= {key: base64.b64decode(span.get(key, "")).hex() for key in ("traceId", "spanId")}
    return export if spans else None


def spans_of(export: Record) -> Iterator[Record]:
    for resource, span in _raw_spans(export):
        yield flattened(span, resource.get("attributes"))


def flattened(span: Record, inherited: Any = None) -> Record:
    """The span with its resource's attributes and its own as one plain object."""
    own = opened(span.get("attributes"), "attributes")
    # In a Phoenix data frame, each attribute is a column.
    columns = {key.removeprefix("attributes."): value for key, value in span.items() if key.startswith("attributes.")}
    held = {key: value for key, value in columns.items() if value is not None}
    return span | {"attributes": _pairs(inherited) | held | (own if isinstance(own, dict) else _pairs(own))}


def _raw_spans(export: Record) -> Iterator[tuple[Record, Record]]:
    for group in mappings(either(export, "resourceSpans"), "resourceSpans"):
        for scope in mappings(either(group, "scopeSpans"), "scopeSpans"):
            yield from (
                (mapping(group.get("resource"), "resource"), span) for span in mappings(scope.get("spans"), "spans")
            )


def _pairs(entries: Any) -> Record:
    return {text(entry.get("key")): _value(entry.get("value")) for entry in mappings(entries, "attributes")}


def _value(wrapped: Any) -> Any:
    held = mapping(wrapped, "attributes.value")
    if (items := either(held, "arrayValue")) is not None:
        return [_value(item) for item in mappings(mapping(items, "arrayValue").get("values"), "arrayValue.values")]
    if (members := either(held, "kvlistValue")) is not None:
        return _pairs(mapping(members, "kvlistValue").get("values"))
    number = either(held, "intValue")
    is_quoted_number = isinstance(number, str) and number.removeprefix("-").isdecimal() and len(number) < 19
    return int(number) if is_quoted_number else next(iter(held.values()), None)
