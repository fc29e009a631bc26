"""A ledger that grows turn by turn is the one that would have been made at once."""

import json
import random
import weakref

import numpy as np
import pytest
from groundstream.evidence.ledger import Ledger
from groundstream.evidence.sheet import key_words
from groundstream.text.words import stem
from groundstream.values.types import Date, Name, Number

from tests.support.transcripts import assistant, chat, exchange, exhibit_of, user

VALUES = [3, 12.5, True, None, "Oslo", "Ida Berg", "2026-03-04", "5 km", "EUR", "km", "AB-1234", "one long note " * 4]
KEYS = ["name", "price", "unit", "due_date", "items", "isOpen"]
TOTALS = "fields owners starts is_retrieved labels names name_lengths known_words number_table has_prose"
TOTALS += " is_single columns parents lists currency_fields unit_fields"


def value(chance, depth=3):
    if not depth or chance.random() < 0.3:
        return chance.choice(VALUES)
    members = {key: value(chance, depth - 1) for key in chance.sample(KEYS, chance.randrange(4))}
    return members if chance.random() < 0.7 else list(members.values())


def messages(chance, turns):
    for _ in range(turns):
        call, result = exchange(f"c{chance.random()}", chance.choice(["get", "find"]), json.dumps(value(chance)))
        call["tool_calls"][0]["function"]["arguments"] = json.dumps(value(chance, 1))
        yield from [user(str(chance.choice(VALUES)))] * (chance.random() < 0.5)
        yield from (call, result)


def ledger_of(history, tenant):
    return Ledger(exhibit_of(chat(*history, assistant("Done."), tenant=tenant)).evidence)


def everything(ledger):
    found = {name: getattr(ledger, name) for name in TOTALS.split()}
    found |= {"numbers": list(ledger.numbers), "by_key": dict(ledger.by_key)}
    found |= {label: ledger.reach(label) for label in ledger.labels}
    found |= {(word,): ledger.postings(word) for word in ledger.known_words}
    return found | {kind: ledger.holding(kind) for kind in (Number, Name, Date)}


@pytest.mark.parametrize("seed", range(12))
def test_growing_and_branching_change_nothing(seed):
    chance, history, ledgers = random.Random(seed), [], []
    for _ in range(6):
        # The conversation goes on from any earlier turn, and not every turn asks for everything.
        history = [*chance.choice([history, *(own for own, _ in ledgers)]), *messages(chance, chance.randrange(1, 3))]
        ledgers.append((history, ledger_of(history, "grown")))
        if chance.random() < 0.6:
            everything(ledgers[-1][1])
    for number, (own, grown) in enumerate(ledgers):
        np.testing.assert_equal(everything(grown), everything(ledger_of(own, f"{seed} {number}")))


def test_a_turn_reads_only_its_new_pieces():
    history, read = list(messages(random.Random(0), 6)), []

    def owners(ledger, first):
        read.append(first)
        return list(range(first, len(ledger.evidence)))

    earlier, later = ledger_of(history, "new"), ledger_of([*history, user("More?")], "new")
    totals = [ledger.total(owners, list.__add__) for ledger in (earlier, later, later)]
    assert (read, totals[1]) == ([0, len(earlier.evidence)], list(range(len(later.evidence))))


def test_one_text_from_another_call_is_other_evidence():
    one, other = (ledger_of(exchange("c1", name, "[]"), "same") for name in ("get", "find"))
    assert [own.total(called, list.__add__) for own in (one, other)] == [["get"], ["find"]]


def called(ledger, first):
    return [piece.call.name for piece in ledger.evidence[first:]]


@pytest.mark.parametrize("seed", range(6))
def test_postings_are_the_fields_that_a_walk_finds(seed):
    ledger = ledger_of(messages(random.Random(seed), 5), "postings")
    fields = [*ledger.fields, *(own for sheet in ledger.arguments.values() for own in sheet.fields)]
    keys = [[step for step in (own.fact.path or ())[-3:] if isinstance(step, str)] for own in fields]
    held = [
        {*own.stems, *(stem(word) for key in near for word in key_words(key))}
        for own, near in zip(fields, keys, strict=True)
    ]
    for word in set().union(["absent"], *held):
        assert ledger.postings(word).tolist() == [at for at, own in enumerate(held) if word in own]


def test_pictures_fill_the_cache_of_conversations_as_words_do():
    pictures = (f"{number} data:image/png;base64,{'A' * 2_000_000}" for number in range(20))
    kept = [weakref.ref(ledger_of(exchange("c1", "draw", own), "pictures").evidence[0].content) for own in pictures]
    assert (kept[0]() is None, kept[-1]() is None) == (True, False)
