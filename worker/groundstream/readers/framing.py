"""Words that frame an answer's facts and add none, which the heads would take for unsupported."""

from itertools import compress, pairwise
from operator import or_

import numpy as np
from numpy.typing import NDArray

from groundstream.evidence.dossier import cumulative
from groundstream.evidence.ledger import Ledger
from groundstream.linking.derive import CHANGE_WORDS, TOTAL_WORDS
from groundstream.review import Review
from groundstream.text.abbreviations import spelled_out
from groundstream.text.states import STATE_SETS
from groundstream.text.words import is_content, is_negation, stem, stem_set

_REPLIES = stem_set(
    "yes yep no nope not all done set sure absolutely certainly indeed correct right exactly entirely quite really "
    "completely fully necessarily conclusively partly mostly almost yet so far unfortunately sadly good great bad news"
)
_DENYING_PREFIXES = ("un", "dis", "non", "de", "in")
_RECENT_RESULTS = 6
_SWITCHING = stem_set("turned switched off enabled disabled file yes")
_RECKONING = TOTAL_WORDS | CHANGE_WORDS | stem_set("made make account share come came work roughly approximately")


def frames(review: Review) -> NDArray[np.bool_]:
    """A table's header, and a bare reply such as `Done.` unless a call failed. The checks still judge both."""
    answer = review.scopes.answer
    framing = {n for n, (own, after) in enumerate(pairwise(answer.sentences)) if after.table_header == own.line}
    if not any(outcome.state == "failed" for outcome in review.outcomes):
        saying_more = {word.sentence for word in answer.words if word.stem not in _REPLIES}
        framing |= set(range(len(answer.sentences))) - saying_more
    return np.array([word.sentence in framing for word in answer.words], dtype=bool)


def state_wordings(review: Review) -> NDArray[np.bool_]:
    """`Late` says what a field of `delayed` says."""
    words = review.scopes.answer.words
    said = {word.stem for word in words}
    sets = [states for states in STATE_SETS if not said.isdisjoint(states)]
    held = _lone_words(review.scopes.ledger) if sets else set()
    returned = [(states, {states[own] for own in held.intersection(states)}) for states in sets]
    known = {own for states, names in returned for own in said - held if states.get(own) in names}
    return np.array([word.stem in known for word in words])


def long_forms(review: Review, is_new: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """`Senior` says what `Sr` says. A short form that the answer gives as it is stands for nothing else."""
    words, sheets = review.scopes.answer.words, review.scopes.ledger.sheets_of("result")[-_RECENT_RESULTS:]
    found = np.zeros(len(words), dtype=bool)
    if is_new.any():
        shorts = set[str]().union(*(sheet.short_forms for sheet in sheets)).difference(review.scopes.answer.stems)
        found[list(spelled_out(shorts, [word.text.lower() if is_content(word.text) else "" for word in words]))] = True
    return found & is_new


def respellings(review: Review, is_new: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """`Wi-Fi` says what `wifi` says, and `not armed` what `disarmed` does."""
    answer, known = review.scopes.answer, review.scopes.ledger.known_words
    words, found = answer.words, np.zeros(len(is_new), dtype=bool)
    for at in np.flatnonzero(is_new).tolist():
        for first in range(max(at - 1, 0), min(at + 1, len(words) - 1)):
            one, other = words[first : first + 2]
            if answer.text[one.end : other.start] in ("-", " ") and stem(one.text + other.text) in known:
                found[at] = True
        if any(is_negation(own.text) for own in words[max(0, at - 3) : at]):
            found[at] |= any(stem(prefix + words[at].text) in known for prefix in _DENYING_PREFIXES)
    return found


def sum_wordings(review: Review, is_derived: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """`An increase of` beside a number that was worked out says how, and adds no fact."""
    words = review.scopes.answer.words
    if not is_derived.any():
        return is_derived
    clauses = {word.clause for word in compress(words, is_derived.tolist())}
    return np.array([word.stem in _RECKONING and word.clause in clauses for word in words], dtype=bool)


def flag_wordings(review: Review, is_key: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """`Turned off` beside a key says what a true, false or null field says. The checks judge which way round."""
    words = review.scopes.answer.words
    if _SWITCHING.isdisjoint(review.scopes.answer.stems) or not _has_flag(review.scopes.ledger):
        return np.zeros(len(words), dtype=bool)
    clauses, sentences = {word.clause for word in compress(words, is_key.tolist())}, review.scopes.answer.sentences
    is_placed = [word.clause in clauses or bool(sentences[word.sentence].table_header) for word in words]
    return np.array([word.stem in _SWITCHING and own for word, own in zip(words, is_placed, strict=True)], dtype=bool)


@cumulative(or_)
def _lone_words(ledger: Ledger, first: int) -> set[str]:
    return {own.stems[0] for _, own in ledger.fields_from(first) if len(own.stems) == 1}


@cumulative(or_)
def _has_flag(ledger: Ledger, first: int) -> bool:
    return any(own.fact.value is None or isinstance(own.fact.value, bool) for _, own in ledger.fields_from(first))
