import json

import pytest
from groundstream.errors import RecordError
from groundstream.formats import read_record, read_value
from groundstream.records import RawRecord, score_records
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.commands import parsed_lines, run
from tests.support.dialects import RECORDS, as_protobuf, attributes, export
from tests.support.places import shared
from tests.support.transcripts import assistant, chat, exchange, json_values, user


def test_real_payloads_are_read_as_expected(lexical):
    rows = parsed_lines(shared("wire/payloads.jsonl").read_text())
    for row in rows:
        (transcript,) = read_value(row["record"], "1")
        (turn,) = transcript.turns()
        assert row["expect"] == {
            "answer": turn.answer,
            "calls": [call.name for call in turn.message.calls],
            "results": sum(message.role == "tool" for message in turn.history),
            "tools": turn.tools and [tool.name for tool in turn.tools],
            "evidence_missing": transcript.conversation.held_by_provider,
        }, row["id"]
    assert [verdict.failure for verdict in lexical.score(row["record"] for row in rows)] == [None] * 39


@pytest.mark.parametrize("name", RECORDS)
def test_every_format_gives_the_same_verdict(lexical, name):
    ours, reference = lexical.score([RECORDS[name], RECORDS["chat"]])
    # A format that holds arguments and results as JSON values does not say how they were spaced.
    of_the_record = {"id", "transcript_id", "time", "agent", "trace", "results"}
    assert [(own.tool, own.outcome, json.loads(own.arguments)) for own in ours.results] == [
        ("quote", "answered", {"ticker": "AAPL"})
    ]
    assert ours.model_dump(exclude=of_the_record) == reference.model_dump(exclude=of_the_record)
    assert [span.evidence.to_dict() for span in ours.spans] == [{"source": "c1", "path": "$.price", "value": 189.5}]


@pytest.mark.parametrize("encode", [lambda own: json.dumps(own).encode(), as_protobuf], ids=["json", "protobuf"])
def test_an_export_gives_a_verdict_for_each_span_in_which_a_model_speaks(lexical, encode):
    cut_short = attributes() | {"gen_ai.input.messages": '[{"role": "us'}
    spans = [{"http.route": "/"}, attributes(), {"gen_ai.operation.name": "execute_tool"}, cut_short, attributes(1)]
    (outcome,) = score_records(lexical, [RawRecord(encode(export(*spans)), "t-0-5")])
    assert [(v.transcript_id, v.status, v.agent, v.time) for v in outcome.verdicts] == [
        (f"t-0-5-{index}", "hallucinated", "shop", "2027-01-01T00:00:00Z") for index in range(2)
    ]
    assert (outcome.skipped_spans, outcome.error.code, outcome.error.message[:7]) == (2, "invalid_json", "span 3:")


def test_a_protobuf_file_is_scored():
    done = run("score", "-", "--profile", "lexical", stdin=as_protobuf(export(attributes())))
    assert [verdict["status"] for verdict in parsed_lines(done.stdout)] == ["hallucinated"]


def reply(*blocks):
    return {"request": {"messages": [user("Who won?")]}, "response": {"type": "message", "content": list(blocks)}}


CLAIM = "Ghent won 3 to 1."
SEALED = {"type": "web_search_tool_result", "tool_use_id": "s", "content": [{"title": "Cup", "encrypted_content": "x"}]}
PICTURE = {"type": "image", "data": "aGk=", "mimeType": "image/png"}
SAID = {"type": "message", "role": "assistant", "content": CLAIM}


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ({"request": {"input": "And?", "previous_response_id": "r"}, "response": {"output": [SAID]}}, "provider"),
        ({"request": {"input": "Who?"}, "response": {"output": [{"type": "web_search_call"}, SAID]}}, "provider"),
        (reply(SEALED, {"type": "text", "text": CLAIM}), "provider"),
        (chat(user("Who?"), *exchange("c", "look", {"content": [PICTURE]}), assistant(CLAIM)), "not text"),
        (
            {"call_type": "completion", "messages": "redacted-by-litellm", "response": {"text": "redacted-by-litellm"}},
            "redacted",
        ),
    ],
)
def test_evidence_that_the_record_lacks_gives_unverifiable(lexical, record, reason):
    (verdict,) = lexical.score([record])
    assert (verdict.status, reason in verdict.reason) == ("unverifiable", True)


def test_an_mcp_error_is_a_failure_inside_any_format(lexical):
    failure = {"content": [{"type": "text", "text": "The mailbox is full"}], "isError": True}
    records = [
        chat(user("Mail it"), *exchange("c", "mail", failure), assistant("It was sent.")),
        {"context": failure, "answer": "It was sent."},
    ]
    assert [verdict.status for verdict in lexical.score(records)] == ["hallucinated"] * 2


def test_inline_thinking_stays_in_the_answer_and_is_not_checked(lexical):
    answer = "<thinking>Perhaps $500.</thinking>The price is $12."
    (verdict,) = lexical.score([{"context": {"price": 12}, "answer": answer}])
    assert (verdict.answer, verdict.status) == (answer, "grounded")


@pytest.mark.parametrize("name", ["chat completions", "anthropic", "gemini", "bedrock", "responses", "litellm"])
@pytest.mark.parametrize(
    "response", [None, {"error": {"message": "overloaded"}}, {"id": "r", "choices": [], "candidates": []}]
)
def test_a_call_with_no_reply_never_gets_an_earlier_turns_verdict(name, response):
    with pytest.raises(RecordError, match="no_assistant_turn"):
        read_value(RECORDS[name] | {"response": response}, "1")


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places(item)


@settings(max_examples=600)
@given(st.sampled_from(sorted(RECORDS)), st.integers(0, 200), json_values)
def test_any_value_anywhere_in_any_format_gives_verdicts_or_a_named_refusal(lexical, name, choice, value):
    record = json.loads(json.dumps(RECORDS[name]))
    found = list(places(record))
    holder, key = found[choice % len(found)]
    holder[key] = value
    (outcome,) = score_records(lexical, [RawRecord(json.dumps(record).encode(), "1")])
    assert not outcome.error or outcome.error.code != "scoring_failed"
    assert outcome.verdicts or outcome.error or "span" in name or name == "otlp"


@given(st.integers(0, 2000), st.binary(max_size=4))
def test_damaged_protobuf_gives_transcripts_or_a_named_refusal(at, junk):
    payload = as_protobuf(export(attributes()))
    at %= len(payload)
    try:
        assert all(transcript.turns() for transcript in read_record(payload[:at] + junk + payload[at + 2 :], "1"))
    except RecordError as error:
        assert error.message
