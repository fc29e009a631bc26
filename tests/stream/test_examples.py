"""The examples in the docs, run with the real SDKs against real Kafka. Only the provider's reply is canned."""

import importlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.dialects import ANSWER, RECORDS, attributes
from tests.support.places import ROOT
from tests.support.transcripts import RIGHT, WRONG

pytestmark = pytest.mark.services

EXAMPLES = ROOT / "docs/examples"
CHAT = RECORDS["chat completions"]


class Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        reply = (
            RECORDS["anthropic"]["response"] | {"role": "assistant"}
            if self.path.endswith("messages")
            else CHAT["response"]
        )
        content = json.dumps(reply).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


def with_openai(url):
    import openai

    importlib.import_module("from_openai").chat(
        openai.OpenAI(base_url=url, api_key="none"), model="m", **CHAT["request"]
    )


def with_anthropic(url):
    import anthropic

    client = anthropic.Anthropic(base_url=url, api_key="none")
    importlib.import_module("from_anthropic").chat(client, model="m", max_tokens=50, **RECORDS["anthropic"]["request"])


def with_langchain(_url):
    from langchain_core.language_models import FakeListChatModel

    messages = [{"content": ""} | message for message in CHAT["request"]["messages"]]
    callbacks = [importlib.import_module("from_langchain").Groundstream()]
    FakeListChatModel(responses=[ANSWER]).invoke(messages, config={"callbacks": callbacks})


def with_litellm(url):
    import litellm

    litellm.callbacks = [importlib.import_module("from_litellm").Groundstream()]
    litellm.completion(model="openai/m", api_base=url, api_key="none", **CHAT["request"])


@pytest.mark.parametrize("call", [with_openai, with_anthropic, with_langchain, with_litellm])
def test_a_producer_example_leads_to_the_right_verdict(cluster, monkeypatch, call):
    monkeypatch.setenv("GROUNDSTREAM_BOOTSTRAP_SERVERS", cluster.address)
    monkeypatch.setenv("GROUNDSTREAM_INPUT_TOPIC", cluster.input)
    # Otherwise LiteLLM fetches its price list when it is imported.
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    monkeypatch.syspath_prepend(EXAMPLES)
    cluster.create_topics().start_worker()
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        call(f"http://127.0.0.1:{provider.server_port}")
        provider.shutdown()
    (verdict,) = cluster.events(cluster.output, 1, 60)
    sys.modules[call.__name__.replace("with_", "from_")].publisher.close()
    assert (verdict["answer"], verdict["spans"][0]["evidence"]) == (
        ANSWER,
        {"source": "c1", "path": "$.price", "value": 189.5},
    )


def test_spans_from_the_opentelemetry_sdk_as_the_collector_encodes_them(cluster):
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.sdk.trace import TracerProvider

    tracer = TracerProvider().get_tracer("agent")
    spans = [tracer.start_span("GET /"), tracer.start_span("chat", attributes=attributes())]
    for span in spans:
        span.end()
    cluster.create_topics().send([encode_spans(spans).SerializeToString()])
    worker = cluster.start_worker()
    (verdict,) = cluster.events(cluster.output, 1)
    assert (verdict["status"], verdict["trace"]["span_id"]) == ("hallucinated", f"{spans[1].context.span_id:016x}")
    assert worker.stop()["skipped_spans"] == 1


def test_the_alert_example_reports_each_hallucination_once(cluster):
    cluster.create_topics(partitions=1).send([RIGHT, WRONG | {"id": "a"}, WRONG | {"id": "a"}, WRONG | {"id": "b"}])
    cluster.start_worker()
    topic = {"GROUNDSTREAM_BOOTSTRAP_SERVERS": cluster.address, "GROUNDSTREAM_OUTPUT_TOPIC": cluster.output}
    with subprocess.Popen(
        [sys.executable, EXAMPLES / "alert.py"], stdout=subprocess.PIPE, env=os.environ | topic
    ) as alerts:
        lines = [json.loads(alerts.stdout.readline()) for _ in range(2)]
        alerts.terminate()
    assert [(line["transcript"], line["faults"]) for line in lines] == [("a", ["$198.50"]), ("b", ["$198.50"])]
