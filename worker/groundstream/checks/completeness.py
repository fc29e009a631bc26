"""Check claims that there is nothing, or nothing more, against what was returned and whether that was all."""

import re
from collections.abc import Iterator

from groundstream.evidence.endings import latest_results, only_looks
from groundstream.evidence.tables import Table
from groundstream.facts import Fact
from groundstream.findings import Finding, fault
from groundstream.linking.counts import is_count
from groundstream.linking.turn import LinkedTurn
from groundstream.text.words import is_negation, stem_set
from groundstream.values.types import Number

_NONE = re.compile(
    r"(?:\b(?:(?:are|were|is|was|have|has|had|found|shows?|returned) |^)no"
    r"|\b(?:not|\w+n['’]t)(?: able to)?(?: find| see| have| locate)? any)(?= [a-z])",
    re.IGNORECASE | re.MULTILINE,
)
_MATCHES = re.compile(r" (?:matches|results|hits|occurrences|references|usages)(?:[.,;]| (?:were )?found\b|$)")
_ALL = re.compile(
    r"\b(?:only|just|all (?:of )?(?:the|your|our)|(?:full|complete|entire|whole) list|in total|a total of"
    r"|no (?:other|more)|nothing (?:else|more)|that['’]s (?:all|everything))\b",
    re.IGNORECASE,
)
_OWNS_UP = stem_set("first page showing shown partial sample latest recent top example include including far rest next")
_TOTAL_KEYS = frozenset(
    "total totalcount totalresults totalitems totalsize totalrecords numfound totalelements "
    "totalhits totalmatches totalentries totalrows count".split()
)
_MORE_KEYS = frozenset(
    "hasmore hasnext hasnextpage next nextpage nextcursor nextpagetoken nexttoken nextlink truncated istruncated "
    "incompleteresults continuationtoken nextoffset".split()
)
_MAX_CLAIMS = 20


def completeness(turn: LinkedTurn) -> Iterator[Finding]:
    """`None` where rows were returned, or a first page reported as all that there is.

    Result: {"suppliers": ["Olivar", "Telares"], "total": 41}
    Answer: We have only two suppliers.
    """
    answer, latest = turn.answer, latest_results(turn.scopes.ledger)
    is_any_empty = any(own.state in ("empty", "failed") for own in turn.outcomes)
    for said in [] if is_any_empty else list(_NONE.finditer(answer.text))[:_MAX_CLAIMS]:
        fact = turn.counts.tally(said.span()).fact or _matching_line(turn, said.end(), latest)
        if fact and fact.value and fact.source in {turn.scopes.ledger.evidence[own].source for own in latest[-1:]}:
            yield fault("none_of_some", said.start(), turn.scopes.clause(said.span())[1], fact)
    if not latest or any(word.stem in _OWNS_UP for word in answer.words):
        return
    counts = [own for own in turn.scopes.values if isinstance(own, Number) and is_count(turn.scopes, own)]
    if not counts and not _ALL.search(answer.text):
        return
    for table in [own for own in turn.counts.tables if own.owner == latest[-1] and not own.is_nested][:1]:
        if (sign := _sign_of_more(table)) is None or any(sign in held for held in turn.values.holders.values()):
            continue
        places = [(own.start, own.end) for own in counts if own.size == len(table.rows)]
        for place in (places or [said.span() for said in _ALL.finditer(answer.text)])[:1]:
            yield fault("partial_result", *place, table.ledger.cite(sign))


def _matching_line(turn: LinkedTurn, after: int, latest: range) -> Fact | None:
    """`No matches`, where the one search printed lines and the first has all that was looked for."""
    ledger = turn.scopes.ledger
    if len(latest) != 1 or not _MATCHES.match(turn.answer.text, after) or not only_looks(ledger, latest[0]):
        return None
    sought, fields = ledger.argument_words(latest[0]), ledger.sheets[latest[0]].fields
    if not (sought and fields) or fields[0].fact.path is not None:
        return None
    is_hit = sought <= set(fields[0].stems) and not any(map(is_negation, fields[0].stems))
    return ledger.cite(ledger.starts[latest[0]]) if is_hit else None


def _sign_of_more(table: Table) -> int | None:
    """A field beside the rows that counts more of them, or that leads to another page."""
    ledger, rows = table.ledger, list(table.rows.values())
    outside: tuple[int, ...] = (
        *range(ledger.starts[table.owner], rows[0].start),
        *range(rows[-1].stop, ledger.starts[table.owner + 1]),
    )
    for at in outside[:200]:
        key, value = "".join(ledger.fields[at].key), ledger.fields[at].fact.value
        # The `total` of an order is its price, unless paging is spoken of or the rows have no amounts.
        is_total = key in _TOTAL_KEYS and type(value) is int and value > len(rows) and not _is_bill(table)
        if is_total or (key in _MORE_KEYS and value):
            return at
    return None


def _is_bill(table: Table) -> bool:
    fields = table.ledger.fields
    keys = {word for cells in table.columns.values() for at in list(cells.values())[:1] for word in fields[at].key}
    beside = {word for at in range(*table.ledger.starts[table.owner : table.owner + 2]) for word in fields[at].key}
    return bool(keys & {"price", "amount", "cost", "qty", "quantity"}) and not beside & {"page", "limit", "offset"}
