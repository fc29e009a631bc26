"""Shapes from the types of the Model Context Protocol's SDK."""

import json

import pytest
from groundstream.formats.results import read_result
from groundstream.transcripts import UNREAD_MEDIA

FULL = [{"type": "text", "text": "The mailbox is full", "annotations": None, "meta": None}]
NOTE = {"uri": "file:///note.txt", "mimeType": "text/plain", "text": "Open until six"}
SCAN = {"uri": "file:///scan.png", "blob": "aGk="}


@pytest.mark.parametrize("written", [lambda reply: reply, json.dumps], ids=["object", "text"])
@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ({"content": FULL, "isError": True, "resultType": "complete"}, ("The mailbox is full", True)),
        (
            {"meta": None, "content": FULL, "structured_content": None, "is_error": True, "result_type": "complete"},
            ("The mailbox is full", True),
        ),
        ({"content": [], "isError": True}, ("", True)),
        ({"jsonrpc": "2.0", "id": 1, "result": {"content": FULL, "isError": True}}, ("The mailbox is full", True)),
        ({"content": [], "structuredContent": [1, 2], "resultType": "complete"}, ("[1,2]", False)),
        ({"contents": [NOTE, SCAN], "ttlMs": 0, "cacheScope": "private"}, (f"Open until six\n{UNREAD_MEDIA}", False)),
        ({"content": [{"type": "resource", "resource": SCAN | {"text": None}}]}, (UNREAD_MEDIA, False)),
    ],
)
def test_a_reply_is_unwrapped(written, reply, expected):
    assert read_result(written(reply)) == expected


@pytest.mark.parametrize(
    ("reply", "is_failure"),
    [
        ({"jsonrpc": "2.0", "id": 1, "error": {"code": -32602, "message": "Unknown tool"}}, True),
        ({"jsonrpc": "2.0", "id": 1, "result": {"balance": 12}}, False),
        ({"contents": [{"name": "tea", "text": "green"}]}, False),
    ],
)
def test_other_data_stays_whole(reply, is_failure):
    assert read_result(json.dumps(reply)) == (json.dumps(reply), is_failure)
