"""Carry saved alerts to one sink, in order, for as long as it takes. The counting never waits for this."""

import asyncio
import logging
import time
from contextlib import suppress

from groundstream.events import Alert
from groundstream.monitor.app import MonitorApp
from groundstream.monitor.sinks import Sink, SinkError
from groundstream.monitor.vitals import MonitorVitals

log = logging.getLogger(__name__)

_RENEWAL_SECONDS = 30
_LONGEST_WAIT_SECONDS = 30
_LONGEST_ASKED_WAIT_SECONDS = 300


async def keep_delivering(app: MonitorApp, sink: Sink, vitals: MonitorVitals) -> None:
    waiting, failures, renewed_at = app.alert_waiting[sink.name], 0, 0.0
    period = min(_RENEWAL_SECONDS, app.settings.window_seconds)
    while True:
        waiting.clear()
        delivery = await app.next_delivery(sink.name)
        try:
            if delivery:
                # An earlier holder of the partition may have sent it, and not lived to say so.
                await sink.send([delivery.alert], may_have_them=failures > 0 or delivery.queued < app.ready_since)
                vitals.delivered[sink.name] += 1
            elif sink.needs_renewal and time.monotonic() - renewed_at >= period and (firing := _firing(app)):
                await sink.send(firing, may_have_them=True)
                renewed_at = time.monotonic()
            else:
                with suppress(TimeoutError):
                    await asyncio.wait_for(waiting.wait(), period)
                continue
        except SinkError as error:
            vitals.failures[sink.name] += 1
            if not (delivery and error.is_final):
                wait = max(min(0.5 * 2 ** min(failures, 10), _LONGEST_WAIT_SECONDS), error.wait_seconds)
                wait, failures = min(wait, _LONGEST_ASKED_WAIT_SECONDS), failures + 1
                log.warning("the %s sink failed (%s); trying again in %.3g s", sink.name, error, wait)
                await asyncio.sleep(wait)
                continue
            vitals.losses[sink.name] += 1
            log.error("the %s sink refused the alert %s (%s)", sink.name, delivery.alert.id, error)
        failures = 0
        if delivery:
            await app.delivered(delivery)


def _firing(app: MonitorApp) -> list[Alert]:
    return [incident.alert for shard in app.shards.values() for incident in shard.incidents.values()]
