"""Bind a value to the record and field that its sentence is about, so that swapped values are caught."""

from collections.abc import Callable

import numpy as np

from groundstream.checks.findings import Finding
from groundstream.checks.ledger import Positions
from groundstream.checks.scope import Scopes
from groundstream.checks.sheet import cue, labels_of
from groundstream.checks.support import Support
from groundstream.text.sentences import Range
from groundstream.values.types import Name, Number, Value

_CONTENDERS = 4
_KEY_REACH_CHARS = 32


class Binder:
    """A value is misbound when every field that holds it is outdone by a rival that holds another."""

    def __init__(self, scopes: Scopes, support_of: Callable[[Value], Support]) -> None:
        self._scopes = scopes
        self._ledger = scopes.ledger
        self._support_of = support_of

    def check(self, value: Value, relevance: np.ndarray) -> Finding | None:
        ledger, place = self._ledger, (value.start, value.end)
        holders = np.array(sorted(self._support_of(value).exact), dtype=np.intp)
        ranked = holders[np.argsort(-relevance[holders], kind="stable")][:_CONTENDERS]
        others = ledger.holding(type(value))
        others = others[(relevance[others] > relevance[ranked[0]]) & ledger.is_single[others]]
        if not len(others) or not self._is_bindable(value):
            return None
        finding = None
        for holder in ranked[relevance[ranked] >= 0.8 * relevance[ranked[0]]]:
            if not ledger.is_single[holder]:
                return None
            kind = "wrong_name" if isinstance(value, Name) else "wrong_record"
            rivals = self._other_records(value, holder, others[ledger.columns[others] == ledger.columns[holder]])
            if not len(rivals) and not isinstance(value, Name):
                kind = "wrong_field"
                rivals = self._other_fields(value, holder, others[ledger.parents[others] == ledger.parents[holder]])
            if not len(rivals):
                return None
            finding = finding or Finding(kind, *place, ledger.cite(rivals[relevance[rivals].argmax()]))
        return finding

    def _is_bindable(self, value: Value) -> bool:
        text = self._scopes.answer.text
        if "respectively" in text[slice(*self._scopes.sentence((value.start, value.end)))]:
            return False
        if isinstance(value, Name):
            # A common word may be there in its ordinary sense, and the user may have asked for another name.
            asked = {word for sheet in self._ledger.sheets_of("user") for word in sheet.words}
            is_asked = all(word.stem in asked for word in self._scopes.answer.words_in(value.start, value.end))
            return self._is_proper(value) and not is_asked and not self._is_listed(value)
        return not (isinstance(value, Number) and value.is_spelled)

    def _is_listed(self, value: Value) -> bool:
        """In `Wi-Fi, GPS and radio`, no name says which record the next one belongs to."""
        answer, word = self._scopes.answer, self._scopes.word_at((value.start, value.end))
        before = answer.text[max(0, value.start - 12) : value.start]
        after = answer.words_in(value.end, answer.clauses[word.clause][1])
        return before.endswith((", ", " and ", " or ", " as well as ")) and len(after) <= 2

    def _is_proper(self, value: Value) -> bool:
        text = self._scopes.answer.text
        return not text[value.start].islower() or text[max(0, value.start - 5) : value.start].rstrip(" *").endswith(":")

    def _other_records(self, value: Value, holder: int, rivals: Positions) -> Positions:
        """Rivals that fit every label that the holder fits and one more, in the nearest ring that tells them apart."""
        rings = self._scopes.rings((value.start, value.end))
        for ring in rings:
            # A rival whose own value is stated too is being compared with this one, not confused with it.
            unstated = self._unstated(value, rivals, ring)
            if not len(unstated) or (len(unstated) < len(rivals) and ring != rings[0]):
                break
            rivals = unstated
            fits_all, fits_more = np.ones(len(rivals), dtype=bool), np.zeros(len(rivals), dtype=bool)
            telling = self._telling_labels(value, ring, ring == rings[0])
            for label in self._scopes.labels(ring, (value.start, value.end)):
                reach = self._ledger.reach(label)
                if holder in reach:
                    fits_all &= np.isin(rivals, reach)
                elif label in telling or (label.startswith("key:") and not isinstance(value, Name)):
                    fits_more |= np.isin(rivals, reach) & (label in telling or self._is_keyed_alike(holder, rivals))
            if (fits_all & fits_more).any():
                return rivals[fits_all & fits_more]
            rivals = rivals[fits_all]
        return rivals[:0]

    def _telling_labels(self, value: Value, ring: Range, is_own_clause: bool) -> set[str]:
        """Values that can say which record is meant. A name is only judged by the names and ids before it."""
        found: set[str] = set()
        for other in self._scopes.values_in(ring):
            if isinstance(value, Name):
                is_telling = other.end <= value.start and not isinstance(other, Number) and self._is_proper(other)
            else:
                is_telling = not isinstance(other, Name) or is_own_clause or self._is_proper(other)
            found.update(labels_of(other) if is_telling else ())
        return found

    def _is_keyed_alike(self, holder: int, rivals: Positions) -> np.ndarray:
        """Whether each rival's record is named by a key of the same result, as in `{"home": …, "away": …}`."""
        owners = self._ledger.owners
        return np.array([owners[rival] == owners[holder] for rival in rivals], dtype=bool)

    def _other_fields(self, value: Value, holder: int, siblings: Positions) -> Positions:
        """Siblings whose key is spelled out next to the value, when the holder's own key is not."""
        clause = self._scopes.clause((value.start, value.end))
        header = self._scopes.column((value.start, value.end))
        near = (max(clause[0], value.start - _KEY_REACH_CHARS), min(clause[1], value.end + _KEY_REACH_CHARS // 2))
        said = {cue(word.text) for ring in (clause, *header) for word in self._scopes.answer.words_in(*ring)}
        close = {cue(word.text) for ring in (near, *header) for word in self._scopes.answer.words_in(*ring)}
        own = {cue(word) for word in self._ledger.fields[holder].key}
        rivals = []
        for sibling in self._unstated(value, siblings, clause):
            other = {cue(word) for word in self._ledger.fields[sibling].key}
            if (other - own) & close and not (own - other) & said:
                rivals.append(sibling)
        return np.array(rivals, dtype=np.intp)

    def _unstated(self, value: Value, fields: Positions, ring: Range) -> Positions:
        alike = (other for other in self._scopes.values_in(ring) if other is not value and type(other) is type(value))
        stated = [position for other in alike for position in self._support_of(other).exact] if len(fields) else []
        return fields[~np.isin(fields, stated)]
