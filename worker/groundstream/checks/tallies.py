"""Check counts against a tally in text, such as a test runner's `1 failed, 47 passed`."""

from collections.abc import Iterator

from groundstream.findings import Finding, fault
from groundstream.linking.turn import LinkedTurn
from groundstream.values.types import Number


def tallies(turn: LinkedTurn) -> Iterator[Finding]:
    """A count that a printed tally has under another word.

    Result: 1 failed, 47 passed in 3.1s
    Answer: 47 tests failed.
    """
    # A count is wrong where the last result has it only under another word of the same tally.
    scopes, report = turn.scopes, turn.values
    ledger, answer, tallies = scopes.ledger, scopes.answer, scopes.ledger.tallies
    for number, standing in report.standings if tallies else ():
        place = (number.start, number.end)
        if not isinstance(number, Number) or standing != "stated" or answer.text.endswith("of ", 0, number.start):
            continue
        following = [word.stem for word in answer.words_in(number.end, scopes.clause(place)[1])[:2]]
        counted = [(at, counts, counts[word]) for at, counts in tallies for word in following if word in counts]
        if counted and all(count != number.size and number.size in counts.values() for _, counts, count in counted):
            yield fault("wrong_field", *place, ledger.cite(counted[-1][0]))
