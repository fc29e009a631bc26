"""What frameworks really wrote: `capture/frameworks.py` makes the files in `logs/`."""

import io
import json
from pathlib import Path

import pytest
from groundstream.errors import RecordError
from groundstream.formats import read_record, read_value
from groundstream.formats.files import read_rows
from groundstream.records import RawRecord, score_records
from groundstream.settings import Limits
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.transcripts import json_values

LOGS = {path.name: path.read_text() for path in sorted(Path(__file__).with_name("logs").iterdir())}
ONLY_IDS = LOGS.pop("agents-sdk-spans-responses.jsonl")
RIGHT, WRONG = "AAPL trades at $189.50.", "AAPL trades at $198.50."


def outcomes_of(lexical, text, **limits):
    rows = read_rows(io.BytesIO(text.encode()), Limits(**limits))
    return score_records(lexical, [RawRecord(row.payload, str(row.number)) for row in rows])


def verdicts_of(lexical, text):
    outcomes = outcomes_of(lexical, text)
    assert [outcome.error for outcome in outcomes if outcome.error] == []
    return [verdict for outcome in outcomes for verdict in outcome.verdicts]


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def rows_in(name):
    return [json.loads(line) for line in LOGS[name].splitlines()] if name.endswith("l") else [json.loads(LOGS[name])]


@pytest.mark.parametrize("name", LOGS)
def test_a_right_answer_is_grounded_and_a_changed_value_is_marked(lexical, name):
    right = verdicts_of(lexical, LOGS[name])
    assert {(verdict.answer, verdict.status) for verdict in right if verdict.answer} == {(RIGHT, "grounded")}
    assert {own.type for verdict in right for call in verdict.calls for own in call.findings} == set()
    assert [call.name for verdict in right for call in verdict.calls] in ([], ["quote"])
    wrong = [verdict for verdict in verdicts_of(lexical, LOGS[name].replace(RIGHT, WRONG)) if verdict.answer]
    # LangSmith's root run repeats the last answer.
    assert len(wrong) == 1 + (name == "langsmith-langchain.jsonl")
    for verdict in wrong:
        (span,) = verdict.spans
        assert (verdict.status, span.text) == ("hallucinated", "$198.50")
        assert (span.evidence.path, span.evidence.value) == ("$.price", 189.5)
        assert verdict.metadata == {}


@pytest.mark.parametrize("name", LOGS)
def test_a_whole_log_may_be_one_record(lexical, name):
    rows = rows_in(name)
    records = rows if name.startswith("litellm") or len(rows) == 1 else [rows]
    outcomes = score_records(
        lexical, [RawRecord(json.dumps(own).replace(RIGHT, WRONG).encode(), "1") for own in records]
    )
    assert [verdict.status for own in outcomes for verdict in own.verdicts if verdict.answer][-1] == "hallucinated"


@pytest.mark.parametrize(
    ("name", "trace_key", "span_key"),
    [("langsmith-chat.jsonl", "trace_id", "id"), ("phoenix-dataframe.jsonl", "context.trace_id", "context.span_id")],
)
def test_a_verdict_names_its_span(lexical, name, trace_key, span_key):
    spoken = [row for row in rows_in(name) if (row.get("run_type") or row["span_kind"]).lower() == "llm"]
    named = [(verdict.trace.trace_id, verdict.trace.span_id) for verdict in verdicts_of(lexical, LOGS[name])]
    assert named == [(row[trace_key], row[span_key]) for row in spoken]


def test_a_response_span_with_no_content_says_what_to_send(lexical):
    errors = [outcome.error for outcome in outcomes_of(lexical, ONLY_IDS) if outcome.error]
    assert ["to_input_list" in error.message for error in errors] == [True, True]


@pytest.mark.parametrize("name", ["claude-code-session.jsonl", "codex-session.jsonl"])
class TestASessionsLog:
    def follow_up(self, name):
        said = (line for line in LOGS[name].splitlines(True) if "What does AAPL cost" in line or RIGHT in line)
        return "".join(said).replace(RIGHT, WRONG)

    def test_each_reply_is_checked_against_all_that_came_before(self, lexical, name):
        verdicts = verdicts_of(lexical, LOGS[name] + self.follow_up(name))
        assert [(verdict.answer, verdict.status) for verdict in verdicts] == [
            (RIGHT, "grounded"),
            (WRONG, "hallucinated"),
        ]

    def test_another_sessions_results_are_no_evidence(self, lexical, name):
        other = [line for line in LOGS[name].splitlines(True) if "189.5}" not in line]
        verdicts = verdicts_of(lexical, LOGS[name] + "".join(other).replace('"sessionId": "', '"sessionId": "other'))
        assert [verdict.status for verdict in verdicts] == ["grounded", "unverifiable"]

    def test_a_damaged_line_is_named_and_counts_as_unread(self, lexical, name):
        cut = "".join(line[:60] + "\n" if "189.5}" in line else line for line in LOGS[name].splitlines(True))
        *damaged, last = outcomes_of(lexical, cut)
        assert {outcome.error.code for outcome in damaged} == {"invalid_json"}
        assert [verdict.status for verdict in last.verdicts] == ["unverifiable"]

    def test_a_log_with_no_reply_says_so(self, lexical, name):
        (outcome,) = outcomes_of(lexical, as_lines(rows_in(name)[:4]))
        assert outcome.error.code == "no_assistant_turn"

    def test_one_line_alone_is_refused_with_the_way_out(self, lexical, name):
        (outcome,) = score_records(lexical, [RawRecord(json.dumps(rows_in(name)[3]).encode(), "1")])
        assert "groundstream produce" in outcome.error.message


def test_arrays_of_messages_stay_apart_and_keep_to_the_limit(lexical):
    (messages,) = rows_in("vercel-6-model.json")
    text = json.dumps(messages, indent=1) + json.dumps(messages[:1] + messages[-1:], indent=1)
    assert [verdict.status for verdict in verdicts_of(lexical, text)] == ["grounded", "unverifiable"]
    assert outcomes_of(lexical, text, max_record_bytes=600)[0].error.code == "too_large"


def test_results_in_a_traces_other_steps_are_evidence(lexical):
    steps = [
        {"type": "TOOL", "name": "quote", "output": {"ticker": "AAPL", "price": 189.5}},
        {"type": "GENERATION", "input": "What does AAPL cost?", "output": WRONG},
    ]
    timed = [step | {"id": f"o{i}", "startTime": f"2026-03-02T09:15:0{i}Z"} for i, step in enumerate(steps)]
    (verdict,) = lexical.score([{"id": "t", "timestamp": "2026-03-02T09:15:00Z", "observations": timed[::-1]}])
    assert [(span.text, span.evidence.source) for span in verdict.spans] == [("$198.50", "o0")]


def test_a_failed_call_is_a_failure_in_each_framework(lexical):
    (ui,), (model,), (messages,) = map(
        rows_in, ("vercel-6-ui.json", "vercel-6-model.json", "pydantic-ai-messages.json")
    )
    ui["messages"][1]["parts"][1] |= {"state": "output-error", "errorText": "Market closed"}
    model[2]["content"][0]["output"] = {"type": "error-text", "value": "Market closed"}
    messages[2]["parts"][0] |= {"part_kind": "retry-prompt", "content": "Market closed"}
    for record in (ui, model, messages):
        (transcript,) = read_value(record, "1")
        results = [message for message in transcript.conversation.messages if message.role == "tool"]
        assert [(own.text, own.is_error, own.call.name) for own in results] == [("Market closed", True, "quote")]


TOOL = '{"name": "quote", "parameters": {"type": "object"}}'
CALL, RESULT = '{"name": "quote", "arguments": {"ticker": "AAPL"}}', '{"ticker": "AAPL", "price": 189.5}'
HERMES = [
    ("system", f"Tools stand between <tools></tools> tags: <tools>\n[{TOOL}]\n</tools>"),
    ("human", "What does AAPL cost?"),
    ("gpt", "<tool_call>\n" + CALL.replace('"', "'") + "\n</tool_call>"),
    ("tool", f'<tool_response>\n{{"name": "quote", "content": {RESULT}}}\n</tool_response>'),
    ("gpt", RIGHT),
]
SHAREGPT = [HERMES[1], ("function_call", CALL), ("observation", RESULT), HERMES[-1]]


@pytest.mark.parametrize(
    "record",
    [
        {"conversations": [{"from": who, "value": said} for who, said in SHAREGPT], "tools": f"[{TOOL}]"},
        {"conversations": [{"from": who, "value": said} for who, said in HERMES]},
        {"messages": [{"role": who.replace("gpt", "assistant"), "content": said} for who, said in HERMES]},
        {"text": "".join(f"<|im_start|>{who}\n{said}<|im_end|>\n" for who, said in HERMES)},
    ],
    ids=["sharegpt", "hermes", "hermes as chat", "chatml"],
)
def test_training_sets(lexical, record):
    text = json.dumps(record | {"turns": "all"})
    asked, right = verdicts_of(lexical, text)
    assert ([call.name for call in asked.calls], asked.answer, right.status) == (["quote"], "", "grounded")
    (span,) = verdicts_of(lexical, text.replace(RIGHT, WRONG))[-1].spans
    assert (span.text, span.evidence.path) == ("$198.50", "$.price")
    assert [tool.name for tool in read_value(record, "1")[0].conversation.tools] == ["quote"]


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places(item)


@settings(max_examples=500)
@given(st.sampled_from(sorted(LOGS)), st.integers(0, 10**6), json_values)
def test_any_value_anywhere_in_any_log_gives_transcripts_or_a_named_refusal(name, choice, value):
    rows = rows_in(name)
    found = list(places(rows))
    holder, key = found[choice % len(found)]
    holder[key] = value
    for row in read_rows(io.BytesIO(as_lines(rows).encode()), Limits()):
        try:
            assert all(transcript.turns() for transcript in read_record(row.read(), "1"))
        except RecordError as error:
            assert error.message


def test_a_subagent_has_its_own_evidence_and_verdicts_keep_the_files_order(lexical):
    session = rows_in("claude-code-session.jsonl")
    spoken = [row for row in session if row["type"] in ("user", "assistant")]
    helper = [row | {"isSidechain": True, "agentId": "a1"} for row in (spoken[0], spoken[-1])]
    verdicts = verdicts_of(lexical, as_lines([*spoken[:2], *helper, *spoken[2:]]) + LOGS["codex-session.jsonl"])
    assert [(verdict.agent, verdict.status) for verdict in verdicts] == [
        ("claude-code", "unverifiable"),
        ("claude-code", "grounded"),
        ("codex", "grounded"),
    ]
