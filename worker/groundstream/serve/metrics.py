"""What the server has done, for Prometheus. No label takes its values from a request's text."""

import time
from collections.abc import Collection, Iterable
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from groundstream.errors import RefusalCode
from groundstream.events import Status
from groundstream.records import Outcome
from groundstream.serve.admission import Admission


class Metrics:
    def __init__(self, admission: Admission) -> None:
        self.registry = own = CollectorRegistry()
        ProcessCollector(registry=own)
        Gauge("groundstream_queued_records", "Records that wait or are being scored.", registry=own).set_function(
            lambda: admission.records
        )
        self.requests = Counter("groundstream_http_requests", "Requests answered.", ["route", "status"], registry=own)
        self.seconds = Histogram("groundstream_http_seconds", "Time to answer.", ["route"], registry=own)
        self.forwarded = Counter("groundstream_forwarded", "Exports that Kafka acknowledged.", registry=own)
        self._verdicts = Counter("groundstream_verdicts", "Verdicts given.", ["status"], registry=own)
        self._rejected = Counter("groundstream_rejected", "Records rejected.", ["code"], registry=own)
        self._failed_checks = Counter("groundstream_failed_checks", "Checks that raised.", registry=own)
        self._late = Counter("groundstream_late_records", "Records past their deadline.", registry=own)
        for counter, values in ((self._verdicts, Status), (self._rejected, RefusalCode)):
            for value in get_args(values):
                counter.labels(value)

    def count(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            self._late.inc(outcome.is_late)
            for verdict in outcome.verdicts:
                self._verdicts.labels(verdict.status).inc()
                self._failed_checks.inc(len(verdict.failed_checks))
            if outcome.error:
                self._rejected.labels(outcome.error.code).inc()


class Measured:
    def __init__(self, app: ASGIApp, metrics: Metrics, routes: Collection[str]) -> None:
        self._app, self._metrics, self._routes = app, metrics, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, route = time.perf_counter(), scope.get("path")

        async def measured(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._metrics.requests.labels(route, message["status"]).inc()
                self._metrics.seconds.labels(route).observe(time.perf_counter() - began)
            await send(message)

        await self._app(scope, receive, measured if route in self._routes else send)
