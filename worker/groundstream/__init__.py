"""Check what AI agents say against what their tools returned."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from groundstream.errors import GroundstreamError, RecordError
    from groundstream.events import Span, Verdict
    from groundstream.pipeline import Pipeline

__all__ = ["GroundstreamError", "Pipeline", "RecordError", "Span", "Verdict"]

_HOMES = {
    "GroundstreamError": "errors",
    "Pipeline": "pipeline",
    "RecordError": "errors",
    "Span": "events",
    "Verdict": "events",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` starts at once.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
