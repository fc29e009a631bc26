"""An answer's structure: its words, clauses and sentences, and the headings that each line stands under."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection
from dataclasses import dataclass

from groundstream.answer.citations import Citation, find_citations
from groundstream.answer.markup import Blocks, without_markup
from groundstream.text.sentences import LIST_MARKER, Range, clauses, lines, sentences
from groundstream.text.words import stem, word_pattern

_TABLE_RULE = re.compile(r"[|:\s-]+")
_ITEM_NUMBER = re.compile(r"^[ \t]*\d{1,3}\.(?= )", re.MULTILINE)
_MAX_OUTLINE = 6


# A frozen dataclass takes far longer to make.
@dataclass(slots=True, unsafe_hash=True)
class Word:
    start: int
    end: int
    text: str
    stem: str
    clause: int
    sentence: int


@dataclass(frozen=True, slots=True)
class Sentence:
    start: int
    end: int
    line: Range
    # Parent list items, headings and lead-ins, nearest first.
    outline: tuple[Range, ...]
    is_item: bool
    table_header: Range | None
    is_row: bool = False


class Answer:
    """List numbering, markup and citations of `sources` have no words."""

    def __init__(self, original: str, sources: Collection[str] = ()) -> None:
        self.text, self.blocks = without_markup(original)
        self.citations = list(find_citations(self.text, sources))
        if sources and self.citations:
            letters = list(self.text)
            for citation in self.citations:
                letters[citation.start : citation.end] = " " * (citation.end - citation.start)
            self.text = "".join(letters)
        self.sentences = _outlined_sentences(self.text, self.blocks)
        self.clauses: list[Range] = []
        self.words: list[Word] = []
        find_words = word_pattern(self.text).finditer
        for number, sentence in enumerate(self.sentences):
            for clause in clauses(self.text, (sentence.start, sentence.end)):
                place = len(self.clauses)
                self.words += [
                    Word(match.start(), match.end(), text := match[0], stem(text), place, number)
                    for match in find_words(self.text, *clause)
                ]
                self.clauses.append(clause)
        self.stems = [word.stem for word in self.words]
        self._starts = [word.start for word in self.words]
        self._ends = [word.end for word in self.words]

    @property
    def unnumbered(self) -> str:
        """The text with the numbers of its lists blanked, since `1. March 2025` names no day."""
        return _ITEM_NUMBER.sub(lambda match: " " * len(match[0]), self.text)

    def word_range(self, start: int, end: int) -> range:
        """The positions of the words that overlap a range of the text."""
        return range(bisect_right(self._ends, start), bisect_left(self._starts, end))

    def word_from(self, start: int) -> Word:
        """The word at or after a place, or else the last."""
        return self.words[bisect_right(self._ends, start, 0, len(self.words) - 1)]

    def cited_sentence(self, citation: Citation) -> int:
        """The sentence that a citation stands in or after. One that opens a line belongs to what follows it."""
        before = bisect_right(self._ends, citation.start) - 1
        opens_line = before < 0 or "\n" in self.text[self._ends[before] : citation.start]
        after = bisect_left(self._starts, citation.end)
        continues = after < len(self.words) and "\n" not in self.text[citation.end : self._starts[after]]
        return self.words[after if opens_line and continues else max(before, 0)].sentence

    def is_table_header(self, sentence: Sentence) -> bool:
        return sentence.is_row and not sentence.table_header

    def words_in(self, start: int, end: int) -> list[Word]:
        return self.words[bisect_right(self._ends, start) : bisect_left(self._starts, end)]


def _outlined_sentences(text: str, blocks: Blocks) -> list[Sentence]:
    found: list[Sentence] = []
    parents: list[tuple[int, Range]] = []
    header: Range | None = None
    for start, end in lines(text):
        marker = LIST_MARKER.match(text, start, end)
        body = (marker.end() if marker else start, end)
        lead, content = text[start : body[0]], text[body[0] : end].strip()
        if _TABLE_RULE.fullmatch(content):
            continue
        # A plain line right below a list item continues it.
        continues = bool(found) and found[-1].is_item and not lead and text.count("\n", found[-1].end, start) == 1
        rank = parents[-1][0] + 2 if continues and parents else _rank(lead, content)
        while parents and parents[-1][0] >= rank:
            parents.pop()
        outline = tuple(parent for _, parent in reversed(parents[-_MAX_OUTLINE:]))
        is_row = content.startswith("|") or start in blocks.table_rows
        header = header if is_row else None
        is_item = bool(lead.strip()) or is_row
        found += [Sentence(*sentence, body, outline, is_item, header, is_row) for sentence in sentences(text, body)]
        if is_row:
            header = header or body
        else:
            parents.append((rank, body))
    return found


def _rank(lead: str, content: str) -> int:
    """A line stands under the nearest earlier line of lower rank."""
    if "#" in lead:
        return lead.count("#")
    indent = 4 * (len(lead.expandtabs(4)) - len(lead.expandtabs(4).lstrip()))
    if lead.strip():
        return indent + (10 if any(map(str.isdigit, lead)) else 11)
    is_heading = content.rstrip("*").endswith(":") or (content.startswith("**") and content.endswith("**"))
    return indent + (8 if is_heading else 9)
