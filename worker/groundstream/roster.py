"""Which checks run, and a fingerprint that changes whenever they do."""

import hashlib
import inspect
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from groundstream.answer.claims import Claim
from groundstream.calls.review import CALL_CHECKS
from groundstream.checks import BUILT_IN, BuiltIn, Check
from groundstream.errors import SettingsError
from groundstream.findings import Finding
from groundstream.linking.turn import LinkedTurn
from groundstream.profiles.upgrades import RENAMED_CHECKS

# The code that can change a verdict, given the same turn and the same weights.
_DECIDING = "answer calls checks evidence linking readers scoring text values findings.py review.py pipeline.py".split()
_NAME = re.compile(r"[\w.-]{1,60}")


@dataclass(frozen=True)
class _Function:
    """A plain function as a check."""

    name: str
    function: Callable[[Claim, LinkedTurn], Iterable[Finding]]

    def __call__(self, claim: Claim, turn: LinkedTurn) -> Iterable[Finding]:
        return self.function(claim, turn)


@dataclass(frozen=True)
class Roster:
    checks: tuple[Check, ...]
    # The types of call finding that are turned off.
    silenced: frozenset[str]

    @classmethod
    def of(cls, added: Sequence[Any] = (), disabled: Sequence[str] = ()) -> "Roster":
        """`added` holds checks, their classes, or `module:name` for either."""
        checks: list[Check] = [*BUILT_IN, *map(_loaded, [added] if isinstance(added, str) else added)]
        names = [*(check.name for check in checks), *CALL_CHECKS]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise SettingsError(f"two checks are named {twice!r}; give yours another name")
        off = {RENAMED_CHECKS.get(name, name) for name in ([disabled] if isinstance(disabled, str) else disabled)}
        for name in sorted(off.difference(names)):
            near = "".join(f" Did you mean {own!r}?" for own in get_close_matches(name.lower(), names, 1))
            raise SettingsError(f"there is no check {name!r} to disable; `groundstream checks` lists them.{near}")
        return cls(tuple(check for check in checks if check.name not in off), frozenset(off.intersection(CALL_CHECKS)))

    @property
    def descriptions(self) -> dict[str, str]:
        own = {
            check.name: check.description if isinstance(check, BuiltIn) else inspect.getdoc(_code(check)) or ""
            for check in self.checks
        }
        return own | {name: line for name, line in CALL_CHECKS.items() if name not in self.silenced}

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(_own_code() + " ".join(self.descriptions).encode())
        for check in (own for own in self.checks if not isinstance(own, BuiltIn)):
            digest.update(_source(_code(check)).encode())
        return digest.hexdigest()[:16]


def _loaded(given: Any) -> Check:
    check: Any = _imported(given) if isinstance(given, str) else given
    try:
        check = check() if inspect.isclass(check) else check
        inspect.signature(check).bind("claim", "turn")
    except Exception as error:
        raise SettingsError(f"{given!r} is no check, which is called with a claim and a turn: {error}") from None
    name = getattr(check, "name", None) or getattr(check, "__name__", None)
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise SettingsError(f"the check {given!r} needs a `name` of letters, digits, dots, dashes or underscores")
    named: Check = check if hasattr(check, "name") else _Function(name, check)
    return named


def _imported(address: str) -> Any:
    module, _, name = address.rpartition(":")
    if not module or not name:
        raise SettingsError(f"write the check {address!r} as MODULE:NAME, such as my_checks:no_promises")
    folder = Path.cwd()
    if module.endswith(".py"):
        folder, module = Path(module).resolve().parent, Path(module).stem
    # Last, so that a file there cannot stand in for an installed package.
    sys.path += [] if str(folder) in sys.path else [str(folder)]
    try:
        return getattr(import_module(module), name)
    except Exception as error:
        raise SettingsError(f"cannot load the check {address!r}: {type(error).__name__}: {error}") from None


def _code(check: Check) -> Any:
    return check.function if isinstance(check, _Function) else check if inspect.isfunction(check) else type(check)


def _source(code: Any) -> str:
    """Its whole module, since a check's helpers and constants stand beside it."""
    try:
        return inspect.getsource(inspect.getmodule(code) or code)
    except (OSError, TypeError):
        return str(getattr(code, "__qualname__", ""))


@cache
def _own_code() -> bytes:
    parts = [Path(__file__).parent / name for name in _DECIDING]
    files = [file for part in parts for file in (sorted(part.glob("*.py")) if part.is_dir() else [part])]
    return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).digest()
