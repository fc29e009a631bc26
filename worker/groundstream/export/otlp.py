"""OpenTelemetry's `gen_ai.evaluation.result` events, as log records over OTLP/HTTP."""

import logging
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest, ExportLogsServiceResponse
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import SEVERITY_NUMBER_INFO, LogRecord

from groundstream.export.destination import Destination, Patience
from groundstream.export.evaluations import NAME, Evaluation

log = logging.getLogger(__name__)


class Otlp(Destination):
    name, flag, path, keys = "The OTLP endpoint", "--otlp-url", "/v1/logs", "--otlp-header"
    needs_trace = False

    def __init__(self, url: str, patience: Patience, headers: Mapping[str, str]) -> None:
        super().__init__(url, patience, {**headers, "Content-Type": "application/x-protobuf"})

    def send(self, evaluations: Sequence[Evaluation]) -> Counter[str]:
        request = ExportLogsServiceRequest()
        resource = request.resource_logs.add()
        resource.resource.attributes.append(_attribute("service.name", "groundstream"))
        scope = resource.scope_logs.add()
        scope.scope.name = "groundstream"
        scope.log_records.extend(map(_event, evaluations))
        reply = self._post(content=request.SerializeToString())
        if not reply.is_success:
            return self._refused(evaluations, reply)
        rejected = 0
        with suppress(DecodeError):
            rejected = ExportLogsServiceResponse.FromString(reply.content).partial_success.rejected_log_records
        if rejected:
            log.error("the OTLP endpoint refused %d of %d events", rejected, len(evaluations))
        return Counter(written=len(evaluations) - rejected, refused=rejected)


def _event(own: Evaluation) -> LogRecord:
    attributes = {
        "gen_ai.evaluation.name": NAME,
        "gen_ai.evaluation.score.label": own.label,
        "gen_ai.evaluation.score.value": own.groundedness,
        "gen_ai.evaluation.explanation": own.explanation,
        "log.record.uid": own.id,
        **{f"groundstream.{name}": value for name, value in own.details.items()},
    }
    return LogRecord(
        event_name="gen_ai.evaluation.result",
        time_unix_nano=round(own.time.timestamp() * 1e6) * 1000,
        observed_time_unix_nano=time.time_ns(),
        severity_number=SEVERITY_NUMBER_INFO,
        trace_id=_id_bytes(own.trace.trace_id, 16) if own.trace else b"",
        span_id=_id_bytes(own.trace.span_id, 8) if own.trace else b"",
        attributes=[_attribute(name, value) for name, value in attributes.items() if value is not None],
    )


def _id_bytes(text: str, size: int) -> bytes:
    """Other tools' ids need not be OpenTelemetry's, and one of a wrong size would spoil the request."""
    with suppress(ValueError):
        if len(own := bytes.fromhex(text.replace("-", ""))) == size:
            return own
    return b""


def _attribute(name: str, value: str | int | float) -> KeyValue:
    if isinstance(value, str):
        return KeyValue(key=name, value=AnyValue(string_value=value))
    return KeyValue(
        key=name, value=AnyValue(int_value=value) if isinstance(value, int) else AnyValue(double_value=value)
    )
