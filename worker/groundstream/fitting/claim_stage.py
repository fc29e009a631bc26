"""Fit what stands on a profile's word heads: the claim reader, and the heads that score claims and turns."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain

from groundstream.evidence.cache import ContextCache
from groundstream.evidence.pieces import gather
from groundstream.fitting import scenarios
from groundstream.fitting.adapting import adapted
from groundstream.fitting.claim_heads import with_claim_heads
from groundstream.fitting.claim_rows import ClaimRow, claim_rows
from groundstream.fitting.examples import Example, draw
from groundstream.fitting.families import Dealt, deal
from groundstream.fitting.plan import Plan
from groundstream.profiles.profile import Profile
from groundstream.progress import Track, untracked
from groundstream.readers import load_detector
from groundstream.readers.base import CLAIMS, LEXICAL, Floats, Tuning
from groundstream.readers.hints import Observed
from groundstream.scoring.cascade import passes_have_a_say
from groundstream.scoring.opinions import fuse, lexical_opinion, model_opinion
from groundstream.settings import ScoringSettings

_SCENARIOS_READ = 0.3


@dataclass(frozen=True)
class ClaimFit:
    """Everything that takes long. The heads are quick to fit on it, whole or without a family of agents."""

    base: Profile
    plan: Plan
    dealt: Dealt
    # The reader's tuning for each half of the families, if there is a reader.
    halves: Sequence[Mapping[str, Floats]]
    rows: list[ClaimRow]

    def profile(self, keeps_heads: bool = False) -> Profile:
        base = self.base
        if self.halves:
            from groundstream.fitting.reader_tuning import averaged

            base = replace(base, tunings={**base.tunings, CLAIMS: averaged(self.halves)})
        fitted = (adapted if keeps_heads else with_claim_heads)(base, self.rows, self.plan)
        return self._recorded(fitted, self.rows, "adapted" if keeps_heads else "claims")

    def left_out(self) -> Iterator[tuple[str, Profile]]:
        """For each family, a profile whose reader, claim heads and threshold never saw it."""
        for family, side in self.dealt.sides.items() if len(self.dealt.sides) > 1 else ():
            tunings = {**self.base.tunings, CLAIMS: self.halves[1 - side]} if self.halves else self.base.tunings
            rows = [own for own in self.rows if self.plan.family(own.example) != family]
            fitted = with_claim_heads(replace(self.base, tunings=tunings), rows, self.plan)
            yield (
                family,
                self._recorded(fitted, rows, "claims").changed(name=f"{self.base.manifest.name}-without-{family}"),
            )

    def _recorded(self, profile: Profile, rows: Sequence[ClaimRow], stage: str) -> Profile:
        turns = Counter(f"rewrite:{own.example.made_by}" if own.example.made_by else own.example.origin for own in rows)
        record = {
            "fit": asdict(self.plan) | {"left_out_rewrites": list(self.plan.left_out_rewrites)},
            "turns": dict(turns),
        }
        split = {"seed": self.plan.seed, "held_out_share": self.plan.held_out_share}
        provenance = {own: value for own, value in profile.manifest.provenance.items() if own != "calibration"}
        return profile.changed(provenance=provenance | {"fit": provenance.get("fit", {}) | split, stage: record})


def fit_claims(
    base: Profile, examples: Sequence[Example], plan: Plan, settings: ScoringSettings, track: Track = untracked
) -> ClaimFit:
    kept = [own for own in examples if not plan.is_held_out(own) and own.turn.answer.strip()]
    dealt, halves = deal(kept, plan), list[Mapping[str, Floats]]()
    if (reader := base.manifest.backbones.get(CLAIMS)) and (plan.reader_claims or CLAIMS not in base.tunings):
        from groundstream.fitting.reader_branch import tune_halves
        from groundstream.readers.runtime import Runtime

        halves += tune_halves(reader, base.tunings.get(CLAIMS, {}), dealt, plan, Runtime.choose(settings), track)
    scored = [own for own in kept if own.random("scorer", plan.seed).random() < plan.scorer_shares.get(own.origin, 1.0)]
    unseen = {own.group for own in chain(dealt.spared, *dealt.halves)} if base.manifest.backbones else set()

    def is_read(example: Example) -> bool:
        if example.origin == scenarios.ORIGIN:
            return bool(unseen) and draw(example.group, plan.seed) < _SCENARIOS_READ
        return example.group in unseen and plan.is_read_by_models(example)

    rows = list(track(claim_rows(scored, base, plan, is_read), "Checking claims"))
    if base.manifest.backbones:
        rows = _with_words(base, rows, settings, track)
    if reader:
        rows = _with_readings(base, halves or [base.tunings[CLAIMS]], dealt, plan, rows, settings, track)
    return ClaimFit(base, plan, dealt, halves, rows)


def _with_words(profile: Profile, rows: list[ClaimRow], settings: ScoringSettings, track: Track) -> list[ClaimRow]:
    """A pass with a band is left out, as it is for most turns."""
    branches = [name for name in profile.voters[1:] if name not in profile.manifest.bands]
    detectors = {
        name: load_detector(profile.manifest.backbones[name], settings, profile.tuning(name)) for name in branches
    }
    cache, found = ContextCache(), list(rows)
    read = [at for at, own in enumerate(rows) if own.pairs is not None]
    for at in track(read, "Running the word passes", len(read)):
        seen = rows[at].row.seen
        observed = Observed.of(gather([rows[at].example.turn], cache)[0], seen, only_suspects=True)
        due = detectors if passes_have_a_say(rows[at].stated) or not profile.tunings else {}
        opinions = {name: model_opinion(profile, name, seen, own.read([observed])[0]) for name, own in due.items()}
        found[at] = replace(
            rows[at], words=fuse(profile, seen, {LEXICAL: lexical_opinion(profile, seen), **opinions}).words
        )
    return found


def _with_readings(
    profile: Profile,
    tunings: Sequence[Mapping[str, Floats]],
    dealt: Dealt,
    plan: Plan,
    rows: list[ClaimRow],
    settings: ScoringSettings,
    track: Track,
) -> list[ClaimRow]:
    """Each row is read by the tuning of the other half."""
    found = list(rows)
    for side, weights in enumerate(tunings):
        reader = load_detector(profile.manifest.backbones[CLAIMS], settings, Tuning((), {}, weights))
        due = [
            at
            for at, own in enumerate(rows)
            if own.pairs and (len(tunings) == 1 or dealt.side(own.example, plan) != side)
        ]
        for at in track(due, "Reading claims", len(due)):
            pairs = rows[at].pairs or {}
            found[at] = replace(rows[at], readings=dict(zip(pairs, reader.read(list(pairs.values())), strict=True)))
    return found
