"""Who may send records."""

import hmac
from collections.abc import Mapping
from ipaddress import ip_address
from urllib.parse import urlsplit

from groundstream.serve.refusals import Refusal


def check_access(headers: Mapping[str, str], token: str | None) -> None:
    if token:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise Refusal(401, "unauthorized", "send the server's token as `Authorization: Bearer TOKEN`")
        if not hmac.compare_digest(given.strip().encode("latin-1"), token.encode()):
            raise Refusal(401, "unauthorized", "the bearer token is not this server's")
    elif "origin" in headers and not _is_local_page(headers["origin"]):
        # Any site that the user has open can post to loopback.
        raise Refusal(403, "forbidden", "a web page from another host may only call a server that has a --token")


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _is_local_page(origin: str) -> bool:
    try:
        return is_loopback(urlsplit(origin).hostname or "")
    except ValueError:
        return False
