"""What the scorer knows of each claim: its findings, the words that the evidence lacks, and the models' views."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from groundstream.answer.advising import gives_own_advice
from groundstream.answer.claims import Claim
from groundstream.findings import EXACT_KINDS, FINDING_TYPES, OTHER_KINDS
from groundstream.profiles.heads import Linear, logit, sigmoid
from groundstream.readers.base import Floats
from groundstream.readers.observation import Flags, Observation
from groundstream.readers.pairs import PairReading, is_copied, is_foreign, stated_claims, words_of
from groundstream.review import Review
from groundstream.scoring.signs import signs_of

# A short answer says little of how freely it words things, so it starts with this many usual words.
_USUAL_WORDS, _USUAL_SHARE = 12, 0.15
_WORD_SHARE, _PASS_SHARE = 0.3, 0.15
# The highest logit that the reader gives a claim by itself.
_READER_ALONE = 1.5
_COUNTED = (
    "content novel stated loose derived wrong negation capital in_results in_prompt in_call opposite_returned reworded "
    "first_person second_person modal quantifier deed quoted"
).split()
_WORST = "open_slot label_lost label_borrowed passage_kept passage_lost".split()
_FIRST = "item lead_in advice commentary after_failure after_empty after_success prose_evidence evidence_size".split()


@dataclass(frozen=True)
class Stated:
    """The claims of a turn that may say something about the world."""

    claims: list[Claim]
    words: list[slice]
    is_foreign: Flags
    is_copied: Flags
    # The answer just reports one result, and speaks of no doings. The word heads were fitted on such answers.
    is_report: bool
    # Prose has every word of these, so only the reader can tell whether they are put together rightly.
    is_recombined: Flags
    # See `signs_of`.
    signs: Mapping[str, Floats] = field(default_factory=dict)
    # How many tool results came before it.
    results: int = 1

    @classmethod
    def of(cls, review: Review, seen: Observation) -> "Stated":
        claims, results = stated_claims(review, seen), review.scopes.ledger.sheets_of("result")
        is_spoken = (seen.columns["first_person"] & seen.is_statement).any() or seen.columns["deed"].any()
        is_spoken = is_spoken or gives_own_advice(review.turn.answer)
        return cls(
            claims,
            [words_of(review, claim) for claim in claims],
            np.array([is_foreign(review, claim) for claim in claims], dtype=bool),
            np.array([is_copied(review, seen, claim) for claim in claims], dtype=bool),
            len(results) <= 1 and not is_spoken,
            _recombined(seen, [words_of(review, claim) for claim in claims]),
            signs_of(review),
            len(results),
        )


def _recombined(seen: Observation, claims: list[slice]) -> Flags:
    columns = seen.columns
    is_other = (
        columns["content"] & ~columns["in_results"] | columns["after_failure"] | (columns["prose_evidence"] < 0.5)
    )
    return np.array([not is_other[words].any() for words in claims], dtype=bool)


def claim_features(
    seen: Observation, stated: Stated, logits: Floats, precisions: Mapping[str, float], connectives: Mapping[str, float]
) -> dict[str, Floats]:
    """`logits` are the lexical word heads'. Nothing here says where in the answer a claim stands."""
    columns, is_checked = seen.columns, seen.is_checked
    starts = np.array([(own.start, own.stop) for own in stated.words]).ravel()
    padded = np.zeros(len(is_checked) + 1, dtype=np.float32)

    def each(operation: np.ufunc, values: np.ndarray) -> Floats:
        padded[:-1] = values
        reduced: Floats = operation.reduceat(padded, starts)[::2]
        return reduced

    own = {name: each(np.add, columns[name]) for name in _COUNTED}
    own |= {name: each(np.maximum, columns[name]) for name in _WORST}
    own |= {name: columns[name][starts[::2]].astype(np.float32) for name in _FIRST}
    wrong = sigmoid(logits) * is_checked[:, None]
    own["contradiction"], own["overgeneration"] = each(np.maximum, wrong[:, 0]), each(np.maximum, wrong[:, 1])
    own["overgeneration_mass"] = each(np.add, wrong[:, 1] * columns["content"])
    found = np.zeros((3, len(is_checked)))
    for kind, words in seen.findings:
        if FINDING_TYPES[kind] != "missing_tool":
            row = found[int(FINDING_TYPES[kind] == "overgeneration"), words.start : words.stop]
            np.maximum(row, precisions.get(kind, precisions[OTHER_KINDS]), out=row)
            if kind in EXACT_KINDS:
                found[2, words.start : words.stop] = row
    own["worked_out"] = each(np.maximum, found[2])
    own["disputed"], own["unfounded"] = each(np.maximum, found[0]), each(np.maximum, found[1])
    own["finding"] = np.maximum(own["disputed"], own["unfounded"])
    rarity = 1 - np.array([connectives.get(stem, 0.0) for stem in seen.stems])
    strange = columns["novel"] * is_checked * rarity * (1 - 0.7 * columns["in_call"]) * (1 - 0.4 * columns["akin"])
    own["strange"], own["strangest"] = each(np.add, strange), each(np.maximum, strange)
    own["strange_name"] = each(np.add, strange * (columns["capital"] | columns["digit"]))
    own["strange_close"] = each(np.maximum, np.convolve(strange, np.ones(5))[2:-2] * (strange > 0))
    own["strange_deed"] = each(np.maximum, strange * columns["deed"])
    own["strange_in_gap"] = each(np.maximum, strange * columns["fills_gap"])
    own["supposed_share"] = each(np.add, strange * stated.signs.get("supposed", 0)) / (own["strange"] + 0.5)
    content = np.maximum(own["content"], 1)
    own["strange_share"], own["returned_share"] = own["strange"] / content, own["in_results"] / content
    own["paired_share"] = each(np.add, columns["content"] & (columns["pair_before"] | columns["pair_after"])) / content
    own["checked_share"] = each(np.add, is_checked) / (starts[1::2] - starts[::2])
    # The other claims show how freely this answer words things, and whether the checks can follow it.
    others = own["content"].sum() - own["content"] + _USUAL_WORDS
    own["strange_elsewhere"] = (own["strange"].sum() - own["strange"] + _USUAL_SHARE * _USUAL_WORDS) / others
    # A value that a check disputes is no sign of free wording.
    free = each(np.add, strange * ~found.any(0))
    own["worded_freely"] = (free.sum() - free + _USUAL_SHARE * _USUAL_WORDS) / others
    for name, elsewhere in (("strange_contrast", "strange_elsewhere"), ("free_contrast", "worded_freely")):
        own[name] = own["strange_share"] * np.minimum(own["strange"], 3) / (own[elsewhere] + 0.02)
    own["speaker_elsewhere"] = np.minimum(own["first_person"].sum() + own["deed"].sum(), 2) + np.zeros(len(content))
    own["findings_elsewhere"] = (own["finding"] > 0).sum() - (own["finding"] > 0).astype(np.float32)
    own["foreign"] = stated.is_foreign.astype(np.float32)
    return own


def steadied(logits: Floats, features: Mapping[str, Floats]) -> Floats:
    """The trees' logits, drawn towards the worst word's. Trees have odd corners where no training claim fell."""
    worst = np.clip(np.maximum(features["contradiction"], features["overgeneration"]), 0.01, 0.99)
    mixed: Floats = (1 - _WORD_SHARE) * logits + _WORD_SHARE * logit(worst)
    return mixed


def blend_features(stated: Stated, cheap: Floats, words: Floats, readings: Mapping[int, PairReading]) -> Floats:
    """The claim head's logits, the word heads' blend, and the reader's view of the claims that it read."""
    rows = np.zeros((len(cheap), 10), dtype=np.float32)
    rows[:, 0] = cheap
    for number, place in enumerate(stated.words):
        rows[number, 1:3] = logit(0.005 + 0.99 * words[place, :2].max(0))
        if stated.is_report:
            rows[number, 7:] = 1, rows[number, 2], logit(np.clip(words[place, 1].mean(), 0.005, 0.995))
        if reading := readings.get(number):
            contradicted, supported, unsupported, no_claim = reading.classes
            right = np.logaddexp(supported, no_claim)
            rows[number, 3:7] = (
                1,
                np.logaddexp(contradicted, unsupported) - right,
                contradicted - right,
                reading.words.max(),
            )
    return rows


def blended(head: Linear, stated: Stated, features: Floats) -> Floats:
    """The word passes keep a share of the vote.

    In a plain report, a contradiction that only the reader can see stands, and so does one that a check worked out.
    """
    logits: Floats = (1 - _PASS_SHARE) * head.logits(features)[:, 0] + _PASS_SHARE * features[:, 1:3].max(1)
    if not stated.is_report:
        return logits
    read = np.where(stated.is_recombined & (features[:, 5] > 1), np.minimum(features[:, 5], _READER_ALONE), logits)
    checked = np.where(features[:, 1] > _READER_ALONE, features[:, 0], logits)
    highest: Floats = np.max([logits, read, checked], axis=0)
    return highest


def pooled(logits: Sequence[float] | Floats) -> Floats:
    """The worst claim and the next. An answer's score does not rise with its length alone."""
    worst = np.sort(np.append(np.clip(logits, -8, 8), -8))[::-1]
    return np.array([worst[0], np.logaddexp(worst[1], -3)], dtype=np.float32)
