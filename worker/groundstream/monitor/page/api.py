"""The JSON that the page reads, and the marks that it writes."""

import math
import re
import time
from typing import Any

import orjson
from aiohttp import web

from groundstream.events import MarkLabel, RecordSource
from groundstream.monitor.feedback import Feedback
from groundstream.monitor.marks import labels_for, make_mark
from groundstream.monitor.page.archive import Archive, expected
from groundstream.monitor.page.board import Board
from groundstream.monitor.page.recent import Filter, Held, latest
from groundstream.monitor.settings import MonitorSettings
from groundstream.monitor.vitals import MonitorVitals

_ROWS = 25
_PLACE = re.compile(r"([0-9]{1,9})-([0-9]{1,18})")


class Api:
    def __init__(self, settings: MonitorSettings, board: Board, vitals: MonitorVitals, feedback: Feedback) -> None:
        self._settings, self._board, self._vitals, self._feedback = settings, board, vitals, feedback
        self._archive = Archive(settings, board.recent)

    async def overview(self, request: web.Request) -> web.Response:
        is_loading = self._board.is_loading or not self._feedback.loaded.is_set()
        health = {
            "loading": is_loading,
            "problem": "reading the saved state" if is_loading else self._vitals.why_not_ready(),
            "lag": self._vitals.lag,
            "unreadable": self._vitals.counts["unreadable"],
        }
        chosen = (request.query.get(name, "") for name in ("agent", "pattern"))
        return _json(self._board.overview(time.time(), *chosen) | health)

    async def verdicts(self, request: web.Request) -> web.Response:
        """With `search`, an agent's verdicts that memory lacks are read from the topic."""
        agent, status, sort, pattern = (request.query.get(name, "") for name in ("agent", "status", "type", "pattern"))
        start, end, until = (_seconds(request, name) for name in ("from", "to", "until"))
        wanted, most = Filter(agent, status, sort, pattern, start, end, until), _limit(request)
        windows = [own for own in self._board.windows_of(agent) if not end or (own.start < end and start < own.end)]
        searched = await self._archive.search(windows, wanted, most) if request.query.get("search") else None
        matching = self._archive.matching(wanted)
        return _json(
            {
                "matching": len(matching),
                "counted": sum(expected(window, wanted) for window in windows),
                "searched": searched,
                "verdicts": [self._marked(own.row()) for own in latest(matching.values(), most)],
            }
        )

    async def letters(self, request: web.Request) -> web.Response:
        return _json(self._board.letters.rows(_limit(request), _seconds(request, "until")))

    async def verdict(self, request: web.Request) -> web.Response:
        held = await self._held(request.query.get("id", ""), request.query.get("at"))
        return _json(self._marked(held.detail()) | {"labels": labels_for(held.reading.status)})

    async def mark(self, request: web.Request) -> web.Response:
        if request.content_type != "application/json":
            raise web.HTTPUnsupportedMediaType(text="send the mark as application/json\n")
        try:
            body = orjson.loads(await request.read())
            verdict_id, at = body["id"], body.get("at")
            label: MarkLabel | None = body["label"]
        except (ValueError, LookupError, TypeError):
            verdict_id = None
        if not isinstance(verdict_id, str):
            raise web.HTTPBadRequest(text='send {"id": the verdict\'s id, "label": a label, or null to undo}\n')
        if label is not None:
            held = await self._held(verdict_id, at)
            if label not in (labels := labels_for(held.reading.status)):
                raise web.HTTPBadRequest(text=f"a {held.reading.status} verdict takes {' or '.join(labels)}\n")
            partition, offset = held.place or (0, 0)
            place = RecordSource(topic=self._settings.verdict_topic, partition=partition, offset=offset)
            await self._feedback.write(verdict_id, make_mark(held.reading, label, place, held.arrived, time.time()))
        elif self._feedback.marks.label(verdict_id):
            await self._feedback.write(verdict_id, None)
        return _json(self._marked({"id": verdict_id}))

    async def _held(self, verdict_id: str, at: object) -> Held:
        place = _PLACE.fullmatch(str(at))
        if held := await self._archive.verdict(verdict_id, (int(place[1]), int(place[2])) if place else None):
            return held
        if self._board.is_loading:
            raise web.HTTPServiceUnavailable(text="the monitor is still reading its topics\n")
        raise web.HTTPNotFound(text=f"that verdict is not {'on its topic' if place else 'among the latest'}\n")

    def _marked(self, row: dict[str, Any]) -> dict[str, Any]:
        return row | {"mark": self._feedback.marks.label(row["id"])}


def _limit(request: web.Request) -> int:
    most = request.query.get("limit", "")
    if most and not (most.isdecimal() and len(most) < 5):
        raise web.HTTPBadRequest(text="limit must be a whole number below 10000\n")
    return int(most or _ROWS)


def _seconds(request: web.Request, name: str) -> float:
    try:
        seconds = float(request.query.get(name) or 0)
    except ValueError:
        seconds = math.nan
    if not math.isfinite(seconds):
        raise web.HTTPBadRequest(text=f"{name} must be seconds since 1970\n")
    return seconds


def _json(body: Any) -> web.Response:
    return web.Response(body=orjson.dumps(body), content_type="application/json")
