"""Check a list in the answer against the returned list that it repeats: its items, and how many it announces."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from groundstream.answer.structure import Answer, Word
from groundstream.evidence.normalize import json_path
from groundstream.findings import Finding, fault
from groundstream.linking.scope import Scopes
from groundstream.linking.turn import LinkedTurn
from groundstream.linking.values import ValueReport
from groundstream.text.abbreviations import spelled_out
from groundstream.text.sentences import Range
from groundstream.text.words import is_content, stem_set
from groundstream.values.types import Name, Number

_HEAD = re.compile(r"""[\s*_`"'“\[|]*(.+?)(?=\*\*|[:,(|\]"”`]| [-–—] | by |\.?\s*$)""")
_MAX_HEAD_WORDS = 6
_MAX_ITEMS = 200
_SUMMING_UP = stem_set(
    "total subtotal overall average note summary other more tip recommendation remaining etc tax fee shipping "
    "discount balance status"
)


def listings(turn: LinkedTurn) -> Iterator[Finding]:
    """A list with an item that was not returned, or announced with the wrong length.

    Result: ["Oslo", "Graz"]
    Answer: There are 3 offices:\\n- Oslo\\n- Graz
    """
    scopes, report = turn.scopes, turn.values
    for (outline, _), lines in _lists(scopes.answer).items():
        if 1 < len(lines) <= _MAX_ITEMS:
            yield from _strange_items(scopes, lines)
            yield from _wrong_announcement(scopes, report, outline[0], len(lines)) if outline else ()


def _lists(answer: Answer) -> dict[tuple[tuple[Range, ...], Range | None], list[Range]]:
    lists: dict[tuple[tuple[Range, ...], Range | None], list[Range]] = defaultdict(list)
    for sentence in answer.sentences:
        if sentence.is_item and not answer.is_table_header(sentence):
            lines = lists[sentence.outline, sentence.table_header]
            lines += [] if sentence.line in lines[-1:] else [sentence.line]
    return lists


def _strange_items(scopes: Scopes, lines: list[Range]) -> Iterator[Finding]:
    """Most items open with a name from one column, and this one with words that the evidence lacks."""
    answer, ledger = scopes.answer, scopes.ledger
    columns: Counter[tuple[int, int]] = Counter()
    strange: list[list[Word]] = []
    for line in lines:
        head = _HEAD.match(answer.text, *line)
        words = answer.words_in(*head.span(1)) if head else []
        if not 0 < len(words) <= _MAX_HEAD_WORDS:
            continue
        values = scopes.values_in((words[0].start, words[-1].end))
        if values and isinstance(name := values[0], Name) and name.start == words[0].start:
            holders = (at for at, _ in ledger.by_key.get(name.key, ()) if ledger.is_retrieved[at])
            columns.update({(ledger.owners[at], int(ledger.columns[at])) for at in holders})
        elif not values and _is_new(scopes, words):
            strange.append(words)
    if not strange or not columns:
        return
    column, count = columns.most_common(1)[0]
    if count < 2 or 2 * count < len(lines):
        return
    said = {word.stem for word in answer.words}
    unsaid = [
        at
        for at in range(ledger.starts[column[0]], ledger.starts[column[0] + 1])
        if ledger.columns[at] == column[1] and not said.issuperset(ledger.fields[at].stems)
    ]
    for i, words in enumerate(strange):
        place = (words[0].start, words[-1].end)
        if i >= len(unsaid):
            yield fault("extra_item", *place)
        # A code such as `de` may well be spelled out.
        elif len(held := ledger.fields[unsaid[i]].fact.value) > 3 and not _spells(words, held):
            yield fault("other_name", *place, ledger.cite(unsaid[i]))


def _spells(words: list[Word], held: str) -> bool:
    return bool(spelled_out([held.lower()], [word.text.lower() for word in words]))


def _is_new(scopes: Scopes, words: list[Word]) -> bool:
    stems = {word.stem for word in words if is_content(word.text)}
    return bool(stems) and stems.isdisjoint(scopes.ledger.known_words) and stems.isdisjoint(_SUMMING_UP)


def _wrong_announcement(scopes: Scopes, report: ValueReport, lead_in: Range, length: int) -> Iterator[Finding]:
    """`You have three events:`, above a list of two that repeats a returned list of two."""
    answer, ledger = scopes.answer, scopes.ledger
    returned = [(first, path) for first, path, size in ledger.lists if size == length]
    if not returned or not answer.text[slice(*lead_in)].rstrip("* ").endswith(":"):
        return
    start = scopes.sentence((lead_in[1] - 2, lead_in[1]))[0]
    counts = [value for value in scopes.values_in((start, lead_in[1])) if isinstance(value, Number)]
    if len(counts) != 1 or (count := counts[0]).unit or count.currencies or count.hedge:
        return
    is_announced = answer.text.endswith(("have ", "are ", "found ", "has "), 0, count.start)
    if is_announced and count.size != length and (count, "wrong") in report.standings:
        first, path = returned[-1]
        yield fault("wrong_count", count.start, count.end, ledger.cite_computed(first, json_path(path), length))
