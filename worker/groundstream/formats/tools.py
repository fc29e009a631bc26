"""Tool declarations, flat or nested as each provider has them."""

from typing import Any

from groundstream.errors import RecordError
from groundstream.formats.access import peek
from groundstream.transcripts import Tool

_BODY_KEYS = ("function", "custom", "toolSpec")
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema")
_POINTER = (
    "double_click hold_key key left_click left_click_drag left_mouse_down left_mouse_up middle_click mouse_move "
    "right_click screenshot scroll triple_click type wait zoom"
)
# One entry of Anthropic's declares a whole family.
_TOOLSETS = {
    "computer": f"{_POINTER} cursor_position",
    "browser": f"{_POINTER} close_tab file_upload find form_input get_page_text hover javascript_exec list_tabs "
    "navigate new_tab read_console read_network read_page scroll_to switch_tab",
}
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
    is_open = any(kind == "mcp" or ("_toolset" in kind and not _family(kind)) for kind in kinds)
    if is_open or (declared and not tools):
        return None
    # Beside functions, a built-in tool such as `web_search` can meet an offer too.
    return (*tools, *(Tool(_BUILT_IN_CALLS.get(kind, kind)) for kind in kinds))


def _members(entry: Any) -> list[Any]:
    kind = entry.get("type") if isinstance(entry, dict) else None
    if isinstance(kind, str) and (family := _family(kind)):
        return [entry, *family]
    return peek(entry.get("tools")) if kind == "namespace" else [entry]


def _family(kind: str) -> list[str]:
    return _TOOLSETS.get(kind.partition("_toolset")[0], "").split() if "_toolset" in kind else []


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
