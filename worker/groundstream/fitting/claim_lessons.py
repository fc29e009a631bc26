"""The pairs that the claim reader learns from: labelled claims, and true ones beside a twin that was made wrong."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from groundstream.answer.claims import Claim
from groundstream.answer.reports import DEED
from groundstream.evidence.cache import ContextCache
from groundstream.evidence.pieces import Exhibit, gap_in_evidence, gather
from groundstream.fitting.examples import Example
from groundstream.fitting.material import Donors, Material
from groundstream.fitting.rewrites import CLAIM_RATES, REWRITES
from groundstream.readers.observation import Flags, Observation, observe
from groundstream.readers.pairs import CLASSES, Pair, is_copied, is_foreign, pair_of, stated_claims, words_of
from groundstream.review import Review, review

_CONTRADICTED, _SUPPORTED, _UNSUPPORTED, _NO_CLAIM = range(len(CLASSES))
_TRUE_CLAIMS = 2
# A turn with more evidence than this costs more to rewrite than to learn from.
_MAX_REWRITTEN_CHARS = 12_000
_MAX_PASSES = 3


@dataclass(frozen=True)
class ClaimLesson:
    pair: Pair
    label: int
    # Which of its words are wrong, or None where the labels do not say.
    wrong_words: Flags | None
    made_by: str = ""


def claim_lessons(examples: Sequence[Example], donors: Donors, wanted: int, seed: int) -> list[ClaimLesson]:
    """As many as are wanted, in a few passes over the examples at the most. Each pass makes other twins."""

    def passes() -> Iterator[ClaimLesson]:
        for number in range(_MAX_PASSES):
            order = sorted(examples, key=lambda own: own.random(f"order:{number}", seed).random())
            yield from lessons_of(order, donors, seed + number)

    return list(islice(passes(), wanted))


def lessons_of(examples: Iterable[Example], donors: Donors | None, seed: int) -> Iterator[ClaimLesson]:
    """Without `donors`, no twins are made."""
    cache = ContextCache()
    for example in examples:
        rng, (exhibit,) = example.random("lessons", seed), gather([example.turn], cache)
        if not exhibit.answer.words or gap_in_evidence(exhibit):
            continue
        material = Material(example, exhibit, donors or Donors(()))
        own = _Teacher(example, material.review)
        yield from own.wrong()
        if example.hallucinated and not example.spans:
            continue
        taught = own.true_claims(rng)
        size = sum(len(message.text) for message in example.turn.history if message.role == "tool")
        if donors and not example.hallucinated and size < _MAX_REWRITTEN_CHARS:
            for kind, twin in islice(_twins(material, rng, cache), rng.choice((1, 2))):
                yield from twin.wrong(kind)[:1]
                taught = [*own.claims_at(twin.example.spans[0].start - 1), *taught]
        yield from map(own.true, list(dict.fromkeys(taught))[:_TRUE_CLAIMS])


def _twins(material: Material, rng: random.Random, cache: ContextCache) -> Iterator[tuple[str, "_Teacher"]]:
    for kind in sorted(CLAIM_RATES, key=lambda own: rng.expovariate(CLAIM_RATES[own])):
        if made := REWRITES[kind](material, rng):
            exhibit: Exhibit = gather([made.turn], cache)[0]
            if exhibit.answer.words and not gap_in_evidence(exhibit):
                yield kind, _Teacher(made, review(exhibit))


class _Teacher:
    def __init__(self, example: Example, checked: Review) -> None:
        self.example, self._review = example, checked
        self._seen: Observation = observe(checked.turn.exhibit, checked)
        self._claims = [own for own in stated_claims(checked, self._seen) if not is_foreign(checked, own)]
        self._types = np.full(len(self._seen.stems), "", dtype=object)
        for span in example.spans:
            words = checked.turn.answer.word_range(span.start, span.end)
            self._types[words.start : words.stop] = span.type

    def wrong(self, made_by: str = "") -> list[ClaimLesson]:
        if self.example.hallucinated and not self.example.spans:
            return [ClaimLesson(self._pair(own), _CONTRADICTED, None) for own in self._claims if len(self._claims) == 1]
        lessons = []
        for claim in self._claims:
            types = self._types[words_of(self._review, claim)]
            if (is_wrong := (types != "") & (types != "missing_tool")).any():
                label = _CONTRADICTED if "tool_output_contradiction" in types else _UNSUPPORTED
                # A whole claim that is called contradicted says nothing of which word is.
                is_vague = label == _CONTRADICTED and is_wrong.all() and len(is_wrong) > 4
                lessons.append(ClaimLesson(self._pair(claim), label, None if is_vague else is_wrong, made_by))
        return lessons

    def true_claims(self, rng: random.Random) -> list[Claim]:
        """Those that look most wrong come first more often, since they are the ones that raise false alarms."""
        review, seen = self._review, self._seen
        true = [own for own in self._claims if not any(self._types[words_of(review, own)])]
        doubt = seen.is_novel + 3.0 * seen.columns["wrong"] + seen.columns["negation"]
        read = [own for own in true if not is_copied(review, seen, own)]
        return sorted(read, key=lambda own: rng.expovariate(1 + min(3, doubt[words_of(review, own)].sum())))

    def claims_at(self, place: int) -> list[Claim]:
        return [own for own in self._claims if own.start - 1 <= place <= own.end][:1]

    def true(self, claim: Claim) -> ClaimLesson:
        """A true sentence that shares next to nothing with the evidence is talk or advice."""
        columns, words = self._seen.columns, words_of(self._review, claim)
        content = columns["content"][words]
        is_given = np.any([columns[name][words] for name in ("in_results", "in_call", "stated", "derived")], 0)
        is_talk = 4 * (content & is_given).sum() < content.sum() <= 2 * columns["novel"][words].sum()
        is_talk = is_talk and len(self._review.turn.bare_claims) > 1 and not DEED.search(claim.text)
        return ClaimLesson(self._pair(claim), _NO_CLAIM if is_talk else _SUPPORTED, np.zeros(len(content), dtype=bool))

    def _pair(self, claim: Claim) -> Pair:
        return pair_of(self._review, self._seen, claim)
