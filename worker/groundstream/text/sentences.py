"""Cut text into sentences and clauses, as ranges of code points."""

import re
from collections.abc import Iterator

Range = tuple[int, int]

LIST_MARKER = re.compile(r"[ \t]*(?:>[ \t]*)*(?:#{1,6}[ \t]+)?(?:[-*+•][ \t]+|(?:\*\*)?\d{1,3}[.)][ \t]+)?")
_LINE = re.compile(r"[^\r\n]+")
# It opens with a set of characters, which the engine can skip to.
_SENTENCE_END = re.compile(
    r"[.!?。！？](?:(?<=[.!?])(?<![.!?].)[.!?]*+[\"'”’)\]*_]*+(?=\s+[^\sa-z])|(?<=[。！？])[。！？]*)"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Inc|Ltd|Co|Corp|Ave|Blvd|Rd|vs|approx|e\.g|i\.e|Jan|Feb|Mar|Apr|Jun|Jul"
    r"|Aug|Sept?|Oct|Nov|Dec)|(?<![\w°'’/-])[A-Z])$"
)
_CLAUSE_END = re.compile(
    r"[;；，、|,—\s](?:(?<=[;；，、|—])"
    r"|(?<=,)(?=\s)(?!\s\d{4}\b)(?!(?<=day,) (?:[JFMASOND][a-z]{2,8} \d|\d\d? [JFMASOND]))"
    r"|(?<=\s)(?:[—–]\s|(?=(?:and|but|while|whereas|although|though|because|which|so)\s)))"
)


def lines(text: str) -> Iterator[Range]:
    return (match.span() for match in _LINE.finditer(text) if not match.group().isspace())


def sentences(text: str, line: Range) -> Iterator[Range]:
    start, end = line
    for match in _SENTENCE_END.finditer(text, start, end):
        if match.group() == "." and _ABBREVIATION.search(text, max(start, match.start() - 8), match.start()):
            continue
        if text.endswith("No", start, match.start()) and text[match.end() : match.end() + 3].lstrip(" #")[:1].isdigit():
            continue
        yield from _trimmed(text, start, match.end())
        start = match.end()
    yield from _trimmed(text, start, end)


def sentence_texts(text: str) -> Iterator[str]:
    for line in _LINE.findall(text):
        if _SENTENCE_END.search(line):
            yield from [line[start:end] for start, end in sentences(line, (0, len(line)))]
        elif stripped := line.strip():
            yield stripped


def clauses(text: str, sentence: Range) -> Iterator[Range]:
    start, end = sentence
    for match in _CLAUSE_END.finditer(text, start, end):
        yield from _trimmed(text, start, match.start())
        start = match.end()
    yield from _trimmed(text, start, end)


def pieces(text: str, whole: Range, max_bytes: int) -> Iterator[Range]:
    """Cut a range into parts of at most `max_bytes` of UTF-8, at spaces where there are any."""
    start, end = whole
    if end - start <= max_bytes and text.isascii():
        yield from _trimmed(text, start, end)
        return
    while start < end:
        fits = len(text[start : min(end, start + max_bytes)].encode()[:max_bytes].decode(errors="ignore"))
        stop = start + max(fits, 1)
        if stop < end and (space := text.rfind(" ", start + fits // 2, stop)) > start:
            stop = space
        yield from _trimmed(text, start, stop)
        start = stop


def _trimmed(text: str, start: int, end: int) -> tuple[Range, ...]:
    part = text[start:end]
    if not (stripped := part.strip()):
        return ()
    start += part.find(stripped[0])
    return ((start, start + len(stripped)),)
