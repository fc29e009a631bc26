"""The claims that an encoder is tuned on, and how often each is drawn."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from groundstream.evidence.cache import ContextCache
from groundstream.evidence.pieces import gather
from groundstream.fitting.plan import Plan
from groundstream.fitting.rows import Row
from groundstream.readers.hints import Claim, ClaimMaker
from groundstream.readers.observation import Flags
from groundstream.scoring.scores import MISSING_TOOL

_HEAVIEST_ROW = 1.5
# A wrong claim teaches more than a right one, unless code made it and a check found it already.
_WRONG, _REWRITTEN, _REWRITTEN_AND_FOUND = 1.5, 1.0, 0.35
_WITH_NO_SUSPECT_WORD = 0.06


@dataclass(frozen=True)
class Lesson:
    claim: Claim
    # [word, span type], and the words that have a label.
    labels: Flags
    is_taught: Flags
    weight: float
    fold: int


def lessons_of(rows: Iterable[Row], maker: ClaimMaker, plan: Plan) -> Iterator[Lesson]:
    """A corrupted answer repeats most of its original, so each group gives a sentence once for each reading of it."""
    cache, given = ContextCache(), set()
    for row in (row for row in rows if row.has_word_labels):
        example = row.example
        (exhibit,) = gather([example.turn], cache)
        is_taught = row.seen.is_checked & ~row.labels[:, MISSING_TOOL]
        for claim in maker.claims(exhibit, row.seen, only_suspects=False):
            labels = row.labels[claim.words, :MISSING_TOOL]
            key = (example.group, claim.text, labels.tobytes(), row.seen.is_novel[claim.words].tobytes())
            weight = min(row.weight, _HEAVIEST_ROW) * plan.model_shares.get(example.origin, 1.0)
            weight *= _worth_of_an_error(row) if labels.any() else 1
            weight *= 1 if claim.is_suspect else _WITH_NO_SUSPECT_WORD
            if key not in given and weight and is_taught[claim.words].any():
                given.add(key)
                yield Lesson(claim, labels, is_taught[claim.words], weight, row.fold)


def _worth_of_an_error(row: Row) -> float:
    if not row.example.made_by:
        return _WRONG
    is_found = any(row.labels[words.start : words.stop].any() for _, words in row.seen.findings)
    return _REWRITTEN_AND_FOUND if is_found else _REWRITTEN
