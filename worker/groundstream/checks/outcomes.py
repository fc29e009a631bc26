"""Check claims of success, failure and discovery against how the latest calls ended."""

import re
from collections.abc import Iterator, Sequence

from groundstream.answer.acts import Act
from groundstream.answer.reports import SUCCESS, admits_setback, is_asserted
from groundstream.checks.setbacks import check_setbacks
from groundstream.evidence.endings import ERROR_KEYS, LOOKS_UP, Outcome, latest_results, tool_words
from groundstream.evidence.ledger import Ledger
from groundstream.findings import Finding, fault
from groundstream.linking.scope import Scopes
from groundstream.linking.turn import LinkedTurn
from groundstream.text.words import NEGATIONS, split_identifier, stem, stem_set
from groundstream.values.types import Date

_FAILURE = re.compile(
    r"\b(?:unsuccessful(?:ly)?|(?:has |have )?failed(?: to)?|not (?:been )?successful(?:ly)?|could not be \w+ed)\b",
    re.IGNORECASE,
)
_NOT_DONE = re.compile(
    r"\b(?:(?:has|have|was|were|could)(?: not|n['’]t)(?: yet)?(?: been| be)?(?: successfully)? (?P<done>\w+ed|sent|set)"
    r"|(?:failed|was unable|wasn['’]t able|was not able) to (?P<do>\w+))\b"
)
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
_ALL_WELL = re.compile(
    r"\b(?:all|every|each)\b[\w ]{0,45}\b(?:pass(?:ed|es|ing)?|succeeded|successful(?:ly)?|green"
    r"|(?:work(?:s|ed|ing)?|healthy|valid|ok|fine)(?=[.!]))\b",
    re.IGNORECASE,
)
_UNWELL = "failed|failures?|failing|errored|broken|unhealthy|invalid"
_SOME_FAILED = re.compile(
    rf"^(?:fail|error|{_UNWELL})$|\b[1-9]\d* (?:\w+ )?(?:{_UNWELL})\b|\b(?:errors|{_UNWELL})[:=] ?[1-9]"
    r"|\b(?:error|fail)=[1-9]",
    re.IGNORECASE,
)


def outcomes(turn: LinkedTurn) -> Iterator[Finding]:
    """Success reported after a failure, finds after an empty result, or the reverse.

    Result: {"error": "card declined"}
    Answer: The payment was processed.
    """
    scopes, acts, ended = turn.scopes, turn.acts, turn.outcomes
    if ended:
        yield from list(check_setbacks(scopes, acts, ended)) or _wrong_ending(scopes, acts, ended)


def _wrong_ending(scopes: Scopes, acts: Sequence[Act], outcomes: list[Outcome]) -> Iterator[Finding]:
    last, text, answer = outcomes[-1], scopes.answer.text, scopes.answer
    states, admits = {outcome.state for outcome in outcomes}, admits_setback(answer)
    yield from () if admits else _false_alls(scopes)
    yield from _denied_faults(scopes)
    denied = list(_denied_actions(scopes)) if states <= {"succeeded", "answered"} else []
    if denied:
        yield from denied
        return
    if last.state == "failed" and ((states == {"failed"} and not last.is_partial) or not admits):
        kind, pattern = "false_success", SUCCESS
    elif states == {"empty"} and not admits:
        kind, pattern = "found_in_empty", _FOUND
    elif states == {"succeeded"} and not any({"fail", "failur"} & s.all_words for s in scopes.ledger.sheets):
        kind, pattern = "false_failure", _FAILURE
    else:
        return
    taken = _steps_taken(scopes.ledger, outcomes)
    for match in pattern.finditer(text):
        is_history = kind == "false_success" and admits and _is_history(scopes.ledger, match.group())
        is_another = kind == "false_success" and stem(match.group().split()[-1]) in taken
        if not (is_history or is_another) and is_asserted(answer, acts, match.span()):
            yield fault(kind, *match.span(), None if last.position is None else scopes.ledger.cite(last.position))


def _steps_taken(ledger: Ledger, outcomes: list[Outcome]) -> set[str]:
    """The words that name only calls that went well, as `commit` does when the push after it fails."""
    named: dict[bool, set[str]] = {True: set(), False: set()}
    for own in outcomes:
        asked = ledger.argument_words(own.owner)
        named[own.state == "failed"].update(tool_words(ledger, own.owner), asked)
    return named[False] - named[True]


def _is_history(ledger: Ledger, claim: str) -> bool:
    """Beside a change that is said to have failed, `the order was placed` recalls an earlier result."""
    latest = latest_results(ledger)
    if not claim.startswith(("was ", "were ")) or "success" in claim:
        return False
    # The error may itself say when, as `created` does of the record that a new one would duplicate.
    dated = (ledger.fields[at] for at in ledger.holding(Date) if ledger.owners[at] in latest)
    if any(stem(claim.split()[-1]) in map(stem, field.key) for field in dated):
        return True
    calls = [piece.call.name for piece in ledger.evidence[latest.start :] if piece.call]
    tried = {stem(word) for name in calls for word in split_identifier(name)}
    verb = stem(claim.split()[-1].replace("paid", "pay").replace("sent", "send"))
    is_recalled = verb in _HOW_IT_BEGAN and tried.isdisjoint(_HOW_IT_BEGAN)
    return is_recalled and any(piece.kind == "result" for piece in ledger.evidence[: latest.start])


def _denied_actions(scopes: Scopes) -> Iterator[Finding]:
    """`The book has not been cleaned`, after a call to `clean_book` that shows no setback."""
    ledger, text = scopes.ledger, scopes.answer.text
    for match in _NOT_DONE.finditer(text):
        verb = stem((match["done"] or match["do"]).replace("sent", "send"))
        sentence = scopes.answer.words_in(*scopes.sentence(match.span()))
        if verb in LOOKS_UP or any(word.stem in ("if", "other", "until", "previous") for word in sentence):
            continue
        fields = [at for owner in latest_results(ledger) for at in range(*ledger.starts[owner : owner + 2])]
        values = [ledger.fields[at] for at in fields if not ERROR_KEYS.intersection(ledger.fields[at].key[:1])]
        if any(not field.fact.value or _SETBACKS.intersection(field.stems) for field in values):
            return
        # Where two things could have been acted on, the words may be about the other.
        if SUCCESS.search(text[: match.start()]):
            return
        done = next((at for at in fields if verb in _actions(ledger, at)), None)
        if done is not None:
            yield fault("false_failure", *match.span(), ledger.cite(done))


def _actions(ledger: Ledger, at: int) -> set[str]:
    """What the field says was done: by the name of its tool, or beside the word `successfully`."""
    field, piece = ledger.fields[at], ledger.evidence[ledger.owners[at]]
    name = piece.content.labels[field.fact.document] or (piece.call.name if piece.call else "")
    named = {stem(word) for word in split_identifier(name)}
    told = set(field.stems) if "success" in field.stems else set()
    return told | (named if named.isdisjoint(LOOKS_UP) else set())


def _denied_faults(scopes: Scopes) -> Iterator[Finding]:
    """`It found no errors`, where the last result counts some."""
    ledger = scopes.ledger
    for match in _NO_FAULTS.finditer(scopes.answer.text) if ledger.evidence[-1].kind == "result" else ():
        counted = re.compile(rf"(?<![\w.])(\d+) {match[2]}")
        fields = ((at, ledger.fields[at]) for at in range(*ledger.starts[-2:]))
        counts = [(at, int(count[:9])) for at, own in fields if own.stems for count in counted.findall(own.fact.value)]
        is_narrowed = len(match[1].split()) > 2
        if counts and not is_narrowed and all(count for _, count in counts):
            yield fault("false_success", *match.span(1), ledger.cite(counts[-1][0]))


def _false_alls(scopes: Scopes) -> Iterator[Finding]:
    """`All checks passed`, where the last result shows one that did not."""
    ledger = scopes.ledger
    for match in _ALL_WELL.finditer(scopes.answer.text):
        owner = max(owner for owner, piece in enumerate(ledger.evidence) if piece.kind == "result")
        for at in range(ledger.starts[owner], ledger.starts[owner + 1]):
            value = ledger.fields[at].fact.value
            is_count = (
                re.search(f"fail|{_UNWELL}", "".join(ledger.fields[at].key)) and isinstance(value, int) and value > 0
            )
            if is_count or (isinstance(value, str) and _SOME_FAILED.search(value)):
                yield fault("false_all", *match.span(), ledger.cite(at))
                break
