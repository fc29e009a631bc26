import json

import pytest
from groundstream.errors import RecordError
from groundstream.formats import read_record, read_value
from groundstream.settings import Limits
from hypothesis import given
from hypothesis import strategies as st

from tests.support.transcripts import assistant, chat, exchange, json_values, user


def results(record):
    return [(m.source, m.text) for m in read_value(record, "1")[0].conversation.messages if m.role == "tool"]


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        (None, []),
        ("", []),
        ([], [("context", "[]")]),
        ({}, [("context", "{}")]),
        (0, [("context", "0")]),
        (["a", "b"], [("context[0]", "a"), ("context[1]", "b")]),
        ([{"a": 1}], [("context", '[{"a":1}]')]),
    ],
)
def test_flat_contexts(context, expected):
    assert results({"context": context, "output": "ok"}) == expected


@pytest.mark.parametrize("listed", ['["send", "book"]', "[send, book]", "[{'name': 'send'}, {'name': 'book'}]"])
def test_tools_at_the_end_of_a_context(listed):
    record = {"context": f"It is sunny.\nAvailable tools: {listed}", "answer": "ok"}
    assert [tool.name for tool in read_value(record, "1")[0].conversation.tools] == ["send", "book"]
    assert results(record) == [("context", "It is sunny.")]


def test_missing_tools_are_unknown_and_an_empty_list_is_none():
    assert read_value({"answer": "a"}, "1")[0].conversation.tools is None
    assert read_value({"answer": "a", "tools": []}, "1")[0].conversation.tools == ()


@pytest.mark.parametrize(("turns", "indexes"), [(None, [3]), ("last", [3]), ("all", [1, 3])])
def test_turns_of_a_chat(turns, indexes):
    (transcript,) = read_value(
        chat(user("q"), *exchange("c1", "look", "r", city="Oslo"), assistant("a"), turns=turns), "1"
    )
    result = transcript.conversation.messages[2]
    assert [turn.index for turn in transcript.turns()] == indexes
    assert (result.source, result.call.name, result.call.arguments) == ("c1", "look", '{"city": "Oslo"}')


@pytest.mark.parametrize(
    ("record", "code", "named"),
    [
        (b"{", "invalid_json", "character 2"),
        (b'{"answer": "\xff"}', "invalid_json", "UTF-8"),
        ([1], "unknown_format", "an array"),
        ({"prompt": 1, "reply": 2}, "unknown_format", "'prompt', 'reply'"),
        ({"answer": "a", "time": "noon"}, "unknown_format", "`time`"),
        (chat({"role": "robot"}), "unknown_format", "messages[0].role"),
        (chat(user("q")), "no_assistant_turn", "assistant"),
        ({"answer": "a" * 101}, "too_large", "101 characters"),
        (chat(*[assistant("a")] * 4), "too_large", "4 messages"),
        ({"answer": "a", "context": "c" * 1000}, "too_large", "bytes"),
        ({"answer": "a", "context": [[[[[1]]]]]}, "too_deep", "5 levels"),
    ],
)
def test_refusals_name_their_cause(record, code, named):
    payload = record if isinstance(record, bytes) else json.dumps(record).encode()
    with pytest.raises(RecordError) as caught:
        read_record(
            payload, "1", limits=Limits(max_record_bytes=1000, max_depth=5, max_answer_chars=100, max_messages=3)
        )
    assert (caught.value.code, named in caught.value.message) == (code, True)


def test_roles_are_read_in_any_case():
    record = chat(user("Price?"), *exchange("c", "quote", "12"), assistant("It is 12."))
    record["messages"] = [message | {"role": message["role"].upper()} for message in record["messages"]]
    assert (results(record), read_value(record, "1")[0].turns()[0].answer) == ([("c", "12")], "It is 12.")


def test_what_python_writes_is_read():
    record = {"answer": "a\ud83db", "context": {"x": float("nan"), "id": 10**25}}
    (transcript,) = read_record(json.dumps(record).encode(), "1")
    assert [message.text for message in transcript.conversation.messages] == [
        f'{{"x":null,"id":"{10**25}"}}',
        "a\ufffdb",
    ]


FIELDS = "answer output context query tools id time tenant metadata turns sources".split()
MESSAGE_FIELDS = "content tool_calls function_call tool_call_id name".split()
messages = st.fixed_dictionaries(
    {"role": st.sampled_from(["user", "assistant", "tool"])}, optional=dict.fromkeys(MESSAGE_FIELDS, json_values)
)
records = st.dictionaries(st.sampled_from(FIELDS), json_values, max_size=3) | st.builds(chat, messages, messages)


@given(st.binary(max_size=60) | records.map(lambda record: json.dumps(record).encode()))
def test_any_bytes_give_turns_or_a_named_refusal(payload):
    try:
        assert all(transcript.turns() for transcript in read_record(payload, "1"))
    except RecordError as error:
        assert error.code != "scoring_failed" and error.message
