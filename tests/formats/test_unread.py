"""Nothing that a reader passed over may read as clean, or as a lie."""

import json

import pytest
from groundstream.errors import RecordError
from groundstream.formats import read_contents, read_value
from groundstream.settings import Limits

from tests.support.dialects import ANSWER, RECORDS, attributes
from tests.support.transcripts import assistant, chat, exchange, user

LOOKED_UP = (user("What does AAPL cost?"), *exchange("c1", "quote", {"ticker": "AAPL", "price": 189.5}))
CLAIM = "The report counts 4,812 visitors in Ghent."
NEW = {"type": "hologram", "frames": 3}


@pytest.mark.parametrize(
    "record",
    [
        chat(*LOOKED_UP, {"role": "assistant", "parts": [{"type": "text", "text": ANSWER}]}),
        chat(*LOOKED_UP, {"role": "assistant", "parts": [{"type": "text", "content": ANSWER}]}),
        chat(*LOOKED_UP, {"role": "model", "parts": [{"text": ANSWER}]}),
        chat(*LOOKED_UP, assistant({"type": "text", "text": {"value": ANSWER}})),
        chat(*LOOKED_UP, assistant([{"type": "output_text", "text": ANSWER}])),
        chat(*LOOKED_UP, assistant([{"type": "markdown", "text": ANSWER}])),
        chat(*LOOKED_UP, response=ANSWER),
        chat(*LOOKED_UP, answer=ANSWER),
        {"request": chat(*LOOKED_UP), "response": {"choices": [{"text": ANSWER}]}},
        {"request": chat(*LOOKED_UP), "response": RECORDS["gemini"]["response"]},
        {"request": RECORDS["anthropic"]["request"], "response": RECORDS["chat completions"]["response"]},
        {"request": RECORDS["responses"]["request"], "response": RECORDS["chat completions"]["response"]},
    ],
)
def test_an_answer_is_read_wherever_a_format_puts_it(lexical, record):
    (verdict,) = lexical.score([record])
    assert (verdict.answer, [span.text for span in verdict.spans]) == (ANSWER, ["$198.50"])


@pytest.mark.parametrize(
    ("message", "named"),
    [
        ({"role": "assistant", "contnet": ANSWER}, "'contnet'"),
        (
            {"role": "assistant", "content": None, "Content": ANSWER, "tool_calls": LOOKED_UP[1]["tool_calls"]},
            "'Content'",
        ),
        ({"type": "ai", "text": ANSWER}, "'text'"),
        ({"role": "tool", "tool_call_id": "c1", "result": "189.5"}, "'result'"),
        (assistant([{"type": "text", "txt": ANSWER}]), "no `text`"),
    ],
)
def test_words_under_a_key_of_no_format_are_refused_by_name(message, named):
    with pytest.raises(RecordError, match=named):
        read_value(chat(*LOOKED_UP, message), "1")


def with_new_block(name, answer):
    record = json.loads(json.dumps(RECORDS[name]).replace("198.50", "189.50"))
    said = [NEW, {"type": "text", "text": answer}]
    if name in ("chat", "langchain flat"):
        record["messages"][-1]["content"] = said
    elif name == "span":
        record["attributes"]["gen_ai.output.messages"] = json.dumps([{"role": "assistant", "parts": said}])
    else:
        record["response"] |= {
            "anthropic": {"content": said},
            "responses": {"output": [NEW, {"type": "message"} | assistant(answer)]},
            "gemini": {"candidates": [{"content": {"parts": [{"hologram": NEW}, {"text": answer}]}}]},
            "bedrock": {"output": {"message": assistant([{"hologram": NEW}, {"text": answer}])}},
        }[name]
    return record


@pytest.mark.parametrize("name", ["chat", "langchain flat", "span", "anthropic", "responses", "gemini", "bedrock"])
def test_a_block_of_unknown_type_is_unread_evidence_and_the_rest_is_read(lexical, name):
    answers = ("AAPL trades at $189.50.", ANSWER, "AAPL trades at $189.50. It was founded in Cupertino by Steve Jobs.")
    verdicts = lexical.score(with_new_block(name, answer) for answer in answers)
    assert [verdict.status for verdict in verdicts] == ["grounded", "hallucinated", "unverifiable"]


def anthropic(*blocks, **request):
    return {"request": chat(user("Look it up."), **request), "response": {"type": "message", "content": list(blocks)}}


def hosted(kind, content):
    asked = {"type": "server_tool_use", "id": "s", "name": kind, "input": {}}
    result = {"type": f"{kind}_tool_result", "tool_use_id": "s", "content": content}
    return anthropic(asked, result, {"type": "text", "text": CLAIM})


def fetched(source):
    page = {"type": "document", "source": source}
    return hosted("web_fetch", {"type": "web_fetch_result", "url": "https://a.example/r", "content": page})


def responses(*items, answer=CLAIM):
    return {"request": {"input": [user("Look it up."), *items]}, "response": {"output": [assistant(answer)]}}


def returned(output):
    asked = {"type": "function_call", "call_id": "c", "name": "look", "arguments": "{}"}
    return asked, {"type": "function_call_output", "call_id": "c", "output": output}


SEALED = {"type": "encrypted_code_execution_result", "encrypted_stdout": "EqQB", "return_code": 0, "stderr": ""}
SHOT = {"type": "computer_call_output", "call_id": "c", "output": {"type": "computer_screenshot", "file_id": "f"}}


@pytest.mark.parametrize(
    "record",
    [
        hosted("code_execution", SEALED),
        hosted("advisor", {"type": "advisor_redacted_result", "encrypted_content": "EqQB"}),
        fetched({"type": "base64", "media_type": "application/pdf", "data": "JVBERi0x"}),
        responses({"type": "computer_call", "call_id": "c", "action": {"type": "screenshot"}}, SHOT),
        responses(*returned([{"type": "input_file", "file_url": "https://a.example/r.pdf"}])),
        responses(*returned([{"type": "input_text", "text": "Attached."}, NEW])),
        responses(*returned("Attached."), user([{"type": "input_file", "file_id": "f"}])),
        responses(*returned("Done."), {"type": "item_reference", "id": "fc_1"}),
        responses(*returned("Done."), {"id": "fc_1"}),
        chat(user("Look."), *exchange("c", "plot", {"png": "data:image/png;base64,AAAA/4812/AAA="}), assistant(CLAIM)),
    ],
)
def test_what_only_the_model_could_open_gives_unverifiable(lexical, record):
    assert [verdict.status for verdict in lexical.score([record])] == ["unverifiable"]


def test_a_fetched_text_is_evidence(lexical):
    pages = [{"type": "text", "data": text} for text in (CLAIM, CLAIM.replace("4,812", "4,182"))]
    assert [verdict.status for verdict in lexical.score(map(fetched, pages))] == ["grounded", "hallucinated"]


def test_the_time_that_the_model_was_told_is_evidence(lexical):
    told = {"type": "current_time_reminder", "id": "t", "current_time": "2026-03-02T09:15:00Z"}
    looked_up, answer = returned('{"shop": "open"}'), "The shop is open on March 2, 2026 at 09:15."
    verdicts = lexical.score([responses(*looked_up, told, answer=answer), responses(*looked_up, answer=answer)])
    assert [verdict.status for verdict in verdicts] == ["grounded", "hallucinated"]


@pytest.mark.parametrize(
    ("asked", "faults"),
    [
        ({"name": "screenshot"}, []),
        ({"name": "newer_member", "toolset_name": "browser"}, []),
        ({"name": "send_mail"}, ["unknown_tool"]),
    ],
)
def test_members_of_a_toolset_are_known_tools(lexical, asked, faults):
    tools = [{"type": "browser_toolset_20260801"}, {"name": "quote"}]
    (verdict,) = lexical.score([anthropic({"type": "tool_use", "id": "c", "input": {}} | asked, tools=tools)])
    assert [finding.type for finding in verdict.calls[0].findings] == faults


def test_of_a_spans_choices_the_first_is_the_answer():
    choices = [{"role": "assistant", "parts": [{"type": "text", "content": said}]} for said in ("One.", "Two.")]
    span = {"attributes": attributes() | {"gen_ai.output.messages": json.dumps(choices)}, "turns": "all"}
    assert [turn.answer for turn in read_value(span, "1")[0].turns()] == ["", "One."]


VECTORS = {"object": "list", "data": [{"object": "embedding", "embedding": [0.1]}]}


@pytest.mark.parametrize(
    "record",
    [
        {"call_type": "aembedding", "messages": [user("Ghent")], "response": VECTORS},
        {"request": {"input": "Ghent"}, "response": VECTORS},
        {"name": "embed", "span_id": "1", "attributes": {"gen_ai.operation.name": "embeddings"}},
        {"run_type": "embedding", "inputs": {"input": "Ghent"}},
    ],
)
def test_an_embedding_is_skipped_and_counted(record):
    contents = read_contents(record, "1", None, Limits())
    assert (contents.transcripts, contents.error, contents.skipped_spans) == ([], None, 1)
