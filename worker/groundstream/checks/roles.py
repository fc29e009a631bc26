"""Check the role that the answer gives a value: where from and where to, or who did what."""

import re
from collections.abc import Iterator
from itertools import pairwise

from groundstream.evidence.ledger import Ledger, lookup_keys
from groundstream.evidence.sheet import cue, key_words
from groundstream.findings import Finding, fault
from groundstream.linking.scope import Scopes
from groundstream.linking.turn import LinkedTurn
from groundstream.values.types import Date, Name, Number, Value

_FROM = frozenset("from origin source src start begin dep depart departs departure previous prev old before".split())
_TO = frozenset("to destination dest dst target end arr arrive arrives arrival new current after".split())
_LEAVES = re.compile(r"\b(?:from|(?:leav|depart|start)\w* (?:at|on))[ *`'\"]+$", re.IGNORECASE)
_ARRIVES = re.compile(r"[^,.;\d]{0,12}? (?:to|(?:arriv|end)\w* (?:at|on))[ *`'\"]+")
_OTHER_WAY = re.compile(r"\b(?:return\w*|back|revert\w*|revers\w+|undo|inbound|no|not|free|gap|break)\b|n['’]t", re.I)
_AGENT = re.compile(r"\b([A-Za-z]+ed) (?:to|by)[ *`@]+$")


def roles(turn: LinkedTurn) -> Iterator[Finding]:
    """Origin and destination exchanged, or a deed given to the wrong person.

    Result: {"origin": "Paris", "destination": "Lyon"}
    Answer: It runs from Lyon to Paris.
    """
    scopes = turn.scopes
    yield from _reversed_pairs(scopes)
    for name in scopes.values:
        if isinstance(name, Name) and (verb := _AGENT.search(scopes.answer.text, max(0, name.start - 30), name.start)):
            yield from _other_agent(scopes, name, cue(verb[1]))


def _reversed_pairs(scopes: Scopes) -> Iterator[Finding]:
    """`From Lyon to Paris`, where the evidence knows Lyon only as a destination and Paris only as an origin."""
    text, ledger = scopes.answer.text, scopes.ledger
    for first, second in pairwise(scopes.values):
        if type(first) is not type(second) or not _ARRIVES.fullmatch(text, first.end, second.start):
            continue
        if not _LEAVES.search(text, max(0, first.start - 20), first.start):
            continue
        starts, ends = _holders(ledger, first), _holders(ledger, second)
        if {_way(ledger, at) for at in starts} != {"to"} or {_way(ledger, at) for at in ends} != {"from"}:
            continue
        # In two records, they may bound the gap between two trips or meetings.
        shared = [at for at in ends if _record(ledger, at) in {_record(ledger, other) for other in starts}]
        if shared and not _OTHER_WAY.search(text, *scopes.sentence((first.start, first.end))):
            yield fault("wrong_field", first.start, second.end, ledger.cite(shared[0]))


def _holders(ledger: Ledger, value: Value) -> list[int]:
    if isinstance(value, Number):
        return [at for at, held in ledger.numbers if held.size == value.size and ledger.is_retrieved[at]]
    found = [entry for key in lookup_keys(value) for entry in ledger.by_key.get(key, ())]
    if isinstance(value, Date):
        return [at for at, held in found if isinstance(held, Date) and held.days[0].agrees(value.days[0])]
    return [at for at, _ in found]


def _keys(ledger: Ledger, at: int) -> set[str]:
    """The words of the field's key and of the key above it, as in `assignee.name`."""
    steps = (ledger.fields[at].fact.path or ())[-2:]
    return {word for step in steps if isinstance(step, str) for word in key_words(step)}


def _way(ledger: Ledger, at: int) -> str | None:
    keys = _keys(ledger, at)
    return None if bool(keys & _FROM) == bool(keys & _TO) else "from" if keys & _FROM else "to"


def _record(ledger: Ledger, at: int) -> tuple[object, ...]:
    fact = ledger.fields[at].fact
    return ledger.owners[at], fact.document, *(step for step in fact.path or () if isinstance(step, int))


def _level(ledger: Ledger, at: int) -> tuple[object, ...]:
    """A field's record and depth. The names in a plain list, such as a cast, stand where the list does."""
    record, path = _record(ledger, at), ledger.fields[at].fact.path or ()
    return (*record[:-1], len(path) - 1) if path and isinstance(path[-1], int) else (*record, len(path))


def _other_agent(scopes: Scopes, name: Name, role: str) -> Iterator[Finding]:
    """`Assigned to Ada`, where Ada is the record's reporter and another is its assignee."""
    ledger, holders = scopes.ledger, _holders(scopes.ledger, name)
    named = ledger.reach(role)
    if not len(named) or any(at in named for at in holders):
        return
    own = {_level(ledger, at) for at in holders}
    said = {value.key for value in scopes.values_in(scopes.clause((name.start, name.end))) if isinstance(value, Name)}
    for at in map(int, named):
        field = ledger.fields[at]
        keys = [value.key for value in field.values if isinstance(value, Name)]
        is_person = bool(keys) and len(field.values) == 1 and {"id", "status", "type"}.isdisjoint(field.key)
        is_peer = _level(ledger, at) in own and role in map(cue, _keys(ledger, at))
        if is_person and is_peer and said.isdisjoint(keys) and _are_alike(field.fact.value, ledger, holders):
            yield fault("wrong_name", name.start, name.end, ledger.cite(at))
            return


def _are_alike(text: str, ledger: Ledger, holders: list[int]) -> bool:
    """A login such as `aruiz` may be the same person as `Ada Ruiz`."""
    return any(text.istitle() == str(ledger.fields[at].fact.value).istitle() for at in holders)
