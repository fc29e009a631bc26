"""The page, the routes to its JSON, the probes and `/metrics`."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from importlib.resources import files

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest

from groundstream.errors import BrokerError, SettingsError
from groundstream.monitor.feedback import Feedback
from groundstream.monitor.page.api import Api
from groundstream.monitor.page.board import Board
from groundstream.monitor.page.guard import has_token, is_from_elsewhere, names_loopback
from groundstream.monitor.settings import MonitorSettings
from groundstream.monitor.vitals import MonitorVitals

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_BODY_BYTES = 4096
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class _Site:
    def __init__(self, settings: MonitorSettings, api: Api, vitals: MonitorVitals) -> None:
        self._settings, self._api, self._vitals = settings, api, vitals
        self._files = {own.name: own.read_bytes() for own in files(__package__).joinpath("static").iterdir()}
        self._registry = CollectorRegistry()
        self._registry.register(vitals)
        ProcessCollector(registry=self._registry)

    def application(self) -> web.Application:
        application = web.Application(client_max_size=_BODY_BYTES)
        open_routes = {"/healthz": self._probe, "/readyz": self._probe, "/static/{name}": self._static}
        guarded = {
            "/": self._index,
            "/metrics": self._metrics,
            "/api/overview": self._api.overview,
            "/api/verdicts": self._api.verdicts,
            "/api/verdict": self._api.verdict,
            "/api/letters": self._api.letters,
        }
        for path, handler in (open_routes | {path: self._guard(own) for path, own in guarded.items()}).items():
            application.router.add_get(path, handler)
        application.router.add_post("/api/marks", self._guard(self._api.mark))
        application.on_response_prepare.append(_add_headers)
        return application

    def _guard(self, handler: Handler) -> Handler:
        async def guarded(request: web.Request) -> web.StreamResponse:
            if request.method == "POST" and is_from_elsewhere(request, self._settings):
                return web.Response(status=403, text="writes from other origins are refused\n")
            if not (token := self._settings.http_token):
                if not names_loopback(request):
                    return web.Response(status=403, text="Open this as localhost, or give the monitor a token.\n")
            elif not has_token(request, token):
                # The page holds no data itself, and asks for the token.
                refusal = self._file("index.html") if request.path == "/" else web.Response(text="a token is needed\n")
                refusal.set_status(401)
                refusal.headers["WWW-Authenticate"] = "Bearer"
                return refusal
            try:
                return await handler(request)
            except BrokerError as error:
                return web.Response(status=503, text=f"{error}\n")

        return guarded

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


@asynccontextmanager
async def serving(
    settings: MonitorSettings, board: Board, vitals: MonitorVitals, feedback: Feedback | None = None
) -> AsyncIterator[str]:
    """Gives the page's address."""
    api = Api(settings, board, vitals, feedback or Feedback(settings))
    runner = web.AppRunner(_Site(settings, api, vitals).application(), access_log=None, shutdown_timeout=1)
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


async def _add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
