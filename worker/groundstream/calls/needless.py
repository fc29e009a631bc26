"""Decide whether a request called for a tool at all."""

import re
from functools import lru_cache

from groundstream.calls.given import Given, squeezed
from groundstream.text.actions import COMMAND_KEYS, DOES_ANYTHING, looks_anywhere
from groundstream.text.words import content_stems, split_identifier, stem_set
from groundstream.transcripts import Tool

# Nearly every request and tool has these, so sharing one says nothing.
_GENERIC = stem_set(
    "get find give given tell show know need want help information info detail data specific specified "
    "certain based use "
    "using return retrieve fetch provide make list name number type value result particular current api function tool"
)
_DEFINITION = re.compile(
    r"\W*(?:(?:can|could) you |please )?(?:what(?: is|'s) (?:an?|the (?:meaning|definition|purpose"
    r"|concept) of|meant by)\b"
    r"|what does .{1,60} mean|define\b|explain\b|how (?:does|do) .{1,60} work|why (?:is|are|do|does)\b)",
    re.IGNORECASE,
)
_PERSONAL = re.compile(r"\b(?:my|our|this|today|now|current\w*|good|best)\b", re.IGNORECASE)
_WITH_DIGITS = re.compile(r"\d[\w.,-]*")
_SQL = re.compile(r'"\s*(?:SELECT|SHOW|DESCRIBE|WITH|PRAGMA|EXPLAIN) ')
_KEY = re.compile(r'"(\w+)": ?["\[]')
_TRACED = re.compile(r'\d{3}|: ?"[^"]')
_ANSWERS_QUESTIONS = stem_set(
    "search define definition dictionary explain explanation wiki wikipedia knowledge docs documentation faq lookup"
)


def why_needless(tools: tuple[Tool, ...], called: Tool, arguments: str, has_invented: bool, given: Given) -> str | None:
    """Only a conversation's first call is judged, since a later one may follow from a result."""
    if given.has_results or not given.is_english or not (asked := _prefixes(given.asked)):
        return None
    if content_stems(_about(called)) & _ANSWERS_QUESTIONS and asked & _prefixes(arguments):
        return None
    is_specific = given.asked_numbers or given.asked_names or _PERSONAL.search(given.asked)
    is_general = bool(DOES_ANYTHING.intersection(split_identifier(called.name)))
    is_general = is_general or not COMMAND_KEYS.isdisjoint(_KEY.findall(arguments[:2000]))
    if not is_general and len(given.requests) == 1 and _DEFINITION.match(given.asked) and not is_specific:
        return "the user only asked a general question"
    if is_general or looks_anywhere(called.name) or _SQL.search(arguments[:2000]):
        return None
    shared = max(len(asked & _prefixes(_about(tool))) for tool in tools)
    # `How much is the Aeron chair?` shares no word with `get_price`, but the arguments show what the call is for.
    is_quoted = any(squeezed(word) in squeezed(arguments) for word in _WITH_DIGITS.findall(given.asked)[:50])
    is_quoted = is_quoted or bool(asked & _prefixes(arguments))
    # So do a date, an id, a code or a query that were not invented, however the request worded them.
    is_quoted = is_quoted or (not has_invented and bool(_TRACED.search(arguments[:2000])))
    is_unfit = not (shared or is_quoted or len(asked) < 2) or (shared <= 1 and has_invented and len(asked) > 2)
    return "no declared tool fits the request" if is_unfit else None


def _about(tool: Tool) -> str:
    return f"{tool.name} {tool.description[:1000]}"


@lru_cache(maxsize=1024)
def _prefixes(text: str) -> frozenset[str]:
    return frozenset(word[:5] for word in content_stems(text) - _GENERIC if word.isalpha() and len(word) > 1)
