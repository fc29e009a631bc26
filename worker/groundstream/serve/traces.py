"""OTLP/HTTP: whether a body is an export of spans, and the reply that its sender expects."""

from google.protobuf.json_format import MessageToJson
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from starlette.responses import Response

from groundstream.errors import RecordError
from groundstream.formats.decoding import decode
from groundstream.formats.otlp import is_export, spans_of
from groundstream.serve.refusals import PROTOBUF, Refusal
from groundstream.settings import Limits


def count_spans(body: bytes, media_type: str, limits: Limits) -> int:
    if media_type == PROTOBUF:
        try:
            groups = ExportTraceServiceRequest.FromString(body).resource_spans
        except DecodeError:
            raise Refusal(400, "unknown_format", "the body is not an ExportTraceServiceRequest in protobuf") from None
        return sum(len(scope.spans) for group in groups for scope in group.scope_spans)
    export = decode(body, limits)
    if not isinstance(export, dict) or (export and not is_export(export)):
        raise Refusal(400, "unknown_format", "an OTLP export has `resourceSpans`; send transcripts to /v1/score")
    return sum(1 for _ in spans_of(export))


def export_reply(media_type: str, error: RecordError | None = None, rejected_spans: int = 0) -> Response:
    reply = ExportTraceServiceResponse()
    if error:
        reply.partial_success.rejected_spans = rejected_spans
        reply.partial_success.error_message = str(error)
    content = reply.SerializeToString() if media_type == PROTOBUF else MessageToJson(reply, indent=None)
    return Response(content, media_type=media_type)
