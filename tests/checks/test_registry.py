"""Built-in checks and users' own enter by one door."""

import re

import pytest
from groundstream import Finding, Pipeline
from groundstream.checks import BUILT_IN, findings_of
from groundstream.errors import SettingsError
from groundstream.findings import Doubt
from groundstream.linking.turn import link
from groundstream.roster import Roster

from tests.support.commands import json_lines, parsed_lines, run
from tests.support.places import ROOT
from tests.support.transcripts import RIGHT, WRONG, assistant, chat, exchange, exhibit_of, user

PROMISED = {"context": {"arrives": "2026-03-04"}, "answer": "It arrives on March 4, guaranteed."}
MORTGAGE = chat(
    user("What is a mortgage?"), exchange("c", "calculate_mortgage", "")[0], tools=[{"name": "calculate_mortgage"}]
)


class Shouting:
    name = "shouting"

    def __call__(self, claim, turn):
        return [Finding(claim.start, claim.end, strength=0.2)] if claim.text.isupper() else []


def broken(claim, turn):
    raise KeyError(claim.text)


def beyond(claim, turn):
    yield Finding(0, 10_000)


@pytest.mark.parametrize("check", BUILT_IN, ids=lambda check: check.name)
def test_each_check_finds_its_own_example_and_is_on_the_docs_page(check):
    line, result, answer = re.fullmatch(r"(.+)\n\nResult: (.+)\nAnswer: (.+)", check.description).groups()
    history = exchange("c", "get_record", result.replace("\\n", "\n"))
    turn = link(exhibit_of(chat(user("Well?"), *history, assistant(answer.replace("\\n", "\n")), tools=["get_record"])))
    doubts = [own for own in findings_of(check, turn) if isinstance(own, Doubt)]
    found = [finding for claim in turn.claims for finding in check(claim, turn)]
    assert {own.check for own in found or doubts} == {check.name}
    assert f"| `{check.name}` | {line} |" in (ROOT / "docs/checks.md").read_text()


def test_the_command_lists_every_check_by_name():
    names = [line.split()[0] for line in run("checks", "--disable", "offers").stdout.splitlines()]
    assert names == list(Roster.of(disabled=["offers"]).descriptions)
    assert {"values", "needless_call"} <= set(names) and "offers" not in names


def test_the_documented_check_gives_a_span_from_the_command_line():
    flags = ["--profile", "lexical", "--check", "promises:unbacked_promise"]
    (verdict,) = parsed_lines(
        run("score", "-", *flags, stdin=json_lines([PROMISED]), cwd=ROOT / "docs/examples").stdout
    )
    assert [(span["text"], span["check"], span["score"]) for span in verdict["spans"]] == [
        ("guaranteed", "unbacked_promise", 0.9)
    ]


def test_a_weak_finding_asks_for_a_review_and_flags_nothing():
    (verdict,) = Pipeline.load("lexical", checks=[Shouting]).score([{"context": {"id": "AB-12"}, "answer": "AB-12"}])
    assert (verdict.status, verdict.recommendation, verdict.spans) == ("grounded", "review", [])


@pytest.mark.parametrize(("check", "error"), [(broken, "KeyError"), (beyond, "IndexError")])
def test_a_check_that_fails_is_named_and_the_others_still_run(lexical, check, error):
    right, wrong = Pipeline.load("lexical", checks=[check]).score([RIGHT, WRONG])
    assert (lexical.score([RIGHT])[0].recommendation, right.recommendation) == ("safe", "review")
    assert right.signals[f"check:{check.__name__}"].to_dict() == {"state": "failed", "reason": f"raised {error}"}
    assert [span.text for span in wrong.spans] == ["$198.50"]


def test_a_disabled_check_is_silent(lexical):
    swapped = {"context": [{"item": "tent", "price": 120}, {"item": "mat", "price": 30}], "answer": "The tent is $30."}
    call, answer = lexical.score([MORTGAGE, swapped])
    assert ([own.type for own in call.calls[0].findings], call.status) == (["needless_call"], "grounded")
    assert (call.recommendation, [span.check for span in answer.spans]) == ("review", ["records"])
    call, answer = Pipeline.load("lexical", disable=["needless_call", "records"]).score([MORTGAGE, swapped])
    assert (call.calls[0].findings, call.recommendation, answer.status) == ([], "safe", "grounded")


def test_the_version_follows_the_checks(lexical, monkeypatch):
    settings = [{}, {"disable": ["offers"]}, {"disable": ["needless_call"]}, {"checks": [Shouting]}]
    versions = [Pipeline.load("lexical", **own).score([RIGHT])[0].profile.version for own in settings]
    monkeypatch.setattr("groundstream.roster._own_code", lambda: b"a later release")
    assert versions[0] == lexical.profile.version
    assert len({*versions, Pipeline.load("lexical").profile.version}) == 5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"disable": ["needles_call"]}, "Did you mean 'needless_call'"),
        ({"checks": ["promises"]}, "MODULE:NAME"),
        ({"checks": ["absent_module:check"]}, "No module named"),
        ({"checks": ["math:pi"]}, "is no check"),
        ({"checks": [Shouting, Shouting()]}, "two checks are named"),
    ],
)
def test_a_wrong_setting_names_its_cause(settings, message):
    with pytest.raises(SettingsError, match=message):
        Pipeline.load("lexical", **settings)
