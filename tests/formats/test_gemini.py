"""Shapes from the types of the `google-genai` SDK."""

import pytest
from groundstream.formats import read_value

ASKED = {"role": "user", "parts": [{"text": "What does lot 101 cost?"}]}
CALL = {"function_call": {"name": "quote", "args": {"lot": 101}}}
RESULT = {"function_response": {"name": "quote", "response": {"result": {"price": 189.5}}}}
CLAIM = {"text": "It costs $198.50."}


def logged(contents, *parts, candidate=None, response=None, **config):
    reply = {"content": {"role": "model", "parts": list(parts)}} if candidate is None else candidate
    return {"request": {"contents": contents, "config": config}, "response": {"candidates": [reply]} | (response or {})}


def declaring(lot):
    schema = {"type": "OBJECT", "properties": {"lot": lot}}
    return [{"function_declarations": [{"name": "quote", "description": "What a lot costs.", "parameters": schema}]}]


def finding_types(verdict):
    return [finding.type for call in verdict.calls for finding in call.findings]


@pytest.mark.parametrize(
    "record",
    [
        logged(
            ["What does lot 101 cost?", CALL, RESULT], CLAIM, system_instruction=["Be brief.", {"text": "Be kind."}]
        ),
        logged(
            "What does lot 101 cost?",
            CLAIM,
            response={
                "automatic_function_calling_history": [
                    ASKED,
                    {"role": "model", "parts": [CALL]},
                    {"role": "user", "parts": [RESULT]},
                ]
            },
        ),
        logged([ASKED, CALL, RESULT], {"partMetadata": {"step": 1}}, {"audioTranscription": CLAIM}),
    ],
    ids=["bare parts", "functions that the SDK called", "speech"],
)
def test_results_are_found_wherever_the_sdk_puts_them(lexical, record):
    (verdict,) = lexical.score([record])
    assert [(span.text, span.evidence.value) for span in verdict.spans] == [("$198.50", 189.5)]


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (
            logged(
                [ASKED],
                {"toolCall": {"id": "s", "toolType": "GOOGLE_SEARCH_WEB", "args": {"queries": ["lot 101"]}}},
                {"toolResponse": {"id": "s", "response": {"search_suggestions": "<b>"}}, "thoughtSignature": "eA=="},
                CLAIM,
            ),
            "provider",
        ),
        (
            logged(
                [ASKED, CALL, {"functionResponse": {"name": "quote", "response": {}, "parts": [{"inlineData": {}}]}}],
                CLAIM,
            ),
            "an image",
        ),
    ],
)
def test_evidence_that_the_record_lacks_gives_unverifiable(lexical, record, reason):
    (verdict,) = lexical.score([record])
    assert (verdict.status, reason in verdict.reason) == ("unverifiable", True)


@pytest.mark.parametrize("reason", ["MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL"])
def test_a_call_that_gemini_refused_is_malformed(lexical, reason):
    candidate = {"finishReason": reason, "finishMessage": "Malformed function call: quote(lot="}
    assert finding_types(*lexical.score([logged([ASKED], candidate=candidate)])) == ["malformed_call"]


@pytest.mark.parametrize(
    ("lot", "given", "expected"),
    [
        ({"type": "INTEGER", "format": "enum", "enum": ["101", "201"]}, 101.0, []),
        ({"type": "INTEGER", "format": "enum", "enum": ["201"]}, 101, ["invalid_arguments"]),
        ({"any_of": [{"type": "STRING"}], "type": None}, 101, ["invalid_arguments"]),
        ({"type": "ARRAY", "minItems": "2"}, [101], ["invalid_arguments"]),
        ({"type": "STRING", "enum": None, "default": None}, "ZX-7731", ["invented_argument"]),
    ],
)
def test_geminis_own_schemas_are_applied(lexical, lot, given, expected):
    record = logged([ASKED], {"functionCall": {"name": "quote", "args": {"lot": given}}}, tools=declaring(lot))
    assert finding_types(*lexical.score([record])) == expected


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ({"google_search": {}, "mcp_servers": None}, ["quote", "googleSearch"]),
        ({"mcpServers": [{"name": "shop"}]}, None),
        ({"computer_use": {"environment": "ENVIRONMENT_BROWSER"}}, None),
    ],
)
def test_tools_beside_the_declared_functions(other, expected):
    (transcript,) = read_value(logged([ASKED], CLAIM, tools=[*declaring({}), other]), "1")
    tools = transcript.conversation.tools
    assert (tools and [tool.name for tool in tools]) == expected
