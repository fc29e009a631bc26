"""The page, its JSON, the probes and `/metrics`, all read-only."""

import hmac
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

import orjson
from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest

from groundstream.errors import SettingsError
from groundstream.monitor.page.board import Board
from groundstream.monitor.settings import MonitorSettings, is_loopback
from groundstream.monitor.vitals import MonitorVitals

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_ROWS = 25
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class _Site:
    def __init__(self, settings: MonitorSettings, board: Board, vitals: MonitorVitals) -> None:
        self._token, self._board, self._vitals = settings.http_token, board, vitals
        self._files = {own.name: own.read_bytes() for own in files(__package__).joinpath("static").iterdir()}
        self._registry = CollectorRegistry()
        self._registry.register(vitals)
        ProcessCollector(registry=self._registry)

    def application(self) -> web.Application:
        application = web.Application()
        open_routes = {"/healthz": self._probe, "/readyz": self._probe, "/static/{name}": self._static}
        guarded = {
            "/": self._index,
            "/metrics": self._metrics,
            "/api/overview": self._overview,
            "/api/verdicts": self._verdicts,
            "/api/verdict": self._verdict,
        }
        for path, handler in (open_routes | {path: self._guard(own) for path, own in guarded.items()}).items():
            application.router.add_get(path, handler)
        application.on_response_prepare.append(_add_headers)
        return application

    def _guard(self, handler: Handler) -> Handler:
        async def guarded(request: web.Request) -> web.StreamResponse:
            if not self._token:
                # Any site can point its own name at 127.0.0.1, and its scripts could then read the page.
                if not _names_loopback(request.headers.get("Host", "")):
                    return web.Response(status=403, text="Open this as localhost, or give the monitor a token.\n")
            elif not self._has_token(request):
                # The page holds no data itself, and asks for the token.
                refusal = self._file("index.html") if request.path == "/" else web.Response(text="a token is needed\n")
                refusal.set_status(401)
                refusal.headers["WWW-Authenticate"] = "Bearer"
                return refusal
            return await handler(request)

        return guarded

    def _has_token(self, request: web.Request) -> bool:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        is_same = hmac.compare_digest(given.strip().encode(errors="replace"), (self._token or "").encode())
        return is_same and scheme.lower() == "bearer"

    def _file(self, name: str) -> web.Response:
        if name not in self._files:
            raise web.HTTPNotFound
        return web.Response(body=self._files[name], content_type=_TYPES[name.rpartition(".")[2]], charset="utf-8")

    async def _index(self, _request: web.Request) -> web.Response:
        return self._file("index.html")

    async def _static(self, request: web.Request) -> web.Response:
        return self._file(request.match_info["name"])

    async def _probe(self, request: web.Request) -> web.Response:
        problem = self._vitals.why_unhealthy() if request.path == "/healthz" else self._vitals.why_not_ready()
        return web.Response(status=503 if problem else 200, text=f"{problem or 'ok'}\n")

    async def _metrics(self, _request: web.Request) -> web.Response:
        return web.Response(body=generate_latest(self._registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _overview(self, request: web.Request) -> web.Response:
        health = {
            "problem": "reading the saved state" if self._board.is_loading else self._vitals.why_not_ready(),
            "lag": self._vitals.lag,
            "unreadable": self._vitals.counts["unreadable"],
        }
        return _json(self._board.overview(time.time(), request.query.get("agent", "")) | health)

    async def _verdicts(self, request: web.Request) -> web.Response:
        agent, status, sort, most = (request.query.get(name, "") for name in ("agent", "status", "type", "limit"))
        if most and not (most.isdecimal() and len(most) < 5):
            raise web.HTTPBadRequest(text="limit must be a whole number below 10000\n")
        return _json(self._board.recent.rows(agent, status, sort, int(most or _ROWS)))

    async def _verdict(self, request: web.Request) -> web.Response:
        if (detail := self._board.recent.detail(request.query.get("id", ""))) is None:
            raise web.HTTPNotFound(text="that verdict is not among the latest\n")
        return web.Response(body=detail, content_type="application/json")


@asynccontextmanager
async def serving(settings: MonitorSettings, board: Board, vitals: MonitorVitals) -> AsyncIterator[str]:
    """Gives the page's address."""
    runner = web.AppRunner(_Site(settings, board, vitals).application(), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.http_host, settings.http_port).start()
        except OSError as error:
            raise SettingsError(
                f"cannot listen on {settings.http_host}:{settings.http_port}: {error.strerror}. "
                "Check --http-host and --http-port."
            ) from None
        host, port = runner.addresses[0][:2]
        yield f"http://{f'[{host}]' if ':' in host else host}:{port}/"
    finally:
        await runner.cleanup()


def _names_loopback(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False


async def _add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _json(body: Any) -> web.Response:
    return web.Response(body=orjson.dumps(body), content_type="application/json")
