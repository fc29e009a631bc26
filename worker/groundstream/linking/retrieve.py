"""Find the few facts that bear on a claim, and word them as a short brief that a model can read."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, islice
from operator import add

import numpy as np

from groundstream.answer.claims import Claim
from groundstream.evidence.dossier import cumulative, join_arrays, join_each
from groundstream.evidence.endings import LOOKS_UP, Outcome, outcome_of
from groundstream.evidence.ledger import Ledger
from groundstream.evidence.normalize import Path
from groundstream.evidence.sheet import Field, key_words
from groundstream.text.sentences import lines, pieces, sentences
from groundstream.text.words import content_stems, stems

_PASSAGE_BYTES = 150
_LONG_STEMS = 24
_MAX_PASSAGES = 400
_MAX_PICKS = 7
_FEW_FIELDS = 10
_MAX_CALLS = 5
_QUESTION_CHARS = 110
_SHORT_CLAIM_TERMS = 3
_WINDOW = np.ones(9)
# A brief's facts take this many characters, and more for a longer claim.
_ROOM, _ROOM_PER_CHAR, _MOST_ROOM = 110, 1.7, 400
# Facts that share no word with the claim may fill this share of the room.
_FILLED = 0.7
_TRUST = {"result": 1.0, "source": 1.0, "user": 0.7, "system": 0.6, "arguments": 0.9}
_NAMING = frozenset("name title subject label".split())
_ENDINGS = {"failed": "failed", "empty": "found nothing", "succeeded": "succeeded", "answered": "returned"}


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A field, or the part of a long one that bears on a claim. Positions past the ledger's are calls' arguments."""

    position: int
    text: str


@dataclass(frozen=True, slots=True)
class Retrieved:
    # The best first. Those after the first `matching` share no word or value with the claim.
    excerpts: tuple[Excerpt, ...]
    matching: int
    wants_question: bool


class Retriever:
    """A greedy cover of the claim's words and values, which prefers to stay within one record."""

    def __init__(self, ledger: Ledger, wanted: Collection[str], question: str) -> None:
        """`wanted` holds every stem that will be searched for."""
        self._ledger, self._question = ledger, " ".join(question[: 4 * _QUESTION_CHARS].split())
        asked = _asked_fields(ledger)
        self._fields = ledger.fields + [field for _, field in asked]
        count, askers = len(self._fields), np.array([owner for owner, _ in asked], dtype=np.intp)
        sizes = [len(sheet.fields) for sheet in ledger.sheets]
        self._owners = np.concatenate([np.arange(len(sizes)).repeat(sizes), askers])
        # A sentence of plain text is a record by itself, and so are the arguments of a call.
        self._records = np.concatenate([ledger.parents, count + askers])
        lone = (self._records < 0).nonzero()[0]
        self._records[lone] = np.arange(count - len(lone), count)
        self._record_count = count + len(sizes)
        # A long text holds many words by chance, and of two equal facts the later one counts.
        self._priors = np.array([_TRUST[piece.kind] for piece in ledger.evidence])[self._owners]
        self._priors[len(ledger.fields) :] = _TRUST["arguments"]
        self._priors *= 1 + 0.1 * np.arange(count) / max(count, 1)
        self._priors /= np.sqrt(1 + np.concatenate([_lengths(ledger), [len(own.stems) for _, own in asked]]) / 60)
        self._wanted = wanted
        self._passages: dict[int, list[tuple[str, set[str]]]] = {}
        self._outcomes: dict[int, Outcome] = {}

    def retrieve(self, claim: Claim, held: Iterable[tuple[str, Collection[int]]]) -> Retrieved:
        """`held` gives each value that the claim states, with the fields that hold it in any spelling."""
        own = content_stems(claim.text)
        terms = self._postings(own)
        for text, holders in held:
            if holders:
                for term in _numeric_stems(text):
                    terms.pop(term, None)
                terms[f"={text}"] = np.fromiter(holders, np.intp)
        about = self._postings(content_stems(claim.subject) - own) if claim.subject else {}
        room = min(_MOST_ROOM, _ROOM + _ROOM_PER_CHAR * len(claim.text))
        chosen = self._cover(terms, about, room) if self._fields else []
        matching, used = len(chosen), sum(len(self.worded(excerpt)) for excerpt in chosen)
        for at in self._neighbours(chosen):
            if all(at != excerpt.position for excerpt in chosen):
                excerpt = Excerpt(at, self._best_passage(at, own, ())[0])
                if (used := used + len(self.worded(excerpt))) > _FILLED * room and len(chosen) > 1:
                    break
                chosen.append(excerpt)
        return Retrieved(tuple(chosen), matching, len(own) <= _SHORT_CLAIM_TERMS and not claim.subject)

    def worded(self, excerpt: Excerpt) -> str:
        label = _label(self._fields[excerpt.position].fact.path)
        return f"{label}: {excerpt.text}" if label else excerpt.text

    def brief(self, found: Retrieved) -> str:
        """The excerpts in the order of the conversation, each under its call and that call's outcome."""
        evidence, by_owner = self._ledger.evidence, defaultdict(list)
        for excerpt in sorted(found.excerpts, key=lambda own: own.position):
            by_owner[int(self._owners[excerpt.position])].append(excerpt)
        if evidence and evidence[-1].kind == "result":
            by_owner.setdefault(len(evidence) - 1, [])
        is_quoted = any(evidence[owner].kind == "user" for owner in by_owner)
        parts = [f"User: {self._question[:_QUESTION_CHARS]}"] * (found.wants_question and not is_quoted)
        parts += [self._piece(owner, by_owner[owner]) for owner in sorted(by_owner)]
        shown = {self._tool(owner) for owner in by_owner}
        others = [name for name in self._tools if name not in shown]
        # What was done matters more to a claim than what was looked up.
        looks = [name for name in others if not LOOKS_UP.isdisjoint(stems(name))]
        others = [*looks[-2:], *(name for name in others if name not in looks)][-_MAX_CALLS:]
        parts += [f"Other calls: {', '.join(others)}"] if others else []
        return " ".join(part if part.endswith((".", "?", "!")) else f"{part}." for part in parts)

    def outcome(self, owner: int) -> Outcome:
        if owner not in self._outcomes:
            self._outcomes[owner] = outcome_of(self._ledger, owner)
        return self._outcomes[owner]

    def _postings(self, terms: set[str]) -> dict[str, np.ndarray]:
        known = sorted(self._ledger.known_words & terms.intersection(self._wanted))
        return {term: found for term in known if len(found := self._ledger.postings(term))}

    def _cover(self, terms: dict[str, np.ndarray], about: dict[str, np.ndarray], room: float) -> list[Excerpt]:
        if not (both := terms | about):
            return []
        # The postings of all the terms in one array, each with its term's number and weight.
        count, names, sizes = len(self._fields), list(both), list(map(len, both.values()))
        places, numbers = np.concatenate(list(both.values())), np.arange(len(both)).repeat(sizes)
        weights = np.array([1 + math.log(1 + count / size) / 2 for size in sizes])
        runs = {
            term: slice(stop - size, stop) for term, size, stop in zip(names, sizes, accumulate(sizes), strict=True)
        }
        context = self._context(places, numbers, weights) + self._asked_for(set(both))[self._owners]
        chosen: list[Excerpt] = []
        # The subject only has to show which record is meant, so it takes one excerpt at the most.
        for wanted, most in ((terms, _MAX_PICKS), (about, 1)):
            if not wanted or room <= 0:
                continue
            left = wanted.keys() - self._shown(wanted, chosen)
            worth = (weights * [term in left for term in names])[numbers]
            for _ in range(most):
                if not left or room <= 0:
                    break
                gains = np.bincount(places, worth, count)
                at = int(((gains + context) * self._priors * (gains > 0)).argmax())
                here = left.intersection([names[number] for number in numbers[places == at].tolist()])
                text, covered = self._best_passage(at, here, [own.text for own in chosen if own.position == at])
                for term in covered or here:
                    left.discard(term)
                    worth[runs[term]] = 0
                # One word that the instructions happen to use is not worth their sentence.
                is_idle = len(covered) < 2 and self._is_said(at) and not any(term[0] == "=" for term in covered)
                if not is_idle and (excerpt := Excerpt(at, text)) not in chosen:
                    chosen.append(excerpt)
                    room -= len(self.worded(excerpt))
                if left or about:
                    np.add(context, 1.0 / max(1, len(chosen)), out=context, where=self._records == self._records[at])
        return chosen

    def _context(self, places: np.ndarray, numbers: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each field, the weight of the terms in its record and of those close to it."""
        offsets, shares = numbers * self._record_count, weights[numbers]
        records = offsets + self._records[places]
        records.sort()
        # A term counts once in a record.
        once = shares.copy()
        once[1:] *= records[1:] != records[:-1]
        support = np.bincount(records - offsets, once, self._record_count)
        near = np.bincount(places, shares, len(self._fields))
        context: np.ndarray = 0.4 * support[self._records] + 0.08 * np.convolve(np.minimum(near, 8), _WINDOW)[4:-4]
        return context

    def _is_said(self, at: int) -> bool:
        return not self._ledger.evidence[self._owners[at]].is_retrieved

    def _shown(self, terms: dict[str, np.ndarray], chosen: list[Excerpt]) -> set[str]:
        worded = ((own.position, terms.keys() & stems(self.worded(own))) for own in chosen)
        return {term for at, held in worded for term in held if (terms[term] == at).any()}

    def _asked_for(self, terms: set[str]) -> np.ndarray:
        """For each piece, how well its call's name and arguments fit."""
        calls = _calls_by_word(self._ledger)
        owners = np.array([owner for term in calls.keys() & terms for owner in calls[term]], dtype=np.intp)
        fits: np.ndarray = 0.6 * np.minimum(3, np.bincount(owners, minlength=len(self._ledger.evidence)))
        return fits

    def _best_passage(self, at: int, terms: set[str], taken: Collection[str]) -> tuple[str, set[str]]:
        field = self._fields[at]
        if len(field.stems) <= _LONG_STEMS:
            return _spelled(field)[: 2 * _PASSAGE_BYTES], terms
        if at not in self._passages:
            self._passages[at] = [(text, set(stems(text))) for text in _passages(field.fact.value)]

        values = [term for term in terms if term[0] == "="]

        def held(passage: tuple[str, set[str]]) -> set[str]:
            return (terms & passage[1]).union([term for term in values if term[1:] in passage[0]])

        best = max(self._passages[at], key=lambda own: (own[0] not in taken, len(held(own))))
        return best[0], held(best)

    def _neighbours(self, chosen: list[Excerpt]) -> Iterator[int]:
        """What a wrong word may stand for: the rest of the best record, or else the opening of the last result."""
        ledger = self._ledger
        returned = [own.position for own in chosen if own.position < len(ledger.fields)]
        returned = [at for at in returned if ledger.is_retrieved[at]]
        if not returned:
            last = max((owner for owner, piece in enumerate(ledger.evidence) if piece.is_retrieved), default=None)
            yield from range(*ledger.starts[last : last + 2])[:8] if last is not None else ()
            return
        at = returned[0]
        owned = range(*ledger.starts[ledger.owners[at] : ledger.owners[at] + 2])
        near = sorted(owned[max(0, at - owned.start - 12) : at - owned.start + 13], key=lambda own: abs(own - at - 0.4))
        members = [own for own in near if self._records[own] == self._records[at]]
        members.sort(key=lambda own: _NAMING.isdisjoint(self._fields[own].key))
        yield from (own for own in members if len(self._fields[own].stems) <= _LONG_STEMS)
        yield from near[: 3 if len(members) > 1 and len(owned) > _FEW_FIELDS else _FEW_FIELDS]

    def _piece(self, owner: int, excerpts: list[Excerpt]) -> str:
        ledger, piece = self._ledger, self._ledger.evidence[owner]
        returned = [own for own in excerpts if own.position < len(ledger.fields)]
        if piece.kind != "result":
            return f"{piece.kind.title()}: {self._joined(returned)}"
        ended, owned = self.outcome(owner), range(*ledger.starts[owner : owner + 2])
        # A short result, or the field that shows a failure, says what became of the call.
        telling = ended.position if ended.state == "failed" else owned[0] if len(owned) == 1 else None
        telling = owned[0] if telling is None and not returned and owned and ended.state != "empty" else telling
        if ended.state == "empty":
            returned = [own for own in returned if own.position != ended.position]
        elif telling is not None and all(own.position != telling for own in returned):
            returned.insert(0, Excerpt(telling, _spelled(ledger.fields[telling])[:90]))
        asked = self._joined([own for own in excerpts if own.position >= len(ledger.fields)])
        size = self._sizes.get(owner) if ended.state == "answered" else None
        ending = f"returned {size} item{'s' * (size > 1)}" if size else _ENDINGS[ended.state]
        call = f"{self._tool(owner) or 'Tool'}{f' ({asked})' if asked else ''} {ending}"
        return f"{call}: {self._joined(returned)}" if returned else call

    def _joined(self, excerpts: list[Excerpt]) -> str:
        text, last = "", None
        for own in excerpts:
            joint = "" if last is None else ", " if self._records[own.position] == last else "; "
            text, last = text + joint + self.worded(own), self._records[own.position]
        return text

    def _tool(self, owner: int) -> str:
        return _tool_name(self._ledger, owner)

    @cached_property
    def _tools(self) -> list[str]:
        return [name for name in dict.fromkeys(map(self._tool, range(len(self._ledger.evidence)))) if name]

    @cached_property
    def _sizes(self) -> dict[int, int]:
        """The length of each result that is one list."""
        ledger = self._ledger
        return {ledger.owners[first]: length for first, path, length in ledger.lists if not path}


@cumulative()
def _asked_fields(ledger: Ledger, first: int) -> list[tuple[int, Field]]:
    return [(owner, field) for owner, sheet in ledger.arguments_from(first) for field in sheet.fields]


@cumulative(join_arrays)
def _lengths(ledger: Ledger, first: int) -> np.ndarray:
    return np.array([len(field.stems) for _, field in ledger.fields_from(first)], dtype=np.int32)


@cumulative(join_each(add))
def _calls_by_word(ledger: Ledger, first: int) -> dict[str, list[int]]:
    owners = defaultdict(list)
    for owner in (owner for owner, piece in enumerate(ledger.evidence[first:], first) if piece.call):
        for word in content_stems(_tool_name(ledger, owner)) | ledger.argument_words(owner):
            owners[word].append(owner)
    return owners


def _tool_name(ledger: Ledger, owner: int) -> str:
    call = ledger.evidence[owner].call
    return " ".join(key_words(call.name)[-4:]) if call else ""


def _numeric_stems(text: str) -> set[str]:
    """A value's digits say nothing by themselves."""
    return {own for own in stems(text) if not own.isalpha()}


@lru_cache(maxsize=4096)
def _key_text(key: str) -> str:
    return key[:60] if " " in key or key[:1].isdigit() else " ".join(key_words(key))[:60]


def _label(path: Path | None) -> str:
    """The key, after the one above it where that tells records apart."""
    keys = [text for step in (path or ())[-2:] if isinstance(step, str) and (text := _key_text(step))]
    return " ".join(keys)


def _spelled(field: Field) -> str:
    value = field.fact.value
    if value is None or isinstance(value, bool):
        return {None: "unknown" if field.key else "ok", True: "yes", False: "no"}[value]
    return "none" if value in ([], {}, "") else " ".join(str(value)[: 8 * _PASSAGE_BYTES].split())


def _passages(text: str) -> Iterator[str]:
    whole = (sentence for line in lines(text) for sentence in sentences(text, line))
    for start, end in islice((part for own in whole for part in pieces(text, own, _PASSAGE_BYTES)), _MAX_PASSAGES):
        yield " ".join(text[start:end].split())
