"""Tool declarations, flat or nested as each provider has them."""

from typing import Any

from groundstream.errors import RecordError
from groundstream.formats.access import peek
from groundstream.transcripts import Tool

_BODY_KEYS = ("function", "custom", "toolSpec")
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema")
_BUILT_IN_CALLS = {"computer_use_preview": "computer"}


def read_tools(declared: Any) -> tuple[Tool, ...] | None:
    """None when the tools are unknown: there is no list, it names no function, or a server adds tools of its own."""
    if declared is None:
        return None
    if not isinstance(declared, list):
        raise RecordError("unknown_format", "field `tools` must be a list")
    entries = [inner for entry in declared for inner in _members(entry)]
    tools = [tool for entry in entries if (tool := _read_tool(entry))]
    kinds = [kind for entry in peek(entries) if not _read_tool(entry) and isinstance(kind := entry.get("type"), str)]
    if "mcp" in kinds or (declared and not tools):
        return None
    # Beside functions, a built-in tool such as `web_search` can meet an offer too.
    return (*tools, *(Tool(_BUILT_IN_CALLS.get(kind, kind)) for kind in kinds))


def _members(entry: Any) -> list[Any]:
    is_namespace = isinstance(entry, dict) and entry.get("type") == "namespace"
    return peek(entry.get("tools")) if is_namespace else [entry]


def _read_tool(entry: Any) -> Tool | None:
    if isinstance(entry, str):
        return Tool(entry)
    if not isinstance(entry, dict):
        return None
    body = next((entry[key] for key in _BODY_KEYS if isinstance(entry.get(key), dict)), entry)
    if not isinstance(body.get("name"), str):
        return None
    schema = next((body[key] for key in _SCHEMA_KEYS if isinstance(body.get(key), dict)), None)
    if schema and schema.keys() == {"json"} and isinstance(schema["json"], dict):
        schema = schema["json"]
    return Tool(body["name"], str(body.get("description") or ""), schema)
