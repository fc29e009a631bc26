"""Find citations such as `[1]`, `[1, 2]` and `[doc-a][doc-b]`, and tell them from links, indexes and arrays."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

_CANDIDATE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]{1,200}`|(?P<run>(?:\[[^\[\]\n]{1,200}\] ?){1,20})", re.DOTALL)
_BRACKET = re.compile(r"\[([^\[\]]+)\]")
_LABEL = re.compile(r"^(?:\^|(?:source|ref|cite)s?: ?)", re.IGNORECASE)
_NUMBERED_ID = re.compile(r"[1-9]\d{0,2}|[A-Za-z]+[-_ ]?\d+")
_WORDED_ID = re.compile(r"[a-z][\w./-]+")
_ATTACHED_TO = re.compile(r"[\w.]*\w$")
_VARIABLE = re.compile(
    r".*(?:_|[a-z][A-Z]|[a-z]\.[a-z]).*|[a-z]|arr|array|list|items|data|values|results|rows|args|argv|nums"
)
_BEFORE_ARRAY = re.compile(r"(?:=|\b(?:is|are|array|list|vector|range|interval|returns?)):? $")
_AFTER_INDEX = re.compile(r"\.[a-z_]| ?[=+*<>]| (?:is|holds|contains|equals|has)\b")


@dataclass(frozen=True, slots=True)
class Citation:
    """Brackets that stand together, and so are attached to one claim."""

    start: int
    end: int
    ids: tuple[str, ...]


def find_citations(text: str, sources: Collection[str]) -> Iterator[Citation]:
    has_worded_ids = any(not _NUMBERED_ID.fullmatch(source) for source in sources)
    for match in _CANDIDATE.finditer(text) if "[" in text else ():
        if not match["run"]:
            continue
        start, end = match.start(), match.start() + len(match["run"].rstrip())
        groups = [_LABEL.sub("", inside.strip()) for inside in _BRACKET.findall(match["run"])]
        ids = [own.strip() for group in groups for own in ([group] if group in sources else re.split("[,;]", group))]
        are_ids = all(
            own in sources or _NUMBERED_ID.fullmatch(own) or (has_worded_ids and _WORDED_ID.fullmatch(own))
            for own in ids
        )
        if are_ids and not _is_markup(text, start, end, ids):
            yield Citation(start, end, tuple(dict.fromkeys(ids)))


def _is_markup(text: str, start: int, end: int, ids: list[str]) -> bool:
    before = text[max(0, start - 40) : start]
    if text.startswith("(", end) or before.endswith(("!", "[")) or (text.startswith(":", end) and before[-1:] in "\n"):
        return True
    if attached := _ATTACHED_TO.search(before):
        return bool(_VARIABLE.fullmatch(attached.group()) or _AFTER_INDEX.match(text, end))
    return all(map(str.isdecimal, ids)) and bool(_BEFORE_ARRAY.search(before))
