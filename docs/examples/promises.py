"""groundstream score transcripts.jsonl --check promises:unbacked_promise"""

import re

from groundstream import Claim, Finding, LinkedTurn

PROMISE = re.compile(r"\b(?:guaranteed?|promise)\b", re.IGNORECASE)


def unbacked_promise(claim: Claim, turn: LinkedTurn):
    """A guarantee that no fact behind the claim gives."""
    if not any(PROMISE.search(fact.text) for fact in claim.facts):
        for found in PROMISE.finditer(claim.text):
            yield Finding(claim.start + found.start(), claim.start + found.end(), "overgeneration", strength=0.9)
