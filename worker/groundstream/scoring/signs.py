"""What the claim heads are told of each word beside its observation: the checks' doubts, and its part in its clause."""

import re
from functools import lru_cache

import numpy as np

from groundstream.answer.acts import Act
from groundstream.readers.base import Floats
from groundstream.review import Review
from groundstream.text.memo import by_word
from groundstream.text.words import content_stems, is_content, stem_set

# The last function word before a word says whether it adds a circumstance, names a thing or is part of the talk.
_LEADS = {
    "after_preposition": stem_set("with in at on from over by for of via under near including along because due"),
    "after_indefinite": stem_set("a an"),
    "after_definite": stem_set("the this that these your their its his her"),
    "after_auxiliary": stem_set("is are was were be been has have had i've"),
    "after_subject": stem_set("to can will would could should may i you we"),
}
# From one of these to the end of its sentence, an agent advises or guesses.
_MODALS = stem_set("would could should might may i'd you'd probably likely perhaps maybe worth recommend suggest")
_ORDER = re.compile(
    r"(?i:(?:so |then |just |otherwise,? )?(?:remember|keep|check|try|use|consider|choose|pick|make|avoid|run|rerun|ask"
    r"|call|contact|either|be|bring|say|see|note|plan|allow|expect|watch|start|take))(?= [a-z`])"
)
_ENDINGS = ("ly", "ed", "ing", "s")
_LEAD_OF = {word: number for number, words in enumerate(_LEADS.values()) for word in words}
SHAPES = (*_LEADS, *(f"ends_in_{own}" for own in _ENDINGS), "supposed", "opening", "said_before")
# `I could not cancel it` is no statement, and is what these doubt.
_ALSO_IN_TALK = ("denied_deed", "found_in_nothing", "misreported_search")
_EARLIER_ANSWERS = 6


def signs_of(review: Review) -> dict[str, Floats]:
    """Each of `SHAPES`, the strength of each kind of doubt that was raised, and `cited` where a doubt has a fact."""
    answer, signs = review.turn.answer, _shapes(review)
    for doubt in review.doubts:
        words = answer.word_range(doubt.start, doubt.end)
        if words and (review.turn.acts[words.start] is Act.STATEMENT or doubt.kind in _ALSO_IN_TALK):
            for name in (doubt.kind, *["cited"] * bool(doubt.fact)):
                own = signs.setdefault(name, np.zeros(len(answer.words), np.float32))[words.start : words.stop]
                np.maximum(own, doubt.strength, out=own)
    return signs


def _shapes(review: Review) -> dict[str, Floats]:
    words, history = review.turn.answer.words, review.turn.exhibit.turn.history
    earlier = [
        _words_of(own.text[:4000]) for own in history[-4 * _EARLIER_ANSWERS :] if own.role == "assistant" and own.text
    ]
    said = set(review.turn.answer.stems).intersection(frozenset[str]().union(*earlier[-_EARLIER_ANSWERS:]))
    marked, sentence, lead, width = [], -1, None, len(SHAPES)
    text, is_supposed = review.turn.answer.text, False
    for at, word in enumerate(words):
        if word.sentence != sentence:
            sentence, lead, is_supposed = word.sentence, None, bool(_ORDER.match(text, word.start))
            marked.append(at * width + width - 2)
        elif word.clause != words[at - 1].clause:
            is_supposed = is_supposed or bool(_ORDER.match(text, word.start))
        is_supposed = is_supposed or word.stem in _MODALS
        marked += [at * width + width - 3] if is_supposed else ()
        if not is_content(word.text):
            lead = _LEAD_OF.get(word.stem)
            continue
        marked += [at * width + own for own in (lead, _ending(word.text)) if own is not None]
        marked += [at * width + width - 1] if word.stem in said else ()
    table = np.zeros(len(words) * width, dtype=np.float32)
    table[marked] = 1
    return dict(zip(SHAPES, table.reshape(-1, width).T, strict=True))


@by_word
def _ending(word: str) -> int | None:
    return next((len(_LEADS) + number for number, own in enumerate(_ENDINGS) if word.endswith(own)), None)


@lru_cache(maxsize=256)
def _words_of(text: str) -> frozenset[str]:
    return frozenset(content_stems(text))
