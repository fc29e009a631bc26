"""What the evidence says, and how a claim rests on it."""

from dataclasses import dataclass
from typing import Any, Literal

LinkKind = Literal["equal", "rounded", "converted", "derived", "nearby"]


@dataclass(frozen=True, slots=True)
class Fact:
    """One field of a result, or one sentence of text."""

    # A call id, a source id, `context`, `user` or `system`.
    source: str
    # The JSONPath inside the result, or None in plain text.
    path: str | None
    value: Any
    # The field's key in words, such as `unit price`.
    label: str = ""
    # Equal for the fields of one object, row or list.
    record: str = ""
    tool: str | None = None

    @property
    def text(self) -> str:
        value = {None: "null", True: "true", False: "false"}[self.value] if _is_constant(self.value) else self.value
        return f"{self.label}: {value}" if self.label else str(value)


@dataclass(frozen=True, slots=True)
class Link:
    """How a value that the answer states, at these offsets, rests on facts.

    `nearby` means that no fact gives the value. Its facts are then those that it most likely stands for, if any.
    """

    start: int
    end: int
    kind: LinkKind
    facts: tuple[Fact, ...] = ()
    # For a derived value: `count`, `sum`, `difference` and so on.
    operation: str | None = None


def _is_constant(value: object) -> bool:
    return value is None or isinstance(value, bool)
