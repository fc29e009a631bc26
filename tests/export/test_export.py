import base64
import subprocess
from contextlib import closing

import pytest
from click.testing import CliRunner
from groundstream.cli import main

from tests.export.tools import running_tools
from tests.monitor.watch import Watch
from tests.support.commands import GROUNDSTREAM, json_lines, wait_until
from tests.support.transcripts import RIGHT, WRONG

TRACE, SPANS = "4b" * 16, ["a1" * 8, "a2" * 8, "a3" * 8]


@pytest.fixture
def tools():
    with running_tools() as own:
        own.spans.update(SPANS)
        yield own


@pytest.fixture(scope="module")
def verdicts(lexical):
    scored = lexical.score([RIGHT, WRONG | {"time": "2026-03-02T10:15:00+01:00"}, {"answer": WRONG["answer"]}])
    assert [own.status for own in scored] == ["grounded", "hallucinated", "unverifiable"]
    return [
        own.to_dict() | {"trace": {"trace_id": TRACE, "span_id": id}} for own, id in zip(scored, SPANS, strict=True)
    ]


@pytest.fixture
def export(tmp_path):
    def run(rows, *flags, **environment):
        if not (file := tmp_path / "verdicts.jsonl").exists():
            file.write_bytes(json_lines(rows))
        return CliRunner().invoke(main, ["export", str(file), *flags], env=environment, catch_exceptions=False)

    return run


@pytest.mark.parametrize("takes_lists", [True, False])
def test_langfuse_gets_one_score_for_each_verdict_however_often_it_is_sent(tools, verdicts, export, takes_lists):
    tools.faults, tools.takes_lists = ["lost", 429], takes_lists
    for _ in range(2):
        done = export(verdicts, "--langfuse-url", tools.url, LANGFUSE_PUBLIC_KEY="pk", LANGFUSE_SECRET_KEY="sk")
        assert done.exit_code == 0, done.output
    _, wrong, unverifiable = scores = list(tools.scores.values())
    assert [(own["traceId"], own["observationId"]) for own in scores] == [(TRACE, own) for own in SPANS]
    assert (wrong["name"], wrong["dataType"], wrong["value"]) == (
        "groundedness",
        "NUMERIC",
        verdicts[1]["groundedness"],
    )
    assert wrong["timestamp"] == "2026-03-02T09:15:00Z"
    assert wrong["comment"] == 'hallucinated: "$198.50", but $.price of context is 189.5'
    assert (unverifiable["dataType"], unverifiable["value"]) == ("CATEGORICAL", "unverifiable")
    assert tools.headers["/api/public/scores"]["Authorization"] == "Basic " + base64.b64encode(b"pk:sk").decode()


def test_phoenix_is_asked_to_wait_only_for_the_spans_that_it_lacks(tools, verdicts, export):
    tools.spans.remove(SPANS[0])
    assert export(verdicts, "--phoenix-url", tools.url, "--no-text").exit_code == 0
    assert [own["span_id"] for own in tools.waiting] == SPANS[:1]
    wrong, unverifiable = (own["result"] for own in tools.annotations.values())
    assert wrong["explanation"] == "hallucinated: it contradicts $.price of context"
    assert (unverifiable["label"], unverifiable["score"]) == ("unverifiable", None)


def test_an_evaluation_event_is_parented_to_its_span_and_not_repeated_when_another_tool_fails(tools, verdicts, export):
    tools.faults = [503]
    flags = ["--otlp-url", f"{tools.url}/v1/logs", "--otlp-header", "x-team=a b", "--phoenix-url", tools.url]
    assert export(verdicts * 2, *flags, PHOENIX_API_KEY="key").exit_code == 0
    assert [(own.event_name, own.trace_id.hex(), own.span_id.hex()) for own in tools.events] == [
        ("gen_ai.evaluation.result", TRACE, own) for own in SPANS
    ]
    _, wrong, unverifiable = ({own.key: own.value for own in event.attributes} for event in tools.events)
    assert wrong["gen_ai.evaluation.score.value"].double_value == verdicts[1]["groundedness"]
    assert wrong["gen_ai.evaluation.score.label"].string_value == "hallucinated"
    assert wrong["log.record.uid"].string_value == verdicts[1]["id"]
    assert "gen_ai.evaluation.score.value" not in unverifiable
    assert (tools.headers["/v1/logs"]["x-team"], tools.headers["/v1/logs"]["Authorization"]) == ("a b", None)


@pytest.mark.parametrize("flag", ["--langfuse-url", "--phoenix-url"])
def test_a_refused_verdict_fails_the_command_and_the_rest_are_written(tools, verdicts, export, flag):
    bad = verdicts[0] | {"id": "bad", "trace": {"trace_id": "refused", "span_id": ""}}
    done = export([bad, *verdicts], flag, tools.url)
    assert (done.exit_code, len(tools.scores or tools.annotations)) == (1, 3) and "refused" in done.output


def test_ids_in_base64_or_with_a_prefix_find_their_spans(tools, verdicts, export):
    spelled = [base64.b64encode(bytes.fromhex(SPANS[0])).decode(), f"0x{SPANS[1]}"]
    rows = [own | {"trace": {"trace_id": TRACE, "span_id": id}} for own, id in zip(verdicts, spelled, strict=False)]
    assert export(rows, "--phoenix-url", tools.url).exit_code == 0
    assert [own["span_id"] for own in tools.annotations.values()] == SPANS[:2]


def test_a_bad_row_is_named_and_the_rest_are_written(tools, verdicts, export):
    done = export([verdicts[0], WRONG, verdicts[1]], "--phoenix-url", tools.url)
    assert (done.exit_code, len(tools.annotations)) == (1, 2) and "line 2: unknown_format: not a verdict" in done.output


def test_a_file_with_no_trace_ids_says_so(tools, verdicts, export):
    done = export([own | {"trace": None} for own in verdicts], "--langfuse-url", tools.url)
    assert done.exit_code == 1 and "no verdict has a `trace`" in done.output


@pytest.mark.parametrize(
    ("path", "faults", "named"),
    [("", [401], "Check PHOENIX_API_KEY"), ("/s3cret", [], "HTTP 404. Check --phoenix-url"), ("", [503], "HTTP 503")],
)
def test_a_tool_that_takes_nothing_is_named_without_its_address(tools, verdicts, export, path, faults, named):
    tools.faults = faults
    done = export(verdicts, "--phoenix-url", tools.url + path, "--retry-seconds", "0")
    assert done.exit_code == 1 and named in done.output and "s3cret" not in done.output


@pytest.mark.parametrize(
    "flags", [[], ["--otlp-url", "collector"], ["--langfuse-url", "x", "--langfuse-public-key", "k"]]
)
def test_wrong_settings_exit_with_2(verdicts, export, flags):
    assert export(verdicts, *flags).exit_code == 2


@pytest.mark.services
def test_it_follows_the_topic_and_a_stop_while_the_tool_is_down_loses_nothing(tools, verdicts, services, tmp_path):
    with closing(Watch(services["GROUNDSTREAM_BOOTSTRAP_SERVERS"], tmp_path)) as watch:
        place = ["--bootstrap-servers", watch.address, "--verdict-topic", watch.verdicts, "--group", watch.group]

        def follow_until(condition):
            process = subprocess.Popen([*GROUNDSTREAM, "export", *place, "--otlp-url", tools.url])
            try:
                wait_until(lambda: process.poll() is not None or condition(), "the exporter")
                process.terminate()
                assert process.wait(120) == 0
            finally:
                process.kill()

        watch.send([verdicts[0], b"not a verdict", None, verdicts[1]])
        tools.faults = [503] * 1000
        follow_until(lambda: tools.attempts >= 2)
        tools.faults = []
        follow_until(lambda: len(tools.events) >= 2)
        watch.send([verdicts[2] | {"trace": None}], headers={"traceparent": f"00-{TRACE}-{SPANS[2]}-01"})
        follow_until(lambda: len(tools.events) >= 3)
    assert sorted(own.span_id.hex() for own in tools.events) == SPANS
