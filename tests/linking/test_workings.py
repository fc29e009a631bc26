"""A value that comes from the answer's own working is right or left open, and its twin with one fault is disputed."""

import pytest
from groundstream.findings import UNSETTLED
from groundstream.review import review

from tests.support.transcripts import assistant, chat, exchange, exhibit_of, user

SURVEY = "(8400, 4)\nage      294\nregion    42\ndtype: int64"
CACHES = "KIND    COUNT  SIZE\nlayers  88     47GB\nlogs    512    19GB\ntemp    9      8GB"
QUOTES = {"qty": 4000, "bids": [{"by": "Arco", "unit": 2.35, "setup": 780}, {"by": "Beko", "unit": 2.1, "setup": 1900}]}
BOND = {"deposit": 1850, "paint": 140, "keys": 85}
FERRY = {"departs": "2027-06-02T14:20", "terms": "Cars must check in 45 minutes before departure."}
LEASE = "The lease ends on 31 March 2027. Notice is due 60 days before."
CRATES = [{"ref": f"CR-{n}0{n}", "crates": size, "kg": 137 * size + n} for n, size in enumerate((7, 9, 11, 2), 1)]


def asked(result, answer):
    return chat(user("How do things stand?"), *exchange("c", "get", result), assistant(answer))


@pytest.mark.parametrize(
    ("result", "answer", "right", "wrong"),
    [
        (SURVEY, "It has 8,400 rows and 4 columns.\n\n`age` is empty in 294 rows ({}%).", "3.5", "6.1"),
        (
            CACHES,
            "You can free {} GB in total:\n- 88 layers: 47 GB\n- 512 logs: 19 GB\n- 9 temp files: 8 GB",
            "74",
            "83",
        ),
        (QUOTES, "For 4,000 units:\n- Arco: €2.35 each and €780 setup, so €{}", "10,180", "10,810"),
        (BOND, "You get back ${} of your $1,850.\n\nWe kept $140 for paint and $85 for keys.", "1,625", "1,655"),
        (FERRY, "It leaves at 14:20.\n- Check in by {}", "13:35", "13:05"),
        (LEASE, "It ends on 31 March 2027, with 60 days' notice.\n\nWrite by {}.", "30 January", "12 January"),
    ],
)
def test_only_the_wrong_twin_is_disputed(result, answer, right, wrong):
    found = [review(exhibit_of(asked(result, answer.format(own)))).findings for own in (right, wrong)]
    assert [bool(own) for own in found] == [False, True]


def test_a_number_that_may_be_worked_out_is_neither_flagged_nor_safe(lexical):
    result = {"spaces": 28, "loads": CRATES}
    answer = (
        "- Space: 29 crates for 28 spaces\n- Weight: 3,983 kg\n\n"
        "CR-101 can wait (7 crates, 960 kg). That brings the load to 22 crates and 3,023 kg."
    )
    assert [own.kind for own in review(exhibit_of(asked(result, answer))).doubts] == [UNSETTLED]
    (verdict,) = lexical.score([asked(result, answer)])
    assert (verdict.status, verdict.recommendation) == ("grounded", "review")
    assert verdict.claims[-1].state != "supported"


def test_a_slip_in_an_answer_that_works_nothing_out_is_disputed():
    answer = "It has 23 spaces. CR-101 has 7 crates, CR-202 has 9 and CR-303 has 11."
    (found,) = review(exhibit_of(asked({"spaces": 28, "loads": CRATES}, answer))).findings
    assert found.fact.value == 28
