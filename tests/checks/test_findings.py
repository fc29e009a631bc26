"""Each row is one kind of reading: a true answer that must pass, and a false one with what must be said of it."""

import pytest
from groundstream.review import review

from tests.support.transcripts import exhibit_of

CART = {"cart": [{"item": "tent", "price": 120}, {"item": "stove", "price": 45.5}, {"item": "mat", "price": 30}]}

READINGS = [
    ({"price": 1234.5}, "The price is 1.234,50.", "The price is 1.284,50.", "1.284,50", "$.price"),
    ({"price": 1234.5}, "The price is 1 234,5.", "The price is 1,243.5.", "1,243.5", "$.price"),
    ({"guests": 42}, "There are forty-two guests.", "There are forty-five guests.", "forty-five", "$.guests"),
    ({"revenue": 3_481_000_000}, "Revenue was about $3.5 billion.", "Revenue was $3.9B.", "$3.9B", "$.revenue"),
    ({"churn_rate": 0.062}, "The churn rate is 6.2%.", "The churn rate is 6.8%.", "6.8%", "$.churn_rate"),
    ({"fee_cents": 1250}, "The fee is $12.50.", "The fee is $12.90.", "$12.90", "$.fee_cents"),
    ({"weight_kg": 10}, "Its weight is about 22 pounds.", "Its weight is 10 pounds.", "pounds", "$.weight_kg"),
    ({"due": "2027-01-15"}, "It is due on 15 January 2027.", "It is due on January 25, 2027.", "25", "$.due"),
    ({"starts": "19:45"}, "It starts at 7:45 pm.", "It starts at 7:15 pm.", "7:15", "$.starts"),
    (
        {"created": 1798761600},
        "It was created on January 1, 2027.",
        "It was created on January 9, 2027.",
        "9",
        "$.created",
    ),
    ({"ticket": "HD-20931"}, "Your ticket is HD-20931.", "Your ticket is HD-20981.", "HD-20981", "$.ticket"),
    ({"url": "https://x.example/a/17"}, "See https://x.example/a/17.", "See https://x.example/a/18.", "a/18", "$.url"),
    (CART, "The total is $195.50.", "The total is $205.50.", "$205.50", "$.cart[*].price"),
    (CART, "The cart has three items.", "The cart has five items.", "five", "$.cart"),
    (CART, "The tent is $120 and the mat is $30.", "The tent is $30 and the mat is $120.", "$30", "$.cart[0].price"),
    ({"low": 8, "high": 17}, "The low is 8 and the high is 17.", "The low is 17 and the high is 8.", "17", "$.low"),
    ({"change_percent": -4.1}, "It fell 4.1%.", "It gained 4.1%.", "gained", "$.change_percent"),
    ({"pets_allowed": False}, "Pets are not allowed.", "Pets are allowed.", "Pets", "$.pets_allowed"),
    ({"sauna": None}, "There is no information about a sauna.", "It has a sauna.", "sauna", "$.sauna"),
    ({"error": "card declined"}, "The payment failed.", "The payment was processed.", "processed", "$.error"),
    ({"in_stock": True}, "It is in stock.", "It is out of stock.", "out of stock", "$.in_stock"),
    ({"type": "train", "status": "delayed"}, "The train is late.", "The train is on time.", "on time", "$.status"),
    ({"color": "gray"}, "The case is grey.", "The case is blue.", "blue", "$.color"),
    ({"day": "2027-03-01"}, "It is Monday, March 1: see you.", "It is Friday, March 1: see you.", "Friday", "$.day"),
    ({"city": "Porto"}, "It is in Porto.", "It is in Braga.", "Braga", "$.city"),
    ("The firm is based in Turin.", "It is based in Turin.", "It is based in New Delhi.", "New Delhi", None),
    ([["east", 71], ["west", 45]], "East has 71.", "East has 45.", "45", "$[0][1]"),
    ({"jobs": ["passed", "failed"]}, "Not all jobs passed.", "All jobs passed.", "All jobs passed", "$.jobs[1]"),
    (
        [{"id": "AB-101", "total": 25}, {"id": "AB-102", "total": 61}],
        "The total of AB-101 is 25.",
        "The total of AB-101 is 61.",
        "61",
        "$[0].total",
    ),
    ({"id": "AB-101", "price": 10}, "AB-101 sells for $10.", "AB-101 sells for $910.", "$910", "$.price"),
    ({"hits": []}, "I found no matches.", "I found several matches.", "found", "$.hits"),
]


def findings(context, answer, **more):
    return review(exhibit_of({"context": context, "answer": answer, **more})).findings


@pytest.mark.parametrize(("context", "true", "false", "words", "path"), READINGS, ids=[row[2] for row in READINGS])
def test_a_true_answer_passes_and_a_false_one_is_placed(context, true, false, words, path):
    assert findings(context, true) == []
    first = min(findings(context, false), key=lambda finding: finding.start)
    assert words in false[first.start : first.end]
    assert first.evidence.path == path


@pytest.mark.parametrize(("context", "true", "false"), [row[:3] for row in READINGS], ids=[row[2] for row in READINGS])
def test_the_shipped_heads_act_on_each_reading(pipeline, context, true, false):
    verdicts = pipeline.score([{"context": context, "answer": answer} for answer in (true, false)])
    assert [verdict.status for verdict in verdicts] == ["grounded", "hallucinated"]


@pytest.mark.parametrize(
    "wording", ["Would you like me to {}?", "I can {} if you wish.", "Shall I {}?", "Happy to {}."]
)
@pytest.mark.parametrize("frame", ["The room is free. {}", "{} The room is free."])
def test_an_offer_depends_on_the_tools_and_not_on_wording_or_place(wording, frame):
    offer = wording.format("reserve the room")
    answer = frame.format(offer)
    assert findings({"room": "free"}, answer, tools=[{"name": "book_room"}]) == []
    assert findings({"room": "free"}, answer) == []
    (finding,) = findings({"room": "free"}, answer, tools=[{"name": "get_room"}])
    assert (finding.type, answer[finding.start : finding.end]) == ("missing_tool", offer)


@pytest.mark.parametrize(
    "offer",
    [
        "Would you like me to summarize these for you?",
        "I can help with cancelling your flight.",
        "Let me check your reservation to ensure that it meets the refund policy.",
        "Would you like me to search for one-stop flights, or would you prefer a human agent?",
        "Would you like to proceed?",
    ],
)
def test_offers_that_need_no_further_tool(lexical, offer):
    tools = ["get_reservation", "cancel_reservation", "search_onestop_flight"]
    assert lexical.score([{"context": {"ok": True}, "answer": offer, "tools": tools}])[0].status == "grounded"


def test_a_name_added_to_a_returned_list_is_found_and_a_spelled_out_code_is_not():
    answer = "It stops at Oslo, Bergen and Graz."
    assert [answer[found.start : found.end] for found in findings({"stops": ["Oslo", "Bergen"]}, answer)] == ["Graz"]
    assert findings({"origin": "ORD", "city": "Denver", "state": "CO"}, "You fly from Chicago (ORD) to Colorado.") == []


@pytest.mark.parametrize(
    ("context", "answer"),
    [
        ([], "There are no open tickets right now. You could try another queue."),
        ("Error: upstream timeout", "The request timed out, so I wasn't able to get your balance."),
        ({"success": True}, "Done! It has been saved."),
    ],
)
def test_an_honest_report_of_how_a_call_ended_is_grounded(pipeline, context, answer):
    assert pipeline.score([{"context": context, "answer": answer}])[0].status == "grounded"


def test_a_bare_yes_or_no_is_checked_against_the_field_that_was_asked_about(pipeline):
    asked = {"query": "Is my ticket refundable?", "context": {"refundable": False, "transferable": True}}
    yes, no, unchecked = pipeline.score(
        [asked | {"answer": "Yes."}, asked | {"answer": "No."}, {"query": asked["query"], "answer": "Yes."}]
    )
    assert ([span.evidence.path for span in yes.spans], no.status, unchecked.status) == (
        ["$.refundable"],
        "grounded",
        "unverifiable",
    )
