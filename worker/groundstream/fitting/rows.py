"""Examples as the learners see them: observed by the checks, labelled word by word, and dealt into folds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from groundstream.evidence.cache import ContextCache
from groundstream.evidence.pieces import gap_in_evidence, gather
from groundstream.findings import DOUBTFUL_KINDS, FINDING_TYPES
from groundstream.fitting.examples import Example, draw
from groundstream.fitting.plan import Plan
from groundstream.readers.observation import Flags, Observation, observe
from groundstream.review import Review, review
from groundstream.scoring.scores import SPAN_TYPES

FOLDS = 4
_COMMON_GROUPS = 100
# A kind of finding starts with this many imagined cases, so that a rare one is not judged on two or three.
_PRIOR_CASES = 6
# Public data labels these offers as unmet, but an agent can often meet them. They raise doubt and flag nothing.
_CEILINGS = {"done_in_words": 0.3, "loose_match": 0.4, "partial_match": 0.25}


@dataclass(frozen=True)
class Row:
    example: Example
    seen: Observation
    # [word, span type]
    labels: Flags
    weight: float
    fold: int

    @property
    def has_word_labels(self) -> bool:
        return bool(self.example.spans) or not self.example.hallucinated

    @property
    def has_wrong_statement(self) -> bool:
        spans = self.example.spans
        return self.example.hallucinated and (not spans or any(span.type != "missing_tool" for span in spans))


def observed_rows(examples: Iterable[Example], plan: Plan) -> Iterator[Row]:
    """Turns with no words or no evidence are settled without a head, so they teach nothing."""
    cache = ContextCache()
    for example in examples:
        (exhibit,) = gather([example.turn], cache)
        if not exhibit.answer.words or gap_in_evidence(exhibit):
            continue
        yield row_of(example, review(exhibit), plan)


def row_of(example: Example, checked: Review, plan: Plan) -> Row:
    answer = checked.turn.answer
    labels = np.zeros((len(answer.words), len(SPAN_TYPES)), dtype=bool)
    for span in example.spans:
        words = answer.word_range(span.start, span.end)
        labels[words.start : words.stop, SPAN_TYPES.index(span.type)] = True
    weight = example.weight * plan.weights.get(example.origin, 1.0)
    fold = int(draw(example.group, plan.seed + 1) * FOLDS)
    return Row(example, observe(checked.turn.exhibit, checked), labels, weight, fold)


def count_connectives(rows: Sequence[Row]) -> dict[str, float]:
    """The words that correct answers use without evidence, rated by how many groups do so.

    Given several files, the one that uses a word most does not count, so one domain's jargon is not excused.
    """
    origins: dict[str, str] = {}
    groups: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        if not row.example.made_by and row.has_word_labels:
            origins.setdefault(row.example.group, row.example.origin)
            for word in np.flatnonzero(row.seen.is_novel & ~row.labels.any(1) & ~row.seen.columns["capital"]):
                groups[row.seen.stems[word]].add(row.example.group)
    has_several = len(set(origins.values())) > 1
    rated = {}
    for stem, users in sorted(groups.items()):
        count = len(users) - has_several * max(Counter(origins[group] for group in users).values())
        if count >= 3 and stem.isalpha():
            rated[stem] = round(min(1.0, log(count) / log(_COMMON_GROUPS)), 2)
    return rated


def measure_precisions(rows: Sequence[Row]) -> dict[str, float]:
    hits = {kind: _PRIOR_CASES * (0.4 if kind in DOUBTFUL_KINDS else 0.9) for kind in FINDING_TYPES}
    cases = dict.fromkeys(FINDING_TYPES, float(_PRIOR_CASES))
    for row in rows:
        for kind, words in row.seen.findings if row.has_word_labels else ():
            is_right = bool(row.labels[words.start : words.stop].any())
            # A rewrite repeats its original's false alarms, and span labels on a wrong answer are often incomplete.
            if is_right or not (row.example.made_by or row.example.hallucinated):
                hits[kind] += row.weight * is_right
                cases[kind] += row.weight
    # What a doubtful finding means depends on its surroundings, so the heads weigh it. Offers have no head.
    standing = (kind for kind, of in FINDING_TYPES.items() if kind not in DOUBTFUL_KINDS or of == "missing_tool")
    return {kind: min(round(hits[kind] / cases[kind], 3), _CEILINGS.get(kind, 1)) for kind in standing}
