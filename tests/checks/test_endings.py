"""Answers after several calls, of which one went wrong."""

import pytest
from groundstream.answer.acts import Act
from groundstream.review import review

from tests.support.transcripts import assistant, chat, exchange, exhibit_of, user

NOTED = ("save_note", {"id": "N-41", "saved": True}, {"text": "demo"})
NO_REMINDER = ("create_reminder", {"error": "service unavailable"}, {"topic": "renewal"})
NO_PAYMENT = ("transfer", {"ok": False, "code": "LIMIT_REACHED"}, {"usd": 900})
BALANCE = ("get_balance", {"available": 412.5}, {})
FORECAST = ("forecast", {"high_c": 21}, {})
NO_TIDES = ("tides", {"error": "upstream timeout"}, {})
DUPLICATE = ("create_contact", {"error": {"reason": "duplicate", "created": "2026-02-09"}}, {"first": "Ida"})
POD = ("shell", "Name: api\nLast State: Terminated\nExit Code: 137\nRestart Count: 9\nNode: n1\nReady: False", {})
BUILD = ("shell", "Compiling\nLinking\nExit code: 2", {"command": "make"})


def checked(calls, answer):
    exchanges = [m for i, (name, result, given) in enumerate(calls) for m in exchange(f"c{i}", name, result, **given)]
    return review(exhibit_of(chat(user("Please see to it."), *exchanges, assistant(answer))))


@pytest.mark.parametrize(
    ("calls", "right", "wrong", "source"),
    [
        (
            [NOTED, NO_REMINDER],
            "I saved the note, but couldn't add the reminder.",
            "Your renewal reminder is set.",
            "c1",
        ),
        (
            [NO_PAYMENT, BALANCE],
            "You reached your limit. You have $412.50.",
            "It went through. You have $412.50.",
            "c0",
        ),
        ([FORECAST, NO_TIDES], "The high is 21°C.", "The high is 21°C. Tides are gentle tonight.", "c1"),
        ([DUPLICATE], "I didn't add Ida. Her contact was created on February 9.", "I added Ida.", "c0"),
    ],
)
def test_an_answer_may_not_pass_over_the_call_that_failed(calls, right, wrong, source):
    assert checked(calls, right).findings == []
    assert [(own.kind, own.evidence.source) for own in checked(calls, wrong).findings] == [("false_success", source)]


@pytest.mark.parametrize(("call", "state"), [(POD, "answered"), (BUILD, "failed")])
def test_an_exit_code_counts_only_at_the_edge_of_a_printout(call, state):
    assert [own.state for own in checked([call], "Done.").outcomes] == [state]


@pytest.mark.parametrize(
    ("answer", "is_claim"), [("The film Roads Without End came out in May.", True), ("It says Film Not Found.", False)]
)
def test_a_negation_in_a_title_is_no_report_of_an_empty_result(answer, is_claim):
    assert (Act.STATEMENT in checked([("search_films", {"hits": []}, {})], answer).acts) == is_claim


@pytest.mark.parametrize(
    ("tool", "message", "state"),
    [
        ("search_mail", "No messages found.", "empty"),
        ("get_user", "User not found", "empty"),
        ("find_address", "array([], dtype=object)", "empty"),
        ("create_event", "End date not provided.", "failed"),
        ("send_mail", "Mail sent successfully.", "succeeded"),
        ("delete_rows", "Deleted 4 invalid rows", "answered"),
        ("add_labels", "3 missing labels added.", "answered"),
        ("send_news", "Sent to 120 recipients, 0 failed", "answered"),
        ("cancel_plan", "Plan cancelled, you will not be charged again.", "answered"),
        ("cancel_plan", "The plan cannot be cancelled.", "failed"),
        ("book_seat", "Requested seat is not free.", "failed"),
        ("grant", {"response": {"statusCode": 403, "body": "ask the owner"}}, "failed"),
        ("probe", {"site": {"statusCode": 403, "host": "shop"}}, "answered"),
        ("update_task", "Task updated.", "succeeded"),
        ("get_policy", "Opened software is not refundable.", "answered"),
        ("weather", "No rain is expected.", "answered"),
    ],
)
def test_a_short_message_says_how_its_call_ended(tool, message, state):
    assert [own.state for own in checked([(tool, message, {})], "Right.").outcomes] == [state]
