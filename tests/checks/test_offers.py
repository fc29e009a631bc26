"""Offers in the words that agents use, against tools that are named in other words."""

import pytest
from groundstream.review import review

from tests.support.transcripts import exhibit_of

CALENDAR = ["list_events", "create_event"]
FILES = ["read_file", "write_file", "run_tests"]
WEATHER = ["get_weather"]
INBOX = [{"name": "search_inbox", "description": "Search each message"}]


def is_unmet(offer, tools):
    found = review(exhibit_of({"context": {"ok": True}, "answer": offer, "tools": tools})).findings
    return any(own.kind not in ("loose_match", "done_in_words") for own in found)


@pytest.mark.parametrize(
    ("offer", "enough", "too_little"),
    [
        ("Want me to book a meeting for Friday?", CALENDAR, ["list_events"]),
        ("I can check your availability next week.", CALENDAR, WEATHER),
        ("I can refactor this function.", FILES, ["read_file"]),
        ("Let me look at the config.", FILES, WEATHER),
        ("Shall I rerun the tests?", FILES, ["read_file"]),
        ("Shall I open a pull request?", ["create_pull_request"], FILES),
        ("Want me to check tomorrow's temperature?", WEATHER, CALENDAR),
        ("Want me to pull up the email?", INBOX, WEATHER),
        ("I can forward it to Jon.", ["send_email"], INBOX),
        ("Would you like it emailed to you?", ["send_email"], CALENDAR),
        ("I'll keep an eye on it.", ["create_alert"], WEATHER),
        ("Want me to book a taxi?", ["book_taxi"], CALENDAR),
    ],
)
def test_an_offer_is_met_by_a_tool_of_its_field(offer, enough, too_little):
    assert not is_unmet(offer, enough)
    assert is_unmet(offer, too_little)


@pytest.mark.parametrize(
    "action",
    ["convert that to Fahrenheit", "translate this into French", "calculate the average", "suggest what to wear"],
)
def test_reworking_what_is_at_hand_needs_no_tool(action):
    assert not is_unmet(f"I can {action}.", WEATHER)
