"""Move sentences about, so that a sentence's position says nothing about its truth."""

import random
from dataclasses import replace

from groundstream.answer.structure import Answer
from groundstream.fitting.examples import Example
from groundstream.transcripts import LabelledSpan


def insert_sentence(answer: str, sentence: str, rng: random.Random, may_end: bool = True) -> tuple[str, int, int]:
    """The answer with the sentence at a random sentence boundary, and where it stands."""
    found = Answer(answer).sentences
    places = [s.end for s in found[:-1] if answer[s.end - 1] in ".!"] + [len(answer.rstrip())] * may_end
    place = rng.choice(places or [0])
    if not place:
        return f"{sentence} {answer}", 0, len(sentence)
    joint = " " if answer[place - 1] in ".!?" and not (place >= found[-1].end and found[-1].is_item) else "\n\n"
    start = place + len(joint)
    return answer[:place] + joint + sentence + answer[place:], start, start + len(sentence)


def with_claim_moved(example: Example, seed: int) -> Example:
    """Half of the unsupported sentences that end an answer move inside it."""
    answer, rng = example.turn.answer, example.random("move", seed)
    if len(example.spans) != 1 or example.spans[0].type != "overgeneration" or rng.random() < 0.5:
        return example
    span = example.spans[0]
    rest, claim = answer[: span.start].rstrip(), answer[span.start : span.end].strip()
    if answer[span.end :].strip() or not rest or not claim[:1].isupper() or not claim.endswith("."):
        return example
    moved, start, end = insert_sentence(rest, claim, rng, may_end=False)
    return replace(example, turn=example.turn.answering(moved), spans=(LabelledSpan(start, end, span.type),))
