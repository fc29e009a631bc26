"""Doubt a denial, or a report of failure, for which the evidence gives no cause."""

import re
from collections.abc import Iterator
from itertools import pairwise

from groundstream.answer.structure import Word
from groundstream.evidence.endings import only_looks, tool_words
from groundstream.findings import Doubt
from groundstream.linking.turn import LinkedTurn
from groundstream.text.actions import ACTIONS, DOES_ANYTHING, base_stem
from groundstream.text.sentences import Range
from groundstream.text.words import is_content, is_negation, stem_set
from groundstream.values.types import Date, Identifier

_NOT_DONE = re.compile(
    r"(?:(?:\b(?:has|have|was|were|could|did|is|are)(?: not|n['’]t)(?: yet)?(?: been| be| able to)?"
    r"|\b(?:unable|failed) to)(?: successfully)?) (?P<verb>[a-z]+)"
)
_FAILURE = re.compile(
    r"\b(?:failed|an error|unsuccessful|(?:was|were) unavailable|timed out|(?:was|were) (?:declined|rejected))\b"
)
_SETBACKS = stem_set("fail failure error unsuccessful unavailable timeout declined rejected denied invalid exception")
_NOT_YET = stem_set("wait pending before until must drop hint")
_NEGATIVE = ("un", "non", "exclu", "missing")
_BLANKS = frozenset(("-", "f", "n", "no", "n/a", "none"))
_ABOUT = frozenset(("from", "with", "for", "by", "named", "called", "about"))
_SUPPOSING = stem_set("if unless whether when")
_MAX_CLAIMS, _MAX_HOLDERS, _MAX_FIELDS = 40, 24, 200


def reversals(turn: LinkedTurn) -> Iterator[Doubt]:
    """An action denied though its call went through, a failure that no call had, or a denial of what a result says.

    Result: {"status": "delivered"}
    Answer: The delivery failed.
    """
    ledger, answer = turn.scopes.ledger, turn.answer
    states = {own.state for own in turn.outcomes}
    changes = [own for own in turn.outcomes if not only_looks(ledger, own.owner)]
    for said in list(_NOT_DONE.finditer(answer.text))[:_MAX_CLAIMS] if changes and "failed" not in states else ():
        verb = base_stem(said["verb"])
        akin = {verb}.union(*(own for own in ACTIONS if verb in own))
        is_the_users = answer.text[max(0, said.start() - 4) : said.start()].lower() == "you "
        is_quoted = _is_quoted(turn, said.span()) or any(("not", verb) in own.pairs for own in ledger.sheets)
        if is_the_users or is_quoted or _is_supposed(turn, said.start()):
            continue
        objects = {word.stem for word in answer.words_in(*turn.scopes.clause(said.span())) if is_content(word.text)}
        for own in changes:
            tool = set(tool_words(ledger, own.owner))
            asked = ledger.arguments[own.owner].all_words if own.owner in ledger.arguments else set()
            if (not DOES_ANYTHING.isdisjoint(tool) and verb not in asked) or _is_left_blank(turn, own.owner, verb):
                continue
            if _is_about_another(turn, said.span(), own.owner):
                continue
            if verb in tool | asked or akin & tool or (len(akin) > 1 and len(changes) == 1):
                fact = None if own.position is None else ledger.cite(own.position)
                strength = 1.0 if akin & tool or verb in asked or objects & asked else 0.5
                yield Doubt("denied_deed", *said.span(), strength, fact)
                break
    failures = list(_FAILURE.finditer(answer.text))[:_MAX_CLAIMS] if states and "failed" not in states else []
    spoken = ledger.sheets_of("result", "source", "user") if failures else []
    for said in [] if any(_SETBACKS & own.words for own in spoken) else failures:
        yield from () if _is_supposed(turn, said.start()) else [Doubt("unseen_failure", *said.span(), 0.75)]
    yield from _misreported(turn) if states & {"failed", "empty"} else ()
    denials = [word for word in answer.words if is_negation(word.text)]
    for word in denials[:_MAX_CLAIMS] if states.isdisjoint(("failed", "empty")) else ():
        yield from filter(None, [None if _is_supposed(turn, word.start) else _denied_fact(turn, word)])


def _is_about_another(turn: LinkedTurn, place: Range, owner: int) -> bool:
    """The call was given an id, and the sentence names only ids that another call returned."""
    said = [own for own in turn.scopes.values_in(turn.scopes.sentence(place)) if isinstance(own, Identifier)]
    if not said:
        return False
    ledger = turn.scopes.ledger
    sheets = (ledger.sheets[owner], *([ledger.arguments[owner]] if owner in ledger.arguments else []))
    fields = (field for sheet in sheets for field in sheet.fields[:_MAX_FIELDS])
    its_own = {own.key for field in fields for own in field.values if isinstance(own, Identifier)}
    return bool(its_own) and all(own.key not in its_own and turn.values.holders.get(own.start) for own in said)


def _is_left_blank(turn: LinkedTurn, owner: int, verb: str) -> bool:
    """`assignee: null` says that it is not assigned."""
    fields = turn.scopes.ledger.sheets[owner].fields[:_MAX_FIELDS]
    return any(not own.fact.value and any(word.startswith(verb) for word in own.key) for own in fields)


def _misreported(turn: LinkedTurn) -> Iterator[Doubt]:
    """`I found nothing from Ivo`, where no one asked about Ivo."""
    answer, known = turn.answer, turn.scopes.ledger.known_words
    wrong = [
        own for own, standing in turn.values.standings if standing == "wrong" and isinstance(own, Date | Identifier)
    ]
    for start, end in answer.clauses[:_MAX_CLAIMS]:
        words = answer.words_in(start, end)
        denial = next((word for word in words if is_negation(word.text)), None)
        if denial is None or "?" in answer.text[slice(*turn.scopes.sentence((start, end)))]:
            continue
        yield from (
            Doubt("misreported_search", own.start, own.end, 0.8) for own in wrong if denial.end < own.start < end
        )
        for before, word in pairwise(answer.words_in(denial.start, end)):
            if before.text in _ABOUT and word.text.istitle() and is_content(word.text) and word.stem not in known:
                is_valued = any(own.start <= word.start for own in turn.scopes.values_in((word.start, word.end)))
                yield from () if is_valued else [Doubt("misreported_search", word.start, word.end, 0.6)]


def _is_supposed(turn: LinkedTurn, place: int) -> bool:
    before = turn.answer.words_in(turn.scopes.sentence((place, place + 1))[0], place)
    return any(word.stem in _SUPPOSING for word in before)


def _is_quoted(turn: LinkedTurn, place: Range) -> bool:
    pairs = set(pairwise(word.stem for word in turn.answer.words_in(*place)))
    ledger = turn.scopes.ledger
    return any(pairs <= own.pairs for own in (*ledger.sheets, *ledger.arguments.values()))


def _denied_fact(turn: LinkedTurn, denial: Word) -> Doubt | None:
    """What follows the denial stands in a result, and nothing about it there is denied, empty or left open."""
    ledger, clause = turn.scopes.ledger, turn.scopes.clause((denial.start, denial.end))
    denied = [word for word in turn.answer.words_in(denial.end, clause[1]) if is_content(word.text)][:2]
    # `Not yet` and `Not in stock` answer the question, and deny nothing that they go on to name.
    if not denied or not turn.answer.words_in(clause[0], denial.start):
        return None
    holders = [own for word in denied for own in turn.passages.holding(word.stem)][:_MAX_HOLDERS]
    keyed = [int(at) for at in ledger.reach(f"key:{denied[0].stem[:6]}")[:_MAX_HOLDERS]]
    if any(is_negation(word) or word in _NOT_YET for own in holders for word in own.passage.stems):
        return None
    if any(not ledger.fields[at].fact.value or str(ledger.fields[at].fact.value).lower() in _BLANKS for at in keyed):
        return None
    whole = [
        ledger.starts[own.owner] + own.passage.field
        for own in holders
        if not own.is_argument and ledger.evidence[own.owner].is_retrieved
        if denied[0].stem in own.passage.terms and {word.stem for word in denied} <= own.passage.record
    ]
    # A key such as `unaffected` denies its values, and one such as `responseStatus` affirms nothing.
    if any(is_negation(own) or own.startswith(_NEGATIVE) for at in whole for own in ledger.fields[at].key):
        return None
    keyed = [at for at in keyed if not {"status", "state"}.intersection(ledger.fields[at].key[-1:])]
    if not (found := whole or (keyed if len(denied) == 1 else [])):
        return None
    if _is_about_another(turn, clause, int(ledger.owners[found[0]])):
        return None
    return Doubt("denied_fact", denial.start, denied[0].end, 0.6, ledger.cite(found[0]))
