"""Gemini, Vertex AI and Google ADK. Keys are camelCase or snake_case."""

from dataclasses import replace
from typing import Any

from pydantic.alias_generators import to_camel

from groundstream.formats.access import Record, call, either, mapping, mappings, rfc_3339, text
from groundstream.formats.drafts import Draft
from groundstream.formats.joining import conversation_of
from groundstream.formats.logprobs import read_gemini_tokens
from groundstream.formats.tools import read_tools
from groundstream.transcripts import UNREAD_MEDIA, Conversation, Tool

_SILENT = ("executableCode", "toolCall", "thoughtSignature", "thought", "partMetadata")
# Each brings functions that the request does not list.
_OPEN_ENDED_TOOLS = ("mcpServers", "computerUse")


def is_gemini(request: Record, response: Record) -> bool:
    return "contents" in request or "candidates" in response


def read_gemini(request: Record, response: Record) -> Conversation:
    settings = mapping(request.get("config"), "config") | request
    drafts = [gemini_draft("system", content) for content in _listed(either(settings, "systemInstruction"))]
    # When the SDK calls functions itself, only the response holds their results, after the request's contents.
    for content in _listed(either(response, "automaticFunctionCallingHistory") or request.get("contents")):
        drafts.append(gemini_draft(_role(content), content))
    candidate = next(iter(mappings(response.get("candidates"), "candidates")), response)
    is_malformed = either(candidate, "finishReason") in ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL")
    if candidate.get("content") or is_malformed:
        drafts.append(reply := gemini_draft("model", candidate.get("content")))
        reply.tokens = read_gemini_tokens(mapping(either(candidate, "logprobsResult"), "logprobsResult"))
        reply.hides_evidence |= bool(either(candidate, "groundingMetadata") or either(candidate, "urlContextMetadata"))
        if is_malformed:
            reply.ask(call(None, None, either(candidate, "finishMessage")))
    tools = _tools(mappings(settings.get("tools"), "tools"))
    conversation = conversation_of(drafts, tools, bool(either(settings, "cachedContent")))
    return replace(conversation, time=rfc_3339(either(response, "createTime")))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _role(content: Any) -> Any:
    own = content if isinstance(content, dict) else {}
    return own.get("role") or ("model" if either(own, "functionCall") else "user")


def _parts(content: Any) -> list[Record]:
    """The SDKs take a string, a part or a list of those wherever the API takes a content."""
    is_content = isinstance(content, dict) and content.keys() & {"parts", "role"}
    listed = _listed(content.get("parts") if is_content else content)
    return mappings([{"text": part} if isinstance(part, str) else part for part in listed], "parts")


def gemini_draft(role: Any, content: Any) -> Draft:
    draft = Draft.by(role)
    for part in _parts(content):
        if asked := mapping(either(part, "functionCall"), "functionCall"):
            draft.ask(call(asked.get("id"), asked.get("name"), asked.get("args")))
        elif given := mapping(either(part, "functionResponse"), "functionResponse"):
            result = _unwrapped(given.get("response"))
            with_media = f"{text(result)}\n{UNREAD_MEDIA}" if given.get("parts") else result
            draft.answer(call(given.get("id"), given.get("name"), None), with_media)
        elif ran := mapping(either(part, "codeExecutionResult"), "codeExecutionResult"):
            draft.answer(
                call(None, "code_execution", None), ran.get("output"), ran.get("outcome") not in ("OUTCOME_OK", 1)
            )
        elif served := mapping(either(part, "toolResponse"), "toolResponse"):
            # Google's own tools report on a search or a fetch, and keep the pages that the model read.
            draft.answer(call(served.get("id"), either(served, "toolType"), None), served.get("response"))
            draft.hides_evidence = True
        elif part.get("text") is not None:
            draft.say("" if part.get("thought") else text(part["text"]), continues=True)
        elif heard := mapping(either(part, "audioTranscription"), "audioTranscription"):
            draft.say(text(heard.get("text")), continues=True)
        elif either(part, "inlineData") or either(part, "fileData"):
            draft.show_media()
        elif any(value and to_camel(key) not in _SILENT for key, value in part.items()):
            draft.pass_over()
    return draft


def _unwrapped(response: Any) -> Any:
    """A response must be an object, so SDKs wrap text, lists and MCP replies in one."""
    is_wrapped = (
        isinstance(response, dict) and len(response) == 1 and response.keys() <= {"result", "output", "return_value"}
    )
    return next(iter(response.values())) if is_wrapped else response


def _tools(groups: list[Record]) -> tuple[Tool, ...] | None:
    kinds = [to_camel(key) for group in groups for key, value in group.items() if value not in (None, [])]
    if any(kind in _OPEN_ENDED_TOOLS for kind in kinds):
        return None
    functions = [
        own | {"parameters": _json_schema(own.get("parameters"))}
        for group in groups
        for own in mappings(either(group, "functionDeclarations"), "tools")
    ]
    return read_tools([*functions, *({"type": kind} for kind in kinds if kind != "functionDeclarations")] or None)


def _json_schema(schema: Any) -> Any:
    """The SDK writes a schema's unset keywords as null, and the API writes counts as strings."""
    if isinstance(schema, list):
        return [_json_schema(member) for member in schema]
    if not isinstance(schema, dict):
        return schema
    rules = {to_camel(key) if "_" in key else key: value for key, value in schema.items() if value is not None}
    for key, rule in rules.items():
        if key in ("items", "anyOf"):
            rules[key] = _json_schema(rule)
        elif key == "properties" and isinstance(rule, dict):
            rules[key] = {name: _json_schema(own) for name, own in rule.items()}
        elif key.startswith(("min", "max")) and isinstance(rule, str) and rule.isdecimal() and len(rule) < 19:
            rules[key] = int(rule)
    return rules
