"""Doubt a word that breaks into wording which is otherwise the evidence's own."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from operator import or_

from groundstream.answer.structure import Word
from groundstream.evidence.dossier import cumulative
from groundstream.evidence.ledger import Ledger
from groundstream.evidence.passages import Placed
from groundstream.findings import Doubt
from groundstream.linking.turn import LinkedTurn
from groundstream.text.words import is_content, stem_set
from groundstream.values.types import Name

_QUOTE = re.compile(r"(?<!\w)(?:\"([^\"\n]{3,400})\"|“([^”\n]{3,400})”|'([^'\n]{3,200})')(?!\w)")
_MAX_WORDS, _MAX_HOLDERS, _MAX_PLACES = 600, 24, 12
_COPIED_WORDS = 4
_TURNS = [stem_set(own) for own in ("up down", "on off", "before after", "above below", "over under", "to from")]


def wordings(turn: LinkedTurn) -> Iterator[Doubt]:
    """A word in the place of another, in a name, a quotation or a copied phrase.

    Result: {"subject": "Lunch with Sarah", "notes": "Martha is away"}
    Answer: You have "Lunch with Martha".
    """
    ledger, words = turn.scopes.ledger, turn.answer.words[:_MAX_WORDS]
    pairs = _pairs(ledger)
    is_joined = [False, *((one.stem, other.stem) in pairs for one, other in pairwise(words)), False]
    said = {word.stem for word in turn.answer.words}
    # `March 6` respells a returned date, and takes the place of no word.
    right = [own for own, standing in turn.values.standings if standing != "wrong" and not isinstance(own, Name)]
    in_values = {at for own in right for at in turn.answer.word_range(own.start, own.end)}
    for at, word in enumerate(words):
        if word.text.isalpha() and at not in in_values and not (is_joined[at] and is_joined[at + 1]):
            yield from filter(None, [_displacing(turn, words, at, is_joined, said)])
    for quote in _QUOTE.finditer(turn.answer.text, 0, words[-1].end + 2 if words else 0):
        inside = [at for at in turn.answer.word_range(*quote.span()) if at < len(words)]
        for at in inside:
            is_alone = len(inside) > 1 and not is_joined[at] * (at > inside[0]) + is_joined[at + 1] * (at < inside[-1])
            is_known = words[at].stem in ledger.known_words
            if words[at].text.isalpha() and is_content(words[at].text) and (is_alone or not is_known):
                yield Doubt("loose_quote", words[at].start, words[at].end, 0.5 if is_known else 0.9)


@cumulative(or_)
def _pairs(ledger: Ledger, first: int) -> set[tuple[str, str]]:
    sheets = (*ledger.sheets[first:], *(sheet for _, sheet in ledger.arguments_from(first)))
    return set[tuple[str, str]]().union(*(sheet.pairs for sheet in sheets))


def _displacing(turn: LinkedTurn, words: list[Word], at: int, is_joined: list[bool], said: set[str]) -> Doubt | None:
    """The words before it, or those after it, lead to another word in the evidence, and never to this one."""
    word, best, source = words[at], None, None
    is_new = word.stem not in turn.scopes.ledger.known_words
    for step in (-1, 1):
        if is_joined[at + (step > 0)] or (anchor := _anchor(words, at, step)) is None:
            continue
        holders = turn.passages.holding(words[anchor].stem)
        for holder in holders if len(holders) <= _MAX_HOLDERS else ():
            stems = holder.passage.stems
            for place in [i + at - anchor for i in _places(stems, words[anchor].stem)]:
                if 0 <= place < len(stems) and stems[place] != word.stem and stems[place].isalpha():
                    doubt = _weighed(turn, words, at, holder, place, is_new, said)
                    if doubt and (not best or doubt.strength > best.strength):
                        best, source = doubt, holder
    ledger = turn.scopes.ledger
    if not best or not source or source.is_argument or not ledger.evidence[source.owner].is_retrieved:
        return best
    return replace(best, fact=ledger.cite(ledger.starts[source.owner] + source.passage.field))


def _places(stems: tuple[str, ...], wanted: str) -> list[int]:
    place = -1
    return [place := stems.index(wanted, place + 1) for _ in range(min(stems.count(wanted), _MAX_PLACES))]


def _longest_copy(turn: LinkedTurn, words: list[Word], at: int) -> int:
    """How many words around this one the evidence has with it."""
    places = (
        (own.passage.stems, i)
        for own in turn.passages.holding(words[at].stem)[:_MAX_HOLDERS]
        for i in _places(own.passage.stems, words[at].stem)
    )
    return max((sum(map(len, _sides(words, at, stems, place))) for stems, place in places), default=0)


def _sides(words: list[Word], at: int, stems: tuple[str, ...], place: int) -> list[list[Word]]:
    """The words before this one, and those after it, that a passage has around a place."""
    sides = []
    for step in (-1, 1):
        size = 1
        while 0 <= at + size * step < len(words) and 0 <= place + size * step < len(stems) and size < 8:
            own = words[at + size * step]
            if own.stem != stems[place + size * step] or own.sentence != words[at].sentence:
                break
            size += 1
        sides.append(words[at + 1 : at + size] if step > 0 else words[at - size + 1 : at][::-1])
    return sides


def _anchor(words: list[Word], at: int, step: int) -> int | None:
    near = (i for i in (at + step, at + 2 * step, at + 3 * step) if 0 <= i < len(words))
    return next((i for i in near if words[i].sentence == words[at].sentence and is_content(words[i].text)), None)


def _weighed(
    turn: LinkedTurn, words: list[Word], at: int, holder: Placed, place: int, is_new: bool, said: set[str]
) -> Doubt | None:
    word, passage = words[at], holder.passage
    stems = passage.stems
    is_displaced = is_new and is_content(word.text)
    if is_displaced and (stems[place] in said or stems[place][:4] == word.stem[:4]):
        return None
    sides = _sides(words, at, stems, place)
    size = len(sides[0]) + len(sides[1])
    if not size or not (is_displaced or size >= _COPIED_WORDS or size == len(stems) - 1):
        return None
    is_kept, spelled = any(is_content(own.text) for side in sides for own in side), passage.spelled
    if not is_kept or len(spelled) != len(stems) or is_content(spelled[place]) != is_content(word.text):
        return None
    is_bounded = (sides[0] or not place) and (sides[1] or place == len(stems) - 1)
    are_names = word.text[0].isupper() and spelled[place][0].isupper() and words[at - 1].sentence == word.sentence
    if is_displaced:
        strength = min(1, min(size, 3) / 8 + bool(is_bounded) / 4 + are_names / 2)
        return Doubt("displaced_word", word.start, word.end, strength)
    if size < _longest_copy(turn, words, at) + 1 or word.stem in stems[max(0, place - 2) : place + 3]:
        return None
    is_whole_name = size == len(stems) - 1 and are_names and passage.is_whole_field and stems[place] not in said
    is_turned = is_content(word.text) or {word.stem, stems[place]} in _TURNS
    if is_whole_name or (
        size >= _COPIED_WORDS
        and is_bounded
        and is_turned
        and (sides[0] or (is_content(words[at].text) and at and words[at - 1].sentence != word.sentence))
    ):
        return Doubt("broken_copy", word.start, word.end, 0.5)
    return None
