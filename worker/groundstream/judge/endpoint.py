"""One call to a chat completions endpoint. It is sent nothing that was not set for the judge."""

import os
import re
from dataclasses import dataclass, replace
from typing import Any

import httpx

from groundstream.errors import SettingsError
from groundstream.judge.prompt import reply_format
from groundstream.settings import JudgeSettings

_HEADER = re.compile(r"([\w-]+)\s*:\s*([ -~]*)", re.ASCII)
_NAMES_SCHEMA = re.compile(r"response.?format|json.?schema|structured.?output|grammar", re.IGNORECASE)
_OPENAI_VARIABLES = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


@dataclass(frozen=True)
class Dialect:
    """The parts of a request on which endpoints differ."""

    # Reasoning models refuse this name and say so, while many servers ignore the newer one in silence.
    limit_name: str = "max_tokens"
    has_schema: bool = True

    def after(self, refusal: httpx.Response) -> tuple["Dialect", bool] | None:
        """What to try next, and whether the endpoint named the cause. None where the cause lies elsewhere."""
        if refusal.status_code not in (400, 422):
            return None
        if self.limit_name == "max_tokens" and "max_completion_tokens" in refusal.text:
            return replace(self, limit_name="max_completion_tokens"), True
        is_named = bool(_NAMES_SCHEMA.search(refusal.text))
        if self.has_schema and (is_named or not _gives_a_code(refusal)):
            return replace(self, has_schema=False), is_named
        return None


class Endpoint:
    def __init__(self, settings: JudgeSettings) -> None:
        self._settings = settings
        try:
            base = httpx.URL(settings.url or "")
        except httpx.InvalidURL:
            raise SettingsError("the judge's URL must look like https://host/v1") from None
        # A query, such as Azure's `api-version`, stays behind the path.
        self._url = base.copy_with(path=f"{base.path.rstrip('/')}/chat/completions")
        self._client = httpx.AsyncClient(headers=_headers(base.host), timeout=None)

    async def call(self, messages: list[dict[str, str]], dialect: Dialect) -> httpx.Response:
        body: dict[str, Any] = {"model": self._settings.model, "messages": messages}
        body[dialect.limit_name] = self._settings.max_tokens
        if dialect.has_schema:
            body["response_format"] = reply_format()
        return await self._client.post(self._url, json=body)


def _gives_a_code(refusal: httpx.Response) -> bool:
    try:
        error = refusal.json()["error"]
        return isinstance(error.get("code"), str) or bool(error.get("param"))
    except (ValueError, LookupError, TypeError, AttributeError):
        return False


def _headers(host: str) -> httpx.Headers:
    key, lines = os.environ.get("GROUNDSTREAM_JUDGE_API_KEY"), []
    # OpenAI's own key goes to no other host, and the organisation and project that it is billed to go only with it.
    if not key and host == "api.openai.com":
        key = os.environ.get("OPENAI_API_KEY")
        lines = [f"{name}: {os.environ[own]}" for name, own in _OPENAI_VARIABLES.items() if os.environ.get(own)]
    lines += [f"Authorization: Bearer {(key or 'none').strip()}"]
    headers = httpx.Headers()
    for line in filter(str.strip, [*lines, *os.environ.get("GROUNDSTREAM_JUDGE_HEADERS", "").splitlines()]):
        if not (header := _HEADER.fullmatch(line.strip())):
            raise SettingsError(
                "the judge's key must be ASCII, and GROUNDSTREAM_JUDGE_HEADERS must have one `Name: value` on each line"
            )
        headers[header[1]] = header[2]
    return headers
