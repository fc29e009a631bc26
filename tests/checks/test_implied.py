"""What a careful reader works out from a result: each right value must pass, and a wrong one in its place must not."""

import pytest
from groundstream.review import review

from tests.support.transcripts import exhibit_of, misplaced

SALES = [{"name": "Acme", "total": 482}, {"name": "Bolt", "total": 310}, {"name": "Cove", "total": 208}]
STANDUP = {"start": "2026-03-10T09:00:00-04:00", "duration_minutes": 45}
DAILY = {"day": ["2026-06-01", "2026-06-02"], "high": [24.3, 27.8]}
FIXES = [{"pkg": "openssl", "fixed": "3.0.15"}, {"pkg": "zlib", "fixed": None}]


@pytest.mark.parametrize(
    ("context", "frame", "right", "wrong"),
    [
        (SALES, "Acme sold 482, or {}.", "48.2%", "45.2%"),
        (STANDUP, "It is at 9:00 AM Eastern, which is {} in Berlin.", "2:00 PM", "2:10 PM"),
        (STANDUP, "It ends at {}.", "9:45 AM", "9:55 AM"),
        ({"amount_due": 12900, "currency": "usd"}, "You owe {}.", "$129", "$139"),
        ({"steps": [8200, 10450, 6300]}, "You walked {} steps.", "24,950", "25,950"),
        ({"rent": 1450}, "The rent is £1,450, or {} a year.", "£17,400", "£18,400"),
        ({"budget": 5000, "spent": 5620}, "Travel: {} over", "$620", "$720"),
        ({"eps": 1.64, "eps_estimate": 1.6}, "EPS of $1.64 beat estimates by {} cents.", "4", "17"),
        ({"result": 101.952}, "The tip is {}.", "$15.55", "$16.55"),
        ({"free": ["17:30"]}, "{} is full.", "7 PM", "8 PM"),
        (DAILY, "June 2 has a high of {}.", "28", "24"),
        (FIXES, "It is fixed in {}.", "openssl", "zlib"),
        ({"email_verified": False}, "The email {} been verified.", "hasn't", "has"),
        ({"mfa_enabled": False}, "They {} MFA.", "need to set up", "have"),
        ({"p95_ms": 212, "p99_ms": 870}, "Here p95 is {} ms and p99 is 870 ms.", "212", "870"),
        ({"from": "2026-02-01", "to": "2026-02-28"}, "It covers Feb 1–{}.", "28", "26"),
        ({"height_cm": 168}, "She is {} tall.", "5'6\"", "5'9\""),
        ({"birth": "1984-11-02", "today": "2026-03-01"}, "Her age is {}.", "41", "47"),
        ({"stock": {"lyon": 34, "madrid": 12}}, "The total is 46: {} in Madrid.", "34 in Lyon, 12", "12 in Lyon, 34"),
        ({"note": "Fly on May 17", "day": "2026-05-17"}, "It is on May 17, {}.", "2026", "2046"),
    ],
)
def test_an_implied_value_passes_and_another_does_not(context, frame, right, wrong):
    def findings(words):
        record = {"query": "We ate at 7. Add 18% to 86.40.", "context": context, "answer": frame.format(words)}
        return review(exhibit_of(record)).findings

    assert findings(right) == []
    assert misplaced(findings(wrong), frame, wrong, ["fixed", "MFA"]) == []


@pytest.mark.parametrize(
    ("context", "answer", "kind"),
    [
        ({"id": "2004.05150"}, "See https://papers.example/abs/2004.05150.", "unknown_term"),
        ({"trend": "down"}, "It fell over the past 24 hours.", "unknown_small_number"),
        ({"index": "missing"}, "Adding one could save 90%.", "unknown_small_number"),
        ("Plan: 1 to change, 1 to destroy.", "The plan makes 3 changes.", "unknown_small_number"),
    ],
)
def test_what_no_result_would_state_is_only_doubted(context, answer, kind):
    assert [own.kind for own in review(exhibit_of({"context": context, "answer": answer})).findings] == [kind]


def test_a_new_word_beside_a_key_is_traced_to_that_field():
    checked = review(exhibit_of({"context": {"id": 7, "role": "viewer"}, "answer": "User 7 has the admin role."}))
    assert checked.values.reworded == {(15, 20): 1}
    assert checked.likeliest_field((15, 20)).path == "$.role"
