"""The failures that reach users as one clear message."""

from typing import Literal

RefusalCode = Literal["invalid_json", "unknown_format", "no_assistant_turn", "too_large", "too_deep", "scoring_failed"]


class GroundstreamError(Exception):
    """A failure whose message names the cause and, where there is one, the way out."""


class SettingsError(GroundstreamError):
    """A flag, variable or profile is wrong. Commands exit with status 2."""


class ModelUnavailableError(GroundstreamError):
    """A backbone could not be downloaded or opened."""


class DetectorError(GroundstreamError):
    """A detector fails whatever it is given."""


class PoolError(GroundstreamError):
    """The processes that score are gone."""


class BrokerError(GroundstreamError):
    """Kafka could not be reached, or refused a request."""


class RecordError(GroundstreamError, ValueError):
    """One record cannot be scored. The worker turns this into a dead letter."""

    def __init__(self, code: RefusalCode, message: str) -> None:
        super().__init__(code, message)
        self.code: RefusalCode = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"
