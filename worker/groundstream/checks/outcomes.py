"""Check claims of success, failure and discovery against how the latest calls ended."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from groundstream.checks.findings import Finding
from groundstream.checks.ledger import Ledger
from groundstream.checks.scope import Scopes
from groundstream.checks.sheet import Field
from groundstream.text.acts import Act
from groundstream.text.answer import Answer
from groundstream.text.sentences import Range
from groundstream.text.words import NEGATIONS, is_negation, split_identifier, stem, stem_set

_ERROR_TEXT = re.compile(
    r"\W*(?:\w*(?:error|exception)\b|traceback|failed\b|fatal\b|(?:http )?[45]\d\d [A-Z])", re.IGNORECASE
)
_ERROR_KEYS = frozenset("error errors exception iserror errormessage errorcode err".split())
_EXIT_KEYS = frozenset("exitcode returncode exitstatus rc".split())
_STATUS_KEYS = frozenset("status result state outcome statuscode code".split())
_BAD_STATUS = re.compile(r"error|fail(?:ed|ure)?|declined|denied|rejected|time[d_ ]*out|[45]\d\d", re.IGNORECASE)
_GOOD_STATUS = re.compile(r"ok|succe(?:ss|ssful|eded)|completed?|confirmed|done", re.IGNORECASE)
_DONE = (
    "completed|booked|sent|created|updated|cancell?ed|processed|confirmed|scheduled|saved|deleted|transferred|placed"
    "|submitted|made|added|removed|changed|issued|refunded|paid|uploaded|deployed|applied|moved|reserved|renewed|set"
    "|installed|merged|pushed|committed|restarted|fixed|built|written|published|posted|assigned|renamed|copied"
)
_SUCCESS = re.compile(
    rf"\b(?:(?:(?:has|have|['’]ve)(?: now| just)?(?: been)?|was|were|is now|I) (?:successfully )?(?:{_DONE})"
    r"(?: successfully)?|successful(?:ly(?: \w+ed)?)?|succeeded|went through|(?:is|are|['’]re) all set|(?<!\w )done"
    r"|is (?:complete|confirmed|done|booked)|(?:is|are) on (?:its|their|the) way"
    r"|I(?:['’]ve| have)?(?: just)? (?:e?mailed|messaged|notified|forwarded|shared|ordered|invited|closed|merged))\b",
    re.IGNORECASE,
)
_FAILURE = re.compile(
    r"\b(?:unsuccessful(?:ly)?|(?:has |have )?failed(?: to)?|not (?:been )?successful(?:ly)?|could not be \w+ed)\b",
    re.IGNORECASE,
)
_NOT_DONE = re.compile(
    r"\b(?:(?:has|have|was|were|could)(?: not|n['’]t)(?: yet)?(?: been| be)?(?: successfully)? (?P<done>\w+ed|sent|set)"
    r"|(?:failed|was unable|wasn['’]t able|was not able) to (?P<do>\w+))\b"
)
_LOOKS_UP = stem_set("get find search list fetch check retrieve look lookup track status read query show view")
_HOW_IT_BEGAN = stem_set("place pay book create make made reserve issue purchase submit")
_SETBACKS = NEGATIONS | stem_set(
    "fail failure error false invalid denied pending queued processing unable missing partial skipped draft unknown"
)
_NO_FAULTS = re.compile(
    r"\b(?:found|reported|with|are|were|shows?) (no (?:\w+ )?(error|failure|warning|issue|problem|vulnerabilit)\w*)"
    r"(?=[.!]| (?:across|found|at all)|$)",
    re.MULTILINE,
)
_FOUND = re.compile(r"\b(?:I(?:['’]ve| have)? found|here (?:are|is)|there are|returned|shows)\b", re.IGNORECASE)
_ADMISSION = re.compile(
    r"\b(?:unable|fail\w*|error|unfortunately|sorry|empty|zero|0|issue|problem|declined)\b", re.IGNORECASE
)
_WAY_OUT = re.compile(r"\b(?:try|retry|timed out|recommend|suggest|contact)\b", re.IGNORECASE)
_ALL_WELL = re.compile(
    r"\b(?:all|every)\b[\w ]{0,30}\b(?:pass(?:ed|es|ing)?|succeeded|successful|green)\b", re.IGNORECASE
)
_SOME_FAILED = re.compile(r"^(?:fail(?:ed|ure|ing)?|error)$|\b[1-9]\d* (?:\w+ )?(?:failed|failures?)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Outcome:
    state: Literal["failed", "empty", "succeeded", "answered"]
    # The field that shows it.
    position: int | None = None
    # A command that fails may still have done part of its work.
    is_partial: bool = False


def latest_outcomes(ledger: Ledger) -> list[Outcome]:
    """How the calls since the user last spoke ended. A retry replaces the attempt before it."""
    latest: dict[str, int] = {}
    for owner, piece in enumerate(ledger.evidence):
        if piece.kind == "user":
            latest.clear()
        elif piece.kind == "result":
            name = piece.call.name if piece.call and piece.call.name else piece.source
            latest.pop(name, None)
            latest[name] = owner
    return [outcome_of(ledger, owner) for owner in latest.values()]


def check_outcomes(scopes: Scopes, acts: list[Act], outcomes: list[Outcome]) -> Iterator[Finding]:
    if not outcomes:
        return
    last, text, answer = outcomes[-1], scopes.answer.text, scopes.answer
    states = {outcome.state for outcome in outcomes}
    admits = any(is_negation(word.text) for word in answer.words) or bool(_ADMISSION.search(text))
    yield from () if admits else _false_alls(scopes)
    yield from _denied_faults(scopes)
    denied = list(_denied_actions(scopes)) if states <= {"succeeded", "answered"} else []
    if denied:
        yield from denied
        return
    if last.state == "failed" and ((states == {"failed"} and not last.is_partial) or not admits):
        kind, pattern = "false_success", _SUCCESS
    elif states == {"empty"} and not admits:
        kind, pattern = "found_in_empty", _FOUND
    elif states == {"succeeded"} and not any({"fail", "failur"} & s.all_words for s in scopes.ledger.sheets):
        kind, pattern = "false_failure", _FAILURE
    else:
        return
    for match in pattern.finditer(text):
        words = answer.word_range(*match.span())
        if not words or acts[words.start] != Act.STATEMENT:
            continue
        if kind == "false_success" and admits and _is_history(scopes.ledger, match.group()):
            continue
        before = answer.words_in(scopes.clause(match.span())[0], match.start())
        if not any(is_negation(word.text) or word.stem in ("if", "onc", "until", "when") for word in before):
            yield Finding(kind, *match.span(), None if last.position is None else scopes.ledger.cite(last.position))


def _is_history(ledger: Ledger, claim: str) -> bool:
    """Beside a change that is said to have failed, `the order was placed` recalls an earlier result."""
    latest = latest_results(ledger)
    if not claim.startswith(("was ", "were ")) or "success" in claim:
        return False
    calls = [piece.call.name for piece in ledger.evidence[latest.start :] if piece.call]
    tried = {stem(word) for name in calls for word in split_identifier(name)}
    verb = stem(claim.split()[-1].replace("paid", "pay").replace("sent", "send"))
    is_recalled = verb in _HOW_IT_BEGAN and tried.isdisjoint(_HOW_IT_BEGAN)
    return is_recalled and any(piece.kind == "result" for piece in ledger.evidence[: latest.start])


def outcome_reports(answer: Answer, outcomes: list[Outcome]) -> Iterator[Range]:
    """Text that only says how the calls ended. An error or an empty list has no words for it to quote."""
    states = {outcome.state for outcome in outcomes}
    if outcomes and outcomes[-1].is_partial:
        # A command's output has words to quote.
        yield from (match.span() for match in _ADMISSION.finditer(answer.text))
    elif states & {"failed", "empty"}:
        for clause in answer.clauses:
            is_denial = any(is_negation(word.text) for word in answer.words_in(*clause))
            if is_denial or _ADMISSION.search(answer.text, *clause) or _WAY_OUT.search(answer.text, *clause):
                yield clause
    elif states == {"succeeded"}:
        yield from (match.span() for match in _SUCCESS.finditer(answer.text))


def latest_results(ledger: Ledger) -> range:
    """The pieces since the user last spoke."""
    asked = max((owner for owner, piece in enumerate(ledger.evidence) if piece.kind != "result"), default=-1)
    return range(asked + 1, len(ledger.evidence))


def _denied_actions(scopes: Scopes) -> Iterator[Finding]:
    """`The book has not been cleaned`, after a call to `clean_book` that shows no setback."""
    ledger, text = scopes.ledger, scopes.answer.text
    for match in _NOT_DONE.finditer(text):
        verb = stem((match["done"] or match["do"]).replace("sent", "send"))
        sentence = scopes.answer.words_in(*scopes.sentence(match.span()))
        if verb in _LOOKS_UP or any(word.stem in ("if", "other", "until", "previous") for word in sentence):
            continue
        fields = [at for owner in latest_results(ledger) for at in range(*ledger.starts[owner : owner + 2])]
        values = [ledger.fields[at] for at in fields if not _ERROR_KEYS.intersection(ledger.fields[at].key[:1])]
        if any(not field.fact.value or _SETBACKS.intersection(field.stems) for field in values):
            return
        # Where two things could have been acted on, the words may be about the other.
        if _SUCCESS.search(text[: match.start()]):
            return
        done = next((at for at in fields if verb in _actions(ledger, at)), None)
        if done is not None:
            yield Finding("false_failure", *match.span(), ledger.cite(done))


def _actions(ledger: Ledger, at: int) -> set[str]:
    """What the field says was done: by the name of its tool, or beside the word `successfully`."""
    field, piece = ledger.fields[at], ledger.evidence[ledger.owners[at]]
    name = piece.content.labels[field.fact.document] or (piece.call.name if piece.call else "")
    named = {stem(word) for word in split_identifier(name)}
    told = set(field.stems) if "success" in field.stems else set()
    return told | (named if named.isdisjoint(_LOOKS_UP) else set())


def _denied_faults(scopes: Scopes) -> Iterator[Finding]:
    """`It found no errors`, where the last result counts some."""
    ledger = scopes.ledger
    for match in _NO_FAULTS.finditer(scopes.answer.text) if ledger.evidence[-1].kind == "result" else ():
        counted = re.compile(rf"(?<![\w.])(\d+) {match[2]}")
        fields = ((at, ledger.fields[at]) for at in range(*ledger.starts[-2:]))
        counts = [(at, int(count[:9])) for at, own in fields if own.stems for count in counted.findall(own.fact.value)]
        is_narrowed = len(match[1].split()) > 2
        if counts and not is_narrowed and all(count for _, count in counts):
            yield Finding("false_success", *match.span(1), ledger.cite(counts[-1][0]))


def _false_alls(scopes: Scopes) -> Iterator[Finding]:
    """`All checks passed`, where the last result shows one that did not."""
    ledger = scopes.ledger
    for match in _ALL_WELL.finditer(scopes.answer.text):
        owner = max(owner for owner, piece in enumerate(ledger.evidence) if piece.kind == "result")
        for at in range(ledger.starts[owner], ledger.starts[owner + 1]):
            value = ledger.fields[at].fact.value
            is_count = "fail" in "".join(ledger.fields[at].key) and isinstance(value, int) and value > 0
            if is_count or (isinstance(value, str) and _SOME_FAILED.search(value)):
                yield Finding("false_all", *match.span(), ledger.cite(at))
                break


def outcome_of(ledger: Ledger, owner: int) -> Outcome:
    positions = range(ledger.starts[owner], ledger.starts[owner + 1])
    fields = [(at, ledger.fields[at]) for at in positions]
    top = [
        (at, field) for at, field in fields if not any(isinstance(step, int) for step in (field.fact.path or ())[:1])
    ]
    errors = [at for at, field in top if _shows_failure(field, at == positions.start)]
    if errors or ledger.evidence[owner].is_error:
        return Outcome(
            "failed", max(errors or positions[:1], key=lambda at: len(ledger.fields[at].stems), default=None)
        )
    for at, field in top:
        if (
            "".join(field.key) in _EXIT_KEYS
            and len(field.fact.path or ()) <= 2
            and field.fact.value not in (0, "0", None)
        ):
            # `grep` and its kin say that they found nothing by a silent 1.
            is_silent = field.fact.value == 1 and any(own.key == ("stdout",) and not own.stems for _, own in fields)
            is_silent = is_silent and not any(own.key == ("stderr",) and own.stems for _, own in fields)
            return Outcome("empty", at) if is_silent else Outcome("failed", at, is_partial=True)
    empty = [at for at, field in fields if field.fact.value in ([], {}) and len(field.fact.path or ()) <= 2]
    has_items = any(isinstance(step, int) for _, field in fields for step in field.fact.path or ())
    if empty and not has_items and len(fields) <= 6:
        return Outcome("empty", empty[0])
    good = next((at for at, field in top if _shows_success(field)), None)
    return Outcome("answered") if good is None else Outcome("succeeded", good)


def _shows_failure(field: Field, is_first: bool) -> bool:
    path, value = field.fact.path, field.fact.value
    if not path:
        return is_first and isinstance(value, str) and bool(_ERROR_TEXT.match(value))
    if str(path[0]).lower().replace("_", "") in _ERROR_KEYS:
        return bool(value) and str(value).lower() not in ("none", "null", "false", "0")
    key = "".join(field.key)
    if key in ("success", "ok", "succeeded"):
        return len(path) <= 2 and value is False
    is_status = key in _STATUS_KEYS and (key != "code" or isinstance(value, str))
    return len(path) == 1 and is_status and bool(_BAD_STATUS.fullmatch(str(value)))


def _shows_success(field: Field) -> bool:
    key, value = "".join(field.key), field.fact.value
    if key in ("success", "ok", "succeeded"):
        return value is True
    return isinstance(value, str) and (
        bool(_GOOD_STATUS.fullmatch(value)) if key in _STATUS_KEYS else key == "message" and "success" in field.stems
    )
