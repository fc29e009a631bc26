"""Open kafka-python clients from the settings, and turn their failures into one clear message."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.errors import KafkaConfigurationError, KafkaError

from groundstream.errors import BrokerError, SettingsError
from groundstream.settings import KafkaSettings
from groundstream.stream.oauth import token_provider

_CLIENTS = (KafkaConsumer, KafkaProducer, KafkaAdminClient)
# Delivery at least once, and reading records as bytes, rest on these.
_FIXED = frozenset(
    "enable_auto_commit acks key_serializer value_serializer key_deserializer value_deserializer "
    "transactional_id partition_assignment_strategy".split()
)
READER_OPTIONS = {
    "isolation_level": "read_committed",
    "auto_offset_reset": "earliest",
    "allow_auto_create_topics": False,
}
# kafka-python's idempotent producer fails for good after one refused message. One request at a time keeps the order.
OUTLIVES_REFUSALS = {"enable_idempotence": False, "max_in_flight_requests_per_connection": 1}
_FLAGS = {"bootstrap_servers": "--bootstrap-servers", "group_id": "--group"}


def client_options(settings: KafkaSettings) -> dict[str, Any]:
    """`--kafka-option` values, typed as kafka-python wants them. Keys may be written with dots, as in Java."""
    options: dict[str, Any] = {}
    for written, text in settings.options:
        key = written.replace(".", "_").replace("-", "_")
        defaults = [client.DEFAULT_CONFIG[key] for client in _CLIENTS if key in client.DEFAULT_CONFIG]
        if not defaults:
            raise SettingsError(f"--kafka-option {written[:60]!r} is not a setting of kafka-python")
        if key in _FIXED or key in _FLAGS:
            hint = f"use {_FLAGS[key]}" if key in _FLAGS else "the worker's delivery promise rests on it"
            raise SettingsError(f"--kafka-option {written} cannot be set: {hint}")
        try:
            options[key] = _typed(key, text, defaults[0])
        except (ValueError, KeyError):
            raise SettingsError(f"--kafka-option {written} has a value of the wrong kind") from None
    return options


def connect(client: Any, settings: KafkaSettings, **own: Any) -> Any:
    given = {key: value for key, value in client_options(settings).items() if key in client.DEFAULT_CONFIG}
    common = {
        "bootstrap_servers": [server.strip() for server in settings.bootstrap_servers.split(",")],
        "bootstrap_timeout_ms": int(settings.connect_timeout_seconds * 1000),
        "client_id": "groundstream",
        "reconnect_backoff_max_ms": 2000,
    }
    try:
        return client(**common | own | given)
    except (KafkaConfigurationError, AssertionError, ValueError, TypeError, FileNotFoundError) as error:
        raise SettingsError(f"the Kafka settings are wrong: {error}") from None
    except (KafkaError, OSError) as error:
        raise BrokerError(
            f"cannot reach Kafka at {settings.bootstrap_servers} ({type(error).__name__}). "
            "Check --bootstrap-servers, and any TLS or SASL settings in --kafka-option."
        ) from None


@contextmanager
def explained(action: str) -> Iterator[None]:
    try:
        yield
    except KafkaError as error:
        raise BrokerError(f"Kafka failed to {action}: {describe(error)}") from None


def describe(error: BaseException) -> str:
    return (str(error).splitlines() or [type(error).__name__])[0][:300]


def _typed(key: str, text: str, default: Any) -> Any:
    if key == "sasl_oauth_token_provider":
        return token_provider(text)
    if key == "api_version":
        return tuple(int(part) for part in text.replace(",", ".").strip("()").split("."))
    if isinstance(default, bool):
        return {"true": True, "false": False}[text.lower()]
    if isinstance(default, int | float) or key.endswith("_bytes"):
        return int(text)
    return text


def resume_lost_join(consumer: KafkaConsumer) -> None:
    """kafka-python drops the assignment of a join that ends between two polls, and then waits for ever."""
    coordinator = consumer._coordinator
    if coordinator.rejoining and not coordinator.need_rejoin():
        coordinator.request_rejoin()
