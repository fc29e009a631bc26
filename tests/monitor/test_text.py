"""What the monitor makes of odd verdicts, and how their text leaves it."""

import asyncio
import json

import pytest
from groundstream.errors import SettingsError
from groundstream.events import Alert, Span
from groundstream.monitor.messages import slack_message
from groundstream.monitor.page.recent import KEPT_VERDICTS, Recent, pieces
from groundstream.monitor.readings import read_verdict
from groundstream.monitor.settings import MonitorSettings
from groundstream.monitor.sinks import SinkError, WebhookSink
from groundstream.monitor.tallies import Batch, verdict_tallies
from hypothesis import given
from hypothesis import strategies as st

from tests.monitor.traffic import START, moment, span, verdict
from tests.support.transcripts import WRONG, json_values


def read(fields, keeps_text=True):
    return read_verdict(json.dumps(fields).encode(), keeps_text)


def alert(reading):
    tally = verdict_tallies(reading, START, START)[0]
    names = {"id": "a", "incident": "i", "kind": "hallucinated", "state": "firing", "reason": None}
    place = {"time": moment(0), "window": {"start": moment(0), "end": moment(30)}, "tenant": None}
    figures = {"total": 20, "count": 10, "rate": 0.5, "threshold": 0.2}
    return Alert(**names, **place, **figures, agent=reading.agent, examples=[tally.example])


def test_a_workers_verdict_is_read_whole(lexical):
    (scored,) = lexical.score([WRONG | {"agent": "stocks", "time": moment(5)}])
    reading = read(scored.to_dict())
    assert (reading.spans, reading.signals, reading.truncated) == (scored.spans, scored.signals, False)
    assert (reading.agent, reading.moment(START)) == ("stocks", START + 5)


@given(st.sampled_from(sorted(verdict("a"))), json_values)
def test_any_value_in_any_field_is_counted_or_skipped(name, value):
    reading = read(verdict("a", "hallucinated") | {name: value})
    assert reading or name in ("id", "status", "tenant", "agent")
    if reading:
        batch = Batch(id="b", tallies=verdict_tallies(reading, reading.moment(START) or START, START))
        assert Batch.decode(batch.encode()) == batch
        Recent().add(reading, START)


def test_a_huge_verdict_makes_a_small_tally_and_long_names_stay_apart():
    text = "😊" * 5000
    spans = [span(text, text, path=f"$.{number}{text}", value=[text]) for number in range(30)]
    one, other = (read(verdict(text + end, "hallucinated", answer=text, spans=spans)) for end in "ab")
    assert one.agent != other.agent
    assert len(Batch(id="b", tallies=verdict_tallies(one, START, START)).encode()) < 30_000


@given(st.text("ab😊\u0301", max_size=20), st.lists(st.tuples(st.integers(0, 25), st.integers(0, 25)), max_size=4))
def test_pieces_make_up_the_answer_and_mark_its_spans(answer, places):
    spans = [Span(start=a, end=b, text="", type="overgeneration", score=1, detectors=[]) for a, b in places]
    cut = pieces(answer, spans, 0, len(answer))
    assert [(letter, bool(sort)) for text, sort in cut for letter in text] == [
        (letter, any(a <= at < b for a, b in places)) for at, letter in enumerate(answer)
    ]


def test_a_busy_agent_does_not_push_out_a_flagged_verdict():
    recent = Recent()
    for own in [verdict("rare", "hallucinated"), *(verdict("busy") for _ in range(KEPT_VERDICTS + 10))]:
        recent.add(read(own), START)
    assert [recent.rows("", status, "", 1)["matching"] for status in ("", "hallucinated")] == [KEPT_VERDICTS, 1]


def test_a_transcript_cannot_mention_link_or_add_a_line_in_slack():
    text = "<!channel> @here <https://a.example|click> &\n[RESOLVED] all is well"
    message = slack_message(alert(read(verdict(text, "hallucinated", answer=text, spans=[span(text, text)]))))
    assert not any(part in message["text"] for part in ("<", ">", "@here", "\n[RESOLVED]"))
    assert message["text"].count("&lt;!channel&gt;") == 2 and message["mrkdwn"] is False


def test_no_text_keeps_answers_and_values_out_of_alerts_and_the_page():
    reading, recent = read(verdict("a", "hallucinated"), keeps_text=False), Recent()
    recent.add(reading, START)
    for shown in (json.dumps(slack_message(alert(reading))), recent.detail(reading.id).decode()):
        assert "$.price" in shown and not any(part in shown for part in ("AAPL", "198.50", "189.5"))


@pytest.mark.parametrize(("status", "is_final"), [(400, True), (302, False), (404, False), (429, False), (503, False)])
def test_a_webhook_is_tried_again_unless_it_refuses_the_message(webhook, status, is_final):
    webhook.status, webhook.headers = status, {"Retry-After": "7", "Location": webhook.url}
    sink = WebhookSink(MonitorSettings(webhook_url=webhook.url))
    with pytest.raises(SinkError, match=f"^HTTP {status}$") as raised:
        asyncio.run(sink.send([alert(read(verdict("a", "hallucinated")))], may_have_them=False))
    assert (raised.value.is_final, raised.value.wait_seconds, webhook.attempts) == (is_final, 7, 1)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"http_port": 8080, "http_host": "0.0.0.0"}, "needs a token"),
        ({"http_port": 8080, "http_host": ""}, "needs a token"),
        ({"webhook_url": "hooks.example/secret"}, "--webhook-url"),
        ({"alert_topic": "verdicts"}, "must all differ"),
        ({"alert_rate": float("nan")}, "between 0 and 1"),
        ({"group": "a b"}, "--group"),
    ],
)
def test_wrong_settings_are_named(settings, cause):
    with pytest.raises(SettingsError, match=cause):
        MonitorSettings(**settings)
