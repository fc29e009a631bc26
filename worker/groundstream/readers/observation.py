"""What the checks and a comparison of words say about each word of an answer."""

import math
from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise
from operator import add
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from groundstream.answer.acts import Act
from groundstream.answer.moods import MOODS
from groundstream.answer.reports import reported_deeds
from groundstream.answer.structure import Answer
from groundstream.evidence.dossier import cumulative, join_each
from groundstream.evidence.ledger import Ledger
from groundstream.evidence.pieces import Exhibit
from groundstream.evidence.sheet import PREFIX_LETTERS
from groundstream.findings import FINDING_TYPES
from groundstream.readers.counterparts import counterparts
from groundstream.readers.framing import flag_wordings, frames, long_forms, respellings, state_wordings, sum_wordings
from groundstream.review import Review
from groundstream.text.memo import by_word
from groundstream.text.opposites import OPPOSITE_STEMS
from groundstream.text.words import NEGATIONS, content_stems, is_content, is_negation, stem_set
from groundstream.values.types import Number

Flags = NDArray[np.bool_]
Indexes = NDArray[np.intp]
Member = TypeVar("Member")

_MAX_SLOT_SEARCHES = 24
_CLAIMING = frozenset((Act.STATEMENT, Act.FOREIGN))
_DENIALS = NEGATIONS | stem_set(
    "false fail failure error unavailable invalid denied missing cancelled pending "
    "isn't aren't wasn't weren't don't doesn't didn't hasn't haven't can't couldn't won't"
)
# Talk of the two speakers, and of what might be, is worded more freely than a report of a result.
_WORD_CLASSES = {
    "first_person": stem_set("i i'm i've i'll i'd we we've me"),
    "second_person": stem_set("you your you're you've you'll"),
    "quantifier": stem_set("all both only every each none most least first last earliest latest highest lowest best"),
    "modal": stem_set("may might could would should can if seem appear"),
}
# Words about the conversation itself, which say nothing about the world.
_TALK = stem_set(
    "okay ok sure great good right well hello hi help assist need want like know see look check say said tell told "
    "ask mention note understand understood noted got request question moment information detail assistant ready "
    "sound glad happy welcome today now proceed start"
)


@dataclass(frozen=True)
class Observation:
    """Small enough to keep for every row of a fit. Each array has one entry per word."""

    columns: dict[str, np.ndarray]
    stems: list[str]
    clauses: Indexes
    sentences: Indexes
    is_statement: Flags
    # Each finding's kind and words.
    findings: list[tuple[str, range]]

    @property
    def is_novel(self) -> Flags:
        """Content words that the evidence lacks. A value that the checks accept is not one, however it is spelled."""
        return self.columns["novel"]

    @property
    def is_checked(self) -> Flags:
        """Statements, and the values in other words that a check disputes."""
        checked = self.is_statement.copy()
        for kind, words in self.findings:
            checked[words.start : words.stop] |= FINDING_TYPES[kind] != "missing_tool"
        return checked


def observe(exhibit: Exhibit, review: Review) -> Observation:
    answer = exhibit.answer
    findings = [(finding.kind, answer.word_range(finding.start, finding.end)) for finding in review.findings]
    columns = _spelling(answer) | _moods(answer) | _overlap(exhibit, review) | _standings(answer, review)
    for kind, words in findings:
        columns.setdefault(kind, np.zeros(len(answer.words), dtype=bool))[words.start : words.stop] = True
    columns["loose"] |= flag_wordings(review, columns["in_keys"]) | state_wordings(review)
    columns["loose"] |= sum_wordings(review, columns["derived"]) & ~columns["in_results"]
    is_known = columns["in_results"] | columns["in_keys"] | columns["in_prompt"]
    is_known |= columns["stated"] | columns["loose"] | columns["derived"]
    is_new = columns["content"] & ~is_known & ~columns["digit"]
    is_respelled = long_forms(review, is_new) | respellings(review, is_new)
    columns["loose"] |= is_respelled
    columns["novel"] = columns["content"] & ~is_known & ~is_respelled
    is_statement = _flags(map(Act.STATEMENT.__eq__, review.acts)) & ~frames(review)
    columns["open_slot"] = _open_slots(answer, review, columns["novel"] & is_statement & columns["marked"])
    columns["deed"] = np.zeros(len(answer.words), dtype=bool)
    for deed in reported_deeds(answer):
        columns["deed"][answer.word_range(*deed.span("verb")).start :][:1] = True
    columns |= counterparts(review, columns["novel"])
    columns |= {name: np.array([value]).repeat(len(answer.words)) for name, value in _situation(review).items()}
    return Observation(
        columns,
        answer.stems,
        np.array([word.clause for word in answer.words], dtype=np.intp),
        np.array([word.sentence for word in answer.words], dtype=np.intp),
        is_statement,
        findings,
    )


def fact_words(review: Review, seen: Observation) -> Flags:
    """The words that say something about the world."""
    is_talk = _flags(map(_TALK.__contains__, seen.stems))
    facts: Flags = _flags(map(_CLAIMING.__contains__, review.acts)) & seen.columns["content"] & ~is_talk
    return facts


def _flags(truths: Iterable[bool]) -> Flags:
    """Several times as fast as `np.array`."""
    return np.frombuffer(bytearray(truths), dtype=bool)


def _situation(review: Review) -> dict[str, float]:
    """What kind of evidence this is, and whether it gives a reason to say no."""
    ledger, states = review.scopes.ledger, {outcome.state for outcome in review.outcomes}
    fields, words, prose, denials = _sizes(ledger)
    return {
        "prose_evidence": round(prose / max(1, words), 1),
        "evidence_size": round(math.log(1 + fields + prose / 8), 1),
        "after_failure": "failed" in states,
        "after_empty": "empty" in states,
        "after_success": states == {"succeeded"},
        "evidence_denies": denials > 0,
    }


@cumulative(lambda earlier, later: tuple(map(add, earlier, later)))
def _sizes(ledger: Ledger, first: int) -> tuple[int, int, int, int]:
    """The returned fields, their words, those of them that are prose, and the signs of something false or empty."""
    fields = words = prose = 0
    denies = any(sheet.words & _DENIALS for sheet in ledger.sheets[first:])
    for sheet in ledger.sheets_of("result", "source", first=first):
        fields += len(sheet.fields)
        for field in sheet.fields:
            words += len(field.stems) or 1
            if field.is_prose:
                prose += len(field.stems)
        denies = denies or not all(field.fact.value for field in sheet.fields)
    return fields, words, prose, denies


def _spelling(answer: Answer) -> dict[str, np.ndarray]:
    text, rows = answer.text, list[bool]()
    number, reached, is_after_colon, is_quoted, layout = -1, 0, False, False, (False, False)
    for word in answer.words:
        if opens := word.sentence != number:
            number, sentence = word.sentence, answer.sentences[word.sentence]
            reached, is_after_colon, is_quoted = sentence.start, False, False
            layout = (sentence.is_item, text[sentence.end - 1] == ":")
        if (gap := text[reached : word.start]) != " ":
            is_after_colon = not opens and (is_after_colon or ":" in gap)
            is_quoted ^= (gap.count('"') + gap.count("“") + gap.count("”")) % 2 == 1
        reached, is_capital = word.end, not opens and word.text[0].isupper()
        is_label = text[reached : reached + 3].lstrip("*")[:1] == ":"
        rows += _kind_of(word.text)
        rows += (is_capital, is_capital or is_after_colon or is_quoted, is_after_colon, is_quoted, is_label)
        rows += layout
    names = "content negation digit capital marked after_colon quoted label item lead_in".split()
    return dict(zip(names, _flags(rows).reshape(-1, len(names)).T.copy(), strict=True))


@by_word
def _kind_of(word: str) -> tuple[bool, bool, bool]:
    return is_content(word), is_negation(word), any(map(str.isdigit, word))


def _moods(answer: Answer) -> dict[str, np.ndarray]:
    sentences = np.array([word.sentence for word in answer.words], dtype=np.intp)
    texts = [answer.text[sentence.start : sentence.end] for sentence in answer.sentences]
    return {name: _flags(map(bool, map(mood, texts)))[sentences] for name, mood in MOODS.items()}


class _Vocabulary(NamedTuple):
    """The evidence's stems, by where they stand."""

    in_results: set[str]
    in_keys: set[str]
    in_prompt: set[str]
    in_call: set[str]
    prefixes: set[str]
    pairs: set[tuple[str, str]]
    gapped_pairs: set[tuple[str, str]]


@cumulative(lambda earlier, later: _Vocabulary(*map(_united, earlier, later)))
def _vocabulary(ledger: Ledger, first: int) -> _Vocabulary:
    results = ledger.sheets_of("result", "source", first=first)
    prompts = ledger.sheets_of("user", "system", first=first)
    called = " ".join(piece.call.name for piece in ledger.evidence[first:] if piece.call)
    return _Vocabulary(
        _united(*(sheet.words for sheet in results)),
        _united(*(sheet.key_words for sheet in results)),
        _united(*(sheet.all_words for sheet in prompts)),
        _united(content_stems(called), *(sheet.all_words for _, sheet in ledger.arguments_from(first))),
        _united(*(sheet.prefixes for sheet in ledger.sheets[first:])),
        _united(*(sheet.pairs for sheet in ledger.sheets[first:])),
        _united(*(sheet.gapped_pairs for sheet in results)),
    )


def _united(*sets: set[Member]) -> set[Member]:
    """The largest is not copied where the others add nothing."""
    largest = max(sets, key=len, default=set[Member]())
    adding = [own for own in sets if own is not largest and not own <= largest]
    return largest.union(*adding) if adding else largest


def _overlap(exhibit: Exhibit, review: Review) -> dict[str, np.ndarray]:
    known, stems = _vocabulary(review.scopes.ledger), exhibit.answer.stems
    declared = " ".join([f"{tool.name} {tool.description[:300]}" for tool in exhibit.turn.tools or ()])
    tests: dict[str, tuple[Set[object], Iterable[object]]] = {
        **{name: (members, stems) for name, members in _WORD_CLASSES.items()},
        "in_tools": (_declared_stems(declared), stems),
        "in_results": (known.in_results, stems),
        "in_keys": (known.in_keys, stems),
        "in_prompt": (known.in_prompt, stems),
        "in_call": (known.in_call, stems),
        "opposite_returned": (known.in_results, map(OPPOSITE_STEMS.get, stems)),
        "akin": (known.prefixes, [stem[:PREFIX_LETTERS] for stem in stems]),
        "pair_before": (known.pairs, pairwise(["", *stems])),
        "pair_after": (known.pairs, pairwise([*stems, None])),
        "fills_gap": (known.gapped_pairs, zip(["", *stems], [*stems[1:], ""], strict=False)),
    }
    table = _flags(chain.from_iterable([map(members.__contains__, own) for members, own in tests.values()]))
    return dict(zip(tests, table.reshape(len(tests), -1), strict=True))


@lru_cache(maxsize=64)
def _declared_stems(declared: str) -> frozenset[str]:
    return frozenset(content_stems(declared))


def _standings(answer: Answer, review: Review) -> dict[str, np.ndarray]:
    names = ("stated", "loose", "derived", "wrong", "reworded")
    columns = {name: np.zeros(len(answer.words), dtype=bool) for name in names}
    for place in review.values.reworded:
        words = answer.word_range(*place)
        columns["reworded"][words.start : words.stop] = True
    for value, standing in review.values.standings:
        words = answer.word_range(value.start, value.end)
        columns[standing][words.start : words.stop] = True
        # A result seldom spells out the unit of a number that it holds.
        if isinstance(value, Number) and value.unit_range and standing != "wrong":
            unit = answer.word_range(max(value.end, value.unit_range[0]), value.unit_range[1])
            columns["loose"][max(unit.start, words.stop) : unit.stop] = True
    return columns


def _open_slots(answer: Answer, review: Review, is_wanted: Flags) -> np.ndarray:
    """How strongly the text around a new name points at a returned name that the answer never gives."""
    ledger, said = review.scopes.ledger, set(answer.stems)
    strengths = np.zeros(len(answer.words), dtype=np.float32)
    if not is_wanted.any():
        return strengths
    unsaid = [at for stems, own in _short_texts(ledger).items() if not said.issuperset(stems) for at in own]
    for start, stop in runs(is_wanted)[:_MAX_SLOT_SEARCHES] if unsaid else ():
        place = (answer.words[start].start, answer.words[stop - 1].end)
        strengths[start:stop] = 0.1 + review.scopes.relevance(place)[unsaid].max()
    return strengths


@cumulative(join_each(add))
def _short_texts(ledger: Ledger, first: int) -> dict[tuple[str, ...], list[int]]:
    found: dict[tuple[str, ...], list[int]] = {}
    for at, field in ledger.returned_from(first):
        if field.stems and not field.is_prose:
            found.setdefault(field.stems, []).append(at)
    return found


def runs(flags: Flags) -> list[tuple[int, int]]:
    """The start and stop of each run of true entries."""
    padded = np.zeros(len(flags) + 2, dtype=bool)
    padded[1:-1] = flags
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
