"""The rules file: findings to mute, and thresholds for single agents."""

import hashlib
import logging
import time
import tomllib
from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import re2
from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from groundstream.errors import SettingsError
from groundstream.events import CallFindingType, SpanType

log = logging.getLogger(__name__)

MAX_BYTES = 256 * 1024
_LOOK_SECONDS = 1.0
_SELECTORS = ("tenant", "agent", "tool", "check", "type")
_QUIET = re2.Options()
_QUIET.log_errors = False


def _lowered(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _end(value: Any) -> datetime:
    """A date holds through its last moment. A time with no zone is UTC."""
    if isinstance(value, str):
        spelled = value.strip().upper().replace("/", "-")
        for read in (datetime.fromisoformat, date.fromisoformat):
            with suppress(ValueError):
                value = read(spelled)
    if isinstance(value, datetime):
        return value.replace(tzinfo=value.tzinfo or UTC)
    if isinstance(value, date):
        return datetime.combine(value, datetime.max.time(), UTC)
    raise ValueError(f"write the date as 2027-03-31, not as {value!r}")


def _pattern(text: str) -> str:
    try:
        re2.compile(text, _QUIET)
    except re2.error as error:
        raise ValueError(f"not a regular expression that RE2 reads: {error.args[0].decode(errors='replace')}") from None
    return text


_Text = Annotated[str, Field(min_length=1)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _keys_in_any_case(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        lowered = {key.lower(): value for key, value in table.items()}
        if len(lowered) < len(table):
            raise ValueError("a key is given twice, in different letter case")
        return lowered


class _Rule(_Table):
    tenant: _Text | None = None
    agent: _Text | None = None
    until: Annotated[datetime | None, BeforeValidator(_end)] = None

    def covers(self, tenant: str | None, agent: str | None) -> bool:
        return self.tenant in (None, tenant) and self.agent in (None, agent)


class Mute(_Rule):
    tool: _Text | None = None
    check: Annotated[_Text | None, BeforeValidator(_lowered)] = None
    type: Annotated[Literal[SpanType, CallFindingType] | None, BeforeValidator(_lowered)] = None
    text: Annotated[_Text, AfterValidator(_pattern)] | None = None
    reason: _Text

    @model_validator(mode="after")
    def _selects(self) -> Self:
        if not any(getattr(self, key) for key in (*_SELECTORS, "text")):
            raise ValueError(f"this rule would mute everything; give it one of {', '.join(_SELECTORS)} or text")
        return self

    @cached_property
    def _compiled(self) -> Any:
        return re2.compile(self.text, _QUIET)

    def matches(self, tool: str | None, check: str, type: str, text: str) -> bool:
        if self.tool not in (None, tool) or self.check not in (None, check.lower()) or self.type not in (None, type):
            return False
        return self.text is None or bool(self._compiled.search(text.encode(errors="replace")))


class Threshold(_Rule):
    # As text, so that a quoted number is read and `true` is not.
    value: Annotated[float, BeforeValidator(str)] = Field(
        ge=0, le=1, validation_alias=AliasChoices("value", "threshold")
    )
    reason: str | None = None


class _Document(_Table):
    mute: tuple[Mute, ...] = ()
    threshold: tuple[Threshold, ...] = ()


@dataclass(frozen=True)
class Rules:
    """Where several rules match, the first in the file decides."""

    mutes: tuple[Mute, ...] = ()
    thresholds: tuple[Threshold, ...] = ()

    def muting(
        self, *, tenant: str | None, agent: str | None, tool: str | None, check: str, type: str, text: str
    ) -> str | None:
        """The reason to mute this finding, if there is one."""
        found = (rule for rule in self.mutes if rule.covers(tenant, agent) and rule.matches(tool, check, type, text))
        return next((rule.reason for rule in found), None)

    def threshold(self, tenant: str | None, agent: str | None) -> float | None:
        return next((rule.value for rule in self.thresholds if rule.covers(tenant, agent)), None)

    @cached_property
    def digest(self) -> str:
        stated = "\n".join(rule.model_dump_json(exclude={"until"}) for rule in (*self.mutes, *self.thresholds))
        return hashlib.blake2b(stated.encode(), digest_size=8).hexdigest() if stated else ""

    def in_force(self, now: datetime) -> "Rules":
        return Rules(
            tuple(rule for rule in self.mutes if not rule.until or now <= rule.until),
            tuple(rule for rule in self.thresholds if not rule.until or now <= rule.until),
        )


class RuleFile:
    """The rules of a file that may change while they are in use."""

    def __init__(self, path: str | Path, clock: Callable[[], float] = time.time) -> None:
        self._path, self._clock = Path(path), clock
        self._content = self._read()
        self._written = self._parse(self._content)
        self._fault: str | None = None
        self._looked_at = clock()
        self._current = self._written.in_force(datetime.fromtimestamp(self._looked_at, UTC))

    def current(self) -> Rules:
        if abs((now := self._clock()) - self._looked_at) >= _LOOK_SECONDS:
            self._looked_at = now
            self._reload()
            if (rules := self._written.in_force(datetime.fromtimestamp(now, UTC))) != self._current:
                self._current = rules
        return self._current

    def _reload(self) -> None:
        try:
            # A modification time can stay the same through a quick edit, or a swap of Kubernetes' links.
            if (content := self._read()) != self._content:
                self._content = content
                self._written, self._fault = self._parse(content), None
                log.info("%s: read %d rules", self._path, len(self._written.mutes) + len(self._written.thresholds))
        except SettingsError as error:
            if str(error) != self._fault:
                self._fault = str(error)
                log.error("%s; the last good rules stay in force", error)

    def _read(self) -> bytes:
        try:
            with self._path.open("rb") as file:
                return file.read(MAX_BYTES + 1)
        except OSError as error:
            raise SettingsError(f"cannot read the rules file {self._path}: {error.strerror}") from None

    def _parse(self, content: bytes) -> Rules:
        if len(content) > MAX_BYTES:
            raise SettingsError(f"{self._path}: a rules file may hold at most {MAX_BYTES // 1024} KiB")
        try:
            return parse_rules(content.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise SettingsError(f"{self._path}, line {line}: not UTF-8; save the file as UTF-8") from None
        except SettingsError as error:
            raise SettingsError(f"{self._path}, {error}") from None


def parse_rules(text: str) -> Rules:
    """Raises `SettingsError` with a message that starts with the line at fault."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    try:
        document = _Document.model_validate(tomllib.loads("\n".join(lines)))
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).removesuffix(")").rpartition(" (at ")
        place = place if place.startswith("line") else f"line {len(text.rstrip().splitlines())}"
        raise SettingsError(f"{place}: not TOML: {cause}") from None
    except RecursionError:
        raise SettingsError("line 1: the file's values are nested too deep") from None
    except ValidationError as error:
        # A mistyped key is also a missing one, and the typo is the cause.
        fault = min(error.errors(), key=lambda own: own["type"] != "extra_forbidden")
        place_at_fault = fault["loc"][: 2 if fault["type"] == "missing" else 3]
        raise SettingsError(f"line {_line_of(place_at_fault, lines)}: {_cause(fault)}") from None
    return Rules(document.mute, document.threshold)


def _cause(fault: Any) -> str:
    table, _, key = (*fault["loc"], None, None, None)[:3]
    if fault["type"] == "extra_forbidden":
        if key is None:
            return f"unknown table or key {table!r}; a rules file holds [[mute]] and [[threshold]] tables"
        known = (Mute if table == "mute" else Threshold).model_fields
        return f"unknown key {key!r}; [[{table}]] takes {', '.join(known)}"
    if fault["type"] == "missing":
        return f"this [[{table}]] needs a `{key}`"
    if fault["type"] in ("tuple_type", "model_type"):
        return f"start each rule with [[{table}]], in double brackets"
    message = str(fault["msg"]).removeprefix("Value error, ")
    return f"`{key}`: {message}" if key else message


def _line_of(place: Sequence[str | int], lines: Sequence[str]) -> int:
    """tomllib keeps no positions, so this seeks the first line whose statement makes `place` exist."""

    def holds(count: int) -> bool:
        for end in range(count, len(lines) + 1):
            with suppress(tomllib.TOMLDecodeError):
                found: Any = tomllib.loads("\n".join(lines[:end]))
                break
        try:
            for step in place:
                found = found[step] if isinstance(step, int) else {key.lower(): found[key] for key in found}[step]
        except LookupError:
            return False
        return True

    return max(1, bisect_left(range(len(lines)), True, key=holds))
