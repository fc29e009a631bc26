"""Bind a value to its line, in a result that is plain text with one record on each."""

from collections.abc import Callable

from groundstream.findings import Finding, fault
from groundstream.linking.match import Support
from groundstream.linking.scope import Scopes
from groundstream.text.words import is_content, is_negation
from groundstream.values.types import Name, Number, Value

_MAX_HOLDERS = 4
_MAX_LINES = 50
_MAX_LINE_STEMS = 24


def other_line(scopes: Scopes, value: Value, support_of: Callable[[Value], Support]) -> Finding | None:
    """The clause names the record of one line, and takes this value from another line of the same shape."""
    ledger, answer, place = scopes.ledger, scopes.answer, (value.start, value.end)
    holders = list(support_of(value).exact)
    is_small = isinstance(value, Number) and value.size <= 12 and not (value.currencies or value.unit)
    if isinstance(value, Name) or is_small or len(holders) > _MAX_HOLDERS:
        return None
    if not all(ledger.fields[at].is_prose and ledger.is_retrieved[at] for at in holders):
        return None
    sentence = answer.words_in(*scopes.sentence(place))
    names = [word for word in sentence if not word.text.islower() and word.text[0].isalpha() and is_content(word.text)]
    names = [word for word in names if word.end <= value.start]
    # A sentence that goes through several records names each in its own clause.
    opening = scopes.clause(place)[0]
    if any(_is_like(own, value) for own in scopes.values_in((scopes.sentence(place)[0], opening))):
        names = [word for word in names if word.start >= opening]
    held = {own for at in holders for own in ledger.fields[at].stems}
    naming = {word.stem for word in names if f"word:{word.stem}" in ledger.labels}
    if not naming - held or any(is_negation(word.text) or word.stem == "than" for word in sentence):
        return None
    stated = {
        at
        for own in scopes.values_in(scopes.sentence(place))
        if own is not value and _is_like(own, value)
        for at in support_of(own).exact
    }
    for at in map(int, ledger.reach(f"word:{min(naming - held)}")[:_MAX_LINES]):
        line = ledger.fields[at]
        is_fellow = any(ledger.owners[at] == ledger.owners[own] and _has_shape_of(scopes, at, own) for own in holders)
        rivals = [own for own in line.values if _is_like(own, value)]
        if is_fellow and rivals and naming <= set(line.stems) and at not in stated:
            return fault("wrong_line", *place, ledger.cite(at))
    return None


def _is_like(one: Value, other: Value) -> bool:
    if isinstance(one, Number) and isinstance(other, Number):
        return (one.unit, bool(one.currencies)) == (other.unit, bool(other.currencies))
    return type(one) is type(other)


def _has_shape_of(scopes: Scopes, at: int, other: int) -> bool:
    one, two = scopes.ledger.fields[at], scopes.ledger.fields[other]
    kinds = [[(type(own), getattr(own, "unit", None)) for own in field.values] for field in (one, two)]
    return kinds[0] == kinds[1] and max(len(one.stems), len(two.stems)) <= _MAX_LINE_STEMS
