"""Doubt a superlative whose subject leads in nothing, or that has nothing to be ranked against."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from groundstream.evidence.passages import Passage, Placed, Term, as_name, term_of
from groundstream.findings import Doubt
from groundstream.linking.turn import LinkedTurn
from groundstream.text.sentences import Range
from groundstream.text.words import is_negation, stem
from groundstream.values.types import Name, Number

_SUPERLATIVE = re.compile(
    r"\b(?:(?P<up>(?:high|larg|bigg|great|long|heavi|busi|prici|strong)est|peak(?:ed|ing))"
    r"|(?P<down>(?:low|small|few|cheap|short|light|quiet|weak)est)"
    r"|(?:old|new|earli|lat|young|soon)est"
    r"|(?P<either>(?<=[Tt]he )(?!(?:inter|requ|for|cont|manif|harv|dig)est)[a-z]{3,}est)"
    r"|(?:fast|slow|near|clos)est|(?<!at )least|most(?= [a-z])|worst)\b"
)
_ASKS_FOR_ONE = re.compile(r"\b(?:best|top|last|which)\b", re.IGNORECASE)
# With one of these, only some of the records are ranked.
_NARROWED = re.compile(r"\b(?:among|within|under|second|third|next|that|with an?|available|other)\b", re.IGNORECASE)
_OPINION = re.compile(r"\b(?:would|might|probably|likely|seems?|looks? like|I think|I['’]d)\b")
_PER = re.compile(r" per [a-z]")
_MAX_CLAIMS, _MAX_HOLDERS, _QUESTION_CHARS = 20, 8, 2000


def rankings(turn: LinkedTurn) -> Iterator[Doubt]:
    """A superlative for a record that leads in none of its numbers, or where there is nothing to rank.

    Result: {"2026-03-02": "9 visits", "2026-03-03": "14 visits", "2026-03-04": "6 visits"}
    Answer: Visits on March 2 were the fewest.
    """
    ledger, question = turn.scopes.ledger, turn.question[:_QUESTION_CHARS]
    for said in list(_SUPERLATIVE.finditer(turn.answer.text))[:_MAX_CLAIMS]:
        way, sentence = 1 if said["up"] else -1 if said["down"] else 0, turn.scopes.sentence(said.span())
        if any(is_negation(word.text) for word in turn.answer.words_in(sentence[0], said.start())):
            continue
        if _OPINION.search(turn.answer.text, sentence[0], said.start()) or ranks_by_a_rate(turn, said.end(), sentence):
            continue
        # Whichever way an adjective ranks, a record in the middle is not first.
        is_returned = any(stem(said[0]) in own.all_words for own in ledger.sheets_of("result", "source"))
        ways = [way] if way else [1, -1] * bool(said["either"] and not is_returned)
        measures = _measures(turn, said.span()) if ways else []
        leaders = [_leader(turn, own, way) for own in measures for way in ways]
        if leaders and all(leaders) and (first := leaders[0]):
            strength = 0.4 if _NARROWED.search(turn.answer.text, *sentence) else 0.8
            fact = ledger.cite(ledger.starts[first.owner] + first.passage.field) if way else None
            yield Doubt("outranked", *said.span(), strength, fact)
        elif not leaders and stem(said[0]) not in ledger.known_words and not _rewords_one(turn, sentence):
            is_asked = _SUPERLATIVE.search(question) or _ASKS_FOR_ONE.search(question)
            yield Doubt("unproven_extreme", *said.span(), 0.25 if is_asked or turn.counts.tables else 0.55)


def ranks_by_a_rate(turn: LinkedTurn, end: int, sentence: Range) -> bool:
    """`The priciest, at $90 a lead` and `the lowest cost per lead` rank by no column."""
    following = [own for own in turn.scopes.values_in((end, sentence[1])) if isinstance(own, Number)]
    is_rate = _PER.search(turn.answer.text, end, turn.scopes.clause((end - 1, end))[1])
    return bool(is_rate) or any(turn.values.operations.get(own.start) == "ratio" for own in following[:1])


def _rewords_one(turn: LinkedTurn, sentence: Range) -> bool:
    """A returned sentence on the same things has a superlative of its own."""
    said = {word.stem for word in turn.answer.words_in(*sentence)}
    shared = Counter(own.passage for term in said for own in turn.passages.holding(term)[:_MAX_HOLDERS])
    return any(count > 1 and _SUPERLATIVE.search(passage.text[:_QUESTION_CHARS]) for passage, count in shared.items())


def _measures(turn: LinkedTurn, place: Range) -> list[Placed]:
    """The numbers of the record that the nearest name, date or value points at, where others have the like."""
    scopes, evidence = turn.scopes, turn.scopes.ledger.evidence
    values = scopes.values_in(scopes.sentence(place))
    words = [own for own in turn.answer.words_in(*scopes.sentence(place)) if own.text[0].isupper()]
    mentions: list[tuple[int, Term | None]] = [(own.start, term_of(own)) for own in values if not isinstance(own, Name)]
    words += [word for own in values if isinstance(own, Name) for word in turn.answer.words_in(own.start, own.end)]
    mentions += [(own.start, own.stem) for own in dict.fromkeys(words)]
    for _, term in sorted(mentions, key=lambda own: abs(own[0] - place[0]))[:_MAX_HOLDERS]:
        holders = [*turn.passages.holding(term), *turn.passages.holding(as_name(term))] if term else []
        holders = [own for own in holders if not own.is_argument and evidence[own.owner].is_retrieved]
        # A term that two records of one result have picks out neither.
        if 0 < len(holders) <= _MAX_HOLDERS and len({own.owner for own in holders}) == len(holders):
            held = (Placed(own.owner, each, False) for own in holders for each in _record(own.passage) if each.sizes)
            if measures := [own for own in held if len(_column(turn, own)) > 1]:
                return measures
    return []


def _record(passage: Passage) -> list[Passage]:
    return passage.fellows[:40] if passage.column else [passage]


def _column(turn: LinkedTurn, placed: Placed) -> list[Passage]:
    own = placed.passage
    alike = (each for each in turn.passages.in_order(placed.owner) if each.column == own.column)
    return [
        each
        for each in alike
        if len(each.sizes) == len(own.sizes) and (each is own or each.record is not own.record or not own.column)
    ]


def _leader(turn: LinkedTurn, placed: Placed, way: int) -> Placed | None:
    """The record that beats this one in each of the passage's numbers."""
    column, sizes = _column(turn, placed), placed.passage.sizes
    bests = [column[at] for at in (way * np.array([own.sizes for own in column])).argmax(0)]
    is_beaten = all(way * best.sizes[at] > way * sizes[at] for at, best in enumerate(bests))
    return Placed(placed.owner, bests[0], False) if is_beaten else None
