import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from groundstream.calls.schema import problems
from hypothesis import given
from hypothesis import strategies as st

from tests.support.commands import run
from tests.support.places import shared
from tests.support.transcripts import assistant, chat, exchange, json_values, user

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
FLIGHTS = {
    "name": "search_flights",
    "description": "Search for flights, or look up a flight's status.",
    "parameters": {
        "type": "object",
        "properties": {
            **dict.fromkeys(("flight_number", "destination", "date", "query"), TEXT),
            "passenger": {"type": "string", "description": "A name, such as Jane Roe."},
            "cabin": {"enum": ["economy", "business"]},
            "seats": NUMBER | {"default": 4},
            "budget_cents": NUMBER,
        },
    },
}
MORTGAGE = {"name": "calculate_mortgage", "description": "Calculate a monthly mortgage payment."}


def calling(request, name, arguments, tools=(FLIGHTS, MORTGAGE), before=()):
    call = {
        "id": "c",
        "function": {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)},
    }
    return chat(user(request), *before, {"role": "assistant", "tool_calls": [call]}, tools=tools and list(tools))


def findings(pipeline, record):
    (verdict,) = pipeline.score([record])
    found = [(finding.type, finding.argument) for call in verdict.calls for finding in call.findings]
    is_wrong = any(kind != "needless_call" for kind, _ in found)
    assert (verdict.status, verdict.recommendation == "safe") == ("hallucinated" if is_wrong else "grounded", not found)
    return found


@pytest.mark.parametrize(
    ("request_text", "arguments"),
    [
        ("What is the status of flight UA 482?", {"flight_number": "UA482"}),
        ("Find flights to Paris.", {"destination": "CDG", "cabin": "economy", "seats": 4}),
        ("Find flights on March 3rd, 2027.", {"date": "2027-03-03"}),
        ("Find flights for next Friday.", {"date": "2027-01-01"}),
        ("Find flights under $300 for two.", {"budget_cents": 30000, "seats": 2}),
        ("Find flights somewhere warm.", {"query": "cheap tropical getaways", "date": None}),
    ],
)
def test_values_that_the_request_supplies_or_implies_are_not_invented(lexical, request_text, arguments):
    assert findings(lexical, calling(request_text, "search_flights", arguments)) == []


@pytest.mark.parametrize(
    "arguments",
    [
        {"flight_number": "UA482"},
        {"passenger": "Jane Roe"},
        {"date": "2027-05-09"},
        {"budget_cents": 45000},
        {"passenger": "omar@mail.example"},
    ],
)
def test_a_value_from_nowhere_is_invented(lexical, arguments):
    record = calling("Look up the flight status for Omar Haddad.", "search_flights", arguments)
    record["tools"] = [FLIGHTS | {"parameters": FLIGHTS["parameters"] | {"required": list(arguments)}}]
    assert findings(lexical, record) == [("invented_argument", *arguments)]


def test_a_value_from_a_result_or_from_hidden_history_is_not_invented(lexical):
    arguments = {"flight_number": "UA482"}
    for result in ({"flight": "UA482"}, "[REDACTED]"):
        assert (
            findings(
                lexical, calling("Is my flight late?", "search_flights", arguments, before=exchange("b", "me", result))
            )
            == []
        )


@pytest.mark.parametrize(
    ("request_text", "expected"),
    [
        ("What is a mortgage?", [("needless_call", None)]),
        ("Who painted the ceiling of the chapel?", [("needless_call", None)]),
        ("What would my monthly mortgage payment be?", []),
    ],
)
def test_needless_calls(lexical, request_text, expected):
    assert findings(lexical, calling(request_text, "calculate_mortgage", {})) == expected


@pytest.mark.parametrize(
    ("request_text", "name", "arguments"),
    [
        ("I just cloned this. How do I get going?", "read_file", {"path": "README.md"}),
        ("Where do we decide whether somebody is allowed in?", "grep", {"pattern": "authorize"}),
        ("Which shops keep people waiting longest?", "warehouse", {"statement": "SHOW TABLES"}),
        ("Now, get the fields from the same PDF.", "form_fields", {"name": "Report2020.pdf"}),
        ("Show the live NBA scores.", "live_scores", {"sport": "basketball"}),
        ("What are two hundred quid worth in Tokyo?", "fx", {"amount": 200}),
    ],
)
def test_a_right_call_may_hold_what_its_request_does_not_spell(lexical, request_text, name, arguments):
    tool = {"name": name, "parameters": {"required": list(arguments)}}
    assert findings(lexical, calling(request_text, name, arguments, tools=[tool])) == []


def test_an_unknown_tool_names_the_nearest_and_needs_a_declared_list(lexical):
    (verdict,) = lexical.score([calling("Find flights.", "search_flight", {})])
    (finding,) = verdict.calls[0].findings
    assert (verdict.answer, verdict.recommendation, finding.type) == ("", "block", "unknown_tool")
    assert "'search_flights'" in finding.message
    assert findings(lexical, calling("Find flights.", "search_flight", {}, tools=None)) == []


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ('{"cabin": "eco', ("malformed_call", None)),
        ("[1]", ("malformed_call", None)),
        ({"cabin": "first"}, ("invalid_arguments", "cabin")),
    ],
)
def test_malformed_and_invalid_calls(lexical, arguments, expected):
    assert findings(lexical, calling("Find flights.", "search_flights", arguments)) == [expected]


@pytest.mark.parametrize(
    ("text", "answer", "expected"),
    [
        ('<tool_call>{"name": "search_flights", "arguments": {}}</tool_call>', "", [[]]),
        ('Sure!\n<tool_call>\n{"name": "search_flights", "arguments": {"a', "Sure!", [["malformed_call"]]),
        (
            'Shall I use `<tool_call>{"name": "x"}</tool_call>`?',
            'Shall I use `<tool_call>{"name": "x"}</tool_call>`?',
            [],
        ),
    ],
)
def test_calls_written_as_text(lexical, text, answer, expected):
    (verdict,) = lexical.score([chat(user("Find flights."), assistant(text))])
    assert (verdict.answer, [[finding.type for finding in call.findings] for call in verdict.calls]) == (
        answer,
        expected,
    )


def test_a_remote_reference_is_never_fetched_and_a_local_one_is_followed():
    asked = []

    class Schemas(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Schemas) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        remote = f"http://127.0.0.1:{server.server_port}/schema"
        properties = {
            "a": {"$ref": remote},
            "b": {"$ref": "#/$defs/n"},
            "c": {"$schema": remote, "$dynamicRef": remote},
        }
        found = problems(dict.fromkeys("abc", "x"), {"$id": remote, "properties": properties, "$defs": {"n": NUMBER}})
        server.shutdown()
    assert ([name for name, _ in found], asked) == (["b"], [])


def test_schemas_that_would_hang_a_plain_validator_do_not():
    text, slow = "a" * 5000 + "!", "^(a+)+$"
    draft_7 = {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": slow}
    assert [name for name, _ in problems({"a": text}, {"properties": {"a": draft_7}})] == ["a"]
    assert len(problems({text: 1}, {"patternProperties": {slow: {}}, "additionalProperties": False})) == 1
    doubling = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(60)} | {"60": {}}
    assert problems({}, {"$defs": doubling, "$ref": "#/$defs/0"}) == problems({}, {"$ref": "#"}) == []


@pytest.mark.parametrize("spelling", ["float", "NUMBER", 2])
def test_other_dialects_types_are_understood(spelling):
    schema = {"type": "dict", "properties": {"a": {"type": spelling}}, "required": ["a", "b"]}
    assert problems({"a": 1.5, "b": 1}, schema) == []
    assert [name for name, _ in problems({"a": "x"}, schema)] == ["a", "b"]


KEYWORDS = "type properties required enum items pattern anyOf $ref minimum default description".split()
schemas = st.dictionaries(st.sampled_from(KEYWORDS), json_values, max_size=4)


@given(schemas, schemas, json_values)
def test_no_schema_or_argument_breaks_the_checks(lexical, outer, inner, value):
    tool = {"name": "t", "parameters": {"properties": {"a": inner}} | outer}
    assert lexical.score([calling("Find 2 flights.", "t", {"a": value}, [tool])])[0].failure is None


def test_real_agents_calls_get_few_findings():
    done = run("evaluate", shared("data/agent_runs.jsonl"), "--profile", "lexical", "--held-out", "--json")
    assert json.loads(done.stdout)["files"]["agent_runs.jsonl"]["calls"]["right_calls_with_a_finding"]["value"] <= 0.05
