"""How a call ended: it failed, found nothing, says that it succeeded, or just answered."""

import re
from dataclasses import dataclass
from typing import Literal

from groundstream.evidence.ledger import Ledger
from groundstream.evidence.sheet import Field, key_words
from groundstream.text.actions import ACTIONS, COMMAND_KEYS, DOES_ANYTHING
from groundstream.text.words import stem, stem_set

LOOKS_UP = stem_set(
    "get find search list fetch check retrieve look lookup track status read query show view describe grep log trace"
)
# `update_status` changes something, whatever its other words. `order_status` does not.
_ONLY_VERBS = stem_set("update set create add delete remove publish send modify edit write save insert mark clear")
ERROR_KEYS = frozenset("error errors exception iserror errormessage errorcode err".split())

_ERROR_TEXT = re.compile(
    r"\W*(?:\w*(?:error|exception)\b|an error\b|traceback|failed\b|fatal\b|(?:http )?[45]\d\d [A-Z]|5\d\d 5\.\d\.\d)",
    re.IGNORECASE,
)
_ERROR_LINE = re.compile(r"(?:\[[\d :.TZ-]+\]:? |remote: |npm )?(?:(?i:error|fatal)(?:\[\w+\])?:|ERR\b)")
_EXIT_LINE = re.compile(
    r"\W*(?:(?:process|command) )?exit(?:ed with)? (?:exit )?(?:code|status):? [1-9]\d{0,2}\W*", re.I
)
_EXIT_KEYS = frozenset("exitcode returncode exitstatus rc".split())
_STATUS_KEYS = frozenset(
    "status result state outcome statuscode code httpstatus httpcode httpstatuscode responsecode".split()
)
_SETBACK_KEYS = frozenset(("failed", "skipped", "rejected", "warnings"))
_MESSAGE_KEYS = frozenset("message msg detail reason".split())
_ENVELOPE_FIELDS = 4
_ENVELOPES = ("response", "result", "meta")
_OK_KEYS = ("success", "ok", "succeeded")
_BAD_STATUS = re.compile(r"error|fail(?:ed|ure)?|declined|denied|rejected|time[d_ ]*out|[45]\d\d", re.IGNORECASE)
_GOOD_STATUS = re.compile(r"ok|succe(?:ss|ssful|eded)|completed?|confirmed|done", re.IGNORECASE)
_REFUSAL = re.compile(r"(?:insufficient|invalid|unable to|cannot|could not|failed to|not (?:allowed|found))\b", re.I)
_READING = re.compile(r"\b(?:cat|tail|head|less|e?grep|rg|sed|awk|logs?|journalctl|dmesg)\b")
_NONE_FOUND = re.compile(
    r"\W*(?:(?:found |there (?:are|were|is) )?(?:no|0|zero|nothing)\b[^.,;\n]{0,60}?"
    r"(?:(?<= )(?:found|returned|exists?|match\w*|results?|rows|records|hits))\b|(?:array\()?\[\](?:,|$))",
    re.IGNORECASE,
)
_NOT_FOUND = re.compile(r"[^.,;\n]{0,60}\b(?:not found|does not exist|no such \w+)\W*$", re.IGNORECASE)
_NOT_DONE = re.compile(r"\b(?:not|cannot|must|unable|denied|failed)\b|n['’]t\b", re.IGNORECASE)
_TURNED_DOWN = re.compile(r"(?<!\d )\b(?:rejected|denied|refused|declined|aborted|forbidden)\b(?![:=] ?\d)", re.I)
_UNFIT = re.compile(r"\b(?:invalid|missing|insufficient|unauthori[sz]ed|forbidden)\b", re.IGNORECASE)
_PARTICIPLE = re.compile(r"\b(?:\w+ed|sent)\b", re.IGNORECASE)
_SUCCESS = re.compile(r"\bsuccess", re.IGNORECASE)
_DONE = re.compile(r"\bsuccess|^\W*(?:ok|done)\W*$|\b(?:\w\w+ed|sent)\W*$", re.IGNORECASE)
_CHANGES = frozenset[str]().union(*ACTIONS) - stem_set("calculate calculation compute estimate convert analyze analyse")
_MESSAGE_SENTENCES, _MESSAGE_WORDS = 3, 24
_LAST_LINES = 3
_EDGE = 2000
_MAX_CALLS = 50
_FEW_FIELDS = 6


@dataclass(frozen=True, slots=True)
class Outcome:
    state: Literal["failed", "empty", "succeeded", "answered"]
    # The field that shows it.
    position: int | None = None
    # A command or a batch that fails may still have done part of its work.
    is_partial: bool = False
    # Its place in the evidence.
    owner: int = -1


def tool_words(ledger: Ledger, owner: int) -> list[str]:
    call = ledger.evidence[owner].call
    return list(map(stem, key_words(call.name))) if call else []


def only_looks(ledger: Ledger, owner: int) -> bool:
    """A result of an unnamed tool is taken for a look-up too."""
    words = tool_words(ledger, owner)
    return not words or not (LOOKS_UP.isdisjoint(words) or words[0] in _ONLY_VERBS)


def runs_commands(ledger: Ledger, owner: int) -> bool:
    """A shell, or a program such as `git` that is given a command line."""
    given = ledger.arguments[owner].fields[:_FEW_FIELDS] if owner in ledger.arguments else []
    is_program = any("".join(own.key) in COMMAND_KEYS and isinstance(own.fact.value, str) for own in given)
    return is_program or not DOES_ANYTHING.isdisjoint(tool_words(ledger, owner))


def latest_results(ledger: Ledger) -> range:
    """The pieces since the user last spoke."""
    asked = next((owner for owner in _backwards(ledger) if ledger.evidence[owner].kind != "result"), -1)
    return range(asked + 1, len(ledger.evidence))


def _backwards(ledger: Ledger) -> range:
    return range(len(ledger.evidence))[::-1]


def latest_outcomes(ledger: Ledger) -> list[Outcome]:
    """How the calls since the user last spoke ended. A retry replaces the attempt before it."""
    asked = next((owner for owner in _backwards(ledger) if ledger.evidence[owner].kind == "user"), -1)
    owners = [owner for owner, piece in enumerate(ledger.evidence[asked + 1 :], asked + 1) if piece.kind == "result"]
    kept: dict[tuple[str, str], Outcome] = {}
    later: set[str] = set()
    for owner in reversed(owners[-_MAX_CALLS:]):
        piece = ledger.evidence[owner]
        name = piece.call.name if piece.call and piece.call.name else piece.source
        key, ended = (name, piece.call.arguments if piece.call else ""), outcome_of(ledger, owner)
        # One of several changes by the same tool stands, whatever became of the next.
        if name not in later or (ended.state in ("succeeded", "answered") and not only_looks(ledger, owner)):
            kept.setdefault(key, ended)
        later.add(name)
    return list(reversed(kept.values()))


def outcome_of(ledger: Ledger, owner: int) -> Outcome:
    return ledger.of_piece(_outcome, owner)


def _outcome(ledger: Ledger, owner: int) -> Outcome:
    positions = range(ledger.starts[owner], ledger.starts[owner + 1])
    # A long result says how it ended at its start or at its end.
    edges = positions if len(positions) <= 2 * _EDGE else (*positions[:_EDGE], *positions[-_EDGE:])
    fields = [(at, ledger.fields[at]) for at in edges]
    top = [(at, own) for at, own in fields if not (own.fact.path and isinstance(own.fact.path[0], int))]
    errors = [at for at, field in top if _shows_failure(field, at == positions.start)]
    acts = not only_looks(ledger, owner)
    errors = errors or _coded_error(fields) or (_refusals(fields, set(tool_words(ledger, owner))) if acts else [])
    if errors or ledger.evidence[owner].is_error:
        shown = max(errors or positions[:1], key=lambda at: len(ledger.fields[at].stems), default=None)
        return Outcome("failed", shown, owner=owner)
    # In the middle of a printout, an exit code is that of the thing which is described.
    is_text = all(fact.path is None for fact in ledger.evidence[owner].content.facts)
    if ended := _exit(top[:1] + top[-2:] if is_text else top, owner) or (
        acts and _partial_failure(ledger, fields, owner)
    ):
        return ended
    few = fields if len(fields) <= _FEW_FIELDS else []
    empty = [at for at, field in few if field.fact.value in ([], {}) and len(field.fact.path or ()) <= 2]
    # An empty list of what went wrong beside what was done is no empty result.
    empty = [at for at in empty if not acts or _SETBACK_KEYS.isdisjoint(ledger.fields[at].key)]
    if empty and not any(isinstance(step, int) for _, field in fields for step in field.fact.path or ()):
        return Outcome("empty", empty[0], owner=owner)
    if 0 < len(fields) <= _MESSAGE_SENTENCES and (told := _told_in_words(ledger, owner)):
        return Outcome(told, positions.start, owner=owner)
    good = next((at for at, field in top if _shows_success(field)), None)
    return Outcome("answered" if good is None else "succeeded", good, owner=owner)


def _told_in_words(ledger: Ledger, owner: int) -> Literal["failed", "empty", "succeeded"] | None:
    """A result that is one short message. From a look-up, `It is not open` is an answer and no refusal."""
    first = ledger.evidence[owner].content.facts[0]
    if first.path or not isinstance(first.value, str) or len(first.value.split()) > _MESSAGE_WORDS:
        return None
    if _NONE_FOUND.match(first.value):
        return "empty"
    if only_looks(ledger, owner) or _CHANGES.isdisjoint(tool_words(ledger, owner)):
        return "empty" if _NOT_FOUND.match(first.value) else None
    denial = _NOT_DONE.search(first.value)
    if denial or _UNFIT.search(first.value):
        # `Deleted 4 invalid rows` and `Cancelled, you will not be charged` first say that it was done.
        before = first.value[: denial.start() if denial else None]
        verbs = frozenset[str]().union(*(own for own in ACTIONS if not own.isdisjoint(tool_words(ledger, owner))))
        done = (stem(own.lower().replace("sent", "send")) for own in _PARTICIPLE.findall(before))
        return None if _SUCCESS.search(before) or not verbs.isdisjoint(done) else "failed"
    return "succeeded" if _DONE.search(first.value) else None


def _exit(fields: list[tuple[int, Field]], owner: int) -> Outcome | None:
    for at, field in fields:
        is_exit = "".join(field.key) in _EXIT_KEYS and len(field.fact.path or ()) <= 2
        if field.fact.path is None and _EXIT_LINE.fullmatch(field.fact.value):
            return Outcome("failed", at, True, owner)
        if is_exit and field.fact.value not in (0, "0", None):
            # `grep` and its kin say that they found nothing by a silent 1.
            is_silent = field.fact.value == 1 and any(own.key == ("stdout",) and not own.stems for _, own in fields)
            is_silent = is_silent and not any(own.key == ("stderr",) and own.stems for _, own in fields)
            return Outcome("empty" if is_silent else "failed", at, not is_silent, owner)
    return None


def _coded_error(fields: list[tuple[int, Field]]) -> list[int]:
    """A bare number under `code` may be any code, but one with only a message beside it is a status."""
    if len(fields) > _ENVELOPE_FIELDS:
        return []
    by_key = {"".join(own.key): (at, own.fact.value) for at, own in fields}
    is_status = type(code := by_key.get("code", (0, None))[1]) is int and 400 <= code < 600
    return [at for key, (at, _) in by_key.items() if key in _MESSAGE_KEYS] if is_status else []


def _refusals(fields: list[tuple[int, Field]], asked: set[str]) -> list[int]:
    """`cancelled: false` from `cancel_order`, a `message` that refuses, or a list of one error."""
    found = []
    for at, field in fields:
        path, value, key = field.fact.path or (), field.fact.value, "".join(field.key)
        if len(path) == 1 and value is False and key.endswith(("ed", "sent")) and len(field.key) <= 2:
            found += [at] if key == "accepted" or stem(field.key[-1].replace("sent", "send")) in asked else []
        elif path == ("message",) and isinstance(value, str):
            found += [at] if _REFUSAL.match(value) else []
        elif len(path) == 2 and path[0] == 0 and key in ERROR_KEYS and value:
            found += [at] if (fields[-1][1].fact.path or ())[:1] == (0,) else []
    return found


def _partial_failure(ledger: Ledger, fields: list[tuple[int, Field]], owner: int) -> Outcome | None:
    """One item of a batch failed, or a command's output ends in an error. One that prints a log has not failed."""
    for at, field in fields:
        if "".join(field.key) in _OK_KEYS and field.fact.value is False and len(field.fact.path or ()) <= 3:
            return Outcome("failed", at, True, owner)
    call = ledger.evidence[owner].call
    for at, field in fields[-_LAST_LINES:] if call and not _READING.search(call.arguments[:500]) else ():
        if field.fact.path is None and _ERROR_LINE.match(field.fact.value):
            return Outcome("failed", at, True, owner)
    # A command that reads nothing out prints little, and all of it is about its own work.
    is_command = call and not _READING.search(call.arguments[:500]) and runs_commands(ledger, owner)
    if is_command and len(fields) <= _FEW_FIELDS and LOOKS_UP.isdisjoint(ledger.argument_words(owner)):
        for at, field in fields[-1:]:
            if field.fact.path is None and _TURNED_DOWN.search(field.fact.value):
                return Outcome("failed", at, True, owner)
    return None


def _shows_failure(field: Field, is_first: bool) -> bool:
    path, value = field.fact.path, field.fact.value
    if not path:
        return is_first and isinstance(value, str) and bool(_ERROR_TEXT.match(value))
    if str(path[0]).lower().replace("_", "") in ERROR_KEYS:
        return bool(value) and str(value).lower() not in ("none", "null", "false", "0")
    key = "".join(field.key)
    if key in _OK_KEYS:
        return len(path) <= 2 and value is False
    is_status = key in _STATUS_KEYS and (key != "code" or isinstance(value, str))
    is_outer = len(path) == 1 or (len(path) == 2 and path[0] in _ENVELOPES and key.startswith(("http", "statuscode")))
    return is_outer and is_status and bool(_BAD_STATUS.fullmatch(str(value)))


def _shows_success(field: Field) -> bool:
    key, value = "".join(field.key), field.fact.value
    if key in _OK_KEYS:
        return value is True
    return isinstance(value, str) and (
        bool(_GOOD_STATUS.fullmatch(value)) if key in _STATUS_KEYS else key == "message" and "success" in field.stems
    )
