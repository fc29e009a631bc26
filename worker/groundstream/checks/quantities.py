"""Doubt a count, an `only` or a superlative that nothing in the evidence backs."""

import re
from collections import Counter
from collections.abc import Iterator

from groundstream.answer.structure import Word
from groundstream.evidence.endings import LOOKS_UP, only_looks, tool_words
from groundstream.findings import Doubt
from groundstream.linking.counts import is_count
from groundstream.linking.turn import LinkedTurn
from groundstream.text.sentences import Range
from groundstream.text.words import content_stems, is_content, is_negation, stem, stem_set
from groundstream.values.types import Number

_ONE_OR_BOTH = re.compile(r"\b(?:(?P<one>(?:only|just) one|a single)|both(?: of)?(?: the| your)?)(?= [a-z])", re.I)
_ONLY = re.compile(r"(?:(?<=the |our |its |his |her |eir )|(?<=['’]s ))(?:only|sole)(?= \w)", re.IGNORECASE)
_SUPERLATIVE = re.compile(
    r"\b(?:(?!(?:[a-z]*(?:requ|sugg|inter|t|inv|g|ch|r|for|hon|manif|harv|w|dig|mod)|b|n|v)est\b)[a-z]{2,}est"
    r"|(?:fas|la|shor|grea|ligh|hot|quie)test|(?:new|low|few|slow|narrow|near|long|big|larg|young|high|rich)g?est"
    r"|peak(?:ed|ing)|(?<!at )least|most(?= [a-z])|worst)\b"
)
_FOUND = re.compile(
    r"\b(?:found|find|returned|shows?|there(?:['’]s| is| are| was| were)|(?:you|they|s?he) (?:already )?ha(?:ve|s|d))\b"
    r"(?! (?:no|0|zero|nothing|that|not|an? (?:error|issue|problem)|(?:an )?empty)\b)",
    re.IGNORECASE,
)
_SUPPOSING = stem_set("if whether to once until unless when would could should may might")
_MAX_CLAIMS, _MAX_COUNT = 40, 30


def quantities(turn: LinkedTurn) -> Iterator[Doubt]:
    """A count, an `only` or a superlative that nothing backs, or finds where a search came back empty.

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
                yield Doubt("not_the_only", said.start(), nouns[0].end, 1.0 + bool(named))
    for said in list(_SUPERLATIVE.finditer(text))[:_MAX_CLAIMS]:
        if stem(said[0]) not in scopes.ledger.known_words:
            is_asked = bool(
                _SUPERLATIVE.search(turn.question[:2000]) or re.search(r"\b(?:best|top|last)\b", turn.question)
            )
            yield Doubt("unproven_extreme", *said.span(), 1.0 if is_asked else 2.0)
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
    ledger, nouns = turn.scopes.ledger, _nouns(turn, place)
    said = turn.scopes.word_at(place)
    is_plural = any(word.text.endswith("s") and word.text.islower() for word in nouns)
    if said.stem == "both" and " and " in turn.answer.text[place[1] : place[1] + 50]:
        return None
    if not nouns or (size > 1 and not is_plural) or said.text == "1":
        return None
    if _is_quoted(turn, str(size), nouns) or _is_quoted(turn, said.stem, nouns):
        return None
    if turn.values.operations.get(place[0], "count") != "count":
        return None
    stems, clause = (
        {word.stem for word in nouns},
        {word.stem for word in turn.answer.words_in(*turn.scopes.clause(place))},
    )
    for holder in turn.passages.holding((Number, float(size))):
        sheet = ledger.arguments[holder.owner] if holder.is_argument else ledger.sheets[holder.owner]
        about = {*map(stem, sheet.fields[holder.passage.field].key), *holder.passage.stems}
        is_tally = not about.isdisjoint(("count", "total", "quantiti", "qti", "num", "number"))
        if (
            about & stems
            or is_tally
            or (holder.passage.column == (None,) and clause & set(tool_words(ledger, holder.owner)))
        ):
            return None
    if size in turn.counts.listed(place):
        return None
    tally = turn.counts.tally(place)
    named = [own for own in turn.counts.tables if own.about & stems]
    if named and size in tally.possible:
        return None
    changes = Counter(
        own.call.name
        for at, own in enumerate(ledger.evidence)
        if own.call and (not only_looks(ledger, at) or stems & set(tool_words(ledger, at)))
    )
    if size in changes.values():
        return None
    sizes = {len(own.rows) for own in turn.counts.tables}
    return Doubt(
        "uncounted", place[0], nouns[0].end, 1.0 + (size not in tally.possible | sizes) + bool(named), tally.fact
    )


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
                    "found_in_nothing", min(marks)[0], clause[1], 1.0 + (not filled), ledger.cite(ended.position)
                )
