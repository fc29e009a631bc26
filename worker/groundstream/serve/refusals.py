"""Every reply that is not a success has a code and a message that names the cause."""

from collections.abc import Mapping

from google.rpc.status_pb2 import Status
from pydantic import BaseModel, Field
from starlette.responses import Response

from groundstream.errors import RecordError

JSON, PROTOBUF = "application/json", "application/x-protobuf"

_STATUSES = {"invalid_json": 400, "too_large": 413}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "5"}}


class Rejected(BaseModel):
    """A record that has no verdict, or lacks some."""

    index: int = Field(description="Its place in the body, from 0.")
    code: str = Field(description="As in a dead letter.")
    message: str


class Problem(BaseModel):
    code: str
    message: str
    rejected: list[Rejected] = Field(default=[], description="Where every record was rejected, each one's cause.")


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str, rejected: list[Rejected] | None = None) -> None:
        self.status, self.problem = status, Problem(code=code, message=message, rejected=rejected or [])

    @classmethod
    def of(cls, error: RecordError, rejected: list[Rejected] | None = None) -> "Refusal":
        return cls(_STATUSES.get(error.code, 422), error.code, error.message, rejected)

    def reply_to(self, request_headers: Mapping[str, str], more_headers: Mapping[str, str] | None = None) -> Response:
        headers = {**_HEADERS.get(self.status, {}), **(more_headers or {})}
        if media_type(request_headers) == PROTOBUF:
            # As OTLP asks.
            status = Status(message=f"{self.problem.code}: {self.problem.message}")
            return Response(status.SerializeToString(), self.status, headers, PROTOBUF)
        return Response(self.problem.model_dump_json(exclude_defaults=True), self.status, headers, JSON)


def media_type(headers: Mapping[str, str]) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()
