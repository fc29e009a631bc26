"""Read each entry of an answer whole. Where all of it describes one record but for one value, that value is wrong.

Binding judges a value by the words that lead up to it, so it takes an entry's heading on trust.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import islice

from groundstream.findings import Finding, fault
from groundstream.linking.entries import Entry, Mention, Records, entries_of
from groundstream.linking.scope import Scopes
from groundstream.linking.values import ValueReport
from groundstream.text.sentences import Range
from groundstream.text.words import is_content, is_negation, stem_set
from groundstream.values.types import Name, Value

_MAX_ENTRIES = 200
_COMPARING = stem_set("than compared versus unlike except besides instead respectively whereas replace exchange")
_MISBOUND = ("wrong_record", "wrong_name")
_MARK = re.compile(r"[:(\[|\"“]|\*\*| [-–—] ")
_LAST_WORD = re.compile(r"([^\W\d]*)\W*$")
_PHRASE = re.compile(r"(?<![\w°])[A-Z][\w'’&-]*(?: (?:(?:of|the|and|in|for|on|to|a|&) ){0,2}[A-Z][\w'’&-]*){0,7}")

# An entry, and the fields of its one record that it states.
_Description = tuple[Entry, list[int]]


def rebind_entries(scopes: Scopes, report: ValueReport) -> None:
    """Changes the report, since the details under a wrong heading were taken for wrong themselves."""
    if any(length > 1 for _, _, length in scopes.ledger.lists):
        _StrayFinder(scopes, report).run()


class _StrayFinder:
    def __init__(self, scopes: Scopes, report: ValueReport) -> None:
        self._scopes, self._ledger, self._report = scopes, scopes.ledger, report
        self._records = Records(scopes, report)

    def run(self) -> None:
        described: list[_Description] = []
        for entry in islice(entries_of(self._scopes.answer), _MAX_ENTRIES):
            for mentions in self._records.mentions(entry):
                if len(records := set.intersection(*(set(own.fields) for own in mentions))) == 1:
                    record = records.pop()
                    described += [(entry, [own.fields[record] for own in mentions])] if entry.opening.is_item else []
                elif not records and (found := self._outvoted(entry, mentions)):
                    self._blame(*found, {own.value.start for own in mentions if own.value})
                    break
        self._report.findings += self._stand_ins(described)

    def _outvoted(self, entry: Entry, mentions: list[Mention]) -> tuple[Value, int] | None:
        """The one value from another record, and the field that it stands in for."""
        votes = Counter(record for own in mentions for record in own.fields)
        for record in (record for record, count in votes.most_common(2) if count == len(mentions) - 1):
            odd = next(own for own in mentions if record not in own.fields)
            against = [own for own in mentions if own is not odd and own.fields.keys().isdisjoint(odd.fields)]
            # Of two values alone, either may be the stray one. A whole passage outweighs a value.
            is_outvoted = len(against) > 1 or any(own.value is None for own in against)
            if odd.value and is_outvoted and not self._is_excused(odd.value):
                held = next(iter(odd.fields.values()))
                rivals = self._records.alike(held, against[0].fields[record])
                if rivals and self._is_displaced(rivals, odd.value, held, entry.place):
                    return odd.value, rivals[0]
        return None

    def _is_excused(self, value: Value) -> bool:
        """It is compared with the record, or held above the list, as a trip's `destination` is above its flights."""
        words = self._scopes.answer.words_in(*self._scopes.clause((value.start, value.end)))
        outside = (own for own in words if not value.start <= own.start < value.end)
        holders = self._report.holders[value.start]
        is_above = any(self._ledger.is_retrieved[at] and not self._records.of(at) for at in holders)
        return is_above or any(is_negation(own.text) or own.stem in _COMPARING for own in outside)

    def _is_displaced(self, rivals: list[int], value: Value, held: int, place: Range) -> bool:
        fields, holders = self._ledger.fields, self._report.holders
        stated = {at for own in self._scopes.values_in(place) for at in holders.get(own.start, ())}
        # `Paris` may be short for this record's `Paris, Ontario`.
        is_short = isinstance(value, Name) and set(fields[held].stems) <= set(fields[rivals[0]].stems)
        return bool(fields[rivals[0]].values) and stated.isdisjoint(rivals) and not is_short

    def _blame(self, value: Value, rival: int, mentioned: set[int]) -> None:
        report, kind = self._report, "wrong_name" if isinstance(value, Name) else "wrong_record"
        cleared = {value.start} | {own.start for own in report.findings if own.kind in _MISBOUND} & mentioned
        report.findings[:] = [own for own in report.findings if own.start not in cleared]
        report.findings.append(fault(kind, value.start, value.end, self._ledger.cite(rival)))
        report.standings[:] = [
            (own, "wrong" if own is value else "stated" if own.start in cleared else standing)
            for own, standing in report.standings
        ]

    def _stand_ins(self, described: list[_Description]) -> list[Finding]:
        """An item lacks a name that its fellows give, and has a name of its own in the same place."""
        slots: dict[Hashable, dict[int, int]] = defaultdict(dict)
        for entry, fields in described:
            for name in (own for own in self._scopes.values_in(entry.place) if isinstance(own, Name)):
                for at in set(fields).intersection(self._report.holders.get(name.start, ())):
                    slots[self._slot(entry, name.start)][int(self._ledger.columns[at])] = at
        found: dict[Range, Finding] = {}
        for entry, fields in described if slots else ():
            said = {word.stem for word in self._scopes.answer.words_in(*entry.place)}
            if said <= self._ledger.known_words:
                continue
            for place in self._new_names(entry):
                for fellow in slots.get(self._slot(entry, place[0]), {}).values():
                    rivals = self._records.alike(fellow, fields[0])
                    if len(rivals) == 1 and self._is_left_out(rivals[0], said):
                        found[place] = fault("other_name", *place, self._ledger.cite(rivals[0]))
        return list(found.values())

    def _slot(self, entry: Entry, start: int) -> Hashable:
        """Where a name stands: in which list of the answer, on which line of its item, and after what."""
        text, first = self._scopes.answer.text, entry.place[0]
        lead = text[max(first, text.rfind("\n", first, start) + 1) : start]
        marks, word = "".join(_MARK.findall(lead)), _LAST_WORD.findall(lead[-30:])[0]
        return entry.opening.outline, text.count("\n", first, start), marks, word if word.islower() else ""

    def _new_names(self, entry: Entry) -> Iterator[Range]:
        """Capitalized phrases with a word that the evidence lacks. One that other entries repeat is a label."""
        answer, known = self._scopes.answer, self._ledger.known_words
        values = [own for own in self._scopes.values_in(entry.place) if not isinstance(own, Name)]
        for match in _PHRASE.finditer(answer.text, *entry.place):
            is_new = any(is_content(word.text) and word.stem not in known for word in answer.words_in(*match.span()))
            is_value = is_new and any(own.start <= match.start() < own.end for own in values)
            if is_new and not is_value and answer.text.count(match[0]) == answer.text.count(match[0], *entry.place):
                yield match.span()

    def _is_left_out(self, position: int, said: set[str]) -> bool:
        """A code may have been spelled out, so only a name counts."""
        field = self._ledger.fields[position]
        is_name = any(isinstance(own, Name) for own in field.values) and not str(field.fact.value).isupper()
        return is_name and 2 * sum(stem in said for stem in field.stems) < len(field.stems)
