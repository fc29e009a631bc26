"""Each rule of `invented_argument`, with a request that implies the value and a near one that does not."""

import pytest

from tests.support.transcripts import chat, user


def invented(pipeline, request, arguments, name="act"):
    tool = {"name": name, "description": request, "parameters": {"required": list(arguments)}}
    call = {"id": "c", "function": {"name": name, "arguments": arguments}}
    (verdict,) = pipeline.score([chat(user(request), {"role": "assistant", "tool_calls": [call]}, tools=[tool])])
    assert verdict.failure is None
    return [finding.argument for finding in verdict.calls[0].findings if finding.type == "invented_argument"]


@pytest.mark.parametrize(
    ("implying", "silent", "arguments"),
    [
        ("Get a cabin for 3 nights from Friday.", "Get a cabin for 3 nights.", {"nights": 3, "start": "2027-01-08"}),
        ("Get a table in 4 days.", "Get a table for my birthday.", {"date": "2027-01-08"}),
        ("Chart the hits of the 1970s.", "Chart the hits.", {"since": "1970-01-01"}),
        ("When was the order of last week sent?", "When was the order sent?", {"order_date": "2027-01-08"}),
        ("Get a table for 2 this evening.", "Get a table for 2 tomorrow.", {"guests": 2, "time": "19:00"}),
        ("Get a cabin from May 4th to May 9th.", "Get a cabin from May 4th.", {"from": "2027-05-04", "nights": 5}),
        ("Chart the past week.", "Chart the price.", {"range": "7d"}),
        ("Who leads this season?", "Who leads the league?", {"season": "2026/2027"}),
        ("Of 80 seats, 62 are sold.", "Of 80 seats, some are sold to 3 clubs.", {"all": 80, "clubs": 3, "free": 18}),
        ("Price a 9 foot plank of 4 kg.", "Price a plank of 4 kg.", {"kilograms": 4, "meters": 2.74}),
        ("Roll the die twice.", "Roll the die.", {"rolls": 2}),
        ("Is it raining in Tromso?", "Is it raining there?", {"latitude": 69.65}),
        ("Find homes in the capital of Norway.", "Find homes in Norway.", {"city": "Oslo, Norway"}),
        ("Find homes in NYC.", "Find homes in our company's town.", {"city": "NY"}),
        ("Book the Savoy for me.", "Book a hotel for me.", {"hotel_name": "Savoy Hotel"}),
        ("Send a van to 14 Elm Street.", "Send a van to my home.", {"address": "14 Elm St"}),
        ("Load sales.csv from the data folder.", "Load the data file.", {"path": "/data/sales.csv"}),
        ("Connect to the db at acme.", "Connect to acme as dbadmin.", {"host": "db.acme.com"}),
        ("Sign in with your_key.", "Sign in with your own key.", {"api_key": "your_key"}),
        ("Add a task to water the ferns.", "Add a task for me.", {"title": "Water Ferns"}),
        ("Fetch films 8005 and 7020.", "Fetch film 8005 and its sequel.", {"ids": "7020,8005"}),
    ],
)
def test_the_last_argument_is_invented_only_where_nothing_implies_it(lexical, implying, silent, arguments):
    last = list(arguments)[-1]
    assert (last in invented(lexical, implying, arguments), invented(lexical, silent, arguments)) == (False, [last])


@pytest.mark.parametrize(
    ("name", "key", "is_free"),
    [
        ("exec", "line", True),
        ("run_code", "source", True),
        ("act", "cmdline", True),
        ("act", "command_line", True),
        ("act", "line", False),
        ("get_zip_code", "line", False),
        ("exec", "session_id", False),
    ],
)
def test_the_agent_writes_what_a_shell_is_given(lexical, name, key, is_free):
    found = invented(lexical, "Is the site up?", {key: "systemctl status nginx"}, name)
    assert found == ([] if is_free else [key])
