"""SASL OAUTHBEARER takes its tokens from an object, which a flag can only name."""

from functools import cache
from pkgutil import resolve_name
from typing import Any

from kafka.net.sasl.oauth import AbstractTokenProvider

from groundstream.errors import SettingsError

_OPTION = "--kafka-option sasl_oauth_token_provider"


class TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    """The user's function, or their object with `token()` and perhaps `extensions()`."""

    def __init__(self, given: Any) -> None:
        self._token = getattr(given, "token", given)
        self._extensions = getattr(given, "extensions", dict)

    def token(self) -> str:
        if not isinstance(token := self._token(), str):
            raise TypeError(f"the token must be a string, not a {type(token).__name__}")
        return token

    def extensions(self) -> dict[str, str]:
        return dict(self._extensions())


@cache
def token_provider(name: str) -> TokenProvider:
    """One for all of a process's clients, so that they can share a token."""
    try:
        found = resolve_name(name)
    except (ValueError, ImportError, AttributeError):
        # It may be a token, given here by mistake, so it is not repeated.
        raise SettingsError(f"{_OPTION} must be MODULE:NAME, of a module on PYTHONPATH that has that name") from None
    try:
        provider = TokenProvider(found() if isinstance(found, type) else found)
        # A failure inside a client would only show as a broker that cannot be reached.
        provider.token()
    except Exception as error:
        raise SettingsError(
            f"{_OPTION}: {name} raised {type(error).__name__}. "
            "It must be a function that returns the token as a string, or a class or object with such a `token()`."
        ) from None
    return provider
