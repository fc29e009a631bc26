"""Run a small agent in one framework against the stand-in, and write what it logs: `frameworks.py NAME FOLDER`.

Each framework must be installed. Every upload goes to the stand-in.
"""

import asyncio
import base64
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

from stand_in import QUESTION, RESULT, SYSTEM, running

SCHEMA = {"type": "object", "properties": {"ticker": {"type": "string"}}}
TOOL = {"name": "quote", "description": "Get a price."}
MAKERS_OWN = ("shape", "tools", "systemPrompt", "snapshot", "addedLines", "pr", "commit", "identity")
PATHS = ("memory_paths", "messaging_socket_path")


def quote(ticker: str) -> dict:
    """Get a price."""
    return RESULT


def lines(rows):
    return "".join(json.dumps(row, default=str) + "\n" for row in rows)


def exports(uploads):
    from google.protobuf.json_format import MessageToDict
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    found = [MessageToDict(TracesData.FromString(upload)) for upload in uploads]
    uploads.clear()
    return recoded_ids(lines(found), lambda own: base64.b64decode(own).hex())


def recoded_ids(export, recode):
    """OTLP's JSON writes ids in hex, where protobuf's own mapping has base64."""
    return re.sub(r'("(?:trace|span|parentSpan)Id": ")([^"]+)', lambda match: match[1] + recode(match[2]), export)


def tracing(url):
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{url}/v1/traces")))
    return provider


def run_agents_sdk(is_chat=False):
    import agents
    from openai import AsyncOpenAI

    model = (agents.OpenAIChatCompletionsModel if is_chat else agents.OpenAIResponsesModel)("stand-in", AsyncOpenAI())
    agent = agents.Agent("broker", instructions=SYSTEM, model=model, tools=[agents.function_tool(quote)])
    return asyncio.run(agents.Runner.run(agent, QUESTION))


def run_langchain(callbacks=(), **settings):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.memory import InMemorySaver

    model = ChatOpenAI(model="stand-in", **settings)
    agent = create_agent(model, [quote], system_prompt=SYSTEM, checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": "1"}, "callbacks": list(callbacks)}
    return agent.invoke({"messages": [{"role": "user", "content": QUESTION}]}, config), agent.get_state(config)


def run_chat(client):
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": QUESTION}]
    request = {"model": "stand-in", "tools": [{"type": "function", "function": TOOL | {"parameters": SCHEMA}}]}
    asked = client.chat.completions.create(messages=messages, **request).choices[0].message
    result = {"role": "tool", "tool_call_id": "call_1", "content": json.dumps(RESULT)}
    client.chat.completions.create(messages=[*messages, asked, result], **request)


def run_responses(client):
    items = [{"role": "user", "content": QUESTION}]
    request = {
        "model": "stand-in",
        "instructions": SYSTEM,
        "tools": [TOOL | {"type": "function", "parameters": SCHEMA}],
    }
    asked = client.responses.create(input=items, **request).output
    result = {"type": "function_call_output", "call_id": "call_1", "output": json.dumps(RESULT)}
    client.responses.create(input=[*items, *asked, result], **request)


def agents_sdk(url, uploads):
    import agents
    from agents.tracing.processors import BackendSpanExporter, BatchTraceProcessor

    processor = BatchTraceProcessor(BackendSpanExporter(endpoint=f"{url}/v1/traces/ingest"))
    agents.set_trace_processors([processor])
    whole = []

    class WithContent(BatchTraceProcessor):
        def on_span_end(self, span):
            row, data = span.export(), span.span_data
            if data.type == "response" and data.response:
                row["span_data"] |= {"input": data.input, "response": data.response.model_dump(mode="json")}
            whole.append(row)

    agents.add_trace_processor(WithContent(SimpleNamespace(export=lambda _: None)))
    for name, is_chat in (("responses", False), ("chat", True)):
        result = run_agents_sdk(is_chat)
        processor.force_flush()
        yield f"agents-sdk-input-list-{name}.json", json.dumps(result.to_input_list())
        yield f"agents-sdk-spans-{name}.jsonl", lines(row for own in uploads for row in json.loads(own)["data"])
        uploads.clear()
        if not is_chat:
            yield "agents-sdk-spans-responses-with-content.jsonl", lines(whole)


def pydantic_ai(url, uploads):
    from pydantic_ai import Agent, InstrumentationSettings

    provider = tracing(url)
    Agent.instrument_all(InstrumentationSettings(tracer_provider=provider))
    result = Agent("openai-chat:stand-in", instructions=SYSTEM, tools=[quote]).run_sync(QUESTION)
    provider.force_flush()
    yield "pydantic-ai-messages.json", result.all_messages_json().decode()
    yield "pydantic-ai-otlp.jsonl", exports(uploads)


def langchain(_url, _uploads):
    from langchain_core.load import dumps
    from langchain_core.messages import messages_to_dict

    state, snapshot = run_langchain(use_responses_api=True, output_version="v1")
    yield "langchain-dumps.json", dumps(state)
    yield "langchain-dicts.json", json.dumps(messages_to_dict(state["messages"]))
    yield "langgraph-snapshot.json", json.dumps(snapshot._asdict(), default=lambda message: message.model_dump())
    state, _ = run_langchain(use_responses_api=True)
    yield "langchain-responses.json", json.dumps(state, default=lambda message: message.model_dump())


def openinference(url, uploads):
    from openai import OpenAI
    from openinference.instrumentation.langchain import LangChainInstrumentor
    from openinference.instrumentation.openai import OpenAIInstrumentor
    from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

    provider = tracing(url)
    for name, instrumentor, run in (
        ("chat", OpenAIInstrumentor(), lambda: run_chat(OpenAI())),
        ("responses", OpenAIInstrumentor(), lambda: run_responses(OpenAI())),
        ("langchain", LangChainInstrumentor(), run_langchain),
        ("agents-sdk", OpenAIAgentsInstrumentor(), run_agents_sdk),
    ):
        instrumentor.instrument(tracer_provider=provider)
        run()
        provider.force_flush()
        instrumentor.uninstrument()
        yield f"openinference-{name}.jsonl", exports(uploads)


def phoenix(_url, _uploads):
    """Sends the spans that `openinference` wrote to a real Phoenix, and asks for them back."""
    import httpx
    from google.protobuf.json_format import Parse
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData
    from phoenix.client import Client

    export = Path(sys.argv[2], "openinference-langchain.jsonl").read_text()
    exported = Parse(recoded_ids(export, lambda own: base64.b64encode(bytes.fromhex(own)).decode()), TracesData())
    with tempfile.TemporaryDirectory() as home, socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
        spare.close()
        own = {"WORKING_DIR": home, "HOST": "127.0.0.1", "PORT": str(port), "TELEMETRY_ENABLED": "false"}
        variables = os.environ | {f"PHOENIX_{name}": value for name, value in own.items()}
        server = subprocess.Popen([Path(sys.executable).with_name("phoenix"), "serve"], env=variables)
        try:
            http = httpx.Client(base_url=f"http://127.0.0.1:{port}", transport=httpx.HTTPTransport(retries=9))
            kind = {"content-type": "application/x-protobuf"}
            http.post("/v1/traces", content=exported.SerializeToString(), headers=kind).raise_for_status()
            time.sleep(5)
            spans = Client(http_client=http).spans
            yield "phoenix-spans.json", json.dumps(spans.get_spans(project_identifier="default"))
            frame = spans.get_spans_dataframe(project_identifier="default")
            yield "phoenix-dataframe.jsonl", frame.to_json(orient="records", lines=True, date_format="iso")
        finally:
            server.terminate()
            server.wait()


def langfuse(url, uploads):
    from langfuse import Langfuse
    from langfuse.langchain import CallbackHandler

    client = Langfuse(public_key="none", secret_key="none", base_url=url)
    run_langchain([CallbackHandler()])
    client.flush()
    yield "langfuse-otlp-langchain.jsonl", (export := exports(uploads))
    yield from langfuse_exports(json.loads(export))
    from langfuse.openai import OpenAI

    for name, run in (("chat", run_chat), ("responses", run_responses)):
        run(OpenAI())
        client.flush()
        yield f"langfuse-otlp-{name}.jsonl", exports(uploads)


def langfuse_exports(export):
    """The server is not run. The SDK's spans are put into the API's own model of an observation."""
    from langfuse.api import ObservationV2

    rows = []
    for span in (span for scope in export["resourceSpans"][0]["scopeSpans"] for span in scope["spans"]):
        own = {pair["key"].removeprefix("langfuse.observation."): pair["value"] for pair in span["attributes"]}
        fields = {key: own[key]["stringValue"] for key in ("input", "output")}
        fields |= {"id": span["spanId"], "trace_id": span["traceId"], "name": span["name"], "project_id": "project"}
        fields |= {"start_time": int(span["startTimeUnixNano"]) / 1e9, "end_time": int(span["endTimeUnixNano"]) / 1e9}
        fields |= {"type": own["type"]["stringValue"].upper(), "parent_observation_id": span.get("parentSpanId")}
        rows.append(json.loads(ObservationV2(**fields).json()))
    yield "langfuse-observations.json", json.dumps({"data": rows, "meta": {}})
    opened = [row | {key: json.loads(row[key]) for key in ("input", "output")} for row in rows]
    trace = {"id": rows[0]["traceId"], "name": "broker", "timestamp": rows[0]["startTime"]}
    yield "langfuse-trace.json", json.dumps({"trace": trace, "observations": opened}, indent=1)


def langsmith(url, uploads):
    from langchain_core.tracers import LangChainTracer
    from langsmith import Client, schemas, traceable, tracing_context
    from langsmith.wrappers import wrap_openai
    from openai import OpenAI

    # Each run is posted as plain JSON.
    client = Client(api_url=url, api_key="none", auto_batch_tracing=False, omit_traced_runtime_info=True)

    def runs():
        merged = {}
        for run in map(json.loads, uploads):
            merged[run["id"]] = merged.get(run["id"], {}) | {key: own for key, own in run.items() if own is not None}
        uploads.clear()
        # `Client.list_runs` returns these.
        return lines(
            schemas.Run(**run).model_dump(mode="json", exclude={"extra": {"runtime"}}) for run in merged.values()
        )

    run_langchain([LangChainTracer(client=client)])
    yield "langsmith-langchain.jsonl", runs()
    for name, run in (("chat", run_chat), ("responses", run_responses)):
        with tracing_context(enabled=True, client=client):
            traceable(name="broker")(lambda run=run: run(wrap_openai(OpenAI())))()
        yield f"langsmith-{name}.jsonl", runs()


def litellm(url, _uploads):
    import litellm
    from litellm.integrations.custom_logger import CustomLogger

    class Keeper(CustomLogger):
        async def async_log_success_event(self, kwargs, response_obj, start_time, end_time):
            logs.put_nowait(kwargs["standard_logging_object"])

    async def run():
        messages = [{"role": "user", "content": QUESTION}]
        request = {"model": "anthropic/stand-in", "api_base": url, "api_key": "none", "max_tokens": 99}
        request |= {"system": SYSTEM, "tools": [TOOL | {"input_schema": SCHEMA}]}
        asked = await litellm.anthropic.messages.acreate(messages=messages, **request)
        result = {"type": "tool_result", "tool_use_id": "call_1", "content": json.dumps(RESULT)}
        messages = [
            *messages,
            {"role": "assistant", "content": asked["content"]},
            {"role": "user", "content": [result]},
        ]
        await litellm.anthropic.messages.acreate(messages=messages, **request)
        return [await asyncio.wait_for(logs.get(), 30) for _ in range(2)]

    logs, litellm.callbacks = asyncio.Queue(), [Keeper()]
    yield (
        "litellm-anthropic.jsonl",
        lines(
            log | dict.fromkeys(("model_map_information", "response_cost_failure_debug_info"))
            for log in asyncio.run(run())
        ),
    )


def vercel(url, _uploads):
    """Run from the folder that holds `node_modules`."""
    script = Path(__file__).with_name("vercel.mjs").read_text()
    done = subprocess.run(["node", "--input-type=module", "-e", script, url], stdout=subprocess.PIPE, check=True)
    yield from json.loads(done.stdout).items()


def shortened(value):
    """Without the program's own prompts and long lists, which are its maker's text."""
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items() if key not in MAKERS_OWN + PATHS}
    if isinstance(value, list):
        return [shortened(item) for item in value[:3]]
    return "(cut)" if isinstance(value, str) and len(value) > 150 else value


def run_program(command, pattern, **variables):
    """The program's output and its session's file, from a home of its own."""
    with tempfile.TemporaryDirectory() as home:
        (work := Path(home, "work")).mkdir()
        (work / "quote.json").write_text(json.dumps(RESULT))
        own = {"HOME": home, "PATH": os.environ["PATH"]} | variables
        done = subprocess.run(command, cwd=work, env=own, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, timeout=120)
        (log,) = Path(home).glob(pattern)
        texts = [lines(map(shortened, map(json.loads, text.splitlines()))) for text in (done.stdout, log.read_text())]
        return [text.replace(home, "~").replace(Path(home).name.replace("_", "-"), "home") for text in texts]


def claude_code(url, _uploads):
    command = ["claude", "-p", QUESTION, "--allowedTools", "Bash(cat:*)", "--output-format", "stream-json", "--verbose"]
    variables = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    printed, session = run_program(command, ".claude/projects/*/*.jsonl", **variables)
    yield from (("claude-code-stream.jsonl", printed), ("claude-code-session.jsonl", session))


def codex(url, _uploads):
    provider = f'model_providers.local={{name="local", base_url="{url}/v1", wire_api="responses"}}'
    settings = [provider, "model_provider=local", "model=stand-in", "analytics.enabled=false", "features.plugins=false"]
    command = ["codex", "exec", "--json", "--skip-git-repo-check", *(f"--config={own}" for own in settings), QUESTION]
    printed, session = run_program(command, ".codex/sessions/*/*/*/*.jsonl")
    yield from (("codex-exec.jsonl", printed), ("codex-session.jsonl", session))


if __name__ == "__main__":
    with running() as (address, uploaded):
        os.environ.update(OPENAI_BASE_URL=f"{address}/v1", OPENAI_API_KEY="none", LITELLM_LOCAL_MODEL_COST_MAP="True")
        for file_name, content in globals()[sys.argv[1]](address, uploaded):
            Path(sys.argv[2], file_name).write_text(content)
