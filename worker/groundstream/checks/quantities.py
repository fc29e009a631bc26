"""Doubt a count or an `only` that nothing in the evidence backs."""

import re
from collections import Counter
from collections.abc import Iterator

from groundstream.answer.structure import Word
from groundstream.evidence.endings import LOOKS_UP, only_looks, tool_words
from groundstream.findings import Doubt
from groundstream.linking.countables import any_counts, counts_of, has_rows_for, has_text_for
from groundstream.linking.counts import is_count
from groundstream.linking.turn import LinkedTurn
from groundstream.text.sentences import Range
from groundstream.text.words import content_stems, is_content, is_negation, stem, stem_set
from groundstream.values.types import Date, Name, Number

_ONE_OR_BOTH = re.compile(r"\b(?:(?P<one>(?:only|just) one|a single)|both(?: of)?(?: the| your)?)(?= [a-z])", re.I)
_ONLY = re.compile(
    r"(?:(?<=\b(?:the|our|its|his|her) )|(?<=your |heir )|(?<=['’]s ))(?:only|sole)(?= \w)", re.IGNORECASE
)
_FOUND = re.compile(
    r"\b(?:found|find|returned|shows?|there(?:['’]s| is| are| was| were)|(?:you|they|s?he) (?:already )?ha(?:ve|s|d))\b"
    r"(?! (?:no|0|zero|nothing|that|not|an? (?:error|issue|problem)|(?:an )?empty)\b)",
    re.IGNORECASE,
)
_SUPPOSING = stem_set("if whether to once until unless when would could should may might")
_TALLIES = stem_set("count total quantity qty num number size length")
_PERIODS = stem_set("night day week month")
_MAX_CLAIMS, _MAX_COUNT, _LINE_WORDS = 40, 30, 10


def quantities(turn: LinkedTurn) -> Iterator[Doubt]:
    """A count or an `only` that nothing backs, or finds where a search came back empty.

    Result: {"folder": "music", "files": ["alarm.wav"], "version": 2}
    Answer: The folder holds alarm.wav and two subfolders.
    """
    scopes, text = turn.scopes, turn.answer.text
    counts = [
        ((own.start, own.end), int(own.size))
        for own in scopes.values
        if isinstance(own, Number) and is_count(scopes, own) and 0 < own.size <= _MAX_COUNT
    ]
    counts += [(own.span(), 1 if own["one"] else 2) for own in _ONE_OR_BOTH.finditer(text)]
    for place, size in counts[:_MAX_CLAIMS]:
        yield from filter(None, [_uncounted(turn, place, size)])
    for said in list(_ONLY.finditer(text))[:_MAX_CLAIMS]:
        if (nouns := _nouns(turn, said.span())) and not _is_quoted(turn, "onli", nouns):
            named = [own for own in turn.counts.tables if own.about & {word.stem for word in nouns}]
            if not named or len(named[0].rows) > 1:
                yield Doubt("not_the_only", said.start(), nouns[0].end, 1.0 if named else 0.6)
    yield from _found_in_nothing(turn, [place for place, _ in counts])


def _nouns(turn: LinkedTurn, place: Range) -> list[Word]:
    """The content words that follow at once, up to three."""
    text, nouns, end = turn.answer.text, list[Word](), place[1]
    for word in turn.answer.words_in(end, turn.scopes.clause(place)[1])[:5]:
        is_partitive = not nouns and word.stem in ("of", "the", "your", "these", "other", "more")
        if text[end : word.start].strip("*") not in (" ", "-" * bool(nouns)) or not (
            is_partitive or (is_content(word.text) and word.text[0].isalpha())
        ):
            break
        nouns += [] if is_partitive else [word]
        end = word.end
    return nouns[:3]


def _is_quoted(turn: LinkedTurn, before: str, nouns: list[Word]) -> bool:
    pairs = {(before, word.stem) for word in nouns}
    ledger = turn.scopes.ledger
    return any(pairs & own.pairs or pairs & own.gapped_pairs for own in (*ledger.sheets, *ledger.arguments.values()))


def _uncounted(turn: LinkedTurn, place: Range, size: int) -> Doubt | None:
    nouns, said = _nouns(turn, place), turn.scopes.word_at(place)
    is_plural = any(word.text.endswith("s") and word.text.islower() for word in nouns)
    is_conjunction = said.stem == "both" and " and " in turn.answer.text[place[1] : place[1] + 50]
    # Dates give a length of time, and nothing lists its days.
    is_period = any(word.stem in _PERIODS for word in nouns[:1])
    if is_period and len(turn.scopes.ledger.holding(Date)) + sum(type(own) is Date for own in turn.scopes.values) > 1:
        return None
    if not nouns or (size > 1 and not is_plural) or said.text == "1" or is_conjunction:
        return None
    if _is_quoted(turn, str(size), nouns) or _is_quoted(turn, said.stem, nouns):
        return None
    stems = {word.stem for word in nouns}
    if turn.values.operations.get(place[0], "count") != "count" or _is_given(turn, place, size, stems):
        return None
    ledger, tally = turn.scopes.ledger, turn.counts.tally(place)
    named = [own for own in turn.counts.tables if own.about & stems]
    calls = Counter(
        own.call.name
        for at, own in enumerate(ledger.evidence)
        if own.call and (not only_looks(ledger, at) or stems & set(tool_words(ledger, at)))
    )
    if size in (*turn.counts.listed(place), *calls.values(), *(tally.possible if named else counts_of(turn, stems))):
        return None
    if named and not any(len(own.rows) == size for own in named):
        # With no condition that a column holds, the clause may have one that no check can follow.
        has_condition = any(isinstance(own, Name) for own in turn.scopes.values_in(turn.scopes.clause(place)))
        may_hold = size in any_counts(turn) or has_rows_for(turn, place, size)
        is_beyond = size > max(len(own.rows) for own in named) or not may_hold
        strength = 1.0 if tally.fact or has_condition or is_beyond else 0.5
    else:
        may_hold = has_text_for(turn, size) or has_rows_for(turn, place, size)
        strength = 0.25 if size in tally.possible | any_counts(turn) else 0.5 if may_hold else 0.9
    return Doubt("uncounted", place[0], nouns[0].end, strength, tally.fact)


def _is_given(turn: LinkedTurn, place: Range, size: int, nouns: set[str]) -> bool:
    """A field or a line holds the number, and shares a word with its clause or counts something."""
    ledger, clause = turn.scopes.ledger, turn.answer.words_in(*turn.scopes.clause(place))
    said = nouns | {word.stem for word in clause if is_content(word.text) and word.text.isalpha()}
    for owner, passage, is_argument in turn.passages.holding((Number, float(size))):
        sheet = ledger.arguments[owner] if is_argument else ledger.sheets[owner]
        about = set(map(stem, sheet.fields[passage.field].key))
        about |= set(tool_words(ledger, owner)) if passage.column == (None,) else set()
        beside = said if len(passage.stems) <= _LINE_WORDS and ledger.evidence[owner].is_retrieved else nouns
        is_tallied = any((word, str(size)) in sheet.pairs for word in _TALLIES)
        if about & (said | _TALLIES) or is_tallied or not beside.isdisjoint(passage.stems):
            return True
    return False


def _found_in_nothing(turn: LinkedTurn, counts: list[Range]) -> Iterator[Doubt]:
    """A clause says that there are some of what every search for them found none of."""
    ledger, answer = turn.scopes.ledger, turn.answer
    for ended in turn.outcomes:
        if ended.state != "empty" or ended.position is None:
            continue
        tool = tool_words(ledger, ended.owner)
        others = [at for at, own in enumerate(ledger.evidence) if own.is_retrieved and at != ended.owner]
        filled = [at for at in others if turn.retriever.outcome(at).state not in ("empty", "failed")]
        if any(tool_words(ledger, at) == tool for at in filled):
            continue
        topic = (set(tool) | ledger.argument_words(ended.owner) | {"result"}) - LOOKS_UP
        for clause in answer.clauses[:_MAX_CLAIMS]:
            marks = [own for own in counts if clause[0] <= own[0] < clause[1]]
            marks += [own.span() for own in _FOUND.finditer(answer.text, *clause)]
            if not marks or topic.isdisjoint(content_stems(answer.text[min(marks)[0] : clause[1]])):
                continue
            words = answer.words_in(*clause)
            before = answer.words_in(turn.scopes.sentence(clause)[0], min(marks)[0])[-6:]
            is_supposed = any(word.stem in _SUPPOSING - {"could"} for word in before[-2:] + words[:1])
            if not is_supposed and not any(
                is_negation(word.text) or word.stem == "unabl" for word in (*before, *words)
            ):
                yield Doubt(
                    "found_in_nothing", min(marks)[0], clause[1], 0.5 if filled else 1.0, ledger.cite(ended.position)
                )
