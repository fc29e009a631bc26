"""Bind a value to the record and field that its sentence is about, so that swapped values are caught."""

import re
from collections.abc import Callable
from itertools import pairwise
from operator import or_

import numpy as np

from groundstream.evidence.dossier import cumulative
from groundstream.evidence.ledger import Ledger, Positions
from groundstream.evidence.sheet import cue, key_words, labels_of
from groundstream.findings import Finding, fault
from groundstream.linking.match import Support
from groundstream.linking.money import MONEY_KEYS
from groundstream.linking.scope import Scopes
from groundstream.text.sentences import Range
from groundstream.text.states import PASSED_THROUGH
from groundstream.text.words import is_content, is_negation, stem_set
from groundstream.values.types import Identifier, Name, Number, Value
from groundstream.values.units import CENT, unit_named

_CONTENDERS = 4
_MAX_COUNT = 12
_HEADING_WORDS = 7
_KEY_REACH_CHARS = 32
_LINE_REACH_CHARS = 200
_EXCEPTING = stem_set("except excluding unlike besides")
REPLACED_BY = re.compile(
    r"→|->|\b(?:(?:exchang|swap|replac|switch|chang)\w* (?:\S+ ){0,5}?(?:for|with|to) |new(?: \w+)?\**:)", re.IGNORECASE
)
_OF = re.compile(r"\** (?:out )?of (?:the |your )?\**$")
_COMPARED = re.compile(r"\b(?:above|below|over|under|against|versus|vs|than|ahead of|short of)\b")
_OTHER_TIMES = frozenset(map(cue, "previous prev prior next old".split()))
_PAIR = re.compile(r"\d[-–]\d")


class Binder:
    """A value is misbound when every field that holds it is outdone by a rival that holds another."""

    def __init__(self, scopes: Scopes, support_of: Callable[[Value], Support]) -> None:
        self._scopes = scopes
        self._ledger = scopes.ledger
        self._support_of = support_of

    def check(self, value: Value, relevance: np.ndarray) -> Finding | None:
        ledger, place = self._ledger, (value.start, value.end)
        holders = np.array(sorted(self._support_of(value).exact), dtype=np.intp)
        ranked = holders[(-relevance[holders]).argsort(kind="stable")[:_CONTENDERS]] if len(holders) > 1 else holders
        others = ledger.holding(type(value))
        others = others[relevance[others] > relevance[ranked[0]]]
        others = others[ledger.is_single[others]] if len(others) else others
        if not len(others) or not self._is_bindable(value):
            return None
        finding = None
        for holder in ranked[relevance[ranked] >= 0.8 * relevance[ranked[0]]]:
            # An amount equals an id only by chance.
            is_amount = isinstance(value, Number) and bool(value.currencies or value.amounts[0].step < 1)
            if not ledger.is_single[holder] or (is_amount and ledger.fields[holder].key[-1:] == ("id",)):
                return None
            kind = "wrong_name" if isinstance(value, Name) else "wrong_record"
            peers = self._also_money(holder, others[ledger.columns[others] == ledger.columns[holder]])
            rivals = self._other_records(value, holder, self._without_replaced(value, holder, peers))
            if (
                not len(rivals)
                and not isinstance(value, Name)
                and not (self._is_in_pair(value) or is_whole(self._scopes, value) or self._is_code(value, holder))
            ):
                kind = "wrong_field"
                rivals = self._other_fields(value, holder, others[ledger.parents[others] == ledger.parents[holder]])
            if not len(rivals):
                return None
            finding = finding or fault(kind, *place, ledger.cite(rivals[relevance[rivals].argmax()]))
        return finding

    def _also_money(self, holder: int, peers: Positions) -> Positions:
        """`prices.economy` and `seats.economy` share a key, and are not one column."""

        def is_money(at: int) -> bool:
            keys = (step for step in (self._ledger.fields[at].fact.path or ())[-2:] if isinstance(step, str))
            return any(cue(word) in MONEY_KEYS for key in keys for word in key_words(key))

        return peers[np.array([is_money(at) for at in peers], dtype=bool)] if len(peers) and is_money(holder) else peers

    def _without_replaced(self, value: Value, holder: int, peers: Positions) -> Positions:
        """What an item is `exchanged for` comes from a catalogue, and the order that is named holds the old one."""
        if not len(peers) or not REPLACED_BY.search(
            self._scopes.answer.text, self._scopes.sentence((value.start, value.end))[0], value.start
        ):
            return peers
        fields = self._ledger.fields
        home = (fields[holder].fact.path or ())[:1]
        is_beside = [(fields[at].fact.path or ())[:1] == home for at in peers]
        return peers[np.array(is_beside, dtype=bool)] if home and isinstance(home[0], str) else peers

    def _is_bindable(self, value: Value) -> bool:
        if self._is_in_parallel(value):
            return False
        if isinstance(value, Name | Identifier) and self._is_set_apart(value):
            return False
        if isinstance(value, Name) and self._heads_item(value):
            return False
        if isinstance(value, Name):
            # A common word may be there in its ordinary sense, and the user may have asked for another name.
            asked = _users_words(self._ledger)
            is_asked = all(word.stem in asked for word in self._scopes.answer.words_in(value.start, value.end))
            return self._is_proper(value) and not (is_asked or self._is_listed(value) or self._is_subject(value))
        return not (isinstance(value, Number) and value.is_spelled)

    def _is_in_parallel(self, value: Value) -> bool:
        """`A and B cost $4 and $6` pairs them in order, with or without `respectively`."""
        text, (start, end) = self._scopes.answer.text, self._scopes.sentence((value.start, value.end))
        if "respectively" in text[start:end]:
            return True
        if isinstance(value, Name):
            return False
        near = max(start, value.start - _KEY_REACH_CHARS), min(end, value.end + _KEY_REACH_CHARS)
        alike = [own for own in self._scopes.values_in(near) if type(own) is type(value)]
        joined = (pair for pair in pairwise(alike) if value in pair and text[pair[0].end : pair[1].start] == " and ")
        return any(text.find(" and ", start, own.start) > 0 for own, _ in joined)

    def _is_set_apart(self, value: Value) -> bool:
        """`T-102 is not resolved` and `all but T-102 are resolved` bind no name to a resolved record."""
        words = self._scopes.answer.words_in(*self._scopes.clause((value.start, value.end)))
        outside = (word for word in words if word.end <= value.start or word.start >= value.end)
        return any(is_negation(word.text) or word.stem in _EXCEPTING for word in outside)

    def _heads_item(self, value: Value) -> bool:
        """A sentence that leads in to a list is about all of its records, and picks out none."""
        answer = self._scopes.answer
        sentence = answer.sentences[self._scopes.word_at((value.start, value.end)).sentence]
        is_first = sentence.is_item and not answer.words_in(sentence.line[0], value.start)
        return is_first and all(len(answer.word_range(*parent)) > _HEADING_WORDS for parent in sentence.outline)

    def _is_subject(self, value: Value) -> bool:
        """In `Oslo led, but Graz caught up`, the second name brings in another record."""
        answer, clause = self._scopes.answer, self._scopes.clause((value.start, value.end))
        before, after = answer.words_in(clause[0], value.start), answer.words_in(value.end, clause[1])
        opens = not any(is_content(word.text) for word in before) and len(before) <= 2
        return opens and len(after) > 1 and answer.text[value.end : after[0].start] == " " and after[0].text.islower()

    def _is_listed(self, value: Value) -> bool:
        """In `Wi-Fi, GPS and radio`, no name says which record the next one belongs to."""
        answer, word = self._scopes.answer, self._scopes.word_at((value.start, value.end))
        before = answer.text[max(0, value.start - 12) : value.start]
        after = answer.words_in(value.end, answer.clauses[word.clause][1])
        return before.endswith((", ", " and ", " or ", " as well as ")) and len(after) <= 2

    def _is_code(self, value: Value, holder: int) -> bool:
        """`2B` is a flat or a seat where a field is spelled just so."""
        text = self._scopes.answer.text[value.start : value.end]
        return isinstance(value, Number) and text[-1].isalpha() and text == self._ledger.fields[holder].fact.value

    def _is_in_pair(self, value: Value) -> bool:
        """A key beside a score such as `5-4` is about the game, and not about either number."""
        return bool(_PAIR.search(self._scopes.answer.text, max(0, value.start - 2), value.end + 2)) and isinstance(
            value, Number
        )

    def _is_proper(self, value: Value) -> bool:
        text = self._scopes.answer.text
        return not text[value.start].islower() or text[max(0, value.start - 5) : value.start].rstrip(" *").endswith(":")

    def _other_records(self, value: Value, holder: int, rivals: Positions) -> Positions:
        """Rivals that fit every label that the holder fits and one more, in the nearest ring that tells them apart."""
        rings = self._scopes.rings((value.start, value.end)) if len(rivals) else []
        for ring in rings:
            # A rival whose own value is stated too is being compared with this one, not confused with it.
            unstated = self._unstated(value, rivals, ring)
            if not len(unstated) or (len(unstated) < len(rivals) and ring != rings[0]):
                break
            rivals = unstated
            fits_all, fits_more = np.ones(len(rivals), dtype=bool), np.zeros(len(rivals), dtype=bool)
            telling = self._telling_labels(value, ring, ring == rings[0])
            for label in self._scopes.labels(ring, (value.start, value.end)) - self._ruled_out(value, ring):
                reach = self._ledger.reach(label)
                # The `economy` of `economy seats` is a key of one record, and the cabin of another.
                is_its_key = label.startswith("name:") and self._has_key(holder, label.removeprefix("name:"))
                if is_its_key and holder not in reach:
                    continue
                if holder in reach:
                    fits_all &= self._ledger.among(rivals, reach)
                elif label in telling or (label.startswith("key:") and not isinstance(value, Name)):
                    is_reached = self._ledger.among(rivals, reach)
                    fits_more |= is_reached & (label in telling or self._is_keyed_alike(holder, rivals))
            if (fits_all & fits_more).any():
                return rivals[fits_all & fits_more]
            rivals = rivals[fits_all]
        return rivals[:0]

    def _has_key(self, holder: int, word: str) -> bool:
        """Whether a field in or under the holder's own object has this key."""
        ledger, keyed = self._ledger, self._ledger.reach(f"key:{word[:6]}")
        fact, sheet = ledger.fields[holder].fact, ledger.sheets[ledger.owners[holder]]
        if " " in word or not len(keyed) or len(fact.path or ()) < 2:
            return False
        run, start = sheet.runs[fact.document, (fact.path or ())[:-1]], ledger.starts[ledger.owners[holder]]
        return bool(((keyed >= start + run.start) & (keyed < start + run.stop)).any())

    def _ruled_out(self, value: Value, ring: Range) -> set[str]:
        """After `Item 7001 is not available.`, the next sentence is about another."""
        start, end = self._scopes.sentence((value.start, value.end))
        if ring[0] >= start or ring[1] < end:
            return set()
        ids = (own for own in self._scopes.values_in((ring[0], start)) if isinstance(own, Number | Identifier))
        places = [(own.start, own.end) for own in ids if self._is_set_apart(own)]
        denied = {label for place in places for label in self._scopes.labels(place, (0, 0))}
        return denied - self._scopes.labels((start, end), (0, 0)) if denied else denied

    def _telling_labels(self, value: Value, ring: Range, is_own_clause: bool) -> set[str]:
        """Values that can say which record is meant. A name is only judged by the names and ids before it."""
        found: set[str] = set()
        for other in self._scopes.values_in(ring):
            if isinstance(value, Name):
                is_telling = other.end <= value.start and not isinstance(other, Number) and self._is_proper(other)
            else:
                is_telling = not isinstance(other, Name) or is_own_clause or self._is_proper(other)
            is_telling = is_telling and not (self._is_count(other) or self._is_past_state(other))
            found.update(labels_of(other) if is_telling else ())
        return found

    def _is_past_state(self, value: Value) -> bool:
        """An order that `was shipped` may be delivered by now."""
        is_past = self._scopes.answer.text.endswith(("was ", "were ", "been "), 0, value.start)
        return is_past and self._scopes.word_at((value.start, value.end)).stem in PASSED_THROUGH

    def _is_count(self, value: Value) -> bool:
        """`1 loss` is not about the record whose id is 1."""
        if not isinstance(value, Number) or value.is_ordinal or value.size > _MAX_COUNT:
            return False
        answer = self._scopes.answer
        noun = answer.words_in(value.end, value.end + 2)
        is_named = answer.text[max(0, value.start - 2) : value.start].strip(" ").isalnum()
        return not is_named and bool(noun) and noun[0].text.islower() and is_content(noun[0].text)

    def _is_keyed_alike(self, holder: int, rivals: Positions) -> np.ndarray:
        """Whether each rival's record is named by a key of the same result, as in `{"home": …, "away": …}`."""
        ledger = self._ledger
        homes = [(ledger.owners[at], ledger.fields[at].fact.document) for at in (holder, *rivals)]
        return np.array([home == homes[0] for home in homes[1:]], dtype=bool)

    def _other_fields(self, value: Value, holder: int, siblings: Positions) -> Positions:
        """Siblings whose key is spelled out next to the value, when the holder's own key is not."""
        if not len(siblings):
            return siblings
        clause = self._scopes.clause((value.start, value.end))
        header = [*self._scopes.column((value.start, value.end)), *self._scopes.row((value.start, value.end))]
        near = (max(clause[0], value.start - _KEY_REACH_CHARS), min(clause[1], value.end + _KEY_REACH_CHARS // 2))
        said = {cue(word.text) for ring in (clause, *header) for word in self._scopes.answer.words_in(*ring)}
        # In `211 (above target)`, the key is that of another number.
        compared = _COMPARED.search(self._scopes.answer.text, value.end, near[1])
        near = (near[0], compared.start()) if compared else near
        close = {cue(word.text) for ring in (near, *header) for word in self._scopes.answer.words_in(*ring)}
        lead = (near[0], min(near[1], value.end + 2))
        leading = {cue(word.text) for ring in (lead, *header) for word in self._scopes.answer.words_in(*ring)}
        own = {cue(word) for word in self._ledger.fields[holder].key}
        rivals = []
        for sibling in self._unstated(value, siblings, clause):
            other = {cue(word) for word in self._ledger.fields[sibling].key}
            # In `EPS of 1.64 beat estimates`, the figure is `eps` and not `eps_estimate`.
            if (
                (other - own) & (leading if own < other else close)
                and not (own - other) & said
                and not (other - own - said) & _OTHER_TIMES
                and self._measures_alike(value, holder, sibling)
                and not self._is_given_in_other_unit(value, sibling)
            ):
                rivals.append(sibling)
        return np.array(rivals, dtype=np.intp)

    def _is_given_in_other_unit(self, value: Value, rival: int) -> bool:
        """A `rate` that the same line gives as €118 is not what its rating of 9.1 was meant to be."""
        line = self._scopes.answer.sentences[self._scopes.word_at((value.start, value.end)).sentence].line
        near = (max(line[0], value.start - _LINE_REACH_CHARS), min(line[1], value.end + _LINE_REACH_CHARS))
        given = (own for own in self._scopes.values_in(near) if rival in self._support_of(own).exact)
        measures = {(own.unit, own.currencies) for own in given if isinstance(own, Number)}
        return isinstance(value, Number) and bool(measures) and (value.unit, value.currencies) not in measures

    def _measures_alike(self, value: Value, holder: int, rival: int) -> bool:
        """`12 minutes` that fits a field in seconds was not meant for one with no unit, nor `$5` for one in days."""
        own, other = (
            {n.unit for n in self._ledger.fields[at].values if isinstance(n, Number)} for at in (holder, rival)
        )
        if isinstance(value, Number) and value.currencies:
            return other <= {None, CENT} and not unit_named("".join(self._ledger.fields[rival].key))
        return not (isinstance(value, Number) and value.unit and None not in own and other == {None})

    def _unstated(self, value: Value, fields: Positions, ring: Range) -> Positions:
        alike = (other for other in self._scopes.values_in(ring) if other is not value and type(other) is type(value))
        stated = [position for other in alike for position in self._support_of(other).exact] if len(fields) else []
        return fields[~self._ledger.among(fields, stated)] if stated else fields


@cumulative(or_)
def _users_words(ledger: Ledger, first: int) -> set[str]:
    return set[str]().union(*(sheet.words for sheet in ledger.sheets_of("user", first=first)))


def is_whole(scopes: Scopes, value: Value) -> bool:
    """In `25 of 60 payments`, the noun is the key of the part."""
    joint = _OF.search(scopes.answer.text, max(0, value.start - 24), value.start)
    parts = scopes.values_in((joint.start() - 12, joint.start()))[-1:] if joint else []
    sizes = [own.size for own in parts if isinstance(own, Number) and joint and own.end == joint.start()]
    return isinstance(value, Number) and any(size < value.size for size in sizes)
