"""What the checks and a comparison of words say about each word of an answer."""

import math
import threading
from collections.abc import Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import cached
from numpy.typing import NDArray

from groundstream.answer.acts import Act
from groundstream.answer.moods import MOODS
from groundstream.answer.reports import reported_deeds
from groundstream.answer.structure import Answer
from groundstream.evidence.pieces import Exhibit
from groundstream.evidence.sheet import PREFIX_LETTERS, Sheet
from groundstream.findings import FINDING_TYPES
from groundstream.readers.counterparts import counterparts
from groundstream.readers.framing import flag_wordings, frames, long_forms, state_wordings, sum_wordings
from groundstream.review import Review
from groundstream.text.opposites import OPPOSITE_STEMS
from groundstream.text.words import NEGATIONS, content_stems, is_content, is_negation, stem_set
from groundstream.values.types import Number

Flags = NDArray[np.bool_]
Indexes = NDArray[np.intp]

_MAX_SLOT_SEARCHES = 24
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
    is_known = np.any(
        [columns[name] for name in ("in_results", "in_keys", "in_prompt", "stated", "loose", "derived")], 0
    )
    is_long_form = long_forms(review, columns["content"] & ~is_known & ~columns["digit"])
    columns["loose"] |= is_long_form
    columns["novel"] = columns["content"] & ~is_known & ~is_long_form
    is_statement = (np.array(review.acts) == Act.STATEMENT) & ~frames(review)
    columns["open_slot"] = _open_slots(answer, review, columns["novel"] & is_statement & columns["marked"])
    columns["deed"] = np.zeros(len(answer.words), dtype=bool)
    for deed in reported_deeds(answer):
        columns["deed"][answer.word_range(*deed.span("verb")).start :][:1] = True
    columns |= counterparts(review, columns["novel"])
    columns |= {name: np.full(len(answer.words), value) for name, value in _situation(review).items()}
    return Observation(
        columns,
        [word.stem for word in answer.words],
        np.array([word.clause for word in answer.words], dtype=np.intp),
        np.array([word.sentence for word in answer.words], dtype=np.intp),
        is_statement,
        findings,
    )


def fact_words(review: Review, seen: Observation) -> Flags:
    """The words that say something about the world."""
    is_claim = np.isin(review.acts, (Act.STATEMENT, Act.FOREIGN))
    facts: Flags = is_claim & seen.columns["content"] & np.array([stem not in _TALK for stem in seen.stems])
    return facts


def _situation(review: Review) -> dict[str, float]:
    """What kind of evidence this is, and whether it gives a reason to say no."""
    ledger, states = review.scopes.ledger, {outcome.state for outcome in review.outcomes}
    sizes = [_sizes(sheet) for sheet in ledger.sheets_of("result", "source")]
    fields, words, prose = (sum(own[part] for own in sizes) for part in range(3))
    denies = any(sheet.words & _DENIALS for sheet in ledger.sheets) or any(own[3] for own in sizes)
    return {
        "prose_evidence": round(prose / max(1, words), 1),
        "evidence_size": round(math.log(1 + fields + prose / 8), 1),
        "after_failure": "failed" in states,
        "after_empty": "empty" in states,
        "after_success": states == {"succeeded"},
        "evidence_denies": denies,
    }


@cached(WeakKeyDictionary(), key=lambda sheet: sheet, lock=threading.Lock())
def _sizes(sheet: Sheet) -> tuple[int, int, int, bool]:
    """Its fields, its words, those of them that are prose, and whether a field is false or empty."""
    words = sum(len(field.stems) or 1 for field in sheet.fields)
    prose = sum(len(field.stems) for field in sheet.fields if field.stems and field.is_prose)
    return len(sheet.fields), words, prose, not all(field.fact.value for field in sheet.fields)


def _spelling(answer: Answer) -> dict[str, np.ndarray]:
    text, rows = answer.text, []
    is_after_colon = is_quoted = False
    for i, word in enumerate(answer.words):
        opens = not i or answer.words[i - 1].sentence != word.sentence
        sentence = answer.sentences[word.sentence]
        gap = text[sentence.start if opens else answer.words[i - 1].end : word.start]
        is_after_colon = not opens and (is_after_colon or ":" in gap)
        is_quoted = (is_quoted and not opens) != (gap != " " and sum(map(gap.count, '"“”')) % 2 == 1)
        is_capital = word.text[0].isupper() and not opens
        has_digit = not word.text.isalpha() and any(map(str.isdigit, word.text))
        leads_in = text[sentence.end - 1] == ":"
        is_label = text[word.end : word.end + 3].lstrip("*").startswith(":")
        is_marked = is_capital or is_after_colon or is_quoted
        kind = (is_content(word.text), is_negation(word.text), is_capital, has_digit, is_marked)
        rows.append((*kind, is_after_colon, is_quoted, is_label, sentence.is_item, leads_in))
    names = "content negation capital digit marked after_colon quoted label item lead_in".split()
    return dict(
        zip(
            names,
            np.frombuffer(bytearray(chain.from_iterable(rows)), dtype=bool).reshape(-1, len(names)).T,
            strict=True,
        )
    )


def _moods(answer: Answer) -> dict[str, np.ndarray]:
    sentences = [word.sentence for word in answer.words]
    texts = [answer.text[sentence.start : sentence.end] for sentence in answer.sentences]
    return {name: np.array([bool(mood(text)) for text in texts])[sentences] for name, mood in MOODS.items()}


def _overlap(exhibit: Exhibit, review: Review) -> dict[str, np.ndarray]:
    ledger = review.scopes.ledger
    results, prompts = ledger.sheets_of("result", "source"), ledger.sheets_of("user", "system")
    stems = [word.stem for word in exhibit.answer.words]
    wanted = {*stems, *(OPPOSITE_STEMS.get(stem, "") for stem in stems)}
    pairs = list(zip(["", *stems], stems, strict=False))
    gaps = list(zip(["", *stems], [*stems[1:], ""], strict=False))
    called = " ".join(piece.call.name for piece in exhibit.evidence if piece.call)
    in_results = {stem for sheet in results for stem in wanted & sheet.words}
    openings = {stem[:PREFIX_LETTERS] for stem in stems}
    prefixes = {prefix for sheet in ledger.sheets for prefix in openings & sheet.prefixes}
    found_pairs = {pair for sheet in ledger.sheets for pair in sheet.pairs.intersection(pairs)}
    found_gaps = {pair for sheet in results for pair in sheet.gapped_pairs.intersection(gaps)}
    declared = " ".join(f"{tool.name} {tool.description[:300]}" for tool in exhibit.turn.tools or ())
    members: dict[str, Set[str]] = {
        **_WORD_CLASSES,
        "in_tools": _declared_stems(declared),
        "in_results": in_results,
        "in_keys": {stem for sheet in results for stem in wanted & sheet.key_words},
        "in_prompt": {stem for sheet in prompts for stem in wanted & sheet.all_words},
        "in_call": content_stems(called).union(*(s.all_words for s in ledger.arguments.values())),
        "opposite_returned": {stem for stem in stems if OPPOSITE_STEMS.get(stem) in in_results},
        "akin": {stem for stem in stems if stem[:PREFIX_LETTERS] in prefixes},
    }
    columns = {name: np.fromiter(map(known.__contains__, stems), bool) for name, known in members.items()}
    columns["pair_before"] = np.array([pair in found_pairs for pair in pairs])
    columns["pair_after"] = np.append(columns["pair_before"][1:], False)
    columns["fills_gap"] = np.array([gap in found_gaps for gap in gaps])
    return columns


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
    ledger, said = review.scopes.ledger, {word.stem for word in answer.words}
    strengths = np.zeros(len(answer.words), dtype=np.float32)
    if not is_wanted.any():
        return strengths
    unsaid = ledger.is_retrieved & np.array(
        [bool(field.stems) and not field.is_prose and not said.issuperset(field.stems) for field in ledger.fields], bool
    )
    for start, stop in runs(is_wanted)[:_MAX_SLOT_SEARCHES] if unsaid.any() else ():
        place = (answer.words[start].start, answer.words[stop - 1].end)
        strengths[start:stop] = 0.1 + review.scopes.relevance(place)[unsaid].max()
    return strengths


def runs(flags: Flags) -> list[tuple[int, int]]:
    """The start and stop of each run of true entries."""
    padded = np.zeros(len(flags) + 2, dtype=bool)
    padded[1:-1] = flags
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
