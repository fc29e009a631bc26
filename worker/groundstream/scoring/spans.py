"""Turn word scores into spans that an operator can act on."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from groundstream.answer.structure import Answer
from groundstream.events import Span
from groundstream.findings import FINDING_TYPES, Finding
from groundstream.profiles.heads import group_means
from groundstream.readers.base import CLAIMS, Floats
from groundstream.readers.observation import Flags, Observation, runs
from groundstream.review import Review
from groundstream.scoring.assessment import Assessment
from groundstream.scoring.scores import CONTRADICTION, MISSING_TOOL, OVERGENERATION, SPAN_TYPES
from groundstream.text.sentences import Range

# In a flagged turn, a word is marked from this probability, or from this share of the worst word's.
_MARKED = 0.3
_NEAR_THE_WORST = 0.9
_WHOLE_SENTENCE = 0.7
# A contradiction this likely keeps its own span, whatever surrounds it.
_CITED = 0.7
# Beside one of those, another word must be this likely.
_BESIDE_CITED = 0.5
_MAX_FIELD_SEARCHES = 200
# Stands for the check of a span that the fitted heads or the models found by themselves.
READER = "reader"


def find_spans(
    answer: str, review: Review, seen: Observation, words: Floats, branches: Mapping[str, Floats]
) -> list[Span]:
    """At least one span, in order and apart, for a turn that is flagged."""
    spans: list[Span] = []
    citing: dict[int, list[Finding]] = defaultdict(list)
    for finding, (_, covered) in zip(review.findings, seen.findings, strict=True):
        for word in covered if finding.evidence else ():
            citing[word].append(finding)
    for doubt in sorted(review.doubts, key=lambda own: -own.strength):
        for word in review.turn.answer.word_range(doubt.start, doubt.end) if doubt.fact else ():
            citing[word] = citing[word] or [Finding(doubt.start, doubt.end, fact=doubt.fact)]
    for column, first, stop in marked_runs(seen, words):
        cited = [finding for word in range(first, stop) for finding in citing[word]]
        start, end = _extent(review.scopes.answer, cited, column, first, stop)
        start = max(start, spans[-1].end if spans else 0)
        evidence = None
        if column == CONTRADICTION:
            evidence = cited[0].evidence if cited else None
            if evidence is None and len(spans) < _MAX_FIELD_SEARCHES:
                evidence = Finding(start, end, fact=review.likeliest_field((start, end))).evidence
        votes = {name: float(own[first:stop].sum(1).max()) for name, own in branches.items()}
        spans.append(
            Span(
                start=start,
                end=end,
                text=answer[start:end],
                type=SPAN_TYPES[OVERGENERATION if column == CONTRADICTION and evidence is None else column],
                score=round(min(1.0, float(words[first:stop].sum(1).max())), 4),
                detectors=[name for name, vote in votes.items() if vote >= min(_MARKED, max(votes.values()))],
                evidence=evidence,
            )
        )
    return spans


def with_sources(span: Span, assessment: Assessment) -> Span:
    """Name the check that found a span, the reader if it agrees, and the tool whose result is cited."""
    review, stated = assessment.review, assessment.stated
    assert review is not None and stated is not None
    found = [own for own in review.findings if own.start < span.end and span.start < own.end]
    found.sort(key=lambda own: own.type != span.type)
    read = (
        own for at, own in assessment.readings.items() if stated.claims[at].start <= span.start < stated.claims[at].end
    )
    agrees = any(own.wrong > 0.5 for own in read)
    cited = (own for own in assessment.exhibit.evidence if span.evidence and own.source == span.evidence.source)
    tool = next((own.call.name for own in cited if own.call), None)
    doubts = [own for own in review.doubts if own.start < span.end and span.start < own.end and own.strength >= _MARKED]
    checks = [own.check for own in found] + [own.check for own in sorted(doubts, key=lambda own: -own.strength)]
    check, detectors = next(iter(checks), READER), [*span.detectors, *[CLAIMS] * agrees]
    return span.model_copy(update={"check": check, "tool": tool, "detectors": detectors})


def span_of(answer: str, finding: Finding) -> Span:
    """A finding of the user's own check, as it stands."""
    return Span(
        start=finding.start,
        end=finding.end,
        text=answer[finding.start : finding.end],
        type=finding.type,
        score=round(finding.strength, 4),
        detectors=[finding.check],
        evidence=finding.evidence if finding.type == "tool_output_contradiction" else None,
        check=finding.check,
        tool=finding.fact.tool if finding.fact else None,
    )


def marked_runs(seen: Observation, words: Floats) -> list[tuple[int, int, int]]:
    """Each span's type, first word and stop, in order."""
    total = np.minimum(words.sum(1), 1)
    # A claim is judged as a whole, unless one of its values or items is invented.
    is_invented = seen.columns["wrong"] | seen.columns.get("extra_item", False)
    claim = np.where(is_invented, total, group_means(total[:, None], seen.clauses)[:, 0])
    is_contradiction = words[:, CONTRADICTION] > words[:, OVERGENERATION]
    strength = np.where(is_contradiction | (words[:, MISSING_TOOL] > 0), total, claim) * (total > 0)
    # The words around a wrong value look doubtful because of it.
    is_cited = _cited(seen, words)
    is_beside = np.isin(seen.clauses, seen.clauses[is_cited]) & (~is_contradiction | (total < _BESIDE_CITED))
    strength[is_beside & ~seen.columns["wrong"] & (words[:, MISSING_TOOL] == 0)] = 0
    is_marked = strength >= min(_MARKED, _NEAR_THE_WORST * strength.max())
    types = np.where(is_marked, np.where(is_contradiction, CONTRADICTION, OVERGENERATION), -1)
    types[is_marked & (words[:, MISSING_TOOL] > 0)] = MISSING_TOOL
    _widen_names(seen, types)
    _widen_claims(seen, is_cited | (types == MISSING_TOOL), types)
    return sorted(_runs_within_sentences(seen, types), key=lambda run: run[1])


def _cited(seen: Observation, words: Floats) -> Flags:
    """Likely contradictions, apart from those that only the heads see, in a clause that is unsupported as a whole."""
    is_standing = group_means(words, seen.clauses)[:, OVERGENERATION] < _MARKED
    for kind, own in seen.findings:
        is_standing[own.start : own.stop] |= FINDING_TYPES[kind] == "tool_output_contradiction"
    cited: Flags = is_standing & (words[:, CONTRADICTION] >= _CITED)
    return cited


def _widen_names(seen: Observation, types: np.ndarray) -> None:
    """`York` is marked with its `New`."""
    for first, stop in runs(seen.is_novel & seen.columns["capital"] & seen.is_statement):
        if (types[first:stop] == CONTRADICTION).any():
            types[first:stop] = CONTRADICTION


def _widen_claims(seen: Observation, is_cited: Flags, types: np.ndarray) -> None:
    """An unsupported claim takes its whole clause, and its sentence where most of that is unsupported too."""
    is_claim = np.isin(seen.clauses, seen.clauses[types == OVERGENERATION]) & ~is_cited
    is_claim |= group_means(is_claim[:, None].astype(np.float32), seen.sentences)[:, 0] >= _WHOLE_SENTENCE
    types[is_claim & ~is_cited] = OVERGENERATION


def _runs_within_sentences(seen: Observation, types: np.ndarray) -> Iterator[tuple[int, int, int]]:
    for column in range(len(SPAN_TYPES)):
        # Two wrong values in two clauses contradict two fields.
        units = seen.clauses if column == CONTRADICTION else seen.sentences
        for first, stop in runs(types == column):
            cuts = [first, *(first + 1 + np.flatnonzero(np.diff(units[first:stop]))).tolist(), stop]
            yield from ((column, a, b) for a, b in pairwise(cuts))


def _extent(answer: Answer, cited: list[Finding], column: int, first: int, stop: int) -> Range:
    """Take in a value's sign, symbol and other parts, or a clause's punctuation."""
    opening, closing = answer.words[first], answer.words[stop - 1]
    start, end = opening.start, closing.end
    if column == CONTRADICTION:
        for finding in cited:
            covered = answer.word_range(finding.start, finding.end)
            start = min(start, finding.start) if covered.start == first else start
            end = max(end, finding.end) if covered.stop == stop else end
        return start, end
    if not first or answer.words[first - 1].clause != opening.clause:
        start = answer.clauses[opening.clause][0]
    if stop == len(answer.words) or answer.words[stop].clause != closing.clause:
        end = answer.clauses[closing.clause][1]
    return start, end
