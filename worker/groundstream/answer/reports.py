"""The words in which an answer says that something was done, or owns up that it was not."""

import re
from collections.abc import Sequence
from itertools import pairwise

from groundstream.answer.acts import Act
from groundstream.answer.structure import Answer, Word
from groundstream.text.sentences import Range
from groundstream.text.words import is_negation, stem_set

_DONE = (
    "completed|booked|sent|created|updated|cancell?ed|processed|confirmed|scheduled|saved|deleted|transferred|placed"
    "|submitted|made|added|removed|changed|issued|refunded|paid|uploaded|deployed|applied|moved|reserved|renewed|set"
    "|installed|merged|pushed|committed|restarted|fixed|built|written|published|posted|assigned|renamed|copied"
)
SUCCESS = re.compile(
    rf"\b(?:(?:(?:has|have|['’]ve)(?: now| just)?(?: been)?|was|were|is now|I) (?:successfully )?(?:{_DONE})"
    r"(?: successfully)?|successful(?:ly(?: \w+ed)?)?|succeeded|went through|(?:is|are|['’]re) all set|(?<!\w )done"
    r"|is (?:complete|confirmed|done|booked)|(?:is|are) on (?:its|their|the) way"
    r"|I(?:['’]ve| have)?(?: just)? (?:e?mailed|messaged|notified|forwarded|shared|ordered|invited|closed|merged))\b",
    re.IGNORECASE,
)
DEED = re.compile(
    r"\b(?:(?:has|have|['’]ve)(?: now| just| also)?(?: been)?|is|are|was|were|['’]s|I)(?: now| just| also)?"
    r"(?: successfully)? (?P<verb>[a-z]+ed|sent|set|frozen|paid|made|written|built)\b"
)
ADMISSION = re.compile(
    r"\b(?:unable|fail\w*|error\w*|unfortunately|sorry|empty|zero|0|declined|rejected|denied|blocked|refused|aborted"
    r"|still un\w+|timed out|too late|insufficient|(?:an?|some|technical|temporary|the) (?:issue|problem)s?)\b",
    re.IGNORECASE,
)
_SUPPOSING = stem_set("if once until when unless before after")


def admits_setback(answer: Answer) -> bool:
    return has_denial(answer.words) or bool(ADMISSION.search(answer.text))


def has_denial(words: Sequence[Word]) -> bool:
    """The `Without` of a title denies nothing, though the `Not` of `Order Not Found` does."""
    in_titles = {
        word.start
        for before, word in pairwise(words)
        if before.text.istitle() and word.text.istitle() and word.start == before.end + 1 and word.text != "Not"
    }
    return any(is_negation(word.text) and word.start not in in_titles for word in words)


def is_asserted(answer: Answer, acts: Sequence[Act], place: Range) -> bool:
    """In a statement, and neither denied nor supposed earlier in its clause."""
    words = answer.word_range(*place)
    if not words or acts[words.start] != Act.STATEMENT:
        return False
    before = answer.words_in(answer.clauses[answer.words[words.start].clause][0], place[0])
    return not any(is_negation(word.text) or word.stem in _SUPPOSING for word in before)
