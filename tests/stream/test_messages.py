import base64
import json

import pytest
from groundstream.errors import RecordError, SettingsError
from groundstream.events import RecordSource, Verdict
from groundstream.settings import KafkaSettings
from groundstream.stream.clients import client_options
from groundstream.stream.messages import Incoming, dead_letter_message, verdict_message, without_text
from groundstream.stream.source import PollSizer
from hypothesis import given
from hypothesis import strategies as st

from tests.support.transcripts import WRONG

SOURCE = RecordSource(topic="in", partition=0, offset=7)


@given(st.binary(max_size=3000), st.none() | st.binary(max_size=3000), st.integers(1000, 6000))
def test_a_dead_letter_always_fits_and_says_whether_it_is_whole(payload, key, room):
    message = dead_letter_message(RecordError("invalid_json", "why"), Incoming(SOURCE, key, payload), room)
    letter = json.loads(message.value)
    kept = base64.b64decode(letter["payload_base64"])
    assert message.size <= room
    assert payload.startswith(kept)
    assert letter["truncated"] == (kept != payload)


@pytest.mark.parametrize("room", [1200, 9000, 14_000, 100_000])
def test_a_verdict_that_is_cut_keeps_its_status_and_a_span(lexical, room):
    (verdict,) = lexical.score([WRONG | {"answer": "AAPL trades at $198.50. " * 80, "metadata": {"m": "x" * 5000}}])
    message = verdict_message(verdict, Incoming(SOURCE, None, b""), room)
    sent = json.loads(message.value)
    assert message.size <= room
    assert (sent["id"], sent["status"], bool(sent["spans"])) == (verdict.id, "hallucinated", True)
    assert all(sent["answer"][span["start"] : span["end"]] == span["text"] for span in sent["spans"])
    assert sent["truncated"] == (sent != verdict.to_dict())


def quoting(verdict, text, times=1):
    """The verdict with `text` in every field that can quote the conversation."""
    place = {"source": "c", "path": "$.price"}
    claim = {"start": 0, "end": 4, "state": "contradicted", "score": 0.9, "facts": [place | {"excerpt": text}]}
    result = {"source": "c", "tool": "quote", "outcome": "answered", "arguments": text, "excerpt": text}
    muted = {"reason": "r", "check": "c", "type": "overgeneration", "tool": None, "score": 1, "start": 0, "end": 4}
    lists = {"claims": [claim] * times, "results": [result] * times, "suppressed": [muted | {"text": text}] * times}
    return Verdict.model_validate(verdict.to_dict() | lists | {"query": text, "correction": text})


def test_no_text_covers_the_question_the_evidence_and_the_correction(lexical):
    bare = without_text(quoting(lexical.score([WRONG])[0], "private"))
    assert not any(text in bare.to_json() for text in (b"private", b"AAPL", b"189.5", b"198.5"))
    assert (bare.claims[0].facts[0].path, bare.results[0].tool, bare.suppressed[0].end) == ("$.price", "quote", 4)


@pytest.mark.parametrize(("room", "claims"), [(200_000, 20), (3000, 0)])
def test_claims_and_results_are_cut_before_the_answer_and_the_metadata(lexical, room, claims):
    verdict = quoting(lexical.score([WRONG | {"metadata": {"run": 7}}])[0], "x" * 300, 200)
    sent = json.loads(verdict_message(verdict, Incoming(SOURCE, None, b""), room).value)
    assert (len(sent["claims"]), sent["truncated"]) == (claims, True)
    assert (sent["answer"], sent["metadata"], sent["spans"][0]["text"]) == (WRONG["answer"], {"run": 7}, "$198.50")


def test_a_verdict_that_cannot_fit_is_refused(lexical):
    (verdict,) = lexical.score([WRONG | {"tenant": "t" * 5000}])
    with pytest.raises(RecordError, match="too_large"):
        verdict_message(verdict, Incoming(SOURCE, None, b""), 2000)


@pytest.mark.parametrize("timestamp", [-1, 2**62])
def test_a_timestamp_that_is_no_time_gives_none(timestamp):
    assert Incoming(SOURCE, None, b"{}", timestamp).as_raw().default_time is None


@given(st.lists(st.floats(1e-5, 30), min_size=1, max_size=20))
def test_polls_are_sized_to_end_in_time(costs):
    sizer = PollSizer(most=256, seconds=4)
    for cost in costs:
        before = sizer.size
        sizer.observe(before, before * cost)
        assert 1 <= sizer.size <= min(256, 4 * before)
        assert sizer.size == 1 or sizer.size * cost <= 4.001


def test_kafka_options_are_typed_by_the_setting_and_not_by_their_look():
    given_options = {
        "session.timeout.ms": "9000",
        "sasl_plain_password": "1234",
        "check_crcs": "False",
        "api_version": "2.3",
    }
    assert client_options(KafkaSettings(options=tuple(given_options.items()))) == {
        "session_timeout_ms": 9000,
        "sasl_plain_password": "1234",
        "check_crcs": False,
        "api_version": (2, 3),
    }


@pytest.mark.parametrize(
    "option",
    [
        ("enable_auto_commit", "true"),
        ("acks", "0"),
        ("nope", "1"),
        ("linger_ms", "soon"),
        ("sasl_oauth_token_provider", "no_such_module:name"),
        ("sasl_oauth_token_provider", "time:time"),
    ],
)
def test_unknown_or_unsafe_kafka_options_are_refused_by_name(option):
    with pytest.raises(SettingsError, match=option[0]):
        client_options(KafkaSettings(options=(option,)))
