"""The optional fields that may stand beside any transcript body."""

import re
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")


class Shape(BaseModel):
    """Part of an incoming record. Unknown fields are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True)


class CitedSource(Shape):
    id: str


class Envelope(Shape):
    id: str | None = None
    time: str | None = Field(default=None, description="RFC 3339. A time with no offset is read as UTC.")
    tenant: str | None = None
    agent: str | None = None
    metadata: dict[str, Any] | None = None
    turns: Literal["last", "all"] | None = None
    sources: dict[str, Any] | None = Field(default=None, description="Retrieved documents, as {id: text}.")
    citations: list[CitedSource | str] | None = Field(default=None, description="Those kept outside the answer.")
    signals: list[str] | None = Field(default=None, description="Names from your own classifiers, for `risk`.")

    @field_validator("time")
    @classmethod
    def _as_rfc_3339(cls, time: str | None) -> str | None:
        if not time:
            return None
        try:
            parsed = datetime.fromisoformat(time.upper())
        except ValueError:
            raise ValueError("must be an RFC 3339 time such as 2026-03-02T09:15:00Z") from None
        return time if _RFC_3339.fullmatch(time) else parsed.isoformat() + ("" if parsed.tzinfo else "Z")


def first_problem(error: ValidationError) -> str:
    """The field and the rule that it breaks, without the value: that is the user's text."""
    problem = error.errors(include_input=False)[0]
    field = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in problem["loc"]).lstrip(".")
    return f"field `{field[:200]}`: {problem['msg'].removeprefix('Value error, ')}"
