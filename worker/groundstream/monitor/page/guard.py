"""Who may read the page, and who may write through it."""

import hmac
from urllib.parse import urlsplit

from aiohttp import web

from groundstream.monitor.settings import MonitorSettings, is_loopback


def has_token(request: web.Request, token: str) -> bool:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    is_same = hmac.compare_digest(given.strip().encode(errors="replace"), token.encode())
    return is_same and scheme.lower() == "bearer"


def names_loopback(request: web.Request) -> bool:
    """Any site can point its own name at 127.0.0.1, and its scripts could then use the page."""
    try:
        return is_loopback(urlsplit(f"//{request.headers.get('Host', '')}").hostname or "")
    except ValueError:
        return False


def is_from_elsewhere(request: web.Request, settings: MonitorSettings) -> bool:
    """Whether a page of another origin made a browser send this. Other clients send neither header."""
    if (site := request.headers.get("Sec-Fetch-Site")) is not None:
        return site != "same-origin"
    if (origin := request.headers.get("Origin")) is None:
        return False
    own = (request.headers.get("Host"), urlsplit(settings.page_url).netloc if settings.page_url else None)
    return origin.partition("://")[2] not in filter(None, own)
