"""The short ways of reading a usual record give what the long ways do."""

import json
import random

from groundstream.errors import RecordError
from groundstream.formats import chat, mixed, read_value
from groundstream.formats.decoding import _depth, _nests_past, encode
from hypothesis import given
from hypothesis import strategies as st

from tests.support.transcripts import json_values

CALL = {"id": "c1", "type": "function", "function": {"name": "get", "arguments": "{}"}}
CALLS = [[CALL], [CALL, CALL | {"id": ""}], [CALL | {"id": 4}], [{"name": "get", "args": {}}], [], None, "get"]
TEXTS = ["Hello", "", None, '{"isError": true, "content": []}', "<tool_response>4</tool_response>", [], 7]
MEMBERS = {"tool_calls": CALLS, "tool_call_id": ["c1", "", None, 1], "name": ["get", None], "refusal": [None, "No"]}
MEMBERS |= {"annotations": [None], "text": ["Hi"]}


def conversations():
    chance = random.Random(0)
    for _ in range(1500):
        messages = [
            {"role": chance.choice(["user", "assistant", "tool", "system"]), "content": chance.choice(TEXTS)}
            | {key: chance.choice(values) for key, values in MEMBERS.items() if chance.random() < 0.2}
            for _ in range(3)
        ]
        yield {"messages": [*messages, {"role": "assistant", "content": "Done."}]}


def reading(record):
    try:
        return read_value(record, "1")
    except RecordError as error:
        return error.message


def test_plain_messages_are_read_and_refused_as_any_other(monkeypatch):
    records = list(conversations())
    quick = list(map(reading, records))
    assert sum(all(map(chat.is_plain, own["messages"])) for own in records) > 50
    for module in (chat, mixed):
        monkeypatch.setattr(module, "is_plain", lambda message: False)
    assert quick == list(map(reading, records))


@given(json_values, st.integers(1, 4))
def test_the_depth_of_a_value_is_that_of_its_text(value, limit):
    payload = encode(value)
    assert _nests_past(json.loads(payload), limit) == (_depth(payload) > limit)
