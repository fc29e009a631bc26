"""What explains a verdict, on the page and on a terminal."""

import json

import pytest
from groundstream.cli.display import verdict_printer
from groundstream.events import Verdict
from groundstream.evidence.normalize import json_path
from groundstream.monitor.page.recent import KEPT_VERDICTS, Held, Recent
from groundstream.monitor.page.results import laid_out
from groundstream.monitor.readings import read_verdict
from groundstream.rules import parse_rules
from hypothesis import given
from hypothesis import strategies as st

from tests.monitor.traffic import START, explained, span, verdict
from tests.support.transcripts import WRONG, json_values


def detail(fields):
    value = json.dumps(fields).encode()
    reading = read_verdict(value, keeps_text=True)
    return reading and Held(reading, START, (0, 0), value).detail()


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return [(path, value)]
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return [leaf for step, own in items for leaf in leaves(own, (*path, step))]


@given(json_values, st.sampled_from(["a", "a b", "it's", "a.b", "[0]", "é", "a\\b", '"', "a\nb", "\x01"]), st.data())
def test_the_field_that_a_path_names_is_marked_and_the_result_keeps_its_meaning(value, name, data):
    result = {"first": value, name: [7, {name: "x"}]}
    path, leaf = data.draw(st.sampled_from(leaves(result)))
    pieces, _ = laid_out(json.dumps(result), [(json_path(path), "")])
    assert [json.loads(text) for text, is_marked in pieces if is_marked] == [leaf]
    assert json.loads("".join(text for text, _ in pieces)) == result


@pytest.mark.parametrize(
    ("excerpt", "marked", "beyond"),
    [
        ('{"refund": {"amount": 45.00, "note": "cut sho', ["45.00"], []),
        ('{"amount": 45.0, "refund": {"amount": 4', [], ["45.0"]),
        ("refund.amount=45.0 of 145.0", ["45.0"], []),
        ("45.0 paid, 45.0 refunded", [], ["45.0"]),
        (None, [], ["45.0"]),
    ],
)
def test_a_field_that_the_excerpt_does_not_surely_hold_is_shown_beneath_it(excerpt, marked, beyond):
    fields = explained("a")
    fields["results"][1]["excerpt"] = excerpt
    shown = detail(fields)["results"][0]
    assert [text for text, is_marked in shown["pieces"] if is_marked] == marked
    assert [own["text"] for own in shown["beyond"]] == beyond


@given(st.sampled_from([*explained("a"), "claims", "suppressed", "trace", "source", "correction"]), json_values)
def test_a_verdict_opens_whatever_one_field_holds(name, value):
    assert detail(explained("a") | {name: value}) or name in ("id", "status", "tenant", "agent")


@given(st.text(min_size=1, max_size=200), st.text(min_size=1, max_size=30))
def test_the_offered_rules_mute_the_verdict_and_no_other_agent(agent, text):
    spans = [span(text, text, "overgeneration") | {"check": "names"}]
    calls = [{"id": "1", "name": text, "findings": [{"type": "unknown_tool", "score": 1, "message": "no"}]}]
    offered = detail(verdict(agent, "hallucinated", answer=text, spans=spans, calls=calls))["rules"]
    said = {"tenant": "acme", "agent": agent, "tool": None, "check": "names", "type": "overgeneration", "text": text}
    for rules in map(parse_rules, offered.values()):
        assert rules.muting(**said) and rules.muting(**said | {"tool": text, "type": "unknown_tool"})
        assert not rules.muting(**said | {"agent": agent + "x"})
    assert not parse_rules(offered["same"]).muting(**said | {"text": text + "x"})


def test_the_latest_verdicts_are_kept_in_whatever_order_they_are_read():
    recent = Recent()
    for arrived in [*range(KEPT_VERDICTS, 2 * KEPT_VERDICTS), *range(KEPT_VERDICTS)]:
        recent.add(read_verdict(json.dumps(verdict("a")).encode(), True), START + arrived)
    assert min(own.arrived for own in recent.by_id.values()) == START + KEPT_VERDICTS


def test_a_terminal_shows_the_question_and_the_calls_in_brief(lexical, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    told = explained("a", query="How much\ndo I get back? \x1b[2J")
    told = {name: told[name] for name in ("query", "answer", "spans", "results")}
    verdict_printer(for_people=True)(Verdict.model_validate(lexical.score([WRONG])[0].to_dict() | told))
    assert [line.strip()[:62] for line in capsys.readouterr().out.splitlines()[1:5]] == [
        "asked How much do I get back? \\x1b[2J",
        "find_user() failed: Error: timeout",
        'get_order({"id": "A-17"}): {"id": "A-17", "items": [{"amount":',
        "Your refund of $54.00 [45.0] is on its way.",
    ]
