import signal

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SpanExportResult

from tests.support.commands import parsed_lines
from tests.support.dialects import attributes, export
from tests.support.server import serving

PROTOBUF = {"content-type": "application/x-protobuf"}


def export_with_the_sdk(url, **options):
    """The id of the span in which the model speaks."""
    tracer = TracerProvider().get_tracer("agent")
    spans = [tracer.start_span("GET /"), tracer.start_span("chat", attributes=attributes())]
    for span in spans:
        span.end()
    assert OTLPSpanExporter(f"{url}/v1/traces", timeout=120, **options).export(spans) == SpanExportResult.SUCCESS
    return f"{spans[1].context.span_id:016x}"


@pytest.mark.parametrize("compression", [Compression.NoCompression, Compression.Gzip])
def test_the_sdks_exporter_gets_its_span_scored(server, compression):
    span_id = export_with_the_sdk(server.url, compression=compression)
    verdict = parsed_lines(server.output.read_text())[-1]
    assert (verdict["trace"]["span_id"], verdict["spans"][0]["text"]) == (span_id, "$198.50")


def test_an_unreadable_span_is_a_partial_success_and_an_empty_export_a_whole_one(server):
    spans = export(attributes(), attributes() | {"gen_ai.output.messages": "[{"})
    partial = server.client.post("/v1/traces", json=spans).json()["partialSuccess"]
    assert (partial["rejectedSpans"], "span 1" in partial["errorMessage"]) == ("1", True)
    empty = [server.client.post("/v1/traces", json={}), server.client.post("/v1/traces", headers=PROTOBUF)]
    assert [(reply.status_code, reply.content) for reply in empty] == [(200, b"{}"), (200, b"")]


def test_what_is_no_export_is_refused_in_its_own_type(server):
    damaged = server.client.post("/v1/traces", content=b"\n\xff", headers=PROTOBUF)
    assert (damaged.status_code, "protobuf" in Status.FromString(damaged.content).message) == (400, True)
    assert "/v1/score" in server.client.post("/v1/traces", json={"answer": "Hi."}).json()["message"]
    assert server.client.post("/v1/traces", content=b"{}").status_code == 415


@pytest.mark.services
def test_with_a_broker_spans_go_to_the_workers_and_only_an_acknowledgement_is_a_success(cluster, tmp_path):
    cluster.create_topics().start_worker()
    with serving(tmp_path, "--bootstrap-servers", cluster.address, "--input-topic", cluster.input) as own:
        span_id = export_with_the_sdk(own.url)
        (verdict,) = cluster.events(cluster.output, 1)
        assert (verdict["trace"]["span_id"], verdict["status"], own.output.read_text()) == (span_id, "hallucinated", "")
        cluster.limit_output(100, cluster.input)
        reply = own.client.post("/v1/traces", json=export(attributes()))
        assert (reply.status_code, reply.json()["code"]) == (503, "kafka_unavailable")
        cluster.limit_output(1_000_000, cluster.input)
        assert own.client.post("/v1/traces", json=export(attributes())).status_code == 200
        own.process.send_signal(signal.SIGINT)
        assert own.process.wait(120) == 0
