"""A right number can still be wrong: in its unit, its currency, its direction, or as the lowest or highest."""

import re
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from groundstream.answer.structure import Word
from groundstream.findings import Finding, fault
from groundstream.linking.scope import Scopes
from groundstream.text.words import is_negation, stem, stem_set
from groundstream.values.types import Number, Value
from groundstream.values.units import CENT, conversions

_RISES = "up rose rise risen rising gain gained increase grew grow grown climbed jumped surged higher rallied advanced"
_FALLS = "down fell fall fallen drop dropped decrease decline lost loss lose slipped dipped plunged lower shrank sank"
_DIRECTIONS = dict.fromkeys(stem_set(_RISES), 1) | dict.fromkeys(stem_set(_FALLS), -1)
_SIGNED_KEYS = stem_set(
    "change delta growth return diff difference gain variation pnl pl profit yoy qoq trend movement chg"
)
_EXTREMES = dict.fromkeys("cheapest lowest smallest shortest fewest lightest coldest".split(), -1) | dict.fromkeys(
    "priciest highest largest biggest longest heaviest warmest hottest".split(), 1
)
_BELOW_ZERO = stem_set("minus below negative under colder cooler moins menos meno bajo unter sotto") | stem_set(_FALLS)
_DIRECTION_REACH = 6
_FELLOWS = 20
_CLOSE_REACH = 2
_TO_A_LEVEL = re.compile(r"\b(?:to|from|at|than) \W*$")


def wrong_qualifier(
    scopes: Scopes, number: Number, holders: Mapping[int, Value], relevance: np.ndarray
) -> Finding | None:
    """A finding only when it holds for every field that could be meant."""
    least = 0.8 * max(map(relevance.item, holders))
    meant = [(at, held) for at, held in holders.items() if relevance.item(at) >= least and isinstance(held, Number)]
    if not all(scopes.ledger.is_retrieved[at] for at, _ in meant):
        return None
    for check in (_currency, _unit, _direction, _extreme):
        findings = (check(scopes, number, position, held) for position, held in meant[:20])
        if (first := next(findings, None)) and all(findings):
            return first
    return None


def _currency(scopes: Scopes, number: Number, position: int, held: Number) -> Finding | None:
    if not (number.currencies and number.unit_range):
        return None
    if held.currencies:
        return (
            None
            if held.currencies & number.currencies
            else fault("wrong_unit", *number.unit_range, scopes.ledger.cite(position))
        )
    ledger = scopes.ledger
    if not ledger.is_single[position]:
        return None
    owner = ledger.owners[position]
    named = {
        at: codes
        for at, codes in ledger.currency_fields.items()
        if ledger.owners[at] == owner and ledger.fields[at].fact.document == ledger.fields[position].fact.document
    }
    if not named or any(codes & number.currencies for codes in named.values()):
        return None
    # The currency of a `fee` says nothing of the amounts outside it.
    path = ledger.fields[position].fact.path or ()
    homes = [(ledger.fields[at].fact.path or ())[:-1] for at in named]
    if all(home != path[: len(home)] and len(home) >= len(path) for home in homes):
        return None
    return fault("wrong_unit", *number.unit_range, scopes.ledger.cite(min(named, key=lambda at: abs(at - position))))


def _unit(scopes: Scopes, number: Number, position: int, held: Number) -> Finding | None:
    if not number.size or abs(number.size - held.size) > number.amounts[0].step / 2:
        return None
    is_common = scopes.ledger.fields[position].is_prose and number.size <= 31 and number.size.is_integer()
    if is_common and not _is_copied(scopes, number, position):
        return None
    if not scopes.ledger.is_single[position] and number.size != held.size:
        return None
    if held.unit == CENT and number.currencies:
        return fault("wrong_unit", number.start, number.end, scopes.ledger.cite(position))
    unit = held.unit or scopes.ledger.unit_fields.get(int(scopes.ledger.parents[position]))
    if number.unit and number.unit_range and unit and unit != number.unit:
        factors = [factor for factor, _ in conversions(unit, number.unit)]
        if factors and all(abs(factor - 1) > 0.01 for factor in factors):
            return fault("wrong_unit", *number.unit_range, scopes.ledger.cite(position))
    return None


def _is_copied(scopes: Scopes, number: Number, position: int) -> bool:
    """The field has the same word before this number, as in `within 30`."""
    words = scopes.answer.words_in(scopes.clause((number.start, number.end))[0], number.end)[-2:]
    return tuple(word.stem for word in words) in set(pairwise(scopes.ledger.fields[position].stems))


def _direction(scopes: Scopes, number: Number, position: int, held: Number) -> Finding | None:
    field = scopes.ledger.fields[position]
    is_change = bool(_SIGNED_KEYS.intersection(map(stem, field.key)))
    sign = held.sign or int(is_change)
    if field.is_prose or not number.size:
        return None
    if number.sign:
        is_flipped = number.sign == -sign and (is_change or sign < 0)
        return fault("wrong_direction", number.start, number.end, scopes.ledger.cite(position)) if is_flipped else None
    if sign < 0 and number.unit in ("degC", "degF") and not is_change and number.size == held.size:
        is_worded = any(word.stem in _BELOW_ZERO for word in _clause_words(scopes, number))
        is_dashed = scopes.answer.text[max(0, number.start - 3) : number.start].rstrip(" *").endswith(("-", "–", "—"))
        place = (number.start, number.end)
        return None if is_worded or is_dashed else fault("wrong_direction", *place, scopes.ledger.cite(position))
    # A level such as a price is positive whichever way it moved, unless it is written with a sign.
    is_plain = not (is_change or (held.sign and field.stems))
    if is_plain and (sign >= 0 or _TO_A_LEVEL.search(scopes.answer.text, max(0, number.start - 12), number.start)):
        return None
    words = _clause_words(scopes, number)
    here = next((i for i, word in enumerate(words) if word.end > number.start), 0)
    moves = [(abs(i - here), word) for i, word in enumerate(words) if word.stem in _DIRECTIONS]
    if not moves or any(is_negation(word.text) for word in words):
        return None
    distance, word = min(moves, key=lambda move: move[0])
    is_flipped = distance <= (_CLOSE_REACH if is_plain else _DIRECTION_REACH) and _DIRECTIONS[word.stem] == -sign
    return fault("wrong_direction", word.start, word.end, scopes.ledger.cite(position)) if is_flipped else None


def _extreme(scopes: Scopes, number: Number, position: int, held: Number) -> Finding | None:
    ledger, words = scopes.ledger, _clause_words(scopes, number)
    texts = [word.text.lower() for word in words]
    if "expensive" not in texts and _EXTREMES.keys().isdisjoint(texts):
        return None
    claims = [(i, i, _EXTREMES[text]) for i, text in enumerate(texts) if text in _EXTREMES]
    claims += [
        (i - 1, i, 1 if texts[i - 1] == "most" else -1)
        for i, text in enumerate(texts)
        if i and text == "expensive" and texts[i - 1] in ("most", "least")
    ]
    path = ledger.fields[position].fact.path or ()
    if (
        len(claims) != 1
        or {"second", "third", "next", "not", "from", "than", "among"} & set(texts)
        or not any(isinstance(s, int) for s in path)
    ):
        return None
    # A field such as `high` or `min_price` is an extreme already, within its own record.
    if {"high", "low", "max", "min", "highest", "lowest"} & ledger.sheets[ledger.owners[position]].key_words:
        return None
    first, last, way = claims[0]
    # Of debits that are given without their sign, the largest is the lowest.
    way = -way if held.sign < 0 and not number.sign and number.currencies else way
    positions, sizes = ledger.number_table
    columns, parents = ledger.columns[positions], ledger.parents[positions]
    is_peer = (columns == ledger.columns[position]) & (positions >= ledger.starts[ledger.owners[position]])
    is_peer &= positions < ledger.starts[ledger.owners[position] + 1]
    size, at = max(zip((way * sizes[is_peer]).tolist(), positions[is_peer].tolist(), strict=True))
    # The number may be another field of the extreme record, as in `the longest film, from 1999`.
    fellows = np.flatnonzero((parents == ledger.parents[position]) & ~is_peer)[: 0 if number.currencies else _FELLOWS]
    record_is_extreme = any(way * abs(sizes[i]) >= (way * np.abs(sizes[columns == columns[i]])).max() for i in fellows)
    if record_is_extreme or size <= way * held.size * (held.sign or 1):
        return None
    return fault("wrong_extreme", words[first].start, words[last].end, scopes.ledger.cite(at))


def _clause_words(scopes: Scopes, number: Number) -> list[Word]:
    return scopes.answer.words_in(*scopes.clause((number.start, number.end)))
