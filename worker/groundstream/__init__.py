"""Check what AI agents say against what their tools returned."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from groundstream.moved import OldPaths

if TYPE_CHECKING:
    from groundstream.answer.claims import Claim
    from groundstream.checks import Check
    from groundstream.errors import GroundstreamError, RecordError
    from groundstream.events import Span, Verdict
    from groundstream.facts import Fact, Link
    from groundstream.findings import Finding
    from groundstream.guarding import Guarded, aguard, guard
    from groundstream.jobs.pool import Pool
    from groundstream.linking.turn import LinkedTurn
    from groundstream.pipeline import Pipeline
    from groundstream.publisher import Publisher
    from groundstream.settings import JudgeSettings

__all__ = [
    "Check",
    "Claim",
    "Fact",
    "Finding",
    "GroundstreamError",
    "Guarded",
    "JudgeSettings",
    "Link",
    "LinkedTurn",
    "Pipeline",
    "Pool",
    "Publisher",
    "RecordError",
    "Span",
    "Verdict",
    "aguard",
    "guard",
]

_HOMES = {
    **dict.fromkeys(("Fact", "Link"), "facts"),
    "Check": "checks",
    "Claim": "answer.claims",
    "Finding": "findings",
    "LinkedTurn": "linking.turn",
    **dict.fromkeys(("GroundstreamError", "RecordError"), "errors"),
    **dict.fromkeys(("Span", "Verdict"), "events"),
    **dict.fromkeys(("Guarded", "aguard", "guard"), "guarding"),
    "JudgeSettings": "settings",
    "Pipeline": "pipeline",
    "Pool": "jobs.pool",
    "Publisher": "publisher",
}

# First, or a module under a moved package would be loaded a second time.
sys.meta_path.insert(0, OldPaths())


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` starts at once.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
