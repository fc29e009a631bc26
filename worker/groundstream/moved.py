"""Modules that a released version had elsewhere. Their old import paths still lead to them."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType


def _kept_names(old: str, new: str, names: str) -> dict[str, str]:
    return {f"{old}.{name}": f"{new}.{name}" for name in names.split()}


MOVED = {
    "context": "evidence",
    "detectors": "readers",
    "fusion": "scoring",
    **_kept_names("context", "evidence", "cache normalize parsing"),
    **_kept_names("checks", "evidence", "cells endings headers keyed_lines ledger sheet"),
    **_kept_names("checks", "linking", "arguments clocks counts entries explanations money qualifiers"),
    **_kept_names("checks", "linking", "scope traces"),
    **_kept_names("text", "answer", "acts citations moods negation"),
    **_kept_names("fusion", "scoring", "scores spans verifiability"),
    **_kept_names("detectors", "readers", "base batching causal counterparts encoder framing lexical observation"),
    **_kept_names("detectors", "readers", "probing quantized runtime stored tagger tuned windowed"),
    "cascade": "scoring.cascade",
    "checks.arithmetic": "linking.derive",
    "checks.reckoning": "linking.derive",
    "checks.binding": "linking.bind",
    "checks.domains": "text.domains",
    "checks.findings": "findings",
    "checks.quotations": "linking.copies",
    "checks.strays": "linking.strays",
    "checks.review": "review",
    "checks.stated_values": "linking.values",
    "checks.support": "linking.match",
    "context.evidence": "evidence.pieces",
    "context.windows": "linking.windows",
    "detectors.claims": "readers.hints",
    "fusion.heads": "profiles.heads",
    "opinions": "scoring.opinions",
    "profile": "profiles.profile",
    "text.answer": "answer.structure",
    "text.claims": "answer.reports",
    "verdicts": "scoring.verdicts",
}


class OldPaths(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        package, _, inner = name.partition(".")
        return ModuleSpec(name, self) if package == __package__ and inner in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        # The import system returns whatever stands under the name afterwards.
        sys.modules[module.__name__] = import_module(f"{__package__}.{MOVED[module.__name__.partition('.')[2]]}")
