"""What the claim reader is given: one claim, a brief of its facts, and where the evidence holds each of its words."""

import re
from dataclasses import dataclass

import numpy as np

from groundstream.answer.acts import Act
from groundstream.answer.claims import Claim
from groundstream.readers.base import Floats
from groundstream.readers.observation import Observation, fact_words
from groundstream.review import Review

# A brief holds a few facts, so these say what the rest of the evidence has.
WORD_HINTS = ("in_results", "in_keys", "in_prompt", "in_call", "stated", "loose", "derived", "wrong", "novel")
_DECORATION = re.compile(r"[*`#]")
_COPIED_ITEM_WORDS = 7


@dataclass(frozen=True)
class Pair:
    brief: str
    # The claim after its subject.
    text: str
    # [word, 2]: the range in `text` of each of the claim's words.
    places: np.ndarray
    # [word, hint]
    hints: Floats
    tenant: str | None = None


@dataclass(frozen=True)
class PairReading:
    # The log-probabilities of `CLASSES`.
    classes: Floats
    # For each word, the logit that it is wrong.
    words: Floats

    @property
    def wrong(self) -> float:
        return float(np.exp(self.classes[::2]).sum())


CLASSES = ("contradicted", "supported", "unsupported", "no_claim")


def words_of(review: Review, claim: Claim) -> slice:
    words = review.turn.answer.word_range(claim.start, claim.end)
    return slice(words.start, words.stop)


def pair_of(review: Review, seen: Observation, claim: Claim) -> Pair:
    words, lead = words_of(review, claim), f"{claim.subject.rstrip(': ')}: " if claim.subject else ""
    places = np.array([(word.start, word.end) for word in review.turn.answer.words[words]]) - claim.start + len(lead)
    hints = np.stack([seen.columns[name][words] for name in WORD_HINTS], 1).astype(np.float32)
    text = lead + _DECORATION.sub(" ", claim.text)
    return Pair(review.turn.brief(claim), text, places, hints, review.turn.exhibit.turn.transcript.tenant)


def stated_claims(review: Review, seen: Observation) -> list[Claim]:
    """Those that may say something about the world. A report that a call failed or found nothing does."""
    acts, first_acts = (np.frombuffer(bytes(own), np.uint8) for own in (review.acts, review.turn.acts))
    is_fact = fact_words(review, seen) & (seen.is_statement | (acts == Act.FOREIGN.value))
    is_wanted = is_fact | (seen.is_checked & ~seen.is_statement)
    is_report = (acts != Act.OFFER.value) & seen.columns["negation"] | (first_acts != acts)
    return [
        claim
        for claim in review.turn.bare_claims
        if is_wanted[words := words_of(review, claim)].any()
        or (is_report[words].any() and not claim.text.rstrip("*_) ").endswith(("?", "？")))
    ]


def is_foreign(review: Review, claim: Claim) -> bool:
    return Act.FOREIGN in review.acts[words_of(review, claim)]


def is_copied(review: Review, seen: Observation, claim: Claim) -> bool:
    """A heading, or a short item such as `Rating: 4.5`, in the evidence's own words. The checks bind its values."""
    words, answer = words_of(review, claim), review.turn.answer
    sentence, columns = answer.sentences[seen.sentences[words.start]], seen.columns
    is_fragment = sentence.is_item or not claim.text.rstrip("*_\"')").endswith((".", "!"))
    is_short = sentence.is_row or columns["content"][words].sum() <= _COPIED_ITEM_WORDS
    is_plain = not (columns["novel"] | columns["negation"] | columns["wrong"])[words].any()
    return bool(is_fragment and is_short and is_plain and len(review.turn.bare_claims) > 1)
