"""Listen, and stop in order."""

import logging
import math
import signal
import socket

import uvicorn

from groundstream.errors import SettingsError
from groundstream.serve.access import is_loopback
from groundstream.serve.app import Api
from groundstream.serve.settings import ServeSettings

log = logging.getLogger(__name__)

_FINISHING_SECONDS = 30
# Longer than most clients and proxies keep an idle connection, so that none is closed under a request.
_KEEP_ALIVE_SECONDS = 75


def bind(settings: ServeSettings) -> socket.socket:
    """A wrong address shows before the models load. Connections are refused until `run`."""
    # asyncio turns Nagle's delay off only where the protocol is named.
    own = socket.socket(socket.AF_INET6 if ":" in settings.host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        own.bind((settings.host, settings.http_port))
    except OSError as error:
        own.close()
        raise SettingsError(
            f"cannot listen on {settings.host}:{settings.http_port}: {error.strerror}. Check --host and --http-port."
        ) from None
    return own


class _Server(uvicorn.Server):
    def __init__(self, api: Api) -> None:
        patience = math.ceil(max(_FINISHING_SECONDS, min(api.pool.settings.record_timeout + 5, 3600)))
        options = {"timeout_graceful_shutdown": patience, "timeout_keep_alive": _KEEP_ALIVE_SECONDS}
        super().__init__(uvicorn.Config(api.app(), log_config=None, access_log=False, ws="none", **options))  # type: ignore[arg-type]
        self._api = api

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self._api.is_beyond_repair


def run(api: Api, bound: socket.socket) -> None:
    """Returns after SIGTERM or Ctrl-C, once the requests that were taken have their replies."""
    server = _Server(api)
    # uvicorn raises the signal again once it has stopped, for the handler that it found.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, server.handle_exit)
    bound.listen()
    host, port = bound.getsockname()[:2]
    if not api.settings.token and not is_loopback(host):
        log.warning("anyone who can reach this address can use it; set GROUNDSTREAM_TOKEN")
    log.info("ready: listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)
    server.run([bound])
    if api.failure and api.is_beyond_repair:
        raise api.failure
