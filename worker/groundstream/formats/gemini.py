"""Gemini, Vertex AI and Google ADK. Keys are camelCase or snake_case."""

from dataclasses import replace
from typing import Any

from groundstream.formats.access import Record, call, either, mapping, mappings, rfc_3339, text, unknown_part
from groundstream.formats.drafts import Draft
from groundstream.formats.joining import conversation_of
from groundstream.formats.logprobs import read_gemini_tokens
from groundstream.formats.tools import read_tools
from groundstream.transcripts import Conversation

_SILENT = ("executableCode", "thoughtSignature")


def is_gemini(request: Record, response: Record) -> bool:
    return "contents" in request or "candidates" in response


def read_gemini(request: Record, response: Record) -> Conversation:
    settings = mapping(request.get("config"), "config") | request
    system, contents = either(settings, "systemInstruction"), request.get("contents")
    drafts = [_draft("system", system)] if system else []
    for content in contents if isinstance(contents, list) else [contents] if contents else []:
        drafts.append(_draft(isinstance(content, dict) and content.get("role") or "user", content))  # noqa: RUF021
    candidate = next(iter(mappings(response.get("candidates"), "candidates")), response)
    if candidate.get("content"):
        drafts.append(reply := _draft("model", candidate["content"]))
        reply.tokens = read_gemini_tokens(mapping(either(candidate, "logprobsResult"), "logprobsResult"))
        reply.hides_evidence = bool(either(candidate, "groundingMetadata") or either(candidate, "urlContextMetadata"))
    groups = mappings(settings.get("tools"), "tools")
    declared = [tool for group in groups for tool in mappings(either(group, "functionDeclarations"), "tools") or [{}]]
    conversation = conversation_of(drafts, read_tools(declared or None), bool(either(settings, "cachedContent")))
    return replace(conversation, time=rfc_3339(either(response, "createTime")))


def _draft(role: Any, content: Any) -> Draft:
    draft = Draft.by(role)
    parts = [{"text": content}] if isinstance(content, str) else mapping(content, "contents").get("parts")
    for part in mappings([parts] if isinstance(parts, dict) else parts, "parts"):
        if asked := mapping(either(part, "functionCall"), "functionCall"):
            draft.ask(call(asked.get("id"), asked.get("name"), asked.get("args")))
        elif given := mapping(either(part, "functionResponse"), "functionResponse"):
            draft.answer(call(given.get("id"), given.get("name"), None), _unwrapped(given.get("response")))
        elif ran := mapping(either(part, "codeExecutionResult"), "codeExecutionResult"):
            draft.answer(
                call(None, "code_execution", None), ran.get("output"), ran.get("outcome") not in ("OUTCOME_OK", 1)
            )
        elif part.get("text") is not None:
            draft.say("" if part.get("thought") else text(part["text"]), continues=True)
        elif either(part, "inlineData") or either(part, "fileData"):
            draft.show_media()
        elif (keys := [key for key, value in part.items() if value]) and not any(either(part, key) for key in _SILENT):
            raise unknown_part(keys[0])
    return draft


def _unwrapped(response: Any) -> Any:
    """A response must be an object, so SDKs wrap text, lists and MCP replies in one."""
    is_wrapped = (
        isinstance(response, dict) and len(response) == 1 and response.keys() <= {"result", "output", "return_value"}
    )
    return next(iter(response.values())) if is_wrapped else response
