"""The calls behind an answer, each with its result laid out and its contradicted fields marked."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from groundstream.events import CallResult, CheckedClaim, Span
from groundstream.monitor.readings import clipped, json_text

Piece = tuple[str, bool]
Steps = tuple[str | int, ...]

_RESULTS = 30
_EXCERPT_CHARS = 2000
_FACTS = 8
_DEEPEST_INDENT = 12
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"?|[{}\[\],:]|[^\s{}\[\],:"]+', re.DOTALL)
_OPENING = re.compile(r'\s*(?:\[\s*)*(?:\{\s*["}]|\[\s*["\d\]-])')
_STEP = re.compile(r"\.([^.\[]+)|\[(\d{1,9})\]|\['((?:[^'\\]|\\.)*)'\]")
# A path's quoted name differs from a JSON string only in which quote it escapes.
_QUOTING = re.compile(r'\\.|"')
_AS_JSON = {"\\'": "'", '"': '\\"'}


def shown_results(
    results: Sequence[CallResult], spans: Sequence[Span], claims: Sequence[CheckedClaim]
) -> list[dict[str, Any]]:
    """Those that a span contradicts come first. A source that has no result here still shows what is known of it."""
    by_source = {own.source: own for own in results}
    cited = [span.evidence.source for span in spans if span.evidence]
    doubted_first = sorted(claims, key=lambda claim: claim.state == "supported")
    facts = [fact for claim in doubted_first for fact in claim.facts if fact.excerpt]
    shown = []
    for source in list(dict.fromkeys([*cited, *by_source, *(fact.source for fact in facts)]))[:_RESULTS]:
        result, own = by_source.get(source), [s for s in spans if s.evidence and s.evidence.source == source]
        excerpt = clipped(result.excerpt or "", _EXCERPT_CHARS) if result else ""
        truths = {(e.path, _text(e.value, e.path)): None for s in own if (e := s.evidence) and s.text}
        pieces, found = laid_out(excerpt, truths)
        beyond = [(path, text, True) for path, text in truths if (path, text) not in found]
        listed = {path for path, _ in truths} | {None} if truths else set()
        beyond += dict.fromkeys(
            (fact.path, fact.excerpt or "", False)
            for fact in facts
            if fact.source == source and fact.path not in listed and not _shows(excerpt, fact.path, fact.excerpt or "")
        )
        shown.append(
            {
                "source": clipped(source, 80),
                "tool": clipped((result and result.tool) or next((s.tool for s in own if s.tool), ""), 80),
                "outcome": result and result.outcome,
                "arguments": result and result.arguments and clipped(result.arguments, 300),
                "pieces": pieces,
                "beyond": [
                    {"path": path and clipped(path, 300), "text": clipped(text, 500), "is_contradicted": is_marked}
                    for path, text, is_marked in beyond[:_FACTS]
                ],
                "is_contradicted": bool(own),
            }
        )
    return shown


def laid_out(excerpt: str, truths: Collection[tuple[str | None, str]]) -> tuple[list[Piece], set[tuple[Any, str]]]:
    """The excerpt in pieces, of which the true ones are marked, and the paths and values that were found in it."""
    if not _OPENING.match(excerpt):
        # A value that stands twice could be marked in the wrong place.
        found = {(path, text) for path, text in truths if len(_places(excerpt, _bare(text))) == 1}
        pieces, done = [], 0
        for start, end in sorted({_places(excerpt, _bare(text))[0] for _, text in found}):
            if start >= done:
                pieces += [(excerpt[done:start], False), (excerpt[start:end], True)]
                done = end
        return [piece for piece in (*pieces, (excerpt[done:], False)) if piece[0]], found
    wanted = {_steps(path): (path, text) for path, text in truths if path}
    pieces, found, tokens = [], set(), list(_indented(excerpt))
    for number, (text, steps) in enumerate(tokens):
        # The last token may be cut short.
        is_marked = steps in wanted and number < len(tokens) - 1
        if is_marked and steps is not None:
            found.add(wanted[steps])
        if pieces and not is_marked and not pieces[-1][1]:
            text = pieces.pop()[0] + text
        pieces.append((text, is_marked))
    return pieces, found


def _indented(text: str) -> Iterator[tuple[str, Steps | None]]:
    """JSON token by token, with the path of each value. No parser takes text that is cut, and keeps its digits."""
    path: list[str | int] = []
    tokens = _TOKEN.findall(text)
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token in ("}", "]"):
            del path[-1:]
        breaks = (before in ("{", "[")) != (token in ("}", "]")) or before == ","
        yield ("\n" + "  " * min(len(path), _DEEPEST_INDENT) if breaks else " " * (before == ":")), None
        is_value = token not in ("{", "[", "}", "]", ",", ":") and after != ":"
        yield token, tuple(path) if is_value else None
        if token in ("{", "["):
            path.append(0 if token == "[" else "")
        elif path and after == ":":
            path[-1] = _bare(token)
        elif path and token == "," and isinstance(path[-1], int):
            path[-1] += 1


def _steps(path: str) -> Steps:
    return tuple(int(index) if index else name or _unquoted(own) for name, index, own in _STEP.findall(path))


def _unquoted(name: str) -> str:
    return _bare('"' + _QUOTING.sub(lambda own: _AS_JSON.get(own[0], own[0]), name) + '"')


def _shows(excerpt: str, path: str | None, text: str) -> bool:
    if path and _OPENING.match(excerpt):
        return bool(laid_out(excerpt, [(path, text)])[1])
    return text in excerpt or (path is not None and 0 < len(excerpt) < 500)


def _places(excerpt: str, text: str) -> list[tuple[int, int]]:
    return [own.span() for own in re.finditer(rf"(?<!\w){re.escape(text)}(?!\w)", excerpt)] if text else []


def _text(value: Any, path: str | None) -> str:
    return clipped(value, 500) if isinstance(value, str) and not path else json_text(value, 500)


def _bare(token: str) -> str:
    try:
        return str(json.loads(token)) if token.startswith('"') else token
    except ValueError:
        return token
