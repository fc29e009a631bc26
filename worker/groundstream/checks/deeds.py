"""Check that each action that the answer reports has a call that did it, and that the call went well."""

import re
from collections.abc import Iterator
from itertools import islice

from groundstream.answer.reports import DONE_TO, admits_setback, is_asserted, reported_deeds
from groundstream.evidence.endings import LOOKS_UP, only_looks, runs_commands, tool_words
from groundstream.evidence.passages import term_of
from groundstream.findings import Confirmed, Doubt, Finding, fault
from groundstream.linking.turn import LinkedTurn
from groundstream.text.actions import ACTIONS, IN_WORDS, LOOK_UP, SENDS, base_stem
from groundstream.text.sentences import Range
from groundstream.text.words import is_content, stem

_MAX_DEEDS = 40


def deeds(turn: LinkedTurn) -> Iterator[Finding | Confirmed | Doubt]:
    """An action reported as done, where no call did it or the call that tried it failed.

    Result: {"id": 17, "status": "open"}
    Answer: Ticket 17 is open, and I have emailed the owner.
    """
    ledger, answer = turn.scopes.ledger, turn.answer
    claims = [
        own for own in islice(reported_deeds(answer), _MAX_DEEDS) if is_asserted(answer, turn.acts, own.span("verb"))
    ]
    claims = [own for own in claims if base_stem(own["verb"]) not in LOOK_UP | LOOKS_UP | IN_WORDS]
    results = [owner for owner, piece in enumerate(ledger.evidence) if piece.kind == "result"] if claims else []
    changes = [own for own in results if _may_change(turn, own)]
    tried = {claim: _calls_for(turn, base_stem(claim["verb"]), changes) for claim in claims}
    # A call that no other words account for may be the one that a verb of any wording stands for.
    named = {_tool(turn, own) for calls in tried.values() for own in calls}
    spare = [own for own in changes if _tool(turn, own) not in named or _is_general(turn, own)]
    for claim, calls in tried.items() if results else ():
        place = (claim.start("verb"), turn.scopes.clause(claim.span("verb"))[1])
        # To draft a message is not to send it.
        others = [
            own for own in spare if base_stem(claim["verb"]) not in SENDS or "draft" not in tool_words(ledger, own)
        ]
        is_drafted = not calls and len(others) < len(spare)
        # `I ran the checks` is borne out by `run_checks`, which only looks.
        named_so = [own for own in results if tool_words(ledger, own)[:1] == [base_stem(claim["verb"])]]
        yield from filter(None, [_unmatched(turn, claim, [*changes, *named_so], bool(others and not calls))])
        if is_drafted and not any(_is_general(turn, own) for own in others):
            yield fault("no_call_made", *place)
            continue
        ended = [turn.retriever.outcome(own) for own in calls or spare]
        is_told = _is_told(turn, claim)
        if any(own.state != "failed" for own in ended):
            yield from [Confirmed(*claim.span("verb"), is_loose=True)] if calls else ()
        elif ended and ended[-1].position is not None and (calls or not is_told):
            is_excused = admits_setback(answer) and (ended[-1].is_partial or not calls or is_told)
            yield from () if is_excused else [fault("false_success", *place, ledger.cite(ended[-1].position))]
        elif not is_told and not any(base_stem(claim["verb"]) in _asked(turn, own) for own in changes):
            is_plain = (
                not changes
                and claim["verb"] != "made"
                and claim.re is not DONE_TO
                and any(_tool(turn, own) for own in results)
            )
            yield from (
                ()
                if _is_shown(turn, place, changes)
                else [fault("no_call_made" if is_plain else "no_such_call", *place)]
            )


def _is_told(turn: LinkedTurn, claim: re.Match[str]) -> bool:
    """A result or a look-up's name may say that it was done. An error that names what was tried does not."""
    ledger, forms = turn.scopes.ledger, {base_stem(claim["verb"]), stem(claim["verb"])}
    for owner in (at for at, own in enumerate(ledger.evidence) if own.is_retrieved):
        words = ledger.sheets[owner].all_words
        if forms & words or (only_looks(ledger, owner) and forms.intersection(tool_words(ledger, owner)[:1])):
            is_error = turn.retriever.outcome(owner).state == "failed" and not turn.retriever.outcome(owner).is_partial
            if not is_error or claim.re is DONE_TO:
                return True
    return False


def _unmatched(turn: LinkedTurn, claim: re.Match[str], changes: list[int], has_spare_call: bool) -> Doubt | None:
    """How little of the verb, and of what it was done to, the call that fits best accounts for."""
    ledger, verb = turn.scopes.ledger, base_stem(claim["verb"])
    place = (claim.start("verb"), turn.scopes.clause(claim.span("verb"))[1])
    said = turn.answer.words_in(claim.end("verb"), place[1])
    objects = [word.stem for word in said if is_content(word.text) and not word.text.endswith("ly")][:3]
    akin, fits = {verb}.union(*(own for own in ACTIONS if verb in own)), [0.0]
    for owner in changes[-_MAX_DEEDS:]:
        tool = set(tool_words(ledger, owner)) | ({"run"} if _is_general(turn, owner) else set())
        known = tool | _asked(turn, owner) | ledger.sheets[owner].all_words
        named = 1.5 if verb in tool else 1.0 if akin & tool or verb in known else 0.5 * has_spare_call
        fits.append(0.5 + named + (sum(own in known for own in objects) / len(objects) if objects else 0.7))
    strength = (3 - max(fits)) / 4 * (0.6 if claim.re is DONE_TO else 1)
    return Doubt("unmatched_deed", *place, strength) if strength > 0.125 else None


def _is_shown(turn: LinkedTurn, place: Range, changes: list[int]) -> bool:
    """One call may do several things, and its result then names each with its new value."""
    values = {term_of(own) for own in turn.scopes.values_in(place)} - {None}
    words = {word.stem for word in turn.answer.words_in(*place)[1:]}
    lines = (own.terms for owner in changes for own in turn.passages.in_order(owner)) if values else ()
    return any(values <= own and words & own for own in lines)


def _calls_for(turn: LinkedTurn, verb: str, changes: list[int]) -> list[int]:
    """The calls that go by this verb, or else by one that means the same."""
    ledger, akin = turn.scopes.ledger, {verb}.union(*(own for own in ACTIONS if verb in own))
    words = {own: set(tool_words(ledger, own)) for own in changes}
    # A shell or a gateway is told in its arguments what to do.
    words |= {own: ledger.argument_words(own) for own in changes if _is_general(turn, own)}
    return [own for own in changes if verb in words[own]] or [own for own in changes if words[own] & akin]


def _may_change(turn: LinkedTurn, owner: int) -> bool:
    """A tool that is named by one noun, such as `quote`, and that just answers, looks something up."""
    words = tool_words(turn.scopes.ledger, owner)
    if not words:
        # A bare `{"success": true}` answers no look-up.
        return len(turn.scopes.ledger.sheets[owner].fields) == 1 and turn.retriever.outcome(owner).state == "succeeded"
    is_noun = len(words) == 1 and not any(words[0] in own for own in ACTIONS) and not _is_general(turn, owner)
    return not only_looks(turn.scopes.ledger, owner) and not (
        is_noun and turn.retriever.outcome(owner).state == "answered"
    )


def _asked(turn: LinkedTurn, owner: int) -> set[str]:
    """The stems of a call's arguments, and of their keys."""
    arguments = turn.scopes.ledger.arguments
    return arguments[owner].all_words if owner in arguments else set()


def _tool(turn: LinkedTurn, owner: int) -> str:
    return " ".join(tool_words(turn.scopes.ledger, owner))


def _is_general(turn: LinkedTurn, owner: int) -> bool:
    ledger = turn.scopes.ledger
    return runs_commands(ledger, owner) or not {"tool", "execut"}.isdisjoint(tool_words(ledger, owner))
