"""Decide whether a turn could be checked at all. What could not be is never called grounded."""

import threading
from collections.abc import Mapping, Sequence

import numpy as np
from cachetools import LRUCache, cached

from groundstream.checks.review import Review
from groundstream.context.evidence import Exhibit, Piece, hidden_evidence, is_placeholder
from groundstream.detectors.lexical import group_sums
from groundstream.detectors.observation import Flags, Observation
from groundstream.events import Span
from groundstream.text.acts import Act
from groundstream.text.answer import Answer
from groundstream.text.words import content_stems, stem_set

# A sentence may put the user's facts in its own words this far.
_OWN_WORDS = 0.4
_CACHED_WORDS = 100_000
# Words about the conversation itself, which say nothing about the world.
_TALK = stem_set(
    "okay ok sure great good right well hello hi help assist need want like know see look check say said tell told "
    "ask mention note understand understood noted got request question moment information detail assistant ready "
    "sound glad happy welcome today now proceed start"
)


def gap_in_evidence(exhibit: Exhibit) -> str | None:
    """Why no tool result or source can be read, where that is so."""
    retrieved = [piece for piece in exhibit.evidence if piece.is_retrieved]
    if any(not piece.is_redacted for piece in retrieved):
        return None
    if exhibit.turn.transcript.conversation.held_by_provider:
        return "the evidence is held by the provider"
    return (
        "the evidence is redacted or is not text"
        if retrieved
        else "there is no tool result or source to check the answer against"
    )


def fact_words(review: Review, seen: Observation) -> Flags:
    """The words that say something about the world."""
    is_claim = np.isin(review.acts, (Act.STATEMENT, Act.FOREIGN))
    facts: Flags = is_claim & seen.columns["content"] & np.array([stem not in _TALK for stem in seen.stems])
    return facts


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
    is_foreign = np.array(review.acts) == Act.FOREIGN
    is_checked = seen.columns["stated"] | seen.columns["loose"] | seen.columns["derived"]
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
    is_claim = np.isin(review.acts, (Act.STATEMENT, Act.FOREIGN))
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
