"""Find the word that negates others."""

from itertools import takewhile

from groundstream.answer.structure import Answer, Word
from groundstream.text.words import is_content, is_negation, stem_set

OFF_WORDS = stem_set("off disabled unavailable inactive false absent missing prohibited excluded blocked forbidden")
_TURNS = frozenset(
    "but while whereas although though however yet because so which it they there you except besides".split()
)
_SUBJECTS = frozenset("it they there you".split())
_VERBS = frozenset("is are was were has have offers provides accepts includes features allows does do can".split())
_LINKS = frozenset("is are was were has have been currently still also now turned switched does do set to".split())


def denial_of(answer: Answer, first: int, last: int) -> Word | None:
    """The word that negates a mention: later in its clause, or earlier with no new subject or verb between."""
    words, own = answer.words, answer.words[first]
    if first > 1 and (words[first - 2].stem, words[first - 1].stem) == ("out", "of"):
        return words[first - 2]
    if inside := next((word for word in words[first + 1 : last] if is_negation(word.text)), None):
        return inside
    for word in words[last + 1 : last + 6]:
        if word.clause == own.clause and word.text.lower() != "without":
            if is_negation(word.text) or _is_off(answer, word):
                return word
            if is_content(word.text) or word.text.lower() in _LINKS:
                continue
        break
    verb_clause = None
    for i in range(first - 1, max(-1, first - 25), -1):
        word, lowered = words[i], words[i].text.lower()
        if word.sentence != own.sentence or verb_clause not in (None, word.clause):
            break
        verb_clause = word.clause if lowered in _VERBS else verb_clause
        if is_negation(lowered) or lowered == "non" or (_is_off(answer, word) and word.clause == own.clause):
            return word
        if lowered in _TURNS - _SUBJECTS:
            break
        follows_and = i > 0 and words[i - 1].text.lower() == "and"
        if (
            lowered in _SUBJECTS
            or (lowered in _VERBS and follows_and)
            or (lowered == "and" and _has_verb(words, i, own))
        ):
            return None
    # `Garage and valet parking are not available`: a list shares the predicate that follows it.
    before = [word.text.lower() for word in reversed(words[max(0, first - 25) : last]) if word.sentence == own.sentence]
    has_verb = any(word in _VERBS for word in takewhile(lambda word: word not in _TURNS, before))
    for i in range(last + 1, min(len(words) - 1, last + 10)) if not has_verb else ():
        if words[i].text.lower() in _TURNS or (words[i].text.lower() in _VERBS and words[i - 1].text == "and"):
            break
        if words[i].sentence == own.sentence and words[i].text.lower() in _VERBS:
            return words[i + 1] if is_negation(words[i + 1].text) or words[i + 1].stem in OFF_WORDS else None
    return None


def _is_off(answer: Answer, word: Word) -> bool:
    """`10% off` and `off the street` switch nothing off."""
    is_other_sense = answer.text.endswith("% ", 0, word.start) or answer.text.startswith(" the ", word.end)
    return word.stem in OFF_WORDS and not (word.stem == "off" and is_other_sense)


def _has_verb(words: list[Word], start: int, own: Word) -> bool:
    return any(word.text.lower() in _VERBS for word in words[start : start + 10] if word.clause == own.clause)
