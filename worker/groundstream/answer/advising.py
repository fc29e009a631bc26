"""Find advice, which tells the user what to do and states nothing."""

import re
from collections.abc import Iterator, Sequence

from groundstream.answer.structure import Answer
from groundstream.text.sentences import Range
from groundstream.text.words import is_content

# `I'd restart it` is advice, where `I'd say` and `I'd booked` lead to a claim.
_I_WOULD = re.compile(
    r"\bi(?:['’]d| would) (?!(?:\w+ly |also )?(?:say|note|like|point|add that|guess|estimate|put|call it|be|been"
    r"|already|\w+[^e]ed)\b)",
    re.IGNORECASE,
)
_ADVISES = re.compile(
    rf"{_I_WOULD.pattern}|\bit(?:['’]s| is|(?: would|['’]d| may| might| could) be) "
    r"(?:worth (?!not|mention|remember|bear|keep|point)(?=\w+ing)|(?:good|best|wise|safer|sensible) to )"
    r"|\byou(?: could| should| (?:may|might) want to|['’]ll want to) "
    r"(?!(?:also )?(?:see|receive|get|have|be|expect)\b)",
    re.IGNORECASE,
)
# A bare word before an object is a verb, and with no subject it is an order.
_ORDER = re.compile(
    r"(?:(?<=\bso )|(?<=; )|^)(?:(?:[Ss]o|[Tt]hen|[Jj]ust) )?(?P<verb>[A-Za-z]{2,}(?<!ed)(?<!ing)(?<!ly)(?<![^s]s)) "
    r"(?:an?|the|your|his|her|their|them|him|those|these|someone|both|\w+ing (?:the|an?|your))\b"
)
_NO_ORDERS = frozenset(
    "sent set put made found ran got took gave paid left read cut built kept sold bought told wrote won lost beat met "
    "saw held hit despite given unlike half twice note".split()
)
_MAY_QUOTE = re.compile(
    r"\d| [A-Z]|\b(?:is|are|was|were|has|had|will|since|because|as|that|which|it)\b(?!\W*$)|['’]s\b"
)
_GOES_ON = re.compile(r"\W*(?:and|or|then)\b")


def advice_in(text: str, clauses: Sequence[Range]) -> Iterator[Range]:
    """Among a sentence's clauses. `I'd book the Ritz at $180` reports a name and a price too, and is none."""
    is_advising, last_end = False, 0
    for number, (start, end) in enumerate(clauses):
        clause = text[start:end]
        found = _ADVISES.search(clause) or _order(clause, opens_sentence=not number)
        is_advising = bool(found or (is_advising and _GOES_ON.match(text, last_end)))
        is_advising = is_advising and not _MAY_QUOTE.search(clause, found.end() - 1 if found else 0)
        if is_advising:
            yield start + (found.start() if found else 0), end
        last_end = end


def _order(clause: str, opens_sentence: bool) -> re.Match[str] | None:
    """After a comma, a bare verb may go on from a subject before it."""
    found = _ORDER.search(clause)
    is_verb = found and is_content(found["verb"]) and found["verb"].lower() not in _NO_ORDERS
    return found if found and is_verb and (opens_sentence or found.start("verb")) else None


def gives_own_advice(answer: Answer) -> bool:
    return bool(_I_WOULD.search(answer.text))
