"""What the OpenAPI page cannot learn from the routes, since they read their own bodies."""

from typing import Any

from fastapi import FastAPI
from fastapi.responses import PlainTextResponse

from groundstream.serve.refusals import JSON, PROTOBUF, Problem

_CAUSES = {
    400: "The body cannot be decoded.",
    401: "The bearer token is missing or wrong.",
    403: "A web page from another host called a server that has no token.",
    408: "The body did not arrive in time.",
    413: "The body or a record is past a limit.",
    415: "The body's type or encoding is not taken.",
    422: "There is nothing to score.",
    429: "The queue is full. `Retry-After` says when to try again.",
    503: "Scoring or Kafka fails, whatever is sent.",
}
_REFUSALS = {status: {"model": Problem, "description": cause} for status, cause in _CAUSES.items()}
_RECORD = {"type": "object", "description": "A transcript: flat, chat, a logged exchange, or a framework's own log."}
_EXAMPLE = {"query": "What does AAPL cost?", "context": {"price": 189.5}, "answer": "It costs $198.50."}


def _body(content: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": content}}


def score_route(reply: type) -> dict[str, Any]:
    schema = {"oneOf": [_RECORD, {"type": "array", "items": _RECORD}]}
    return {
        "operation_id": "score",
        "response_model": reply,
        "response_description": "A verdict for each checked turn, in order, and the records that were rejected.",
        "responses": _REFUSALS,
        "openapi_extra": _body({JSON: {"schema": schema, "example": _EXAMPLE}}),
    }


TRACES_ROUTE: dict[str, Any] = {
    "operation_id": "traces",
    "response_description": "An ExportTraceServiceResponse, in the request's own type.",
    "responses": _REFUSALS,
    "openapi_extra": _body(
        {JSON: {"schema": {"type": "object"}}, PROTOBUF: {"schema": {"type": "string", "format": "binary"}}}
    ),
}
TEXT_ROUTE: dict[str, Any] = {"response_class": PlainTextResponse}


def declare_token(app: FastAPI) -> None:
    described = app.openapi()
    described["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path in ("/v1/score", "/v1/traces"):
        described["paths"][path]["post"]["security"] = [{"token": []}]
