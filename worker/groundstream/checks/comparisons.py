"""Check comparisons that state no number: `Oslo has the highest rent`, `Oslo has more stores than Graz`."""

import re
from collections.abc import Iterator

from groundstream.evidence.ledger import Ledger
from groundstream.evidence.sheet import cue, labels_of
from groundstream.findings import Finding, fault
from groundstream.linking.scope import Scopes
from groundstream.linking.turn import LinkedTurn
from groundstream.text.words import WORD
from groundstream.values.types import Identifier, Name, Number, Value

_UP = "highest|largest|biggest|greatest|most|higher|larger|bigger|greater|more"
_DOWN = "lowest|smallest|fewest|least|lower|smaller|fewer|less"
# A superlative must end its clause or lead to its figure. Any other words may narrow the field.
_CLAIM = re.compile(
    rf"(?<=[ *])(?:has|had|have) (?:an? |(?P<top>the ))?(?P<word>(?P<up>{_UP})|{_DOWN}) (?:number of )?"
    r"(?P<measure>[a-z]+(?: [a-z]+)??)(?(top)(?=[.!]|$| \(?\W?\d|,? (?:at|with) \W{0,3}\d)| than \**)",
    re.MULTILINE,
)

# Each line is the keys that a quality is measured by, the words for more of it, and the words for less.
_QUALITIES = (
    ("price cost fare total", "pricier priciest more_expensive most_expensive", "cheaper cheapest less_expensive"),
    ("weight mass", "heavier heaviest", "lighter lightest"),
    ("duration runtime latency elapsed", "slower slowest longer longest", "faster fastest quicker quickest shortest"),
    ("distance", "farther farthest furthest", "closer closest nearer nearest"),
    ("temperature temp", "warmer warmest hotter hottest", "colder coldest cooler coolest"),
    ("rating stars", "higher-rated highest-rated top-rated best-rated", "lower-rated lowest-rated"),
    ("size bytes area population", "larger largest bigger biggest", "smaller smallest"),
    ("score points goals", "beat defeated won_against", "lost_to"),
)
_MEANINGS = {
    word.replace("_", " "): (keys.split(), way)
    for keys, more, less in _QUALITIES
    for way, words in ((1, more), (-1, less))
    for word in words.split()
}
_RANKED = re.compile(
    rf"(?<=[ *])(?:(?:is|was|are|were) (?:(?P<top>the )|\W?[\d.,]+ ?\S{{0,7}} |much |slightly )?)?"
    rf"\b(?P<word>{'|'.join(_MEANINGS)})\b"
    r"(?(top)(?= ?(?:option|one|choice|overall)?(?:[.!]|$|,? (?:and|but|while) | \(|,? (?:at|with) \W{0,3}\d))"
    r"|(?: than)?(?: the)? ?\**)",
    re.MULTILINE,
)


def comparisons(turn: LinkedTurn) -> Iterator[Finding]:
    """A record called larger, cheaper or best when another is.

    Result: [{"name": "Aero", "price": 90}, {"name": "Titan", "price": 70}]
    Answer: The Aero is cheaper than the Titan.
    """
    scopes = turn.scopes
    if len(scopes.ledger.numbers) > 1:
        yield from _named_measures(scopes)
        yield from _implied_measures(scopes)


def _implied_measures(scopes: Scopes) -> Iterator[Finding]:
    """`The Aero is cheaper than the Titan`, `Oslo beat Graz`."""
    ledger, answer = scopes.ledger, scopes.answer
    for claim in _RANKED.finditer(answer.text):
        start, end = scopes.sentence(claim.span())
        subjects = scopes.values_in((start, claim.start()))
        if len(subjects) != 1 or len(answer.words_in(start, subjects[0].start)) > 1:
            continue
        keys, way = _MEANINGS[claim["word"]]
        measured = ((key, found) for key in keys if (found := _measure(ledger, subjects[0], key)))
        key, own = next(measured, ("", None))
        if not own or answer.words_in(subjects[0].end, claim.start()):
            continue
        if claim["top"]:
            rivals = _column(ledger, own[0])
        elif others := [value for value in scopes.values_in((claim.end(), end))[:1] if value.start == claim.end()]:
            rivals = [found for other in others if (found := _measure(ledger, other, key))]
        else:
            # With no other named, a comparison is plain only between two.
            rivals = _column(ledger, own[0])
            rivals = rivals if len(rivals) == 2 and "than" not in claim[0] and claim[0] != claim["word"] else []
        at, best = max(rivals, key=lambda rival: way * rival[1], default=own)
        if way * best > way * own[1] and ledger.columns[at] == ledger.columns[own[0]]:
            yield fault("wrong_extreme", *claim.span("word"), ledger.cite(at))


def _named_measures(scopes: Scopes) -> Iterator[Finding]:
    ledger = scopes.ledger
    for claim in _CLAIM.finditer(scopes.answer.text):
        start, end = scopes.sentence(claim.span())
        subjects = scopes.values_in((start, claim.start()))
        lead = scopes.answer.words_in(start, subjects[0].start) if len(subjects) == 1 else None
        if lead is None or len(lead) > 1 or scopes.answer.words_in(subjects[0].end, claim.start()):
            continue
        if not (own := _measure(ledger, subjects[0], claim["measure"])):
            continue
        position, size = own
        if claim["top"]:
            rivals = _column(ledger, position)
        else:
            others = (value for value in scopes.values_in((claim.end(), end))[:1] if value.start == claim.end())
            rivals = [found for other in others if (found := _measure(ledger, other, claim["measure"]))]
        way = 1 if claim["up"] else -1
        at, best = max(rivals, key=lambda rival: way * rival[1], default=own)
        if way * best > way * size and ledger.columns[at] == ledger.columns[position]:
            yield fault("wrong_extreme", *claim.span("word"), ledger.cite(at))


def _measure(ledger: Ledger, name: Value, measure: str) -> tuple[int, float] | None:
    """The named record's one number under a key with these words. A higher rank is a lower number."""
    cues = set(map(cue, WORD.findall(measure)))
    if not isinstance(name, Name | Identifier) or cues & {cue("rank"), cue("position"), cue("priority")}:
        return None
    found = [
        (int(at), number.signed_size)
        for at in ledger.reach(labels_of(name)[0])
        if cues <= set(map(cue, ledger.fields[at].key)) and ledger.is_single[at]
        for number in ledger.fields[at].values
        if isinstance(number, Number)
    ]
    return found[0] if len(found) == 1 else None


def _column(ledger: Ledger, position: int) -> list[tuple[int, float]]:
    """The same field of the other items of its list."""
    path = ledger.fields[position].fact.path or ()
    item = next((i for i in reversed(range(len(path) - 1)) if isinstance(path[i], int)), None)
    return [
        (at, number.signed_size)
        for at, number in (ledger.numbers if item is not None else ())
        if ledger.columns[at] == ledger.columns[position] and ledger.owners[at] == ledger.owners[position]
        if (ledger.fields[at].fact.path or ())[:item] == path[:item]
    ]
