"""One conversation, written in every format."""

import json

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

SYSTEM, QUESTION = "Be brief.", "What does AAPL cost?"
ARGUMENTS, RESULT = {"ticker": "AAPL"}, {"ticker": "AAPL", "price": 189.5}
ANSWER = "AAPL trades at $198.50."
SCHEMA = {"type": "object", "properties": {"ticker": {"type": "string"}}}
TOOL = {"name": "quote", "description": "Get a price"}
_arguments, _result = json.dumps(ARGUMENTS), json.dumps(RESULT)

_chat = [
    {"role": "system", "content": SYSTEM},
    {"role": "user", "content": QUESTION},
    {"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "quote", "arguments": _arguments}}]},
    {"role": "tool", "tool_call_id": "c1", "content": _result},
]
_chat_tools = [{"type": "function", "function": TOOL | {"parameters": SCHEMA}}]
_completion = {"choices": [{"message": {"role": "assistant", "content": ANSWER, "reasoning_content": "It is $5."}}]}
_langchain = [
    ("system", "SystemMessage", {"content": SYSTEM}),
    ("human", "HumanMessage", {"content": QUESTION}),
    ("ai", "AIMessage", {"content": "", "tool_calls": [{"id": "c1", "name": "quote", "args": ARGUMENTS}]}),
    ("tool", "ToolMessage", {"content": repr(RESULT), "tool_call_id": "c1", "artifact": {"price": 198.5}}),
    ("ai", "AIMessage", {"content": [{"type": "thinking", "thinking": "$5"}, {"type": "text", "text": ANSWER}]}),
]
_parts = [
    {"role": "user", "parts": [{"type": "text", "content": QUESTION}]},
    {"role": "assistant", "parts": [{"type": "tool_call", "id": "c1", "name": "quote", "arguments": ARGUMENTS}]},
    {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": RESULT}]},
    {"role": "assistant", "parts": [{"type": "reasoning", "content": "$5"}, {"type": "text", "content": ANSWER}]},
]


def attributes(split=3):
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.system_instructions": json.dumps([{"type": "text", "content": SYSTEM}]),
        "gen_ai.input.messages": json.dumps(_parts[:split]),
        "gen_ai.output.messages": json.dumps(_parts[split:]),
        "gen_ai.tool.definitions": json.dumps(_chat_tools),
    }


def export(*spans):
    def pairs(own):
        return [{"key": key, "value": {"stringValue": value}} for key, value in own.items()]

    ids = {"traceId": "abcd" * 8, "spanId": "1234" * 4, "startTimeUnixNano": "1798761600000000000"}
    scope = {"spans": [ids | {"name": "span", "attributes": pairs(own)} for own in spans]}
    return {"resourceSpans": [{"resource": {"attributes": pairs({"service.name": "shop"})}, "scopeSpans": [scope]}]}


def as_protobuf(exported):
    return ParseDict(exported, TracesData()).SerializeToString()


def _with_result(content):
    answered = [*_chat[:3], _chat[3] | {"content": content}, {"role": "assistant", "content": ANSWER}]
    return {"messages": answered, "tools": _chat_tools}


RECORDS = {
    "chat": _with_result(_result),
    "mcp text": _with_result(json.dumps({"content": [{"type": "text", "text": _result}], "structuredContent": RESULT})),
    "mcp structured": _with_result({"content": [], "structuredContent": RESULT, "isError": False}),
    "chat completions": {"request": {"messages": _chat, "tools": _chat_tools}, "response": _completion},
    "responses": {
        "request": {
            "instructions": SYSTEM,
            "input": [
                {"role": "user", "content": QUESTION},
                {"type": "function_call", "id": "fc_9", "call_id": "c1", "name": "quote", "arguments": _arguments},
                {"type": "function_call_output", "call_id": "c1", "output": _result},
            ],
            "tools": [TOOL | {"type": "function", "parameters": SCHEMA}],
        },
        "response": {
            "output": [
                {"type": "reasoning", "summary": [{"type": "summary_text", "text": "$5"}]},
                {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]},
            ]
        },
    },
    "anthropic": {
        "request": {
            "system": SYSTEM,
            "messages": [
                {"role": "user", "content": QUESTION},
                {
                    "role": "assistant",
                    "content": [{"type": "tool_use", "id": "c1", "name": "quote", "input": ARGUMENTS}],
                },
                {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": _result}]},
            ],
            "tools": [TOOL | {"input_schema": SCHEMA}],
        },
        "response": {
            "type": "message",
            "content": [
                {"type": "thinking", "thinking": "$5"},
                *({"type": "text", "text": part} for part in (ANSWER[:8], ANSWER[8:])),
            ],
        },
    },
    "gemini": {
        "request": {
            "systemInstruction": {"parts": [{"text": SYSTEM}]},
            "contents": [
                {"role": "user", "parts": [{"text": QUESTION}]},
                {"role": "model", "parts": [{"functionCall": {"id": "c1", "name": "quote", "args": ARGUMENTS}}]},
                {"role": "user", "parts": [{"function_response": {"name": "quote", "response": RESULT}}]},
            ],
            "tools": [{"functionDeclarations": [TOOL | {"parameters": SCHEMA}]}],
        },
        "response": {"candidates": [{"content": {"parts": [{"text": "$5", "thought": True}, {"text": ANSWER}]}}]},
    },
    "bedrock": {
        "request": {
            "system": [{"text": SYSTEM}],
            "messages": [
                {"role": "user", "content": [{"text": QUESTION}]},
                {
                    "role": "assistant",
                    "content": [{"toolUse": {"toolUseId": "c1", "name": "quote", "input": ARGUMENTS}}],
                },
                {"role": "user", "content": [{"toolResult": {"toolUseId": "c1", "content": [{"json": RESULT}]}}]},
            ],
            "toolConfig": {"tools": [{"toolSpec": TOOL | {"inputSchema": {"json": SCHEMA}}}]},
        },
        "response": {
            "output": {"message": {"role": "assistant", "content": [{"text": ANSWER}]}},
            "stopReason": "end_turn",
        },
    },
    "langchain flat": {"messages": [body | {"type": kind} for kind, _, body in _langchain], "tools": _chat_tools},
    "langchain data": {
        "messages": [{"type": kind, "data": body} for kind, _, body in _langchain],
        "tools": _chat_tools,
    },
    "langchain lc": {
        "messages": [{"lc": 1, "id": ["langchain", name], "kwargs": body} for _, name, body in _langchain],
        "tools": _chat_tools,
    },
    "litellm": {
        "call_type": "acompletion",
        "messages": _chat,
        "response": _completion,
        "model_parameters": {"tools": _chat_tools},
        "metadata": {"user_api_key_user_email": "a@example.com"},
    },
    "span": {"name": "chat", "span_id": "1", "attributes": attributes(), "metadata": {"ip": "10.0.0.1"}},
    "agent span": {"name": "invoke_agent", "span_id": "1", "attributes": attributes(split=1)},
    "otlp": export(attributes()),
}
