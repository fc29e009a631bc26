"""How many of anything the latest results have. A count that is none of these has nothing behind it."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Set

from groundstream.evidence.passages import Passage
from groundstream.linking.counts import picks_some
from groundstream.linking.turn import LinkedTurn
from groundstream.text.sentences import Range

_RESULTS, _MAX_LINES = 3, 60


def counts_of(turn: LinkedTurn, nouns: Set[str]) -> set[int]:
    """How many lines or fields of each result have one of the nouns."""
    counts = set()
    for owner in latest_owners(turn):
        postings = turn.passages.of(owner, False)
        counts |= {len(postings[noun]) for noun in nouns if noun in postings}
    return counts - {1}


def any_counts(turn: LinkedTurn) -> set[int]:
    """Rows and lines, with or without a header, and how many values a column has and how often it has each."""
    counts = {len(own.rows) for own in turn.counts.tables}
    for owner in latest_owners(turn):
        columns: dict[Hashable, list[Passage]] = defaultdict(list)
        for passage in turn.passages.in_order(owner):
            columns[passage.column].append(passage)
        for own in (own for own in columns.values() if 1 < len(own) <= _MAX_LINES):
            values = Counter(passage.text if passage.is_whole_field else passage.stems[:1] for passage in own)
            counts |= {len(own), len(values), *values.values()} | (set() if own[0].is_whole_field else {len(own) - 1})
    return counts


def has_text_for(turn: LinkedTurn, size: int) -> bool:
    """Running text or a printout can hold that many of nearly anything, in words that no check can count."""
    lines = (sum(not own.is_whole_field for own in turn.passages.in_order(owner)) for owner in latest_owners(turn))
    return not turn.passages.is_whole or any(count > size for count in lines)


def has_rows_for(turn: LinkedTurn, place: Range, size: int) -> bool:
    """Some of the latest rows may meet a condition that no check can follow, such as `behind on rent`."""
    return any(size < len(own.rows) for own in turn.counts.tables[:1]) and picks_some(turn.scopes, place)


def latest_owners(turn: LinkedTurn) -> list[int]:
    return [at for at, piece in enumerate(turn.scopes.ledger.evidence) if piece.is_retrieved][-_RESULTS:]
