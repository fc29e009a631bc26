"""The latest dead letters, as the page shows them."""

import base64
import heapq
from typing import Any

from groundstream.monitor.readings import clipped, letter_fields

KEPT_LETTERS = 500
_PAYLOAD_CHARS = 800


class Letters:
    def __init__(self, keeps_text: bool) -> None:
        self._keeps_text = keeps_text
        self._by_name: dict[str, dict[str, Any]] = {}
        self._ages: list[tuple[float, str]] = []

    def add(self, value: bytes, place: str, arrived: float) -> None:
        name, fields = letter_fields(value, place)
        if (name := clipped(name, 300)) in self._by_name:
            return
        self._by_name[name] = {
            "id": name,
            "time": arrived,
            "arrived": arrived,
            "code": clipped(str(fields["code"]), 80),
            "message": clipped(str(fields.get("message", "")), 500) if self._keeps_text else "",
            "payload": _opening(fields.get("payload_base64")) if self._keeps_text else "",
        }
        heapq.heappush(self._ages, (arrived, name))
        if len(self._ages) > KEPT_LETTERS:
            del self._by_name[heapq.heappop(self._ages)[1]]

    def rows(self, most: int, until: float) -> dict[str, Any]:
        matching = sorted((own for own in self._ages if not until or own[0] <= until), reverse=True)
        return {"matching": len(matching), "letters": [self._by_name[name] for _, name in matching[:most]]}


def _opening(payload: Any) -> str:
    try:
        return clipped(base64.b64decode(payload[: 8 * _PAYLOAD_CHARS]).decode(errors="replace"), _PAYLOAD_CHARS)
    except (ValueError, TypeError, LookupError):
        return ""
