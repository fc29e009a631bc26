"""Examples as the claim scorer sees them: each stated claim with its label, and what the word heads make of it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from groundstream.evidence.cache import ContextCache
from groundstream.evidence.pieces import gap_in_evidence, gather
from groundstream.fitting import scenarios
from groundstream.fitting.examples import Example
from groundstream.fitting.material import Donors, Material
from groundstream.fitting.plan import Plan
from groundstream.fitting.rewrites import CLAIM_RATES, RATES, REWRITES
from groundstream.fitting.rows import Row, row_of
from groundstream.profiles.profile import Profile
from groundstream.readers.base import Floats
from groundstream.readers.observation import Flags
from groundstream.readers.pairs import Pair, PairReading, pair_of
from groundstream.review import Review, review
from groundstream.scoring.claim_features import Stated
from groundstream.scoring.opinions import lexical_opinion

_SCENARIOS = 600
_MAX_REWRITTEN_CHARS = 12_000
_KINDS = {kind: RATES[kind] for kind in ("digit", "swap", "name", "flip", "unsupported", "derived")} | {
    kind: 0.4 * rate for kind, rate in CLAIM_RATES.items()
}


@dataclass(frozen=True)
class ClaimRow:
    row: Row
    stated: Stated
    # The lexical word heads' logits.
    logits: Floats
    # By their place among the stated claims. Only a row that the models are to read has them.
    pairs: dict[int, Pair] | None
    readings: dict[int, PairReading] = field(default_factory=dict)
    # The blend of the word heads, once the models have read the row.
    words: Floats | None = None

    @property
    def example(self) -> Example:
        return self.row.example

    @property
    def is_made_up(self) -> bool:
        return self.example.origin == scenarios.ORIGIN

    @property
    def labels(self) -> Flags:
        if not self.row.has_word_labels:
            return np.ones(len(self.stated.words), dtype=bool)
        return np.array([self.row.labels[words, :2].any() for words in self.stated.words], dtype=bool)

    @property
    def is_taught(self) -> Flags:
        """A change to the evidence may have made other claims wrong too, and a label on a whole answer names none."""
        if not self.row.has_word_labels:
            return np.full(len(self.stated.words), len(self.stated.words) == 1)
        return self.labels | (not self.example.made_by or not self.example.hallucinated)


def claim_rows(
    examples: Sequence[Example], profile: Profile, plan: Plan, is_read: Callable[[Example], bool]
) -> Iterator[ClaimRow]:
    """Each example, and a rewrite of each clean one. The models are to read those that `is_read`."""
    cache, donors = ContextCache(), Donors(own for own in examples if not own.hallucinated)
    made_up = islice(scenarios.scenarios(plan.seed - 1), min(_SCENARIOS, len(examples) // 4))
    for example in (*examples, *made_up):
        (exhibit,) = gather([example.turn], cache)
        if not exhibit.answer.words or gap_in_evidence(exhibit):
            continue
        material, is_made_up = Material(example, exhibit, donors), example.origin == scenarios.ORIGIN
        yield from rows_of(example, material.review, profile, plan, is_read(example))
        if not is_made_up and (made := _rewritten(material, plan)):
            (exhibit,) = gather([made.turn], cache)
            if exhibit.answer.words and not gap_in_evidence(exhibit):
                yield from rows_of(made, review(exhibit), profile, plan, is_read(made))


def rows_of(example: Example, checked: Review, profile: Profile, plan: Plan, is_read: bool) -> Iterable[ClaimRow]:
    row = row_of(example, checked, plan)
    stated = Stated.of(checked, row.seen)
    if not stated.claims:
        return []
    due = np.flatnonzero(~stated.is_foreign & ~stated.is_copied).tolist() if is_read else []
    pairs = {number: pair_of(checked, row.seen, stated.claims[number]) for number in due}
    logits = lexical_opinion(profile, row.seen).logits
    assert logits is not None
    return [ClaimRow(row, stated, logits, pairs if is_read else None)]


def _rewritten(material: Material, plan: Plan) -> Example | None:
    example = material.example
    size = sum(len(message.text) for message in example.turn.history if message.role == "tool")
    if example.hallucinated or size > _MAX_REWRITTEN_CHARS:
        return None
    rng = example.random("claims", plan.seed)
    kinds = [kind for kind in _KINDS if kind not in plan.left_out_rewrites]
    for kind in sorted(kinds, key=lambda own: rng.expovariate(_KINDS[own])):
        if made := REWRITES[kind](material, rng):
            return replace(made, made_by=kind, weight=1.0)
    return None
