"""Doubt what the evidence has, but beside other things than the answer puts it with."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from operator import mul

from groundstream.answer.structure import Word
from groundstream.evidence.passages import Passage, Placed, Term, as_name, term_of
from groundstream.facts import Fact
from groundstream.findings import Doubt
from groundstream.linking.turn import LinkedTurn
from groundstream.text.sentences import Range
from groundstream.text.words import is_content, stem
from groundstream.values.types import Name, Number

_MAX_MENTIONS, _MAX_HOLDERS, _MAX_RIVALS = 120, 24, 60
_SHORT_WORDS, _ID_WORDS, _RECORD_ITEMS = 4, 6, 8
_NAME_LABEL = re.compile(r"\W*(?:\w+ ){0,3}(?:name|title|id)\**:", re.IGNORECASE)
# How much a term says of which record is meant, by where it stands and by what it is.
_IN_CLAUSE, _IN_SENTENCE, _ABOVE, _PLAIN_WORD = 1.0, 0.6, 0.8, 0.35
_IN_RECORD, _IN_CALL, _IN_TEXT = 0.85, 0.7, 0.35
_CAME_ALONG, _LOSS, _LOOSE = 0.1, 1.5, 0.4
_LEAST_MARGIN = 0.2


@dataclass(slots=True)
class _Mention:
    term: Term
    start: int
    end: int
    is_name: bool
    clause: int
    is_verb: bool = False


# For a term, the passages of the records and calls that have it, each with its column.
_Beside = Callable[[Term], list[tuple[Placed, object]]]


def mixups(turn: LinkedTurn) -> Iterator[Doubt]:
    """A value or a name from a passage that fits the rest of its sentence less well than a parallel one does.

    Result: Ada Voss: desk 14\\nBo Lind: desk 31
    Answer: Desk 14 is for Bo Lind.
    """
    if not turn.passages.is_whole:
        return
    answer, room = turn.answer, _MAX_MENTIONS
    mentions, beside = _Mentions(turn), cache(partial(_beside, turn))
    for number, sentence in enumerate(answer.sentences):
        own = mentions.within((sentence.start, sentence.end))
        above = [mentions.within(line) for line in sentence.outline[:3] if sentence.is_item]
        if first := _naming_item(turn, number):
            above.insert(0, mentions.within(first))
        above = [line for line in above if any(own.is_name for own in line)]
        if sentence.is_item and sentence.start > sentence.line[0]:
            above.insert(0, mentions.within((sentence.line[0], sentence.start)))
        for mention in own[:room]:
            if doubt := _refused(turn, mention) or _outdone(turn, mention, own, above, beside):
                yield doubt
        room = max(0, room - len(own))


def _naming_item(turn: LinkedTurn, number: int) -> Range | None:
    """In a list of `Label: value` items, the nearest earlier one with a name for its label says what all are about."""
    sentences, text = turn.answer.sentences, turn.answer.text
    own = sentences[number]
    for earlier in reversed(sentences[max(0, number - _RECORD_ITEMS) : number] if own.is_item else []):
        if earlier.outline != own.outline or not earlier.is_item:
            break
        if named := _NAME_LABEL.match(text, earlier.start, earlier.end):
            return None if _NAME_LABEL.match(text, own.start, own.end) else (named.end(), earlier.end)
    return None


class _Mentions:
    """The values and words of the answer that the evidence has too."""

    def __init__(self, turn: LinkedTurn) -> None:
        self._turn, self._found = turn, dict[Range, list[_Mention]]()

    def within(self, place: Range) -> list[_Mention]:
        if place not in self._found:
            scopes, holding = self._turn.scopes, self._turn.passages.holding
            values = [own for own in scopes.values_in(place) if not isinstance(own, Name)]
            found = [
                _Mention(term, own.start, own.end, True, scopes.word_at((own.start, own.end)).clause)
                for own in values
                if (term := term_of(own)) and not (isinstance(own, Number) and own.is_spelled)
                if self._turn.values.operations.get(own.start) not in ("count", "equation")
            ]
            found += [
                _Mention(
                    own.stem,
                    own.start,
                    own.end,
                    self._is_name(own),
                    own.clause,
                    own.text.endswith(("ed", "ing", "sent")),
                )
                for own in scopes.answer.words_in(*place)
                if own.text.isalpha() and is_content(own.text)
                if not any(value.start <= own.start < value.end for value in values)
            ]
            self._found[place] = [own for own in found if holding(own.term) or holding(as_name(own.term))]
        return self._found[place]

    def _is_name(self, word: Word) -> bool:
        """A capital that opens a sentence or a label names something only if it names a record or fills a field."""
        passages, answer = self._turn.passages, self._turn.answer
        if not word.text[0].isupper():
            return self._picks_a_record(word)
        opens = not answer.words_in(answer.sentences[word.sentence].start, word.start)
        if not opens and not answer.text[word.end : word.end + 3].lstrip("*").startswith(":"):
            return True
        holders = (own.passage for own in passages.holding(word.stem)[:_MAX_HOLDERS])
        return bool(passages.holding(as_name(word.stem))) or any(map(_is_short, holders))

    def _picks_a_record(self, word: Word) -> bool:
        """`nursery` does, where one record of a list opens with `sensor.nursery` and nothing else has the word."""
        holders = [own.passage for own in self._turn.passages.holding(word.stem) if not own.is_argument]
        if len(holders) != 1 or not (own := holders[0]).is_whole_field or len(own.stems) > _ID_WORDS:
            return False
        return isinstance(own.column, tuple) and None in own.column and own is own.fellows[0] and len(own.fellows) > 1


def _is_short(passage: Passage) -> bool:
    return len(passage.stems) <= (_SHORT_WORDS if passage.is_whole_field else 1)


def _is_row_id(passage: Passage) -> bool:
    return bool(passage.sizes) and isinstance(passage.column, tuple) and passage.column[-1:] == ("id",)


def _refused(turn: LinkedTurn, mention: _Mention) -> Doubt | None:
    """Only a call that failed has the value, and the same tool then took another."""
    holders, evidence = turn.passages.holding(mention.term), turn.scopes.ledger.evidence
    if isinstance(mention.term, str) or not holders or not all(own.is_argument for own in holders):
        return None
    if any(turn.retriever.outcome(own.owner).state != "failed" for own in holders):
        return None
    tried = {own.name for holder in holders if (own := evidence[holder.owner].call)}
    retried = (own for own in turn.outcomes if (call := evidence[own.owner].call) and call.name in tried)
    is_replaced = any(own.state != "failed" for own in retried)
    return Doubt("refused_value", mention.start, mention.end, 0.75) if is_replaced else None


def _outdone(
    turn: LinkedTurn, mention: _Mention, sentence: list[_Mention], above: list[list[_Mention]], beside: _Beside
) -> Doubt | None:
    passages = turn.passages
    holders = passages.holding(mention.term)
    if not 0 < len(holders) <= _MAX_HOLDERS or passages.holding(as_name(mention.term)):
        return None
    # An amount equals an id only by chance.
    if "." in turn.answer.text[mention.start : mention.end] and all(_is_row_id(own.passage) for own in holders):
        return None
    is_word = isinstance(mention.term, str)
    is_value = all(_is_short(own.passage) or own.is_argument for own in holders) and not mention.is_verb
    is_value = is_value and f"key:{mention.term[:6]}" not in turn.scopes.ledger.labels
    is_tiny = isinstance(mention.term, tuple) and mention.term[0] is Number and mention.end - mention.start == 1
    if is_tiny and not all(_is_short(own.passage) for own in holders):
        return None
    # The plain words of a command line are no record's values.
    is_value = is_value and not all(own.is_argument and not _is_short(own.passage) for own in holders)
    if is_word and not (mention.is_name or is_value):
        return None
    weights = _context(mention, sentence, above)
    fits = {own: _fits(turn, own, weights) for own in holders}
    holder = max(holders, key=lambda own: sum(fits[own]))
    missed = [
        term for (term, weight), fit in zip(weights.items(), fits[holder], strict=True) if fit < _IN_CALL * weight
    ]
    if not missed:
        return None
    said, columns = {own.term for own in sentence}, {_column(turn, own) for own in holders} - {None}
    rivals = {
        own.passage: own
        for term in missed
        for own, column in beside(term)
        if column in columns and mention.term not in own.passage.terms
    }
    rival, margin = None, _LEAST_MARGIN
    for own in list(rivals.values())[-_MAX_RIVALS:]:
        # The holder that fits best rules most rivals out by itself.
        found = _margins(turn, own, {holder: fits[holder]} | fits, weights)
        if (first := next(found)) >= margin and _fills_the_place(mention, holder.passage, own.passage, said):
            least = min([first, *found])
            rival, margin = (own, least) if least > margin or (least == margin and not rival) else (rival, margin)
    if rival is None:
        return None
    # In running text, a name is the rival's counterpart only if the same word leads up to both.
    before = [word.stem for word in turn.answer.words_in(max(0, mention.start - 40), mention.start)[-2:]]
    is_placed = (
        not is_word
        or _is_short(rival.passage)
        or any(own in rival.passage.stems[:-1] and own in holder.passage.stems for own in before if own != "the")
    )
    kind = "other_records_word" if is_word else "other_records_value"
    return Doubt(
        kind,
        mention.start,
        mention.end,
        min(margin, 1.5) / 2 * (1 if is_placed else _LOOSE),
        _cited(turn, rival),
    )


def _margins(
    turn: LinkedTurn, rival: Placed, holders: Mapping[Placed, list[float]], weights: Mapping[Term, float]
) -> Iterator[float]:
    """By how much it fits better than each of the holders, which are given with their fits."""
    other, fits = rival.passage, _fits(turn, rival, weights)
    for holder, held in holders.items():
        one = holder.passage
        is_alike = _column(turn, holder) == _column(turn, rival) and _shape(one) == _shape(other)
        is_alike = is_alike and (_is_short(one) or any(isinstance(term, tuple) for term in one.terms))
        gained = lost = 0.0
        for term, fit, own in zip(weights, fits, held, strict=True):
            if fit > own:
                gained += fit - own
            elif fit < own:
                # Between passages of one shape, what else the holder says may have come along with the mention.
                lost += (own - fit) * (_CAME_ALONG if is_alike and term in one.terms else 1)
        # Two sentences of one text are often about the same thing.
        is_loose = not is_alike and not (_is_short(other) or (other.column and other.record is not one.record))
        yield (gained - _LOSS * lost) * (_LOOSE if is_loose else 1)


def _shape(passage: Passage) -> tuple[object, ...]:
    kinds = {term[0] for term in passage.terms if isinstance(term, tuple)}
    opening = passage.stems[0] if passage.stems and passage.stems[0].isalpha() and not _is_short(passage) else ""
    return kinds, opening


def _context(mention: _Mention, sentence: list[_Mention], above: list[list[_Mention]]) -> dict[Term, float]:
    weights: dict[Term, float] = {}
    rings = [(own, _ABOVE * 0.7**depth) for depth, line in enumerate(above) for own in line]
    rings += [(own, _IN_CLAUSE if own.clause == mention.clause else _IN_SENTENCE) for own in sentence]
    for own, nearness in rings:
        is_small = isinstance(own.term, tuple) and own.term[0] is Number and own.term[1] in range(4)
        weight = nearness * (1 if own.is_name and not is_small else _PLAIN_WORD * nearness)
        weights[own.term] = max(weights.get(own.term, 0), weight)
    weights.pop(mention.term, None)
    return weights


def _fits(turn: LinkedTurn, placed: Placed, weights: Mapping[Term, float]) -> list[float]:
    """Each term's weight, by how close it stands. A call that lists several records says nothing of any one."""
    owner, passage, is_argument = placed
    own, other = turn.passages.of(owner, is_argument), turn.passages.of(owner, not is_argument)
    terms, record, text = passage.terms, passage.record, passage.whole_text
    closeness = [
        (1.0 if term in terms else _IN_TEXT if term in text else _IN_RECORD)
        if term in record
        else _IN_CALL * (term in other and term not in own and as_name(term) not in own)
        for term in weights
    ]
    return list(map(mul, weights.values(), closeness))


def _beside(turn: LinkedTurn, term: Term) -> list[tuple[Placed, object]]:
    holders = [*turn.passages.holding(term), *turn.passages.holding(as_name(term))]
    around = (turn.passages.around(holder) for holder in (holders if len(holders) <= _MAX_HOLDERS else ()))
    return [(own, _column(turn, own)) for passages in around for own in passages]


def _column(turn: LinkedTurn, placed: Placed) -> object:
    piece = turn.scopes.ledger.evidence[placed.owner]
    if placed.is_argument:
        return placed.passage.column
    return (piece.call and piece.call.name, placed.passage.column) if piece.is_retrieved else None


def _fills_the_place(mention: _Mention, holder: Passage, rival: Passage, said: set[Term]) -> bool:
    """The rival has something of the same kind, which the sentence leaves out."""
    unsaid = rival.terms - said
    if isinstance(mention.term, tuple):
        return any(isinstance(own, tuple) and own[0] is mention.term[0] for own in unsaid)
    if _is_short(rival):
        # `Hana` states `Hana Weiss`, but a surname that both have states neither.
        is_stated = not (rival.terms & said) <= holder.terms
        return bool(unsaid) and ((mention.is_name and not is_stated) or unsaid == rival.terms)
    names = (own for own in rival.spelled if own[0].isupper())
    return mention.is_name and any(stem(own) in unsaid for own in names)


def _cited(turn: LinkedTurn, placed: Placed) -> Fact | None:
    ledger, passage = turn.scopes.ledger, placed.passage
    if placed.is_argument:
        return None
    at = ledger.starts[placed.owner] + passage.field
    return ledger.cite(at) if passage.is_whole_field else ledger.cite_line(at, passage.text)
