"""LiteLLM's standard logging payload, which wraps a call in one of the other formats."""

from typing import Any

from groundstream.formats.access import Record, mapping

# Calls in which no model answers.
_SILENT_CALLS = "embedding moderation rerank image_ speech transcription vector_store file batch mcp_tool video".split()


def is_litellm(record: Record) -> bool:
    return "call_type" in record and ("messages" in record or is_silent_call(record))


def is_silent_call(record: Record) -> bool:
    return any(word in str(record["call_type"]) for word in _SILENT_CALLS)


def litellm_exchange(record: Record) -> tuple[Record, Record]:
    request = dict(mapping(record.get("model_parameters"), "model_parameters"))
    request["tools"] = record.get("tools", request.get("tools"))
    messages, response = record["messages"], record.get("response")
    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    if isinstance(response, dict) and response.keys() == {"text"}:
        response = response["text"]
    if isinstance(response, str):
        response = _reply(response) if response else None
    response = mapping(response, "response")
    # A failed call has no reply, and an earlier turn must not be checked in its place.
    return request | {"input" if "output" in response else "messages": messages}, response or {"choices": []}


def _reply(content: str) -> dict[str, Any]:
    return {"choices": [{"message": {"role": "assistant", "content": content}}]}
