"""Findings that are the same fault: of one type, by one check, on one field of one tool."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from groundstream.events import Span
from groundstream.monitor.readings import Reading, clipped, digest

_INDEX = re.compile(r"\[\d+\]")
_NAME_CHARS = 80
_FIELD_CHARS = 200
_PER_TURN = 10
# The first wording whose names are all known is used.
_WORDINGS = {
    "tool_output_contradiction": (
        "misreports {field} of {tool}",
        "misreports {field}",
        "misreports the result of {tool}",
        "contradicts its evidence",
    ),
    "overgeneration": ("adds to the result of {tool}", "states what no evidence supports"),
    "missing_tool": ("claims or offers what none of its tools can do",),
    "malformed_call": ("makes malformed calls to {tool}",),
    "unknown_tool": ("calls {tool}, which it does not have",),
    "invalid_arguments": ("passes an invalid {field} to {tool}", "passes invalid arguments to {tool}"),
    "invented_argument": ("invents {field} for {tool}", "invents arguments for {tool}"),
    "needless_call": ("calls {tool} needlessly",),
}
_SLOT = re.compile(r"\{(\w+)\}")


class Pattern(NamedTuple):
    type: str
    check: str | None = None
    tool: str | None = None
    # A JSONPath with `[*]` for each index, or a call's argument.
    field: str | None = None

    @property
    def key(self) -> str:
        return _key(self)

    def wording(self) -> list[tuple[str, bool]]:
        """What follows the agent's name, in pieces. The true ones are names."""
        usable = (own for own in _WORDINGS.get(self.type, ()) if all(getattr(self, n) for n in _SLOT.findall(own)))
        parts = _SLOT.split(next(usable, "goes wrong"))
        return [(getattr(self, part), True) if at % 2 else (part, False) for at, part in enumerate(parts) if part]


@lru_cache(maxsize=4096)
def _key(pattern: Pattern) -> str:
    return digest(*pattern)


def span_pattern(span: Span) -> Pattern:
    path = span.evidence and span.evidence.path
    field = clipped(_INDEX.sub("[*]", path), _FIELD_CHARS) if path else None
    return Pattern(span.type, _name(span.check), _name(span.tool), field)


def call_patterns(reading: Reading) -> Iterator[Pattern]:
    for call in reading.calls:
        for finding in call.findings:
            if finding.type != "uncertain_call":
                yield Pattern(finding.type, None, _name(call.name), _name(finding.argument))


def patterns_of(reading: Reading) -> tuple[Pattern, ...]:
    """Each once, and none unless the turn is hallucinated."""
    if reading.status != "hallucinated":
        return ()
    return tuple(dict.fromkeys((*map(span_pattern, reading.spans), *call_patterns(reading))))[:_PER_TURN]


def _name(name: str | None) -> str | None:
    return clipped(name, _NAME_CHARS) if name else None
