"""What a fit is asked to do, and which rows each part of it sees."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from groundstream.fitting.examples import Example, draw
from groundstream.fitting.placement import with_claim_moved
from groundstream.fitting.rewrites import RATES, TERSE_SHARE, rewrites_of
from groundstream.settings import HELD_OUT_SHARE, READER_CLAIMS, SEED, TUNING_CLAIMS

REWRITTEN = "rewrites"


@dataclass(frozen=True)
class Plan:
    seed: int = SEED
    held_out_share: float = HELD_OUT_SHARE
    left_out_rewrites: tuple[str, ...] = ()
    # By file name. The model passes are the slow part of a fit, so they may read a share of a file's groups.
    model_shares: Mapping[str, float] = field(default_factory=dict)
    weights: Mapping[str, float] = field(default_factory=dict)
    # The threshold flags at most this share of a file's unlabelled turns, or 5% where none is given.
    max_flag_rates: Mapping[str, float] = field(default_factory=dict)
    tuning_claims: int = TUNING_CLAIMS
    reader_claims: int = READER_CLAIMS
    # By file name: its part of the claim reader's lessons, and the family of agents of rows that name no agent.
    reader_shares: Mapping[str, float] = field(default_factory=dict)
    # By file name: the share of its rows that the claim heads learn from.
    scorer_shares: Mapping[str, float] = field(default_factory=dict)
    families: Mapping[str, str] = field(default_factory=dict)

    def family(self, example: Example) -> str:
        """Agents whose names share a prefix, as `shop_eu` and `shop_us` do, are left out together."""
        return self.families.get(example.origin) or (example.turn.transcript.agent or "").partition("_")[0]

    def is_held_out(self, example: Example) -> bool:
        return draw(example.group, self.seed) < self.held_out_share

    def is_read_by_models(self, example: Example) -> bool:
        place = (draw(example.group, self.seed) - self.held_out_share) / (1 - self.held_out_share)
        chance = example.random(f"read:{example.made_by}", self.seed).random() if example.made_by else 0.0
        return place < self.model_shares.get(example.origin, 1.0) and chance < self.model_shares.get(REWRITTEN, 1.0)

    def training_examples(self, examples: Sequence[Example]) -> Iterator[Example]:
        kept = [example for example in examples if not self.is_held_out(example) and example.turn.answer.strip()]
        yield from (with_claim_moved(example, self.seed) for example in kept)
        rates = {kind: rate for kind, rate in RATES.items() if kind not in self.left_out_rewrites}
        yield from rewrites_of(kept, rates, self.seed, TERSE_SHARE)
