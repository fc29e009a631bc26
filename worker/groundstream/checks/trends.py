"""Check the words that set two right numbers against each other: `rose from 84 to 82`, `34%, below the mean of 29%`."""

import re
from collections.abc import Iterator
from itertools import pairwise

from groundstream.findings import Finding, fault
from groundstream.linking.scope import Scopes
from groundstream.linking.turn import LinkedTurn
from groundstream.text.words import is_negation, stem_set
from groundstream.values.types import Number

_UP = r"rose|risen|rises|grew|grown|increas(?:ed|es|ing)|climb(?:ed|s|ing)|jumped|raised|(?:went|gone|is|was) up"
_DOWN = r"fell|fallen|falls|drop(?:ped|s|ping)|de(?:creas|clin)(?:ed|es|ing)|shrank|dipped|(?:went|gone|is|was) down"
_MOVED_FROM = re.compile(rf"\b(?P<word>(?P<up>{_UP})|{_DOWN})\**(?: \w+ly)?,? from \**$")
_TO = re.compile(r"[^\d,;]{0,25}? to \**")
_ABOVE = r"above|up from|(?:higher|more|greater) than|beat(?:s|ing)?|exceed(?:s|ed|ing)|ahead of"
_BELOW = r"below|down from|(?:lower|less) than|miss(?:es|ed|ing)|short of"
# With no comma or verb before the word, the first number is the gap between the two: `$5 more than the $40`.
_AGAINST = re.compile(
    rf"[^\d,;]{{0,20}}(?:, | (?:is|was|are|were) | \()(?:which (?:is|was) )?(?:\w+ly |well |just |still )?\**"
    rf"(?P<word>(?P<up>{_ABOVE})|{_BELOW})\**"
    rf"(?:(?<=from)| (?:the|your|its|their|his|her|last)(?: [\w’'-]+){{0,4}}) \(?\**"
)
# Less of these is better, so one may `beat` or `rise` by being lower.
_SMALLER_WINS = stem_set("rank ranking position place time latency cost loss deficit")


def trends(turn: LinkedTurn) -> Iterator[Finding]:
    """A rise or a fall that runs against its own two numbers.

    Result: {"before": 84, "after": 82}
    Answer: It rose from 84 to 82.
    """
    scopes, report = turn.scopes, turn.values
    text = scopes.answer.text
    numbers = [own for own in scopes.values if isinstance(own, Number)]
    for first, second in pairwise(numbers):
        if not (report.holders.get(first.start) and report.holders.get(second.start) and _are_alike(first, second)):
            continue
        rise, said = second.signed_size - first.signed_size, None
        if _TO.fullmatch(text, first.end, second.start):
            said = _MOVED_FROM.search(text, max(0, first.start - 40), first.start)
        if not said:
            rise, said = -rise, _AGAINST.fullmatch(text, first.end, second.start)
        if said and rise and (rise > 0) != bool(said["up"]) and _is_plain(scopes, first, second):
            cited = [at for at in report.holders[second.start] if scopes.ledger.is_retrieved[at]]
            yield from (fault("wrong_direction", *said.span("word"), scopes.ledger.cite(at)) for at in cited[-1:])


def _are_alike(one: Number, other: Number) -> bool:
    """Both are written in one scale and unit, and neither is a year or a rank."""
    is_year = any(1900 <= own.size <= 2100 and own.end - own.start == 4 for own in (one, other))
    is_bare = not (one.unit or one.currencies) and len(one.amounts) != len(other.amounts)
    is_same = (one.unit, one.currencies) == (other.unit, other.currencies)
    return is_same and not (is_year or is_bare or one.is_ordinal or other.is_ordinal)


def _is_plain(scopes: Scopes, first: Number, second: Number) -> bool:
    sentence = scopes.sentence((first.start, first.end))
    words = scopes.answer.words_in(sentence[0], second.end + 12)
    is_ranked = "#" in scopes.answer.text[first.start - 1 : second.start]
    return (
        second.end <= sentence[1]
        and not is_ranked
        and not any(is_negation(word.text) or word.stem in _SMALLER_WINS for word in words)
    )
