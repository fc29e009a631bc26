"""Decide whether a turn could be checked at all. What could not be is never called grounded."""

import threading
from collections.abc import Mapping, Sequence

import numpy as np
from cachetools import LRUCache, cached

from groundstream.answer.acts import Act
from groundstream.answer.structure import Answer
from groundstream.events import Span
from groundstream.evidence.pieces import Exhibit, Piece, gap_in_evidence, hidden_evidence, is_placeholder
from groundstream.readers.lexical import group_sums
from groundstream.readers.observation import Observation, fact_words
from groundstream.review import Review
from groundstream.text.words import content_stems

# A sentence may put the user's facts in its own words this far.
_OWN_WORDS = 0.4
_CACHED_WORDS = 100_000


def why_unverifiable(
    exhibit: Exhibit, review: Review, seen: Observation, spans: Sequence[Span], connectives: Mapping[str, float]
) -> str | None:
    """`spans` are those that the turn would be flagged for."""
    gap = gap_in_evidence(exhibit)
    hidden = gap or hidden_evidence(exhibit)
    if any(not hidden or _stands_despite_gaps(span) for span in spans):
        return None
    if gap:
        return gap if _states_new_facts(exhibit, review, seen, connectives) else None
    if hidden and (spans or seen.columns["wrong"].any()):
        return hidden
    if _is_latest_result_hidden(exhibit) and _states_new_facts(exhibit, review, seen, connectives):
        return hidden
    if Act.FOREIGN not in review.acts:
        return None
    is_foreign = np.array(review.acts) == Act.FOREIGN
    is_checked = seen.columns["stated"] | seen.columns["loose"] | seen.columns["derived"]
    is_checked |= seen.columns["in_results"] & seen.columns["content"]
    is_unquoted = is_foreign & seen.is_novel
    if 2 * is_unquoted.sum() > is_foreign.sum() > seen.is_statement.sum() and not (is_foreign & is_checked).any():
        return "too little could be checked: the answer is not in English and states no value from the evidence"
    return None


def _is_latest_result_hidden(exhibit: Exhibit) -> bool:
    latest = [piece for piece in exhibit.evidence if piece.is_retrieved][-1]
    return latest.is_redacted or exhibit.turn.transcript.conversation.held_by_provider


def _stands_despite_gaps(span: Span) -> bool:
    """Hidden evidence could support any claim, but cannot undo a contradiction or supply a tool."""
    return span.type == "missing_tool" or (span.evidence is not None and not is_placeholder(span.evidence.value))


def _states_new_facts(exhibit: Exhibit, review: Review, seen: Observation, connectives: Mapping[str, float]) -> bool:
    is_claim = np.array([act is Act.STATEMENT or act is Act.FOREIGN for act in review.acts], dtype=bool)
    if (is_claim & seen.columns["wrong"]).any():
        return True
    told = set[str]().union(*map(_told, exhibit.evidence))
    is_value = seen.columns["stated"] | seen.columns["loose"] | seen.columns["derived"]
    is_content = fact_words(review, seen)
    is_new = is_content & ~is_value & np.array([stem not in told for stem in seen.stems])
    is_plain = np.array([stem in connectives for stem in seen.stems]) & ~seen.columns["capital"]
    new, content = (group_sums(flags.astype(np.float32), seen.sentences) for flags in (is_new, is_content))
    return bool((is_new & ((new > _OWN_WORDS * content) | ~is_plain)).any())


@cached(
    LRUCache(_CACHED_WORDS, getsizeof=lambda words: 40 + len(words)),
    key=lambda piece: (piece.key, piece.kind),
    lock=threading.Lock(),
)
def _told(piece: Piece) -> set[str]:
    """The words of the evidence, apart from the user's questions: `Has it shipped?` does not say that it has."""
    told: set[str] = set()
    for passage in piece.content.passages:
        parsed = Answer(passage)
        for sentence in parsed.sentences:
            text = passage[sentence.start : sentence.end]
            told |= set() if piece.kind == "user" and text.endswith(("?", "？")) else content_stems(text)
    return told
