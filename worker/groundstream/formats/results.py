"""A tool result as text, out of the blocks or the MCP reply that it travels in."""

import json
from typing import Any

from groundstream.formats.access import either, peek, text
from groundstream.formats.decoding import made_strict
from groundstream.transcripts import UNREAD_MEDIA

MEDIA_TYPES = frozenset(
    """image image_url input_image audio input_audio output_audio video input_video video_url file input_file document
    computer_screenshot media blob uri binary image-data file-data image-url file-url file-id image-file-id""".split()
)
_MEDIA_KEYS = frozenset("data source image_url input_audio audio_url file_id fileId file_data file_url base64".split())
# A tool's own data may be an object of type `image` with a `url`, so there the address is not enough.
_ADDRESS_KEYS = frozenset(("url", "image"))
_TEXT_TYPES = ("text", "input_text", "output_text")
_MCP_KEYS = frozenset(
    "content structuredContent structured_content isError is_error resultType result_type _meta meta".split()
)
_MCP_READ_KEYS = frozenset("contents ttlMs ttl_ms cacheScope cache_scope resultType result_type _meta meta".split())
_WRAPPER_MARKS = ('"type"', "tructured", '"jsonrpc"', '"contents"', '"isError"', '"is_error"')
_MAX_WRAPPINGS = 4


def read_result(content: Any, depth: int = 0) -> tuple[str, bool]:
    """The text, and whether an MCP reply in it reports a failure."""
    value = _parsed(content) if isinstance(content, str) else content
    if value is content and isinstance(content, str):
        return content, False
    if depth < _MAX_WRAPPINGS and isinstance(value, dict) and value.get("jsonrpc") == "2.0":
        if _is_mcp_reply(value.get("result")) or _is_mcp_resource(value.get("result")):
            return read_result(value["result"], depth + 1)
        return text(content), bool(value.get("error"))
    if _is_mcp_resource(value):
        return "\n".join(map(_resource, value["contents"])), False
    if depth < _MAX_WRAPPINGS and _is_mcp_reply(value):
        said = read_result(value.get("content") or "", depth + 1)[0]
        structured = either(value, "structuredContent")
        is_repeat = structured is None or structured in (_parsed(said, always=True), {"result": said})
        return said if is_repeat else f"{said}\n{text(structured)}".strip(), either(value, "isError") is True
    blocks = [_block(block) for block in peek(value)]
    if depth < _MAX_WRAPPINGS and blocks and len(blocks) == len(value) and None not in blocks:
        parts = [read_result(block, depth + 1) for block in blocks]
        return "\n".join(part for part, _ in parts), any(failed for _, failed in parts)
    return text(content), False


def as_blocks(content: Any) -> Any:
    """For a format in which a result's list always holds blocks: one of an unknown type is also marked as unread."""
    blocks = peek(content)
    if not blocks or len(blocks) < len(content) or not all("type" in block for block in blocks):
        return content
    known = []
    for block in blocks:
        is_media = text(block["type"]) in MEDIA_TYPES and block.keys() & _ADDRESS_KEYS
        said = UNREAD_MEDIA if is_media else _block(block)
        is_text = block["type"] in _TEXT_TYPES and isinstance(block.get("text"), str)
        parts = [block["text"]] if is_text else [text(block), UNREAD_MEDIA] if said is None else [said]
        known += [{"type": "text", "text": part} for part in parts]
    return known


def unsealed(result: Any) -> Any:
    """What a provider's own tool returned, with whatever only the model could open marked as unread."""
    if not isinstance(result, dict):
        return result
    inner = result.get("content")
    is_file = result.get("type") == "web_fetch_result" and isinstance(inner, dict) and _block(inner) == UNREAD_MEDIA
    if is_file or ("type" in result and result.keys() & {"encrypted_stdout", "encrypted_content"}):
        # A time of retrieval or an exit code would be taken for the value that the answer gives.
        return "\n".join([*(text(result[key]) for key in ("url", "stderr") if result.get(key)), UNREAD_MEDIA])
    return UNREAD_MEDIA if result.get("type") == "computer_screenshot" else result


def _parsed(content: str, always: bool = False) -> Any:
    is_wrapped = content.lstrip()[:1] in ("[", "{") and any(map(content.__contains__, _WRAPPER_MARKS))
    try:
        return made_strict(json.loads(content)) if always or is_wrapped else content
    except (ValueError, RecursionError):
        return content


def _is_mcp_reply(value: Any) -> bool:
    if not isinstance(value, dict) or not value.keys() <= _MCP_KEYS:
        return False
    blocks = value.get("content")
    has_blocks = isinstance(blocks, list) and all(isinstance(b, dict) and _block(b) is not None for b in blocks)
    return (has_blocks and (bool(blocks) or len(value) > 1)) or (
        blocks is None and either(value, "structuredContent") is not None
    )


def _is_mcp_resource(value: Any) -> bool:
    items = value.get("contents") if isinstance(value, dict) and value.keys() <= _MCP_READ_KEYS else None
    found = [item for item in peek(items) if "uri" in item and item.keys() & {"text", "blob"}]
    return bool(found) and found == items


def _resource(resource: dict[str, Any]) -> str:
    return UNREAD_MEDIA if resource.get("text") is None else text(resource["text"])


def _block(block: dict[str, Any]) -> str | None:
    """None for an object that is a tool's own data and no content block."""
    kind, keys = (
        text(block.get("type")),
        block.keys() - {"type", "annotations", "_meta", "meta", "cache_control", "citations"},
    )
    if (
        kind in _TEXT_TYPES
        and keys <= {"text", "id", "index", "extras", "providerOptions"}
        and isinstance(block.get("text"), str)
    ):
        return str(block["text"])
    if kind == "resource" and isinstance(resource := block.get("resource"), dict):
        return _resource(resource)
    if kind == "document" and isinstance(source := block.get("source"), dict) and source.get("type") == "text":
        return text(source.get("data"))
    if kind == "computer_screenshot" or (kind in MEDIA_TYPES and keys & _MEDIA_KEYS):
        return UNREAD_MEDIA
    return text(block) if kind in ("resource_link", "search_result", "tool_reference", "browser_state") else None
