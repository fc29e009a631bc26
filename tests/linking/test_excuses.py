"""What the rest of a turn explains is no finding, and the same words with a wrong value still are."""

import random

import pytest
from groundstream.review import review

from tests.support.transcripts import assistant, chat, exchange, exhibit_of, user

QUOTA = ("bash", "Resource   Used   Hard\npods       17     40\nmemory     713    962", {})
CENSUS = ("fetch", "Port Ash\n2000: 31,200 people\n2010: 40,000 people\n2020: 46,000 people", {})
SIZES = ("bash", "143 dist\n611 cache\n27 coverage", {})
RATE = ("get_car_price", {"Rovo Cars": 47.0, "Tern Hire": 62.5}, {})
PARTS = ("read_file", "MAJOR = 7\nMINOR = 2\nEXTRA = rc5", {})
ORDER = ("get_order", {"id": 4, "recurring": False}, {})
CHANGED = ("update_order", {"message": "Order 4 updated."}, {"id": 4, "recurring": True})


def findings(calls, answer):
    exchanges = [m for i, (name, result, given) in enumerate(calls) for m in exchange(f"c{i}", name, result, **given)]
    found = review(exhibit_of(chat(user("Well?"), *exchanges, assistant(answer)))).findings
    return [answer[own.start : own.end] for own in found]


@pytest.mark.parametrize(
    ("call", "frame", "right", "wrong"),
    [
        (QUOTA, "You have {} of memory free.", "249", "259"),
        (CENSUS, "It grew about {} in the 2000s.", "28%", "34%"),
        (SIZES, "That freed {} MB.", "781", "881"),
        (RATE, "Rovo Cars costs {} for a week.", "$329", "$339"),
        (PARTS, "The version is {}.", "7.2-rc5", "7.3-rc5"),
    ],
)
def test_a_value_that_the_facts_come_to_is_no_finding(call, frame, right, wrong):
    assert (findings([call], frame.format(right)), findings([call], frame.format(wrong))) == ([], [wrong])


def test_a_column_that_counts_the_rows_states_nothing():
    ranked = ("top", [{"rank": n, "city": city} for n, city in enumerate(["World", "Oslo", "Graz"], 1)], {})
    table = "| # | City |\n|---|---|\n| 1 | Oslo |\n| {} | Graz |"
    assert (findings([ranked], table.format(2)), findings([ranked], table.format(17))) == ([], ["17"])


def test_a_later_change_outdates_what_an_earlier_result_said():
    assert findings([ORDER], "Order 4 is recurring.") == ["recurring"]
    assert findings([ORDER, CHANGED], "Order 4 is recurring.") == []


@pytest.mark.parametrize(
    ("given", "is_outdated"),
    [
        ({"order_id": "A1", "status": "shipped"}, True),
        ({"id": "B2", "status": "shipped"}, False),
        ({"id": "A1", "status": "hold"}, False),
    ],
)
def test_a_change_to_another_record_or_to_another_value_outdates_nothing(given, is_outdated):
    calls = [("get_order", {"id": "A1", "status": "pending"}, {}), ("update_order", {"ok": True}, given)]
    assert ("shipped" not in findings(calls, "Order A1 is shipped.")) == is_outdated


def test_few_wrong_numbers_pass_as_arithmetic():
    rng, passed = random.Random(3), 0
    for _ in range(100):
        rows = [[rng.randrange(100, 999) for _ in range(3)] for _ in range(4)]
        table = "\n".join(
            f"{name} {a} {b} {c}" for name, (a, b, c) in zip(("web", "db", "dns", "log"), rows, strict=True)
        )
        wrong = rng.choice(sorted(set(range(100, 999)).difference(*rows)))
        passed += not findings([("bash", table, {})], f"The db host has {wrong} spare.")
    assert passed <= 15
