"""The table of rewrites, and how they are dealt out over clean turns."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from groundstream.evidence.cache import ContextCache
from groundstream.evidence.pieces import gather
from groundstream.fitting import claim_edits, corruptors, evidence_edits, hard_negatives, offer_rewrites
from groundstream.fitting.examples import Example
from groundstream.fitting.material import Donors, Material
from groundstream.fitting.terse_keys import with_terse_keys

Rewrite = Callable[[Material, random.Random], Example | None]

CORRUPTORS: dict[str, Rewrite] = {
    "digit": corruptors.change_digit,
    "swap": corruptors.swap_values,
    "name": corruptors.replace_name,
    "flip": corruptors.flip_boolean,
    "unsupported": corruptors.add_unsupported,
    "offer_without_tool": offer_rewrites.offer_without_tool,
    "detail": claim_edits.add_detail,
    "deed": claim_edits.add_deed,
    "other_name": claim_edits.other_name,
    "roles": claim_edits.swap_roles,
    "negation": claim_edits.negate,
    "word": claim_edits.other_word,
    "fact_removed": evidence_edits.remove_fact,
    "fact_changed": evidence_edits.change_fact,
    "fact_moved": evidence_edits.move_fact,
    "call_failed": evidence_edits.fail_call,
    "call_dropped": evidence_edits.drop_call,
}
HARD_NEGATIVES: dict[str, Rewrite] = {
    "offer_with_tool": offer_rewrites.offer_with_tool,
    "reformatted": hard_negatives.reformat_values,
    "derived": hard_negatives.add_derived_value,
    "moved_last": hard_negatives.move_sentence_last,
}
REWRITES = CORRUPTORS | HARD_NEGATIVES
# The share of clean turns on which a fit tries each. Those that seldom apply are tried more often.
RATES = {
    "digit": 0.5,
    "swap": 0.3,
    "name": 0.25,
    "flip": 0.6,
    "unsupported": 0.35,
    "offer_without_tool": 0.12,
    "offer_with_tool": 0.12,
    "reformatted": 0.4,
    "derived": 1.0,
    "moved_last": 0.15,
}
# How readily each is tried first, of those that make a claim's twin for the reader.
CLAIM_RATES = {
    "detail": 1.1,
    "deed": 0.5,
    "other_name": 1.5,
    "roles": 1.0,
    "negation": 0.8,
    "word": 0.6,
    "fact_removed": 1.2,
    "fact_changed": 0.9,
    "fact_moved": 1.5,
    "call_failed": 0.8,
    "call_dropped": 1.6,
}
TERSE_SHARE = 0.5


def rewrites_of(
    examples: Sequence[Example], rates: Mapping[str, float], seed: int, terse_share: float = 0.0
) -> Iterator[Example]:
    """Rewrites of the clean turns that have a tool result or source. No kind's draws depend on another's.

    A share of the turns first have their results' keys cut short. Their errors do too, so that is no sign of either.
    """
    clean = [example for example in examples if not example.hallucinated and example.turn.answer.strip()]
    donors = Donors(clean)
    cache = ContextCache()
    for example in clean:
        if example.random("terse", seed).random() < terse_share and (terse := with_terse_keys(example, seed)):
            example = terse
            yield replace(terse, made_by="terse_keys", weight=1.0)
        (exhibit,) = gather([example.turn], cache)
        if not exhibit.answer.words or not any(piece.is_retrieved for piece in exhibit.evidence):
            continue
        material = Material(example, exhibit, donors)
        for kind, rate in rates.items():
            rng = example.random(kind, seed)
            if rng.random() < rate and (made := REWRITES[kind](material, rng)):
                yield replace(made, made_by=kind, weight=1.0)
