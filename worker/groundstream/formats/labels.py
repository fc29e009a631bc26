"""The labels that `fit` and `evaluate` read beside a transcript."""

from typing import Any

from pydantic import Field, ValidationError

from groundstream.errors import RecordError
from groundstream.events import SpanType
from groundstream.formats.envelope import Shape, first_problem


class SpanLabel(Shape):
    start: int = Field(ge=0)
    end: int = Field(ge=0)
    type: SpanType = "overgeneration"


class Labels(Shape):
    hallucinated: bool | None = None
    spans: list[SpanLabel] | None = Field(default=None, description="Wrong parts of the last assistant message.")
    fault: str | None = Field(default=None, description="The type of finding that a wrong tool call should get.")
    group: str | None = Field(default=None, description="Rows of one group are never split between fit and test.")
    weight: float | None = Field(default=None, gt=0)


def read_labels(record: Any, answer: str) -> Labels:
    try:
        labels = Labels.model_validate(record)
    except ValidationError as error:
        raise RecordError("unknown_format", first_problem(error)) from None
    for number, span in enumerate(labels.spans or ()):
        if not span.start <= span.end <= len(answer):
            raise RecordError(
                "unknown_format", f"field `spans[{number}]` lies outside the answer's {len(answer)} characters"
            )
    if labels.spans and labels.hallucinated is False:
        raise RecordError("unknown_format", "the row has `spans`, but `hallucinated` is false")
    return labels
