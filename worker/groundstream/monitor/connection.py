"""`--kafka-option` is written for kafka-python. Faust runs on aiokafka, which names most settings the same."""

import asyncio
import inspect
import ssl
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.abc import AbstractTokenProvider

from groundstream.errors import SettingsError
from groundstream.settings import KafkaSettings
from groundstream.stream.clients import client_options

# aiokafka asks the broker for its versions.
_IGNORED = ("api_version",)


class _Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """kafka-python's provider may block, and aiokafka's must not."""

    def __init__(self, provider: Any) -> None:
        self._provider = provider

    async def token(self) -> str:
        return str(await asyncio.to_thread(self._provider.token))

    def extensions(self) -> dict[str, str]:
        return dict(self._provider.extensions())


def consumer_options(settings: KafkaSettings, **own: Any) -> dict[str, Any]:
    reading = {
        "isolation_level": "read_committed",
        "auto_offset_reset": "earliest",
        "enable_auto_commit": False,
        "fetch_max_wait_ms": 200,
        "fetch_max_bytes": 16 * 1024 * 1024,
    }
    return _options(AIOKafkaConsumer, settings, reading | own)


def producer_options(settings: KafkaSettings, **own: Any) -> dict[str, Any]:
    return _options(AIOKafkaProducer, settings, {"acks": "all"} | own)


def _options(client: Any, settings: KafkaSettings, own: dict[str, Any]) -> dict[str, Any]:
    given = client_options(settings)
    known = inspect.signature(client.__init__).parameters.keys() - _IGNORED
    common = {
        "bootstrap_servers": [server.strip() for server in settings.bootstrap_servers.split(",")],
        "client_id": "groundstream-monitor",
    }
    options: dict[str, Any] = common | own | {key: value for key, value in given.items() if key in known}
    if options.get("security_protocol", "").endswith("SSL"):
        options["ssl_context"] = _tls_context(given)
    if provider := options.get("sasl_oauth_token_provider"):
        options["sasl_oauth_token_provider"] = _Tokens(provider)
    return options


def _tls_context(given: dict[str, Any]) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = given.get("ssl_check_hostname", True)
    try:
        if authority := given.get("ssl_cafile"):
            context.load_verify_locations(authority)
        else:
            context.load_default_certs()
        if certificate := given.get("ssl_certfile"):
            context.load_cert_chain(certificate, given.get("ssl_keyfile"), given.get("ssl_password"))
        if revoked := given.get("ssl_crlfile"):
            context.load_verify_locations(revoked)
            context.verify_flags |= ssl.VERIFY_CRL_CHECK_LEAF
        if ciphers := given.get("ssl_ciphers"):
            context.set_ciphers(ciphers)
    except OSError as error:
        raise SettingsError(f"the Kafka TLS settings are wrong: {error}") from None
    return context
