"""Blank what a reader of the answer never sees: tags, hidden reasoning and inline images. No offset moves."""

import html
import re
from dataclasses import dataclass
from html.parser import HTMLParser

from markdown_it import MarkdownIt

from groundstream.text.sentences import Range

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
_PROGRAMS = frozenset("python py js javascript ts typescript sql bash sh shell java go rust c cpp".split())
_LINE_END = re.compile(r"\r\n?|\n")
_DATA_ADDRESS = re.compile(r"(?:!\[[^\]\n]{0,200}\]\()?data:[\w.+/-]{1,100};base64,[A-Za-z0-9+/=]+\)?")
_CLOSING_TAG = re.compile(r"</([a-zA-Z][\w:-]{0,60})\s*>")
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]{2,10});")
_CODE_SPAN = re.compile(r"`[^`\n]{1,200}`")
_UNSEEN = frozenset("thinking think style script head".split())
# These are tags even where nothing closes them. `List<String>` and `<name>` hold none.
_UNCLOSED = frozenset("thinking think br hr img li p td th tr".split())
_INLINE = frozenset("a b i u s em strong span code small sub sup mark font abbr time kbd img".split())


@dataclass(frozen=True)
class Blocks:
    code: tuple[Range, ...] = ()
    # Where each line of a table starts.
    table_rows: frozenset[int] = frozenset()


def without_markup(answer: str) -> tuple[str, Blocks]:
    text = _DATA_ADDRESS.sub(lambda found: " " * len(found[0]), answer)
    blocks = _blocks(text) if "```" in text or "~~~" in text or "|" in text else Blocks()
    if "<" in text:
        text = _TagBlanker(text, blocks).blanked()
    return _ENTITY.sub(lambda found: html.unescape(found[0]).replace("\xa0", " ").rjust(len(found[0])), text), blocks


def _blocks(text: str) -> Blocks:
    starts = [0, *(end.end() for end in _LINE_END.finditer(text)), len(text)]
    code, rows = [], set()
    for token in _MARKDOWN.parse(text):
        if token.map and token.type == "fence" and token.info.strip() in _PROGRAMS:
            # A fence that is never closed would hide the rest of the answer.
            place = starts[token.map[0]], starts[token.map[1]]
            code += [place] if text[slice(*place)].count(token.markup) > 1 else []
        elif token.map and token.type == "tr_open":
            rows.add(starts[token.map[0]])
    return Blocks(tuple(code), frozenset(rows))


class _TagBlanker(HTMLParser):
    """A block's tag becomes a line break, and a table's cells are parted as Markdown parts them."""

    def __init__(self, text: str, blocks: Blocks) -> None:
        super().__init__(convert_charrefs=False)
        self._text, self._letters = text, list(text)
        self._line_starts = [0, *(end.end() for end in re.finditer("\n", text))]
        self._closed = {name.lower() for name in _CLOSING_TAG.findall(text)}
        self._unseen_from: dict[str, int] = {}
        self._code = [*blocks.code, *(span.span() for span in _CODE_SPAN.finditer(text))]

    def blanked(self) -> str:
        parsed = list(self._text)
        for start, end in self._code:
            parsed[start:end] = ["\n" if letter == "\n" else " " for letter in self._text[start:end]]
        # A declaration holds no text, and the parser raises on one that it does not know.
        self.feed("".join(parsed).replace("<![", "  ["))
        return "".join(self._letters)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in self._closed and tag not in _UNCLOSED:
            return
        start, source = self._place(), self.get_starttag_text() or ""
        if tag in _UNSEEN:
            self._unseen_from.setdefault(tag, start)
        mark = {"tr": "\n|", "li": "\n- "}.get(tag, "" if tag in _INLINE or tag in ("td", "th") else "\n")
        self._letters[start : start + len(source)] = mark.rjust(len(source))
        # A link's address is a claim, though it is not shown.
        address = dict(attrs).get("href") or ""
        if "//" in address and (at := source.find(address)) > 0:
            self._letters[start + at : start + at + len(address)] = address

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._closed.add(tag)
        self.handle_starttag(tag, attrs)
        self._unseen_from.pop(tag, None)

    def handle_endtag(self, tag: str) -> None:
        start = self._place()
        if tag in self._closed and (end := self._text.find(">", start) + 1):
            start = self._unseen_from.pop(tag, start)
            mark = "|" if tag in ("td", "th") else "" if tag in _INLINE else "\n"
            self._letters[start:end] = mark.ljust(end - start, mark if mark == "\n" and tag in _UNSEEN else " ")

    def handle_comment(self, data: str) -> None:
        start = self._place()
        if self._text.startswith(f"<!--{data}-->", start):
            self._letters[start : start + len(data) + 7] = " " * (len(data) + 7)

    def _place(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column
