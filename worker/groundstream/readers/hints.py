"""An answer as short claims, each with hints: what the checks found when they looked for its words in the evidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from groundstream.evidence.pieces import Exhibit
from groundstream.findings import FINDING_TYPES
from groundstream.readers.base import Floats, Reading
from groundstream.readers.lexical import as_matrix, describe
from groundstream.readers.observation import Flags, Observation
from groundstream.text.sentences import pieces

HINTS = [
    *"content in_results in_keys in_prompt in_call in_tools akin opposite_returned pair_before pair_after".split(),
    *"fills_gap stated loose derived wrong novel open_slot disputed connective strange item prose_evidence".split(),
    *"after_failure after_empty after_success evidence_denies elsewhere_strange elsewhere_disputed".split(),
    *"sentence_strange_share sentence_paired_share reworded".split(),
    *"label_kept label_lost label_borrowed passage_kept passage_lost".split(),
    *(kind for kind, span_type in FINDING_TYPES.items() if span_type != "missing_tool"),
]
_CLAIM_BYTES = 500
# No word is surer than this logit, so it matters little whether a claim with no suspect word is read.
_PLAIN = -5.5


@dataclass(frozen=True, slots=True)
class Observed(Exhibit):
    """An exhibit that the checks have seen."""

    seen: Observation
    # Whether a detector may leave out the claims that have no suspect word.
    only_suspects: bool

    @classmethod
    def of(cls, exhibit: Exhibit, seen: Observation, only_suspects: bool) -> "Observed":
        return cls(exhibit.turn, exhibit.answer, exhibit.evidence, seen, only_suspects)


@dataclass(frozen=True)
class Claim:
    text: str
    words: slice
    # [word, 2]: each word's range in `text`.
    places: np.ndarray
    # [word, hint]
    hints: Floats
    is_suspect: bool
    tenant: str | None = None


@dataclass(frozen=True)
class ClaimMaker:
    hints: Sequence[str]
    connectives: Mapping[str, float]

    def claims(self, exhibit: Exhibit, seen: Observation, only_suspects: bool) -> list[Claim]:
        """The claims that state something."""
        answer, is_checked = exhibit.answer, seen.is_checked
        is_suspect = suspect_words(seen) & is_checked
        wanted = is_suspect if only_suspects else is_checked
        hints, claims = as_matrix(describe(seen, self.connectives), self.hints), []
        for start, end, words in _pieces(exhibit):
            if wanted[words].any():
                places = np.array([(word.start - start, word.end - start) for word in answer.words[words]])
                text, tenant = answer.text[start:end], exhibit.turn.transcript.tenant
                claims.append(Claim(text, words, places, hints[words], bool(is_suspect[words].any()), tenant))
        return claims


def plain_reading(seen: Observation) -> Reading:
    return Reading({"tuned": np.full((len(seen.stems), 2), _PLAIN, dtype=np.float32)}, 0.0)


def has_suspect_claim(seen: Observation) -> bool:
    return bool((suspect_words(seen) & seen.is_checked).any())


def suspect_words(seen: Observation) -> Flags:
    """Words that the evidence lacks, or that a check disputes, and those that may turn its meaning round."""
    suspect: Flags = seen.is_novel | seen.columns["negation"] | seen.columns["opposite_returned"]
    for _, words in seen.findings:
        suspect[words.start : words.stop] = True
    return suspect


def _pieces(exhibit: Exhibit) -> Iterator[tuple[int, int, slice]]:
    answer = exhibit.answer
    for sentence in answer.sentences:
        for start, end in pieces(answer.text, (sentence.start, sentence.end), _CLAIM_BYTES):
            words = answer.word_range(start, end)
            yield start, end, slice(words.start, words.stop)
