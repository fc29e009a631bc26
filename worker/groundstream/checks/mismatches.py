"""Report the values and copied words that the linker could not rest on a fact, each under its kind of fault."""

from collections.abc import Iterator

from groundstream.findings import Finding
from groundstream.linking.turn import LinkedTurn

_OF_CHECK = {
    "totals": ("wrong_total", "wrong_count", "wrong_sum"),
    "records": ("wrong_record", "wrong_name", "wrong_field", "other_name", "wrong_line"),
    "qualifiers": ("wrong_unit", "wrong_direction", "wrong_extreme"),
}
_CHECKS = {kind: check for check, kinds in _OF_CHECK.items() for kind in kinds}


def values(turn: LinkedTurn) -> Iterator[Finding]:
    """A number, date, time, id or link that the evidence neither states nor implies.

    Result: {"price": 189.5}
    Answer: The price is $198.50.
    """
    return _mismatches(turn, "values")


def totals(turn: LinkedTurn) -> Iterator[Finding]:
    """A sum or a count that comes out otherwise.

    Result: {"cart": [{"price": 120}, {"price": 45.5}, {"price": 30}]}
    Answer: The total is $205.50.
    """
    return _mismatches(turn, "totals")


def records(turn: LinkedTurn) -> Iterator[Finding]:
    """A returned value that belongs to another record or another field.

    Result: [{"item": "tent", "price": 120}, {"item": "mat", "price": 30}]
    Answer: The tent is $30.
    """
    return _mismatches(turn, "records")


def qualifiers(turn: LinkedTurn) -> Iterator[Finding]:
    """A right number with the wrong unit, currency, sign or rank.

    Result: {"change_percent": -4.1}
    Answer: It gained 4.1%.
    """
    return _mismatches(turn, "qualifiers")


def quotations(turn: LinkedTurn) -> Iterator[Finding]:
    """A word or part of a name that was changed in copied text.

    Result: {"owner": "Mira Okafor"}
    Answer: It belongs to Mira Jensen.
    """
    return iter(turn.values.misquotes)


def _mismatches(turn: LinkedTurn, check: str) -> Iterator[Finding]:
    return (own for own in turn.values.findings if _CHECKS.get(own.kind, "values") == check)
