"""A heuristic risk meter over the answer's wording. It is advice, and never sets the status."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from groundstream.answer.structure import Answer
from groundstream.events import Risk, severity
from groundstream.evidence.pieces import Exhibit
from groundstream.readers.observation import Flags, Observation, fact_words, runs
from groundstream.review import Review
from groundstream.text.words import letter_runs, stem_set
from groundstream.values.types import Date, Number

WEIGHTS = {
    "uncertainty_language": 0.10,
    "unsourced_specifics": 0.30,
    "confident_overreach": 0.20,
    "unsourced_named_entities": 0.20,
    "length_disproportionate": 0.20,
    "no_citations": 0.15,
}
_HEDGE = re.compile(
    r"\b(?:(?i:i (?:think|believe|guess|suspect)|might|maybe|possibly|perhaps|probably|not (?:sure|certain)|it seems)"
    r"|(?<!\d )(?<!\bin )(?<!\bof )(?<!\bsince )(?<!\buntil )may(?! (?:\d|I\b|we\b)))\b"
)
_HEDGE_WORDS = frozenset(
    b"think believe guess suspect might maybe possibly perhaps probably sure certain seems may".split()
)
_CONFIDENT = stem_set("definitely guaranteed always undoubtedly")
_LENGTH_RATIO = 3


def assess_risk(
    exhibit: Exhibit, review: Review | None, seen: Observation | None, weights: Mapping[str, float]
) -> Risk:
    """`weights` replaces the usual ones, and gives the transcript's own signals theirs."""
    own = list(_triggered(exhibit, review, seen)) if review and seen else []
    names = list(dict.fromkeys([*own, *exhibit.turn.transcript.signals]))
    total = sum(weights.get(name, WEIGHTS[name] if name in own else 0.0) for name in names)
    score = round(min(1.0, total), 4)
    return Risk(score=score, severity=severity(score), signals=names)


def _triggered(exhibit: Exhibit, review: Review, seen: Observation) -> Iterator[str]:
    answer, transcript = exhibit.answer, exhibit.turn.transcript
    is_cited = np.zeros(len(answer.sentences), dtype=bool)
    for citation in answer.citations:
        is_cited[answer.cited_sentence(citation)] = True
    is_uncited = ~is_cited[seen.sentences]
    specifics = (
        answer.word_range(value.start, value.end).start
        for value, _ in review.values.standings
        if isinstance(value, Date) or (isinstance(value, Number) and not (value.is_spelled and value.size < 2))
    )
    returned = sum(len(message.text) for message in exhibit.turn.history if message.role == "tool")
    returned += sum(map(len, transcript.sources.values()))
    tests = {
        "uncertainty_language": bool(
            not _HEDGE_WORDS.isdisjoint(letter_runs(answer.text)) and _HEDGE.search(answer.text)
        ),
        "unsourced_specifics": any(is_uncited[word] for word in specifics),
        "confident_overreach": _overreaches(seen),
        "unsourced_named_entities": _has_new_name(answer, review, seen, is_uncited),
        "length_disproportionate": 0 < _LENGTH_RATIO * returned <= len(answer.text.strip()),
        "no_citations": fact_words(review, seen).any() and not (answer.citations or transcript.citations),
    }
    return (name for name, is_triggered in tests.items() if is_triggered)


def _overreaches(seen: Observation) -> bool:
    if _CONFIDENT.isdisjoint(seen.stems):
        return False
    is_confident = seen.is_statement & np.array([stem in _CONFIDENT for stem in seen.stems])
    content, novel = (
        np.bincount(seen.sentences, flags & ~is_confident) for flags in (seen.columns["content"], seen.is_novel)
    )
    return bool((2 * novel > content)[seen.sentences[is_confident]].any())


def _has_new_name(answer: Answer, review: Review, seen: Observation, is_uncited: Flags) -> bool:
    is_capital = seen.columns["content"] & np.array([word.text[0].isupper() for word in answer.words])
    sheets = review.scopes.ledger.sheets
    for start, stop in runs(is_capital & is_uncited & seen.is_statement):
        words = answer.words[start:stop]
        if seen.columns["label"][stop - 1] or answer.text[words[-1].end : words[-1].end + 1] == "]":
            continue
        for number, (one, other) in enumerate(pairwise(words), start):
            # A sentence's first word has a capital whether or not it is part of a name.
            is_opening = not seen.columns["capital"][number] and not seen.is_novel[number + 1]
            if is_opening or answer.text[one.end : other.start] != " ":
                continue
            pair = (one.stem, other.stem)
            if not any(pair in sheet.pairs or sheet.key_words.issuperset(pair) for sheet in reversed(sheets)):
                return True
    return False
