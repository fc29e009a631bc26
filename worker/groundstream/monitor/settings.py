"""The monitor's settings, frozen once loaded."""

import ipaddress
import math
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import urlencode, urlsplit

from groundstream.errors import SettingsError
from groundstream.settings import KafkaSettings, WorkerSettings

if TYPE_CHECKING:
    from groundstream.events import AlertKind


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class MonitorSettings:
    kafka: KafkaSettings = field(default_factory=KafkaSettings)
    verdict_topic: str = WorkerSettings.output_topic
    dead_letter_topic: str = WorkerSettings.dead_letter_topic
    alert_topic: str = "alerts"
    group: str = "groundstream-monitor"
    create_topics: bool = False
    partitions: int = WorkerSettings.partitions
    window_seconds: float = 300
    alert_rate: float = 0.2
    unverifiable_rate: float = 0.5
    dead_letter_rate: float = 0.1
    min_count: int = 20
    resolve_share: float = 0.5
    webhook_url: str | None = field(default=None, repr=False)
    alertmanager_url: str | None = field(default=None, repr=False)
    # None serves nothing, and 0 takes any free port.
    http_port: int | None = None
    http_host: str = "127.0.0.1"
    http_token: str | None = field(default=None, repr=False)
    stall_seconds: int = WorkerSettings.stall_seconds
    no_text: bool = False
    feedback_topic: str = "feedback"
    # Where people reach the page, for the links in alerts.
    page_url: str | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w.-]{1,200}", self.group, re.ASCII):
            raise SettingsError("the monitor names two topics after --group, so use only letters, digits and . _ -")
        topics: tuple[str, ...] = (self.verdict_topic, self.dead_letter_topic, self.alert_topic, self.feedback_topic)
        topics += (self.tally_topic, self.state_topic)
        if len(set(topics)) < len(topics):
            raise SettingsError(
                "the verdict, dead-letter, alert and feedback topics and the monitor's own must all differ"
            )
        if not 1 <= self.window_seconds < math.inf:
            raise SettingsError("--window-seconds must be 1 or more")
        if not all(0 <= share <= 1 for share in (*self.thresholds.values(), self.resolve_share)):
            raise SettingsError("each rate, and --resolve-share, must be between 0 and 1")
        urls = {
            "--webhook-url": self.webhook_url,
            "--alertmanager-url": self.alertmanager_url,
            "--page-url": self.page_url,
        }
        for flag, url in urls.items():
            if url and not is_web_address(url):
                raise SettingsError(f"{flag} must look like https://host/path")
        if self.http_token and not re.fullmatch(r"[!-~]+", self.http_token):
            raise SettingsError("the token must be printable ASCII with no spaces")
        if self.http_port is not None and not self.http_token and not is_loopback(self.http_host):
            raise SettingsError(
                f"the page shows what your agents said, so serving it on {self.http_host or 'every address'} "
                "needs a token. Set GROUNDSTREAM_HTTP_TOKEN."
            )

    def link(self, **filters: str) -> str | None:
        return f"{self.page_url.rstrip('/')}/?{urlencode(filters)}" if self.page_url else None

    @property
    def thresholds(self) -> "dict[AlertKind, float]":
        return {
            "hallucinated": self.alert_rate,
            "unverifiable": self.unverifiable_rate,
            "dead_letters": self.dead_letter_rate,
        }

    @property
    def tally_topic(self) -> str:
        return f"{self.group}-tallies"

    @property
    def state_topic(self) -> str:
        return f"{self.group}-state-changelog"

    @property
    def beat_seconds(self) -> float:
        """How often the clock moves while no verdict comes."""
        return min(max(self.window_seconds / 10, 0.5), 5)

    @property
    def grace_seconds(self) -> float:
        """How long a window waits for stragglers."""
        return min(max(self.window_seconds / 10, 1), 30)


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
