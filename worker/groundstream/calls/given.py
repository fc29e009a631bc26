"""Everything that was said or returned before a call, searchable by the kinds of value that arguments hold."""

import re
from functools import cached_property
from operator import or_

import numpy as np

from groundstream.evidence.dossier import cumulative
from groundstream.evidence.ledger import Ledger
from groundstream.evidence.pieces import Exhibit
from groundstream.text.words import WORD, folded, is_content, stems
from groundstream.values import find_values
from groundstream.values.identifiers import compact
from groundstream.values.types import Number, Value

_RECENT_ANSWERS = 6
_ANSWER_CHARS = 4000
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_GOES_ON = re.compile(
    r"\A(?:(?:sure|of course|yes|no|oh right|thanks|thank you|great|now)[,.!]|(?:that['’]s|let['’]s go with) )"
    r"|\b(?:from|for|in|on|of) the same (?!day|time|period|week|month|year)",
    re.IGNORECASE,
)
_SHORT_CHARS = 3
_NAME = re.compile(r"(?<![.!?]\s)(?<!^)\b[A-Z][\w&]+")


def squeezed(text: str) -> str:
    return compact(text) if text.isascii() else _NOT_ALPHANUMERIC.sub("", folded(text))


def _passages(ledger: Ledger, first: int) -> list[str]:
    return [passage for piece in ledger.evidence[first:] for passage in piece.content.passages]


@cumulative()
def _squeezed_lines(ledger: Ledger, first: int) -> str:
    return "".join([f"{squeezed(passage)}\n" for passage in _passages(ledger, first)])


@cumulative(or_)
def _tokens(ledger: Ledger, first: int) -> set[str]:
    return set(_TOKEN.findall(folded("\n".join(_passages(ledger, first)))))


@cumulative(or_)
def _words(ledger: Ledger, first: int) -> set[str]:
    return _with_openings(set[str]().union(*(sheet.all_words for sheet in ledger.sheets[first:])))


def _with_openings(words: set[str]) -> set[str]:
    return words | {word[:4] for word in words}


@cumulative()
def _values(ledger: Ledger, first: int) -> list[Value]:
    return [value for _, field in ledger.fields_from(first) for value in field.values]


@cumulative(or_)
def _sizes(ledger: Ledger, first: int) -> set[float]:
    fields = ledger.fields[ledger.starts[first] :]
    return _sizes_of([value for field in fields for value in field.values]).union(*(own.fragments for own in fields))


def _sizes_of(values: list[Value]) -> set[float]:
    return {amount.size for value in values if isinstance(value, Number) for amount in value.amounts}


class Given:
    """The assistant's recent words count here, since a value that it proposed and the user accepted is not invented."""

    def __init__(self, exhibit: Exhibit) -> None:
        self._exhibit = exhibit
        history = exhibit.turn.history
        self.requests = [message.text for message in history if message.role == "user"]
        said = [message.text for message in history if message.role == "assistant" and message.text]
        self._proposed = "\n".join(text[:_ANSWER_CHARS] for text in said[-_RECENT_ANSWERS:])
        self.has_results = any(piece.is_retrieved for piece in exhibit.evidence)

    @cached_property
    def is_cut(self) -> bool:
        """The first request replies or refers to something before it, so the log has lost its start."""
        history = self._exhibit.turn.history
        first = next((own for own in history if own.role != "system"), None)
        return first is not None and first.role == "user" and bool(_GOES_ON.search(first.text[:_ANSWER_CHARS]))

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self._exhibit.evidence)

    @cached_property
    def asked(self) -> str:
        return "\n".join(text[:_ANSWER_CHARS] for text in self.requests[-_RECENT_ANSWERS:])

    def holds(self, value: str) -> bool:
        """Whether it was written, punctuation aside. A short value must stand alone: `company` does not hold `NY`."""
        own = squeezed(value)
        is_short = 0 < len(own) <= _SHORT_CHARS and own.isascii() and len(_TOKEN.findall(folded(value))) == 1
        return own in self._tokens if is_short else own in self.text

    @cached_property
    def _tokens(self) -> set[str]:
        return _tokens(self.ledger).union(_TOKEN.findall(folded(self._proposed)))

    @cached_property
    def text(self) -> str:
        """Letters and digits alone, so that `UA 482` holds `UA482`."""
        return _squeezed_lines(self.ledger) + squeezed(self._proposed)

    @cached_property
    def words(self) -> set[str]:
        return _words(self.ledger) | _with_openings(set(stems(self._proposed)))

    @cached_property
    def values(self) -> list[Value]:
        return _values(self.ledger) + self._proposed_values

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.fromiter(_sizes(self.ledger) | _sizes_of(self._proposed_values), float)

    @cached_property
    def _proposed_values(self) -> list[Value]:
        return find_values(self._proposed)

    @cached_property
    def asked_numbers(self) -> list[Number]:
        return [value for value in find_values(self.asked) if isinstance(value, Number)]

    @cached_property
    def asked_names(self) -> set[str]:
        return {name for name in _NAME.findall(self.asked) if is_content(name)}

    @cached_property
    def is_english(self) -> bool:
        words = WORD.findall(self.asked)
        plain = sum(not is_content(word) for word in words)
        return sum(not word.isascii() for word in words) * 4 <= len(words) and (
            len(words) < 7 or plain * 8 >= len(words)
        )
