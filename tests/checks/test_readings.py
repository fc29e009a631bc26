"""Pairs of answers to one result. The right one gets no finding, and the wrong one gets its words and field named."""

import pytest
from groundstream.readers.observation import observe
from groundstream.review import review

from tests.support.transcripts import exhibit_of, misplaced

BOOKS = [
    {"title": "Salt Roads", "author": "Ina Berg", "year": 2011, "pages": 318},
    {"title": "Low Tide", "author": "Omar Reyes", "year": 2019, "pages": 204},
]
ENTRIES = "1. **{}** by Ina Berg, 2011, 318 pages\n2. **Low Tide** by Omar Reyes, 2019, 204 pages"
QUEUES = "QUEUE    DEPTH  WORKERS\nmail     412    6\nimages   37     14"
VISITS = [{"week": "this", "visits": 5150}, {"week": "last", "visits": 4620}]
RAIN = {"rain_mm": 71, "normal_mm": 48}
OWNER = {"ticket": 7731, "owner": "Lena Marsh"}
PARCEL = {"weight_kg": 14.2, "depot": "Leicester, GB"}
DEBITS = [{"shop": "Forno", "amount": -81.5}, {"shop": "Kiosk", "amount": -9.25}]
SHOPS = [{"name": "Birch Deli", "open_now": False}, {"name": "Corner Store", "open_now": True, "closes": "22:00"}]
LEGS = [{"leaves": f"{hour:02}:00", "lands": f"{hour + 2:02}:30"} for hour in (5, 9)]
PARTY = {"paid": 285, "fare": 311, "passengers": ["Ada", "Bo"]}
FARES = [
    {"flight": "XA14", "seats": {"economy": 9}, "prices": {"economy": 164}},
    {"flight": "XA29", "seats": {"economy": 3}, "prices": {"economy": 139}},
]

PAIRS = [
    (BOOKS, ENTRIES, "Salt Roads", "Winter Maps", "other_name", "$[0].title"),
    (QUEUES, "The mail queue has a depth of {}.", "412", "37", "wrong_record", None),
    (VISITS, "Visits {} from 4,620 to 5,150.", "rose", "fell", "wrong_direction", "$[0].visits"),
    (
        VISITS,
        "There were 5,150 visits, 530 {} than the 4,620 before.",
        "more",
        "fewer",
        "wrong_direction",
        "$[1].visits",
    ),
    (RAIN, "Rain came to 71 mm, {} 23 mm.", "up", "down", "wrong_direction", "$.normal_mm"),
    ({"last": 61.2, "d": -1.85}, "It is {} $1.85.", "down", "up", "wrong_direction", "$.d"),
    (OWNER, "Lena {} handles it.", "Marsh", "March", "other_name", "$.owner"),
    (PARCEL, "The 14.2 kg parcel waits in {}.", "Leicester", "Norwich", "new_name", "$.depot"),
    ({"rate_type": "fixed"}, "Your rate is {}.", "fixed", "variable", "other_state", "$.rate_type"),
    ({"card": "BLOCKED"}, "The card is {}.", "frozen", "active", "other_state", "$.card"),
    (DEBITS, "The {} was $81.50.", "largest", "smallest", "wrong_extreme", "$[1].amount"),
    (SHOPS, "Birch Deli is closer, but it's {} now.", "closed", "open", "flipped_flag", "$[0].open_now"),
    ({"due_date": "20260914"}, "It is due on September {}.", "14", "24", "near_miss", "$.due_date"),
    ({"dose": "50 mg"}, "The dose is 50 {}.", "mg", "mcg", "wrong_unit", "$.dose"),
]


def findings(context, answer):
    return review(exhibit_of({"context": context, "answer": answer})).findings


@pytest.mark.parametrize(("context", "frame", "right", "wrong", "kind", "path"), PAIRS)
def test_the_wrong_words_and_their_field_are_named(context, frame, right, wrong, kind, path):
    assert findings(context, frame.format(right)) == []
    answer = frame.format(wrong)
    (found,) = findings(context, answer)
    assert (found.kind, found.evidence.path) == (kind, path)
    assert wrong in answer[found.start : found.end]


@pytest.mark.parametrize(
    ("context", "frame", "right", "wrong"),
    [
        ({"quote": 2715, "excess": 350}, "After the $350 excess, {} of the $2,715 is paid.", "$2,365", "$2,465"),
        ({"y2": 4.61, "y10": 4.13}, "At 4.61% it is {} basis points above 4.13%.", "48", "58"),
        ([{"secs": 1500}, {"secs": 3120}, {"secs": 2400}], "You ran for {} minutes in total.", "117", "127"),
        ({"high_c": 24, "humidity_percent": 55}, "Humidity is 55% and the high is {}°C.", "24", "31"),
        ({"length": "PT2H35M"}, "It takes {}.", "2 hours 35 minutes", "2 hours 45 minutes"),
        ({"peak": {"kw": 3.4}}, "It peaked at {} W.", "3,400", "3,700"),
        ({"note": "Send the draft by 6/18."}, "The draft is due June {}.", "18", "28"),
        ({"duration": 2750000000, "duration_unit": "ns"}, "It took {} s.", "2.75", "2.95"),
        ({"fix_minutes": 960}, "It took {} business hours.", "16", "19"),
        (
            {"card": "credit_card_2135", "a": 2000, "b": 145},
            "Of 2,000, 145 went to the card ending in {}.",
            "2135",
            "2145",
        ),
        (LEGS, "There is a {} layover.", "90-minute", "80-minute"),
        (PARTY, "At $311 and not $285, it is {} more in total.", "$52", "$62"),
        ({"shots": "7-12"}, "She went {}.", "7-of-12", "9-of-12"),
        (
            {"a": "2026-05-04T14:00:00Z", "b": "2026-05-04T15:30:00Z"},
            "It runs 10:00 AM to {} ET.",
            "11:30 AM",
            "11:45 AM",
        ),
        ({"exp_month": 8, "exp_year": 2028}, "The card expires in {} 2028.", "August", "April"),
    ],
)
def test_a_value_that_takes_working_out_passes_and_another_does_not(context, frame, right, wrong):
    assert findings(context, frame.format(right)) == []
    assert misplaced(findings(context, frame.format(wrong)), frame, wrong, ["10:00 AM"]) == []


@pytest.mark.parametrize(
    ("context", "answer"),
    [
        ({"out": 88120, "fee": {"amount": 4, "ccy": "EUR"}}, "You get ¥88,120, after a €4 fee."),
        ([{"name": "Inn", "rate": 96, "score": 8.8}], "| Hotel | Night | Rating |\n|---|---|---|\n| Inn | €96 | 8.8 |"),
        (FARES, "1. XA14\n   - Economy: $164 (9 seats left)\n2. XA29\n   - Economy: $139 (3 seats left)"),
        ({"to": "ORD", "passenger": "Omar", "fare": 158}, "For $158 the passenger will then arrive in Chicago."),
        ({"owner": "Omar", "fare": 158}, "| Trip | Paid |\n|---|---|\n| 1 | $158 |"),
        ({"cards": {"gift_card_3318": {"balance": 47}}}, "Your gift_card_3318 holds $47."),
        ({"shirts": ["a", "b", "c", "d", "e"]}, "We have 5 T-shirts."),
        ({"status": "pending"}, "The change is complete."),
        ({"base": "GBP", "JPY": 189.24}, "The rate is 1 GBP = 189.24 JPY."),
        ({"exp": "02/25", "due": "2025-03-19"}, "The card expired in February 2025."),
        ({"canEdit": False, "by": "Ian"}, "It was last edited by Ian."),
        ({"values": [["Area", "Sales", "Target"], ["East", 184, 175]]}, "East: 184 (above target)"),
        ({"vans": 11, "alerts": ["V1", "V7"]}, "Two of your 11 vans have alerts."),
        ("FROST WARNING FROM 9 PM TO NOON.", "There is a frost warning from 9 PM until noon."),
    ],
)
def test_a_right_answer_gets_no_finding(context, answer):
    assert findings(context, answer) == []


@pytest.mark.parametrize(
    ("context", "answer", "new"),
    [
        ({"title": "Jr Clerk"}, "Junior Clerk", []),
        ({"title": "Jr Clerk"}, "Senior Clerk", ["senior"]),
        ({"region": "LATAM"}, "Latin America", []),
        ({"reb": 12}, "12 rebounds", []),
        ({"reb": 12}, "12 reb, 12 rebates", ["rebat"]),
    ],
)
def test_a_word_that_spells_out_a_short_form_is_not_new(context, answer, new):
    exhibit = exhibit_of({"context": context, "answer": answer})
    seen = observe(exhibit, review(exhibit))
    assert [stem for stem, is_new in zip(seen.stems, seen.is_novel, strict=True) if is_new] == new
