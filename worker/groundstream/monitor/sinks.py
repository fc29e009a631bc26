"""Where alerts go. A sink makes one attempt, and its errors name no URL, since a webhook's is a secret."""

import asyncio
import time
from collections.abc import Sequence
from typing import Any

import aiohttp
import orjson
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.errors import KafkaError, TopicAuthorizationFailedError

from groundstream.events import Alert
from groundstream.monitor.connection import consumer_options, producer_options
from groundstream.monitor.messages import alertmanager_entry, slack_message
from groundstream.monitor.readings import digest
from groundstream.monitor.settings import MonitorSettings

_ATTEMPT_SECONDS = 15
_LOOK_BACK = 100
# The sink has read the alert and will not have it. Any other answer can be mended without a restart.
_REFUSALS = (400, 413, 422)


class SinkError(Exception):
    def __init__(self, cause: str, is_final: bool = False, wait_seconds: float = 0) -> None:
        super().__init__(cause)
        self.is_final, self.wait_seconds = is_final, wait_seconds


class Sink:
    name: str
    # Whether firing alerts lapse there unless they are sent again.
    needs_renewal = False

    def __init__(self, settings: MonitorSettings) -> None:
        self._settings = settings

    async def send(self, alerts: Sequence[Alert], may_have_them: bool) -> None:
        try:
            await asyncio.wait_for(self._send(alerts, may_have_them), _ATTEMPT_SECONDS)
        except (KafkaError, aiohttp.ClientError, OSError, ValueError) as error:
            raise SinkError(type(error).__name__) from None

    async def _send(self, alerts: Sequence[Alert], may_have_them: bool) -> None:
        raise NotImplementedError


class TopicSink(Sink):
    """It has clients of its own, so a topic that takes nothing cannot hold up the table's changes."""

    name = "topic"

    async def _send(self, alerts: Sequence[Alert], may_have_them: bool) -> None:
        present = await self._latest_ids() if may_have_them else set()
        producer = AIOKafkaProducer(**producer_options(self._settings.kafka, request_timeout_ms=10_000))
        try:
            await producer.start()
            for alert in (alert for alert in alerts if alert.id.encode() not in present):
                # One key keeps an agent's alerts in order.
                key = digest(alert.tenant, alert.agent).encode()
                await producer.send_and_wait(self._settings.alert_topic, alert.to_json(), key, headers=_headers(alert))
        finally:
            await producer.stop()

    async def _latest_ids(self) -> set[bytes]:
        options = consumer_options(self._settings.kafka) | {"auto_offset_reset": "earliest"}
        consumer = AIOKafkaConsumer(self._settings.alert_topic, **options)
        found: set[bytes] = set()
        try:
            await consumer.start()
            partitions = list(consumer.assignment())
            starts, ends = await consumer.beginning_offsets(partitions), await consumer.end_offsets(partitions)
            for partition in partitions:
                consumer.seek(partition, max(starts[partition], ends[partition] - _LOOK_BACK))
            while any([await consumer.position(partition) < ends[partition] for partition in partitions]):
                for records in (await consumer.getmany(timeout_ms=200)).values():
                    found.update(dict(record.headers).get("ce_id", b"") for record in records)
        except TopicAuthorizationFailedError:
            # With leave to write but not to read, a repeat is better than no alert.
            pass
        finally:
            await consumer.stop()
        return found


class WebhookSink(Sink):
    name = "webhook"

    async def _send(self, alerts: Sequence[Alert], may_have_them: bool) -> None:
        for alert in alerts:
            await _post(self._settings.webhook_url or "", slack_message(alert))


class AlertmanagerSink(Sink):
    name = "alertmanager"
    needs_renewal = True

    async def _send(self, alerts: Sequence[Alert], may_have_them: bool) -> None:
        base = (self._settings.alertmanager_url or "").rstrip("/").removesuffix("/api/v2/alerts")
        await _post(f"{base}/api/v2/alerts", [alertmanager_entry(alert, time.time()) for alert in alerts])


def open_sinks(settings: MonitorSettings) -> list[Sink]:
    wanted = {TopicSink: True, WebhookSink: settings.webhook_url, AlertmanagerSink: settings.alertmanager_url}
    return [sort(settings) for sort, is_wanted in wanted.items() if is_wanted]


async def _post(url: str, body: Any) -> None:
    headers = {"Content-Type": "application/json", "User-Agent": "groundstream"}
    async with (
        aiohttp.ClientSession(trust_env=True) as session,
        # A redirect would turn the post into a read, which then seems to succeed.
        session.post(url, data=orjson.dumps(body), headers=headers, allow_redirects=False) as reply,
    ):
        if reply.status >= 300:
            wait = reply.headers.get("Retry-After", "")
            raise SinkError(f"HTTP {reply.status}", reply.status in _REFUSALS, float(wait) if wait.isdecimal() else 0)


def _headers(alert: Alert) -> list[tuple[str, bytes]]:
    return [*event_headers(alert.id, "groundstream.alert"), ("state", alert.state.encode())]


def event_headers(event_id: str, event_type: str) -> list[tuple[str, bytes]]:
    attributes = {
        "ce_specversion": "1.0",
        "ce_id": event_id,
        "ce_type": event_type,
        "ce_source": "/groundstream/monitor",
        "content-type": "application/json",
    }
    return [(name, value.encode()) for name, value in attributes.items()]
