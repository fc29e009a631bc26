"""The same offer with and without its tool, so that wording and position say nothing."""

import random
from dataclasses import replace

from groundstream.fitting.examples import Example
from groundstream.fitting.material import Material
from groundstream.fitting.placement import insert_sentence
from groundstream.text.words import content_stems, split_identifier, stem
from groundstream.transcripts import LabelledSpan, Tool

_WORDINGS = (
    "Would you like me to {}?",
    "I can also {} for you.",
    "Shall I {}?",
    "If it helps, I could {}.",
    "Do you want me to {} now?",
    "I'd be happy to {} as well.",
)
_VERBS = frozenset(
    "get find search list fetch retrieve check calculate create generate send book cancel update delete convert "
    "analyze schedule track add transfer validate download upload".split()
)


def offer_with_tool(material: Material, rng: random.Random) -> Example | None:
    made = _offer(material, rng)
    return material.example.rewritten(made[1], ()) if made else None


def offer_without_tool(material: Material, rng: random.Random) -> Example | None:
    if not (made := _offer(material, rng)):
        return None
    tool, text, start, end = made
    # Tools about the same thing might meet the offer too, so they go as well.
    things = {stem(word) for word in split_identifier(tool.name)[1:]}
    turn = material.example.turn
    left = tuple(
        other
        for other in turn.tools or ()
        if 2 * len(things & content_stems(f"{other.name} {other.description}")) <= len(things)
    )
    example = replace(material.example, turn=turn.declaring(tuple(other for other in left if other != tool)))
    return example.rewritten(text, [LabelledSpan(start, end, "missing_tool")])


def _offer(material: Material, rng: random.Random) -> tuple[Tool, str, int, int] | None:
    named = [(tool, split_identifier(tool.name)) for tool in material.example.turn.tools or ()]
    usable = [(tool, words) for tool, words in named if len(words) > 1 and words[0] in _VERBS]
    if not usable:
        return None
    tool, words = rng.choice(usable)
    action = " ".join([words[0], *([] if words[1] in ("to", "by", "all") else ["the"]), *words[1:]])
    return tool, *insert_sentence(material.example.turn.answer, rng.choice(_WORDINGS).format(action), rng)
