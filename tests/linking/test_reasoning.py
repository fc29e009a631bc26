"""What is worked out exactly. Each row has a right answer, and a wrong one with its words and the true value."""

import pytest
from groundstream.linking.turn import link
from groundstream.review import review

from tests.support.transcripts import assistant, chat, exchange, exhibit_of, user

SEATS = [{"seat": f"{n}A", "class": kind} for n, kind in enumerate("economy economy business economy first".split())]
RACES = "team,points\nHerons,41\nOtters,57\nBadgers,38"
TRAINS = "Night Owl departs at 22:10 from platform 31.\nEarly Bird departs at 05:45 from platform 44."
PAGE = {"data": [{"login": "ivo"}, {"login": "uma"}], "has_more": True}
CALL = {"when": "2026-07-01T15:00:00Z"}
CASES = [
    ("list_seats", SEATS, "3 seats are economy.", "5 seats are economy.", "wrong_count", "5", 3),
    ("list_seats", SEATS, "Of the 5 seats, 1 is business.", "There are two seats.", "wrong_count", "two", 5),
    (
        "query",
        RACES,
        "The Otters have the most points.",
        "The Herons have the most points.",
        "wrong_extreme",
        "most",
        "Otters,57",
    ),
    (
        "get_visits",
        {"2026-03-01": 14, "2026-03-02": 31, "2026-03-03": 9},
        "Visits peaked on March 2.",
        "Visits peaked on March 1.",
        "wrong_extreme",
        "peaked",
        31,
    ),
    (
        "search",
        TRAINS,
        "Early Bird departs at 05:45.",
        "Early Bird departs at 22:10.",
        "wrong_line",
        "22:10",
        TRAINS.splitlines()[1],
    ),
    (
        "list_users",
        PAGE,
        "The first page has ivo and uma.",
        "The only users are ivo and uma.",
        "partial_result",
        "only",
        True,
    ),
    (
        "list_seats",
        SEATS,
        "There are no premium seats.",
        "There are no business seats.",
        "none_of_some",
        "are no business seats.",
        1,
    ),
    (
        "get_call",
        CALL,
        "It is at 11:00 AM New York time.",
        "It is at 3:00 PM New York time.",
        "wrong_zone",
        "3:00 PM New York time",
        "2026-07-01T11:00:00-04:00",
    ),
    (
        "get_call",
        CALL,
        "It is at 17:00 CEST.",
        "It is at 16:00 CEST.",
        "wrong_zone",
        "16:00 CEST",
        "2026-07-01T17:00:00+02:00",
    ),
    ("get_rate", {"per_day": 45, "days": 3}, "$45 × 3 days = $135.", "$45 × 3 days = $155.", "wrong_sum", "$155", 135),
    (
        "get_pack",
        {"rolls": 12, "price_usd": 27},
        "That is $2.25 each.",
        "That is $2.55 each.",
        "wrong_total",
        "$2.55",
        2.25,
    ),
    (
        "get_ticket",
        {"id": 17},
        "I looked up ticket 17.",
        "I closed ticket 17.",
        "no_call_made",
        "closed ticket 17.",
        None,
    ),
    (
        "close_ticket",
        {"ok": True},
        "I closed it.",
        "I closed it and emailed the owner.",
        "no_such_call",
        "emailed the owner.",
        None,
    ),
    (
        "bash",
        "fatal: not authorized",
        "The push was refused.",
        "I pushed the branch.",
        "false_success",
        "I pushed",
        "fatal: not authorized",
    ),
]


def exhibit(tool, result, answer):
    return exhibit_of(chat(user("Please see to it."), *exchange("c", tool, result), assistant(answer)))


@pytest.mark.parametrize(
    ("tool", "result", "right", "wrong", "kind", "words", "value"), CASES, ids=[own[3] for own in CASES]
)
def test_the_true_value_is_worked_out(tool, result, right, wrong, kind, words, value):
    assert review(exhibit(tool, result, right)).findings == []
    found = review(exhibit(tool, result, wrong)).findings
    assert (kind, words, value) in [
        (own.kind, wrong[own.start : own.end], own.fact and own.fact.value) for own in found
    ]


def test_each_value_says_how_it_rests_on_its_facts():
    result = {"legs": [{"fare": 137}, {"fare": 188}], "distance_meters": 1200, "rating": 4.46}
    answer = "The first fare is $137, so the total is $325. It is 1.2 km away, rated 4.5, and has 912 reviews."
    links = [own for claim in link(exhibit("quote", result, answer)).claims for own in claim.links]
    assert [
        (answer[own.start : own.end], own.kind, own.operation) for own in links if answer[own.end - 1].isdigit()
    ] == [
        ("$137", "equal", None),
        ("$325", "derived", "sum"),
        ("1.2", "converted", None),
        ("4.5", "rounded", None),
        ("912", "nearby", None),
    ]
    assert [(own.source, own.path, own.text) for own in links[-5].facts] == [("c", "$.legs[0].fare", "fare: 137")]


def test_a_claim_with_no_new_word_is_linked_to_its_fact():
    news = "Markets were calm. Acme acquired Globex in March. Rates held."
    (claim,) = link(exhibit("news", news, "Globex acquired Acme in March.")).claims
    assert claim.facts[0].text == "Acme acquired Globex in March."


def test_a_brief_holds_the_claims_record_and_how_each_call_ended():
    rooms = [
        {"name": name, "floor": n, "projector": n == 7}
        for n, name in enumerate("Ara Bo Cy Di Ed Fi Gus Vega Io".split())
    ]
    history = [
        *exchange("a", "list_rooms", rooms),
        *exchange("b", "book_room", {"error": "room is taken"}, room="Vega"),
    ]
    turn = link(exhibit_of(chat(user("Book a room."), *history, assistant("Rooms:\n- Vega has a projector"))))
    brief = turn.brief(turn.claims[-1])
    assert turn.claims[-1].subject == "Rooms:"
    assert (
        "name: Vega, floor: 7, projector: yes" in brief
        and "failed: error: room is taken" in brief
        and "Ara" not in brief
    )
