"""Findings that the rest of the turn explains: a check sees one claim and one field, and misses what surrounds them."""

import re
from itertools import combinations
from math import prod
from typing import NamedTuple

from groundstream.evidence.endings import only_looks, tool_words
from groundstream.evidence.ledger import Ledger
from groundstream.evidence.normalize import json_path
from groundstream.evidence.passages import Placed, term_of
from groundstream.evidence.sheet import Field, cue
from groundstream.facts import Fact
from groundstream.findings import Finding
from groundstream.linking.countables import any_counts, has_rows_for, has_text_for
from groundstream.linking.counts import is_count
from groundstream.linking.money import MONEY_KEYS
from groundstream.linking.named_rows import fills_a_column, is_sum_of_named_rows
from groundstream.linking.steps import is_one_step_away
from groundstream.linking.turn import LinkedTurn
from groundstream.linking.values import names_a_thing
from groundstream.linking.workings import is_moved_moment, is_possible, is_shown
from groundstream.text.sentences import Range
from groundstream.text.words import stem
from groundstream.values.types import Date, Identifier, Number, Time, Value
from groundstream.values.units import PERCENT

# How often a wrong number of each kind may pass as a step of arithmetic. A slip in a field is the likeliest error.
_UNHELD = {
    "near_miss": 0.06,
    "wrong_total": 0.08,
    "other_value": 0.12,
    "unknown_number": 0.25,
    "unknown_small_number": 0.25,
}
_OF_A_STATE = frozenset(("flipped_flag", "disputed_flag", "null_affirmed", "other_state", "wrong_status"))
_PERIODS = {"week": 7, "fortnight": 14, "dozen": 12, "annual": 12, "year": 12}
_ROW_NUMBER = re.compile(r"\|[ *#]*([1-9]\d?)[ *.]*\|")
_EACH = re.compile(r"\b(?:each|apiece|per)\b")
_PARTS = re.compile(r"[^\W_]+")
_MAX_QUANTITY, _MAX_QUANTITIES = 31, 4
_MAX_FIELDS, _RETOLD_WORDS = 2000, 4


class Sifted(NamedTuple):
    standing: list[Finding]
    # These can be neither upheld nor dropped.
    unsettled: list[Finding]
    # Where the numbers start that arithmetic explains.
    explained: set[int]


def sifted(turn: LinkedTurn, findings: list[Finding]) -> Sifted:
    left, explained = list[Finding](), set[int]()
    for own in findings:
        if not is_excused(turn, own):
            left.append(own)
        elif own.kind in _UNHELD and own.kind != "unknown_small_number":
            explained.add(own.start)
    standing, unsettled = list[Finding](), list[Finding]()
    for own in left:
        (unsettled if _is_open(turn, own, explained) else standing).append(own)
    return Sifted(standing, unsettled, explained)


def is_excused(turn: LinkedTurn, finding: Finding) -> bool:
    if finding.kind in _OF_A_STATE:
        return _was_changed_since(turn, finding) or _labels_a_held_value(turn, finding)
    if finding.kind == "null_denied":
        return not _has_flags(turn, finding)
    value = next(iter(turn.scopes.values_in((finding.start, finding.end))), None)
    if isinstance(value, Number) and _numbers_a_row(turn, value):
        return True
    if isinstance(value, Number) and finding.kind == "unknown_small_number" and is_count(turn.scopes, value):
        # The `quantities` check weighs what is left of the doubt.
        size = int(value.size)
        return (
            size in any_counts(turn) or has_rows_for(turn, (value.start, value.end), size) or has_text_for(turn, size)
        )
    if value and finding.kind == "wrong_record" and _retells_its_record(turn, value):
        return True
    if isinstance(value, Number) and finding.kind in ("wrong_record", "wrong_field"):
        return fills_a_column(turn, value)
    if isinstance(value, Number) and finding.kind in _UNHELD:
        return is_sum_of_named_rows(turn, value) or fills_a_column(turn, value) or _is_reckoned(turn, value, finding)
    if isinstance(value, Time | Date) and finding.kind in ("unknown_time", "unknown_date"):
        return is_moved_moment(turn, value)
    return finding.kind == "unknown_id" and isinstance(value, Identifier) and _is_put_together(turn, value)


def _is_open(turn: LinkedTurn, finding: Finding, explained: set[int]) -> bool:
    """Whether it disputes a number that the answer's own working may give, though only as it gives many others."""
    value = next(iter(turn.scopes.values_in((finding.start, finding.end))), None)
    if not isinstance(value, Number) or finding.kind not in _UNHELD or names_a_thing(turn.scopes, value):
        return False
    # `Three active candidates` counts some of the rows, by a condition that no check may be able to follow.
    if value.is_spelled and finding.kind == "other_value" and is_count(turn.scopes, value):
        return any(value.size < len(own.rows) for own in turn.counts.tables[:1])
    return is_possible(turn, value, explained)


def _retells_its_record(turn: LinkedTurn, value: Value) -> bool:
    """Its clause repeats the note or the message beside it, whose words point at no record by themselves."""
    holders = turn.passages.holding(term)[:_MAX_QUANTITIES] if (term := term_of(value)) else []
    said = {word.stem for word in turn.answer.words_in(*turn.scopes.clause((value.start, value.end)))}
    notes = (own for holder in holders for own in holder.passage.fellows[:_MAX_QUANTITY] if own is not holder.passage)
    telling = ([word for word in said & own.terms if len(turn.passages.holding(word)) == 1] for own in notes)
    return any(len(own) >= _RETOLD_WORDS for own in telling)


def _numbers_a_row(turn: LinkedTurn, number: Number) -> bool:
    """The first cells of a table count its rows from 1."""
    text = turn.answer.text
    line = text.rfind("\n", 0, number.start) + 1
    if not (own := _ROW_NUMBER.match(text, line)) or own.start(1) != number.start:
        return False
    above = text[:line].splitlines()[-int(own[1]) :]
    counted = [(found := _ROW_NUMBER.match(row)) and int(found[1]) for row in above]
    return counted == [None, *range(1, int(own[1]))] and "--" in above[0]


def _is_reckoned(turn: LinkedTurn, number: Number, finding: Finding) -> bool:
    if names_a_thing(turn.scopes, number):
        return False
    if is_shown(turn, number, _UNHELD[finding.kind]):
        return True
    # Where fields have keys, `derive` has tried the steps that fit a measure's unit.
    if number.unit not in (None, PERCENT) and finding.fact and finding.fact.path:
        return False
    is_repeated = _is_worked_out_elsewhere(turn, number) or _is_price_times_quantity(turn, number)
    return is_repeated or is_one_step_away(turn, number, _UNHELD[finding.kind])


def _has_flags(turn: LinkedTurn, finding: Finding) -> bool:
    """Among true and false, a null is neither. With no flag beside it, `no address` is just what it says."""
    ledger = turn.scopes.ledger
    cited = (at for at, own in enumerate(ledger.evidence) if finding.fact and own.source == finding.fact.source)
    return any(isinstance(own.fact.value, bool) for at in cited for own in ledger.sheets[at].fields)


def _was_changed_since(turn: LinkedTurn, finding: Finding) -> bool:
    """A later call that went through set the cited field, of the same record, to what the answer says."""
    ledger, fact = turn.scopes.ledger, finding.fact
    cited = next((at for at, own in enumerate(ledger.evidence) if fact and own.source == fact.source), None)
    if cited is None or fact is None:
        return False
    sentence = turn.scopes.sentence((finding.start, finding.end))
    said = {word.stem for word in turn.answer.words_in(*sentence)}
    stated = set(map(term_of, turn.scopes.values_in(sentence))) - {None}
    for owner in (own for own in ledger.arguments if own > cited and not only_looks(ledger, own)):
        given = ledger.arguments[owner].fields
        changed = (own for own in given if " ".join(own.key) == fact.label and own.fact.value != fact.value)
        is_told = any(isinstance(own.fact.value, bool) or said.intersection(own.stems) for own in changed)
        if is_told and turn.retriever.outcome(owner).state != "failed":
            others = [own for own in given if " ".join(own.key) != fact.label]
            # The words may be about the record that the call made or changed, and not about the cited one.
            is_meant = not stated.isdisjoint(term_of(value) for own in others for value in own.values)
            if is_meant or _may_mean(others, _record_of(ledger, cited, fact)):
                return True
    return False


def _record_of(ledger: Ledger, owner: int, fact: Fact) -> list[Field]:
    """The fields beside it and above it."""
    fields = ledger.sheets[owner].fields[:_MAX_FIELDS]
    return [own for own in fields if own.fact.path and (fact.path or "").startswith(json_path(own.fact.path[:-1]))]


def _may_mean(arguments: list[Field], record: list[Field]) -> bool:
    """They name one of its values, or give none of its keys another."""
    values, keys = {str(own.fact.value) for own in record}, {own.key[-1:] for own in record}
    is_named = any(str(own.fact.value) in values for own in arguments if not isinstance(own.fact.value, bool))
    return is_named or not any(own.key[-1:] in keys for own in arguments)


def _labels_a_held_value(turn: LinkedTurn, finding: Finding) -> bool:
    """`Location: Room B` is about the record that has that location, and not about one that has none."""
    answer, ledger = turn.answer, turn.scopes.ledger
    if finding.kind != "null_affirmed" or not answer.text[finding.end : finding.end + 3].lstrip("*").startswith(":"):
        return False
    stated = turn.scopes.values_in((finding.end, turn.scopes.sentence((finding.start, finding.end))[1]))
    holders = (at for own in stated[:1] for at in turn.values.holders.get(own.start, ()))
    return any(finding.fact and " ".join(ledger.fields[at].key) == finding.fact.label for at in holders)


def _is_worked_out_elsewhere(turn: LinkedTurn, number: Number) -> bool:
    """A result that is carried into a sum, or is given before its working, is the same result."""
    return number.size > _MAX_QUANTITY and any(
        standing == "derived" and isinstance(own, Number) and own.size == number.size and own.unit == number.unit
        for own, standing in turn.values.standings
    )


def _is_price_times_quantity(turn: LinkedTurn, number: Number) -> bool:
    """A returned price, times quantities that the same sentence gives, comes to it to the cent."""
    scopes, place = turn.scopes, (number.start, number.end)
    line = scopes.sentence(place)
    counted = [own for own in scopes.values_in(line) if isinstance(own, Number) and own is not number]
    quantities = [own.size for own in counted if not own.currencies and own.size in range(2, _MAX_QUANTITY)]
    quantities += [_PERIODS[own.stem] for own in turn.answer.words_in(*line) if own.stem in _PERIODS][:1]
    # `At $45 each` goes on from a count that came before.
    if not quantities and _EACH.search(turn.answer.text, *line):
        earlier = (own for own in scopes.values_in((max(0, line[0] - 200), line[0])) if isinstance(own, Number))
        quantities = [own.size for own in earlier if is_count(scopes, own) and 1 < own.size < _MAX_QUANTITY][-2:]
    if number.unit or not 0 < len(quantities) <= _MAX_QUANTITIES:
        return False
    factors = {prod(own) for size in (1, 2, 3) for own in combinations(quantities, size)}
    prices = {
        own for factor in factors if number.size > factor and abs(round(own := number.size / factor, 2) - own) < 1e-6
    }
    held = (own for price in prices for own in turn.passages.holding((Number, round(price, 2))))
    return any(
        not own.is_argument and (number.currencies or _names_money(turn, line)) and _is_a_price(turn, own)
        for own in held
    )


def _names_money(turn: LinkedTurn, line: Range) -> bool:
    return any(cue(word.text) in MONEY_KEYS for word in turn.answer.words_in(*line))


def _is_a_price(turn: LinkedTurn, held: Placed) -> bool:
    ledger = turn.scopes.ledger
    keys = ledger.sheets[held.owner].fields[held.passage.field].key
    return any(cue(word) in MONEY_KEYS for word in (*keys, *held.passage.stems, *tool_words(ledger, held.owner)))


def _is_put_together(turn: LinkedTurn, name: Identifier) -> bool:
    """`7.0-rc5`, where one result gives 7, 0 and rc5 apart."""
    parts = _PARTS.findall(turn.answer.text[name.start : name.end])
    if name.is_link or len(parts) < 3 or all(map(str.isdigit, parts)):
        return False
    ledger = turn.scopes.ledger
    for owner in (at for at, own in enumerate(ledger.evidence) if own.is_retrieved):
        postings, sheet = turn.passages.of(owner, False), ledger.sheets[owner]
        if all((Number, float(own)) in postings if own.isdecimal() else stem(own) in sheet.words for own in parts):
            return True
    return False
