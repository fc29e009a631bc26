"""The words in which an answer says that something was done, or owns up that it was not."""

import re
from collections.abc import Iterator, Sequence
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
_PAST = (
    r"(?P<verb>[a-z]{2,}ed|(?:re)?(?:sent|set|paid|made|wrote|written|ran|run|built)|put|took|taken|froze|frozen"
    r"|gave|given)\b"
)
_FILLER = r"(?: (?:also|now|just|already|then|since|gone ahead and|went ahead and|[a-z]+ly))*"
_OWN_DEED = re.compile(rf"\b(?:I|[Ww]e)(?:['’]ve| have| had)?{_FILLER} {_PAST}")
_NEXT_DEED = re.compile(
    rf"(?:,? and|,| then){_FILLER}(?: have)? {_PAST}(?= (?:the|an?|your|it|them|you|her|him|[A-Z]))"
)
# `- Moved the deal`, in a list of what was done.
_LISTED_DEED = re.compile(rf"^ *(?:[-*•]|\d+\.) \**(?=[A-Z])(?i:{_PAST})(?=\** (?:the|an?|your) )", re.MULTILINE)
DONE_TO = re.compile(rf"\b(?:has|have){_FILLER} been{_FILLER} {_PAST}")
ADMISSION = re.compile(
    r"\b(?:unable|fail\w*|error\w*|unfortunately|sorry|empty|zero|(?<![.,:])0(?![.,:]\d)|declined|rejected|denied"
    r"|blocked|refused|aborted"
    r"|still un\w+|timed out|too late|insufficient|(?:an?|some|technical|temporary|the) (?:issue|problem)s?)\b",
    re.IGNORECASE,
)
_SUPPOSING = stem_set("if once until when unless before after")


def reported_deeds(answer: Answer) -> Iterator[re.Match[str]]:
    """`I sent it and archived the thread` reports two. Each match has a group `verb`."""
    for sentence in answer.sentences:
        for number, deed in enumerate(_OWN_DEED.finditer(answer.text, sentence.start, sentence.end)):
            yield deed
            yield from () if number else _NEXT_DEED.finditer(answer.text, deed.end(), sentence.end)
    yield from _LISTED_DEED.finditer(answer.text)
    yield from DONE_TO.finditer(answer.text)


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
