"""Seeded rewrites that keep an answer and change its evidence, so that one claim becomes wrong.

The same sentence then stands on both sides of a fit, and only reading can tell the two apart.
"""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from groundstream.answer.reports import DEED, SUCCESS, has_denial
from groundstream.answer.structure import Word
from groundstream.events import SpanType
from groundstream.evidence.endings import only_looks, outcome_of, tool_words
from groundstream.fitting.examples import Example
from groundstream.fitting.material import Material
from groundstream.fitting.scenarios import failure
from groundstream.text.opposites import OPPOSITES
from groundstream.text.sentences import Range
from groundstream.text.states import STATE_SETS
from groundstream.text.words import WORD, is_content, stem
from groundstream.transcripts import LabelledSpan, Message, Turn

_WRONG: SpanType = "tool_output_contradiction"
_MAX_HOLDERS = 8
# A run of text that holds no quote, bracket or other mark of a format, so that taking it out leaves JSON whole.
_SEGMENT = re.compile(r"""(?<!\\)(?:[^\\"'{}\[\]:,;.\n]|\.(?=\w))+""")


def remove_fact(material: Material, rng: random.Random) -> Example | None:
    """Take out of the evidence what one phrase of the answer rests on."""
    if not (telling := [word for word in _telling(material) if word.text.isalpha()]):
        return None
    first = rng.choice(telling)
    phrase = [word for word in telling if word.clause == first.clause and 0 <= word.start - first.start < 30]
    gone, keeps_opening = {word.stem for word in phrase}, rng.random() < 0.6

    def without(segment: re.Match[str]) -> str:
        at = next((word.start() for word in WORD.finditer(segment[0]) if stem(word[0]) in gone), None)
        return segment[0] if at is None else segment[0][: at * keeps_opening].rstrip()

    return _edited(material, lambda text: _SEGMENT.sub(without, text), (first.start, phrase[-1].end), "overgeneration")


def change_fact(material: Material, rng: random.Random) -> Example | None:
    """Give a name, a number or a state another value wherever the evidence has it."""
    words = _telling(material)
    states = [word for word in material.stated_words if word.stem in material.returned and _other_states(word)]
    if not (words := states if states and rng.random() < 0.6 else [word for word in words if not word.text.islower()]):
        return None
    word = rng.choice(words)
    if word.text[0].isdecimal():
        others = [f"{int(word.text[0]) % 9 + 1}{word.text[1:]}"]
    else:
        others = _other_states(word) or material.donors.names(material.example, rng)
    if not (others := [own for own in others if stem(own) not in material.known]):
        return None
    other, pattern = rng.choice(others), re.compile(rf"(?<![^\W_]){re.escape(word.text)}(?![^\W_])", re.IGNORECASE)

    def respelled(found: re.Match[str]) -> str:
        return other.lower() if found[0].islower() else other.upper() if found[0].isupper() else other.title()

    return _edited(material, lambda text: pattern.sub(respelled, text), (word.start, word.end), _WRONG)


def move_fact(material: Material, rng: random.Random) -> Example | None:
    """Exchange a stated field with the same field of another record, where the claim says which record it means."""
    scopes, holders = material.review.scopes, material.review.values.holders
    ledger, choices = scopes.ledger, []
    single = {own: min(held) for own in scopes.values[:60] if len(held := holders.get(own.start, ())) == 1}
    for value, at in single.items():
        start, end = scopes.sentence((value.start, value.end))
        beside = (own for other, own in single.items() if start <= other.start < end and own != at)
        is_bound = ledger.parents[at] >= 0 and any(ledger.parents[own] == ledger.parents[at] for own in beside)
        if is_bound and ledger.is_retrieved[at] and ledger.is_single[at]:
            peers = (ledger.columns == ledger.columns[at]).nonzero()[0][:20]
            choices += [(value, at, int(peer)) for peer in peers if ledger.parents[peer] != ledger.parents[at]]
    if not choices:
        return None
    value, *places = rng.choice(choices)
    one, other = (str(ledger.fields[at].fact.value) for at in places)
    if min(len(one), len(other)) < 2 or one in other or other in one or not ledger.fields[places[1]].values:
        return None
    pattern = re.compile(rf"(?<![\w.])(?:{re.escape(one)}|{re.escape(other)})(?!\.?\w)")
    swap = {one: other, other: one}
    return _edited(material, lambda text: pattern.sub(lambda own: swap[own[0]], text), (value.start, value.end), _WRONG)


def fail_call(material: Material, rng: random.Random) -> Example | None:
    """Make the calls fail that did what the answer reports as done."""
    if not (deed := _deed(material, rng)):
        return None
    error = failure(rng)
    history = [replace(own, text=error) if _answers(own, deed[0]) else own for own in material.example.turn.history]
    return _after(material, history, deed[1], _WRONG)


def drop_call(material: Material, rng: random.Random) -> Example | None:
    """Take out the calls that did what the answer reports as done. The request for it stays."""
    if not (deed := _deed(material, rng)):
        return None
    history = [own for own in material.example.turn.history if not _answers(own, deed[0])]
    return _after(material, history, deed[1], "overgeneration") if any(own.role == "tool" for own in history) else None


def _deed(material: Material, rng: random.Random) -> tuple[str, Range] | None:
    """A tool that changed something, and the words that say so."""
    ledger, answer = material.review.scopes.ledger, material.answer
    acted = {
        piece.call.name: owner
        for owner, piece in enumerate(ledger.evidence)
        if piece.call and not only_looks(ledger, owner) and outcome_of(ledger, owner).state != "failed"
    }
    choices = []
    for claim in (*DEED.finditer(answer.text), *SUCCESS.finditer(answer.text)):
        clause = material.review.scopes.clause(claim.span())
        said = answer.words_in(*clause)
        if not said or not material.is_stated(claim.span()) or has_denial(said):
            continue
        named = [name for name, owner in acted.items() if set(tool_words(ledger, owner)) & {own.stem for own in said}]
        is_plain = len(acted) == 1 and "success" in claim[0]
        if len(named := list(acted) if is_plain else named) == 1 and len(tool_words(ledger, acted[named[0]])) > 1:
            choices.append((named[0], claim.span()))
    return rng.choice(choices) if choices else None


def _answers(message: Message, tool: str) -> bool:
    return message.role == "tool" and message.call is not None and message.call.name == tool


def _telling(material: Material) -> list[Word]:
    """Stated words that few fields hold and few answers use, so that the claim cannot do without those fields."""
    ledger = material.review.scopes.ledger
    keys = set[str]().union(*(sheet.key_words for sheet in ledger.sheets))
    keys.update(word for owner in range(len(ledger.evidence)) for word in tool_words(ledger, owner))
    wanted = {word.stem for word in material.stated_words} & material.returned - keys - material.donors.common
    counts = {own: 0 for own in wanted if len(own) > 2}
    for field in ledger.fields:
        for own in counts.keys() & field.stems:
            counts[own] += 1
    return [
        word for word in material.stated_words if 0 < counts.get(word.stem, 0) <= _MAX_HOLDERS and is_content(word.text)
    ]


def _other_states(word: Word) -> list[str]:
    if not word.text.isalpha() or word.text.lower() in ("no", "first", "last", "right", "left"):
        return []
    others = {
        name for states in STATE_SETS if word.stem in states for name in states.values() if name != states[word.stem]
    }
    return [OPPOSITES[word.text.lower()]] if word.text.lower() in OPPOSITES else sorted(others)


def _edited(material: Material, edit: Callable[[str], str], place: Range, kind: SpanType) -> Example | None:
    def changed(message: Message) -> Message:
        call = message.call and replace(message.call, arguments=edit(message.call.arguments))
        return message if message.role == "assistant" else replace(message, text=edit(message.text), call=call)

    history = material.example.turn.history
    new = tuple(map(changed, history))
    return _after(material, new, place, kind) if new != history else None


def _after(material: Material, history: Sequence[Message], place: Range, kind: SpanType) -> Example:
    turn = material.example.turn
    conversation = replace(turn.transcript.conversation, messages=(*history, turn.message))
    changed = Turn(replace(turn.transcript, conversation=conversation), len(history))
    return replace(material.example, turn=changed, hallucinated=True, spans=(LabelledSpan(*place, kind),))
