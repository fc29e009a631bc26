"""Tool declarations, flat or nested under `function`."""

from collections.abc import Iterable
from typing import Any

from groundstream.transcripts import Tool

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")


def read_tools(declared: Iterable[Any] | None) -> tuple[Tool, ...] | None:
    """None when the tools are unknown: there is no list, or it names only tools that the provider runs."""
    if declared is None:
        return None
    entries = list(declared)
    tools = tuple(tool for entry in entries if (tool := _read_tool(entry)))
    return tools if tools or not entries else None


def _read_tool(entry: Any) -> Tool | None:
    if isinstance(entry, str):
        return Tool(entry)
    if not isinstance(entry, dict):
        return None
    body = next((entry[key] for key in ("function", "custom") if isinstance(entry.get(key), dict)), entry)
    if not isinstance(body.get("name"), str):
        return None
    schema = next((body[key] for key in _SCHEMA_KEYS if isinstance(body.get(key), dict)), None)
    return Tool(body["name"], str(body.get("description") or ""), schema)
