"""Align text that the answer copies from a result with its source, to find a word that was changed on the way."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from groundstream.answer.structure import Answer, Word
from groundstream.evidence.ledger import Ledger
from groundstream.findings import fault
from groundstream.linking.scope import Scopes
from groundstream.linking.values import ValueReport
from groundstream.text.opposites import OPPOSITE_STEMS
from groundstream.text.words import WORD, is_content, stem, stem_set

_MAX_CHANGED = 3
_MIN_COPIED = 4
_MAX_PLACES = 40
_MAX_GAPS = 200
_AKIN_LETTERS = 4
_NUMBERED = re.compile(r"\d\. \**$")
_NO_NAMES = stem_set("yes true false none success successful")

_Places = dict[str, list[tuple[int, int]]]


@dataclass(frozen=True, slots=True)
class _Alignment:
    """Words of a field that stand where the answer has others, and how many agree on each side."""

    position: int
    replaced: range
    before: int
    after: int

    def fit(self, ledger: Ledger, said: set[str]) -> tuple[int, bool]:
        """Among equals, words that the answer never gives are the likelier to have been replaced."""
        old = ledger.fields[self.position].stems[self.replaced.start : self.replaced.stop]
        return self.before + self.after, said.isdisjoint(old)


def find_copies(scopes: Scopes, report: ValueReport) -> None:
    """A changed word that may be a synonym is only noted as reworded."""
    answer, ledger = scopes.answer, scopes.ledger
    stems = [word.stem for word in answer.words]
    gaps = list(_gaps(answer, ledger))[:_MAX_GAPS]
    places = _places(ledger, {stems[i] for gap in gaps for i in (gap.start - 1, gap.stop) if 0 <= i < len(stems)})
    said = set(stems)
    unsaid = _unsaid_by_key(ledger, said) if gaps else {}
    for gap in gaps:
        best = max(_alignments(ledger, stems, gap, places), key=lambda own: own.fit(ledger, said), default=None)
        if best and (kind := _kind(scopes, gap, best, said)):
            place = answer.words[gap.start].start, answer.words[gap.stop - 1].end
            if kind == "reworded":
                report.reworded[place] = best.position
            else:
                report.misquotes.append(fault(kind, *place, ledger.cite(best.position)))
        elif (position := _beside_key(answer, gap, unsaid)) is not None:
            report.reworded[answer.words[gap.start].start, answer.words[gap.stop - 1].end] = position


def _unsaid_by_key(ledger: Ledger, said: set[str]) -> dict[str, int]:
    """Short returned texts that the answer never gives, by the last telling word of their key."""
    return {
        stem(words[-1]): position
        for position, field in enumerate(ledger.fields)
        if 0 < len(field.stems) <= _MAX_CHANGED and said.isdisjoint(field.stems) and ledger.is_retrieved[position]
        if all(own.isalpha() and len(own) > 2 for own in field.stems) and field.stems[0] not in _NO_NAMES
        if (words := [word for word in field.key if word != "name"]) and isinstance((field.fact.path or (0,))[-1], str)
    }


def _beside_key(answer: Answer, gap: range, unsaid: dict[str, int]) -> int | None:
    """`The admin role`, `role: admin` and `the role is admin`, where `role` holds another word."""
    words = answer.words
    after = words[gap.stop : gap.stop + 1] if answer.text.startswith(" ", words[gap.stop - 1].end) else []
    before = words[max(0, gap.start - 2) : gap.start]
    if before and before[-1].text in ("is", "was"):
        before = before[:-1]
    elif before:
        before = before[-1:] if ":" in answer.text[before[-1].end : words[gap.start].start] else []
    keys = (word.stem for word in (*before, *after) if word.clause == words[gap.start].clause)
    return next((unsaid[key] for key in keys if key in unsaid), None)


def _gaps(answer: Answer, ledger: Ledger) -> Iterator[range]:
    """Short runs of words that the evidence lacks, and single words whose opposite it has."""
    known, words = ledger.known_words, answer.words
    is_new = [word.stem not in known and word.text.isalpha() and is_content(word.text) for word in words]
    for (new, _), run in groupby(range(len(words)), lambda i: (is_new[i], words[i].clause)):
        own = list(run)
        if new and len(own) > 1 and words[own[0]].text.istitle() and words[own[1]].text.islower():
            # The end of a name, before a new word of the writer's own.
            yield range(own[0], own[1])
        if new and len(own) <= _MAX_CHANGED:
            yield range(own[0], own[-1] + 1)
        elif not new:
            yield from (range(i, i + 1) for i in own if OPPOSITE_STEMS.get(words[i].stem) in known)


def _places(ledger: Ledger, wanted: set[str]) -> _Places:
    places: _Places = defaultdict(list)
    for position, field in enumerate(ledger.fields):
        if len(field.stems) > 1 and not wanted.isdisjoint(field.stems) and ledger.is_retrieved[position]:
            for i, own in enumerate(field.stems):
                if own in wanted:
                    places[own].append((position, i))
    return places


def _alignments(ledger: Ledger, stems: list[str], gap: range, places: _Places) -> Iterator[_Alignment]:
    lefts = places.get(stems[gap.start - 1], [])[-_MAX_PLACES:] if gap.start else []
    rights = places.get(stems[gap.stop], [])[-_MAX_PLACES:] if gap.stop < len(stems) else []
    # Among equals the first counts: as many words as the answer has there.
    sizes = sorted(range(1, _MAX_CHANGED + 1), key=lambda size: abs(size - len(gap)))
    spans = [(at, i + 1, i + 1 + size) for size in sizes for at, i in lefts]
    spans += [(at, i - len(gap), i) for at, i in rights]
    for at, start, stop in spans:
        held = ledger.fields[at].stems
        if start >= 0 and stop <= len(held):
            before = _agreeing(held, start - 1, stems, gap.start - 1, -1)
            yield _Alignment(at, range(start, stop), before, _agreeing(held, stop, stems, gap.stop, 1))


def _agreeing(held: Sequence[str], i: int, said: Sequence[str], j: int, step: int) -> int:
    count = 0
    while count < 12 and 0 <= i < len(held) and 0 <= j < len(said) and held[i] == said[j]:
        i, j, count = i + step, j + step, count + 1
    return count


def _kind(scopes: Scopes, gap: range, found: _Alignment, said: set[str]) -> str | None:
    answer, field = scopes.answer, scopes.ledger.fields[found.position]
    new, old = answer.words[gap.start : gap.stop], field.stems[found.replaced.start : found.replaced.stop]
    if any(_is_akin(word.stem, own, word.text.istitle()) for word in new for own in old) or not all(
        map(str.isalpha, old)
    ):
        return None
    is_copied = found.before + found.after >= _MIN_COPIED
    if not is_copied and not (new[0].text[0].isupper() and said.isdisjoint(old)):
        return None
    spelled = WORD.findall(field.fact.value)
    replaced = spelled[found.replaced.start : found.replaced.stop]
    if not any(map(is_content, replaced)):
        return None
    if said.isdisjoint(old) and _is_part_of_name(answer, gap, found, spelled):
        return "other_name"
    opens, closes = found.replaced.start == 0, found.replaced.stop == len(field.stems)
    ends = gap.stop == len(answer.words) or answer.words[gap.stop].sentence != new[-1].sentence
    if not is_copied or not (found.before or opens) or not (found.after or (closes and ends)):
        return None
    is_opposite = any(OPPOSITE_STEMS.get(word.stem) in old for word in new)
    return "misquote" if is_opposite or (found.before and _is_quoted(answer, new[0])) else "reworded"


def _is_akin(one: str, other: str, is_name: bool) -> bool:
    """One is the other in another form, or is short for it. Two names may well begin alike."""
    short, long = sorted((one, other), key=len)
    letters = iter(long)
    shared = max(_AKIN_LETTERS, len(short) - 2 if is_name else 0)
    is_shorter = short[:1] == long[:1] and len(long) - len(short) >= 2 * is_name
    return one[:shared] == other[:shared] or (is_shorter and all(c in letters for c in short))


def _is_part_of_name(answer: Answer, gap: range, found: _Alignment, spelled: list[str]) -> bool:
    """`Mira Jensen` for `Mira Okafor`: the rest of the name agrees, and neither name goes on."""
    words, start, stop = answer.words, gap.start, gap.stop
    while start and _is_joined(answer, words[start - 1], words[start]):
        start -= 1
    while stop < len(words) and _is_joined(answer, words[stop - 1], words[stop]):
        stop += 1
    before, after = gap.start - start, stop - gap.stop
    if not before + after or before > found.before or after > found.after:
        return False
    name = spelled[found.replaced.start - before : found.replaced.stop + after]
    is_label = answer.text[words[stop - 1].end : words[stop - 1].end + 3].lstrip("*").startswith(":")
    # What stands before the colon of a numbered item is as a rule the record's name.
    is_label = is_label and not (
        len(name) == len(spelled) and _NUMBERED.search(answer.text, max(0, words[start].start - 8), words[start].start)
    )
    is_titled = all(word.text.istitle() for word in words[gap.start : gap.stop]) and all(map(str.istitle, name))
    is_heading = answer.text.startswith("#", answer.text.rfind("\n", 0, words[start].start) + 1)
    return is_titled and not is_label and not is_heading


def _is_joined(answer: Answer, one: Word, other: Word) -> bool:
    are_capitals = one.text[0].isupper() and other.text[0].isupper()
    return are_capitals and answer.text[one.end : other.start] == " " and is_content(one.text)


def _is_quoted(answer: Answer, word: Word) -> bool:
    before = answer.text[answer.sentences[word.sentence].line[0] : word.start]
    return sum(map(before.count, '"“”')) % 2 == 1
