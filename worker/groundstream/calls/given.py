"""Everything that was said or returned before a call, searchable by the kinds of value that arguments hold."""

import re
from functools import cached_property

import numpy as np

from groundstream.evidence.ledger import Ledger
from groundstream.evidence.pieces import Exhibit
from groundstream.text.words import WORD, folded, is_content, stems
from groundstream.values import find_values
from groundstream.values.types import Number, Value

_RECENT_ANSWERS = 6
_ANSWER_CHARS = 4000
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_SHORT_CHARS = 3
_NAME = re.compile(r"(?<![.!?]\s)(?<!^)\b[A-Z][\w&]+")


def squeezed(text: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", folded(text))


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
    def _passages(self) -> list[str]:
        return [*(passage for piece in self._exhibit.evidence for passage in piece.content.passages), self._proposed]

    @cached_property
    def _tokens(self) -> set[str]:
        return set(_TOKEN.findall(folded("\n".join(self._passages))))

    @cached_property
    def text(self) -> str:
        """Letters and digits alone, so that `UA 482` holds `UA482`."""
        return "\n".join(map(squeezed, self._passages))

    @cached_property
    def words(self) -> set[str]:
        known = set(stems(self._proposed)).union(*(sheet.all_words for sheet in self.ledger.sheets))
        return known | {word[:4] for word in known if len(word) >= 4}

    @cached_property
    def values(self) -> list[Value]:
        return [value for field in self.ledger.fields for value in field.values] + find_values(self._proposed)

    @cached_property
    def sizes(self) -> np.ndarray:
        stated = (amount.size for value in self.values if isinstance(value, Number) for amount in value.amounts)
        return np.unique([*stated, *(size for field in self.ledger.fields for size in field.fragments)])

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
