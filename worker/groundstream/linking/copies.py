"""Align text that the answer copies from a result with its source, to find a word that was changed on the way."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby, islice
from operator import add

from groundstream.answer.structure import Answer, Word
from groundstream.evidence.dossier import cumulative, join_each
from groundstream.evidence.ledger import Ledger
from groundstream.findings import fault
from groundstream.linking.scope import Scopes
from groundstream.linking.values import ValueReport
from groundstream.text.opposites import OPPOSITE_STEMS
from groundstream.text.words import is_content, stem, stem_set, word_pattern

_MAX_CHANGED = 3
_MIN_COPIED = 4
_MAX_PLACES = 40
_MAX_GAPS = 200
_AKIN_LETTERS = 4
_NUMBERED = re.compile(r"\d\. \**$")
_NO_NAMES = stem_set("yes true false none success successful")

# Each field, with the place of a word in it.
_Places = list[tuple[int, int]]


@dataclass(frozen=True, slots=True)
class _Alignment:
    """Words of a field that stand where the answer has others, and how many agree on each side."""

    position: int
    replaced: range
    before: int
    after: int


def find_copies(scopes: Scopes, report: ValueReport) -> None:
    """A changed word that may be a synonym is only noted as reworded."""
    answer, ledger = scopes.answer, scopes.ledger
    stems, said = answer.stems, set(answer.stems)
    places_of = cache(partial(_places, ledger))
    for gap in islice(_gaps(answer, ledger), _MAX_GAPS):
        lefts = places_of(stems[gap.start - 1]) if gap.start else []
        rights = places_of(stems[gap.stop]) if gap.stop < len(stems) else []
        best = _best_alignment(ledger, stems, said, gap, lefts, rights) if lefts or rights else None
        if best and (kind := _kind(scopes, gap, best, said)):
            place = answer.words[gap.start].start, answer.words[gap.stop - 1].end
            if kind == "reworded":
                report.reworded[place] = best.position
            else:
                report.misquotes.append(fault(kind, *place, ledger.cite(best.position)))
        elif (position := _beside_key(scopes, gap, said)) is not None:
            report.reworded[answer.words[gap.start].start, answer.words[gap.stop - 1].end] = position


@cumulative(join_each(add))
def _short_texts(ledger: Ledger, first: int) -> dict[str, list[int]]:
    """Short returned texts, by the last telling word of their key."""
    found = defaultdict(list)
    for position, field in ledger.returned_from(first):
        if 0 < len(held := field.stems) <= _MAX_CHANGED and "".join(held).isalpha() and min(map(len, held)) > 2:
            is_plain = held[0] not in _NO_NAMES and isinstance((field.fact.path or (0,))[-1], str)
            if is_plain and (words := [word for word in field.key if word != "name"]):
                found[stem(words[-1])].append(position)
    return found


def _beside_key(scopes: Scopes, gap: range, said: set[str]) -> int | None:
    """`The admin role`, `role: admin` and `the role is admin`, where `role` holds another word."""
    answer, ledger, words = scopes.answer, scopes.ledger, scopes.answer.words
    after = words[gap.stop : gap.stop + 1] if answer.text.startswith(" ", words[gap.stop - 1].end) else []
    before = words[max(0, gap.start - 2) : gap.start]
    if before and before[-1].text in ("is", "was"):
        before = before[:-1]
    elif before:
        before = before[-1:] if ":" in answer.text[before[-1].end : words[gap.start].start] else []
    keys = (word.stem for word in (*before, *after) if word.clause == words[gap.start].clause)
    keyed = (at for key in keys for at in reversed(_short_texts(ledger).get(key, ())))
    return next((at for at in keyed if said.isdisjoint(ledger.fields[at].stems)), None)


def _gaps(answer: Answer, ledger: Ledger) -> Iterator[range]:
    """Short runs of words that the evidence lacks, and single words whose opposite it has."""
    known, words = ledger.known_words, answer.words
    is_new = [word.stem not in known and word.text.isalpha() and is_content(word.text) for word in words]
    kinds = [(new, word.clause) for new, word in zip(is_new, words, strict=True)]
    opposed = {i for i, own in enumerate(answer.stems) if own in OPPOSITE_STEMS and OPPOSITE_STEMS[own] in known}
    for (new, _), run in groupby(range(len(words)), kinds.__getitem__):
        own = list(run)
        if new and len(own) > 1 and words[own[0]].text.istitle() and words[own[1]].text.islower():
            # The end of a name, before a new word of the writer's own.
            yield range(own[0], own[1])
        if new and len(own) <= _MAX_CHANGED:
            yield range(own[0], own[-1] + 1)
        elif not new and opposed:
            yield from (range(i, i + 1) for i in own if i in opposed)


def _texts_with(ledger: Ledger, first: int, word: str) -> list[int]:
    found = []
    for owner in ledger.pieces_with(word, first):
        if word in (sheet := ledger.sheets[owner]).words and ledger.evidence[owner].is_retrieved:
            found += [ledger.starts[owner] + i for i in sheet.postings.get(word, ()) if len(sheet.fields[i].stems) > 1]
    return found


def _places(ledger: Ledger, word: str) -> _Places:
    """The last few places of a stem in the returned texts of several words."""
    places: _Places = []
    for at in ledger.total(_texts_with, add, word)[-_MAX_PLACES:]:
        held, i = ledger.fields[at].stems, -1
        places += [(at, i := held.index(word, i + 1)) for _ in range(held.count(word))]
    return places[-_MAX_PLACES:]


def _best_alignment(
    ledger: Ledger, stems: list[str], said: set[str], gap: range, lefts: _Places, rights: _Places
) -> _Alignment | None:
    # Among equals the first counts: as many words as the answer has there.
    sizes = sorted(range(1, _MAX_CHANGED + 1), key=lambda size: abs(size - len(gap)))
    spans = [(at, i + 1, i + 1 + size) for size in sizes for at, i in lefts]
    spans += [(at, i - len(gap), i) for at, i in rights]
    left, right = stems[gap.start - 1] if gap.start else None, stems[gap.stop] if gap.stop < len(stems) else None
    best, most = None, (-1, False)
    for at, start, stop in spans:
        held = ledger.fields[at].stems
        if start >= 0 and stop <= len(held):
            before = _agreeing(held, start - 1, stems, gap.start - 1, -1) if start and held[start - 1] == left else 0
            after = _agreeing(held, stop, stems, gap.stop, 1) if stop < len(held) and held[stop] == right else 0
            # Words that the answer never gives are the likelier to have been replaced.
            if before + after >= most[0] and (fit := (before + after, said.isdisjoint(held[start:stop]))) > most:
                best, most = _Alignment(at, range(start, stop), before, after), fit
    return best


def _agreeing(held: Sequence[str], i: int, said: Sequence[str], j: int, step: int) -> int:
    count = 0
    while count < 12 and 0 <= i < len(held) and 0 <= j < len(said) and held[i] == said[j]:
        i, j, count = i + step, j + step, count + 1
    return count


def _kind(scopes: Scopes, gap: range, found: _Alignment, said: set[str]) -> str | None:
    answer, field = scopes.answer, scopes.ledger.fields[found.position]
    new, old = answer.words[gap.start : gap.stop], field.stems[found.replaced.start : found.replaced.stop]
    is_copied = found.before + found.after >= _MIN_COPIED
    if not is_copied and not (new[0].text[0].isupper() and said.isdisjoint(old)):
        return None
    if not all(map(str.isalpha, old)) or any(
        _is_akin(word.stem, own, word.text.istitle()) for word in new for own in old
    ):
        return None
    spelled = word_pattern(field.fact.value).findall(field.fact.value)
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
