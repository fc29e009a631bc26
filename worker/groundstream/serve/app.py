"""The routes."""

import asyncio
import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, TypeVar

import orjson
from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from groundstream.errors import GroundstreamError, PoolError, RecordError
from groundstream.events import Verdict
from groundstream.jobs.pool import Pool
from groundstream.records import Outcome, RawRecord
from groundstream.serve import openapi
from groundstream.serve.access import check_access
from groundstream.serve.admission import Admission
from groundstream.serve.bodies import read_body, records_in
from groundstream.serve.forwarding import Forwarder
from groundstream.serve.metrics import Measured, Metrics
from groundstream.serve.refusals import JSON, PROTOBUF, Refusal, Rejected, media_type
from groundstream.serve.settings import ServeSettings
from groundstream.serve.traces import count_spans, export_reply

log = logging.getLogger(__name__)

Result = TypeVar("Result")

# A smaller body is parsed sooner than a thread can take it.
_INLINE_BYTES = 64 * 1024
_ROUTES = "POST /v1/score, POST /v1/traces, GET /healthz, /metrics, /docs and /openapi.json"


class Scored(BaseModel):
    verdicts: list[Verdict]
    rejected: list[Rejected]


@dataclass
class Api:
    settings: ServeSettings
    pool: Pool
    # Takes the verdicts of /v1/traces, whose reply has no place for them. It may block.
    show: Callable[[Sequence[Verdict]], None]
    forwarder: Forwarder | None = None
    # Why the last attempt to score failed, where it was no record's fault.
    failure: GroundstreamError | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self._limits = self.pool.settings.limits
        self._admission = Admission(self.settings.max_queue, self._limits.max_record_bytes)
        self._metrics = Metrics(self._admission)

    def app(self) -> FastAPI:
        app = FastAPI(title="groundstream", version=version("groundstream"), redoc_url=None, redirect_slashes=False)
        app.post("/v1/score", **openapi.score_route(Scored))(self.score)
        app.post("/v1/traces", **openapi.TRACES_ROUTE)(self.traces)
        app.get("/healthz", **openapi.TEXT_ROUTE)(self.healthz)
        app.get("/metrics", **openapi.TEXT_ROUTE)(self.metrics)
        for kind in (Refusal, RecordError, HTTPException):
            app.add_exception_handler(kind, _refuse)
        app.add_middleware(Measured, metrics=self._metrics, routes=("/v1/score", "/v1/traces"))
        if self.settings.token:
            openapi.declare_token(app)
        return app

    async def score(self, request: Request) -> Response:
        """Score one record or a list of them, in any format that `groundstream score` reads."""
        check_access(request.headers, self.settings.token)
        with self._admission.share() as share:
            body = await read_body(request, self._limits, share)
            records = await _parsed(records_in, body, self._limits, self.settings.max_queue)
            share.hold(records=len(records))
            outcomes = await self._outcomes(records)
        verdicts = [verdict.to_dict() for outcome in outcomes for verdict in outcome.verdicts]
        errors = {index: outcome.error for index, outcome in enumerate(outcomes) if outcome.error}
        rejected = [Rejected(index=index, code=own.code, message=own.message) for index, own in errors.items()]
        if errors and not verdicts:
            raise Refusal.of(errors[min(errors)], rejected)
        if not verdicts:
            why = "has only spans in which no model speaks" if records else "holds no record"
            raise Refusal(422, "no_assistant_turn", f"there is nothing to score: the body {why}")
        reply = {"verdicts": verdicts, "rejected": [own.model_dump() for own in rejected]}
        return Response(orjson.dumps(reply), media_type=JSON)

    async def traces(self, request: Request) -> Response:
        """Take spans by OTLP/HTTP. They go to Kafka if the server has a broker, and are otherwise scored here."""
        check_access(request.headers, self.settings.token)
        if (kind := media_type(request.headers)) not in (JSON, PROTOBUF):
            raise Refusal(415, "unsupported_media_type", f"Content-Type must be {PROTOBUF} or {JSON}")
        with self._admission.share() as share:
            body = await read_body(request, self._limits, share)
            if not (spans := await _parsed(count_spans, body, kind, self._limits)):
                return export_reply(kind)
            if self.forwarder:
                await self.forwarder.forward(body)
                self._metrics.forwarded.inc()
                return export_reply(kind)
            # The same for an export that is sent again, so that its verdicts' ids are too.
            name = f"otlp-{hashlib.sha256(body).hexdigest()[:16]}"
            (outcome,) = await self._outcomes([RawRecord(body, name)])
            await asyncio.to_thread(self.show, outcome.verdicts)
        if outcome.error:
            log.warning("a span could not be scored: %s", outcome.error.code)
        scored = len({verdict.transcript_id for verdict in outcome.verdicts})
        return export_reply(kind, outcome.error, max(1, spans - scored - outcome.skipped_spans))

    async def healthz(self) -> Response:
        """200 while the server can score."""
        if self.failure:
            try:
                await asyncio.to_thread(self.pool.warm_up)
                self.failure = None
            except GroundstreamError as error:
                raise Refusal(503, "scoring_unavailable", str(error)) from None
        return Response("ok\n", media_type="text/plain")

    async def metrics(self) -> Response:
        """For Prometheus."""
        return Response(generate_latest(self._metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @property
    def is_beyond_repair(self) -> bool:
        return isinstance(self.failure, PoolError)

    async def _outcomes(self, records: Sequence[RawRecord]) -> list[Outcome]:
        try:
            outcomes = await asyncio.gather(*map(asyncio.wrap_future, self.pool.submit(records)))
        except GroundstreamError as error:
            self.failure = error
            log.error("%s", error)
            raise Refusal(503, "scoring_unavailable", str(error)) from None
        self._metrics.count(outcomes)
        return outcomes


async def _parsed(parse: Callable[..., Result], body: bytes, *more: Any) -> Result:
    return parse(body, *more) if len(body) <= _INLINE_BYTES else await asyncio.to_thread(parse, body, *more)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        code = "method_not_allowed" if error.status_code == 405 else "not_found"
        return Refusal(error.status_code, code, f"the routes are {_ROUTES}").reply_to(request.headers, error.headers)
    assert isinstance(error, Refusal | RecordError)
    return (error if isinstance(error, Refusal) else Refusal.of(error)).reply_to(request.headers)
