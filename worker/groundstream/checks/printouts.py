"""Bind numbers to the rows of a table that a tool printed as text, as `df`, `psql` and CSV files do."""

import re
from collections import Counter
from collections.abc import Iterator

from groundstream.findings import Finding, fault
from groundstream.linking.turn import LinkedTurn
from groundstream.text.words import is_content
from groundstream.values.types import Number
from groundstream.values.units import PERCENT

_TOKEN = re.compile(r"[^\s`*\"'(),:;]+")
_COMPARES = re.compile(r"\b(?:than|versus|vs|compared|behind|ahead|respectively|total|combined)\b", re.IGNORECASE)


def printouts(turn: LinkedTurn) -> Iterator[Finding]:
    """One row's number given to another, in a table that a tool printed.

    Result: web,40,12\\ndb,90,77\\ncache,20,15
    Answer: web is at 77.
    """
    # The clause names one row, and its number is printed only in others.
    scopes, report = turn.scopes, turn.values
    numbers = [value for value, standing in report.standings if isinstance(value, Number) and standing == "stated"]
    ledger, text = scopes.ledger, scopes.answer.text
    for rows in ledger.printed_tables if numbers else ():
        counts = Counter(cell.lower() for row in rows for cell in row.cells)
        named = {
            cell.lower(): row
            for row in rows
            for cell, size in zip(row.cells, row.sizes, strict=True)
            if counts[cell.lower()] == 1 and len(cell) > 1 and is_content(cell) and size is None
        }
        printed = Counter(size for row in rows for size in row.sizes)
        everywhere = Counter(held.size for _, held in ledger.numbers)
        for number in numbers:
            place = (number.start, number.end)
            start, end = scopes.clause(place)
            before, after = (
                [row for token in _TOKEN.findall(part) if (row := named.get(token.lower().rstrip(".")))]
                for part in (text[start : number.start], text[number.end : end])
            )
            if not before or any(row is not before[0] for row in (*before, *after)):
                continue
            # A size that the row gives in bytes is its own in kilobytes too.
            is_converted = number.unit not in (None, PERCENT) and before[0].position in report.used
            is_only_there = 0 < everywhere[number.size] <= printed[number.size] and not is_converted
            is_own = any(
                size is not None and abs(size - number.size) < number.amounts[0].step for size in before[0].sizes
            )
            if is_only_there and not is_own and not number.is_spelled and not _COMPARES.search(text, start, end):
                yield fault("wrong_record", *place, ledger.cite_line(before[0].position, before[0].line))
