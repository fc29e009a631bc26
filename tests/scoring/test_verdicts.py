"""What a verdict says of its claims, what it shows, and what rules and corrections make of it."""

import json
from dataclasses import replace

import pytest
from groundstream import Pipeline, guard

from tests.support.places import ROOT
from tests.support.transcripts import RIGHT, STOCK, WRONG, assistant, chat, exchange, user

FIELD = [json.loads(line) for line in (ROOT / "tests/field.jsonl").read_text().splitlines()]
# No word of these is new, so only the claim reader can tell.
NEED_THE_READER = ("swapped-roles-wrong-a", "negated-state-wrong-a")
QUOTED = chat(
    user("Price?"), *exchange("call_1", "quote", STOCK, ticker="AAPL"), assistant(WRONG["answer"]), agent="desk"
)


@pytest.mark.parametrize("case", FIELD, ids=lambda case: case["id"])
def test_faults_from_the_field(pipeline, case):
    (verdict,) = pipeline.score([case])
    if case["id"] == "other-language-wrong-a":
        assert (verdict.recommendation, [claim.state for claim in verdict.claims]) == ("review", ["unread"])
    elif case["id"] in NEED_THE_READER and "claims" not in verdict.signals:
        assert [bool(claim.facts) for claim in verdict.claims] == [True]
    else:
        assert verdict.status == case["expect"]
        assert all(any(s.start < own["end"] and own["start"] < s.end for s in verdict.spans) for own in case["spans"])


def test_a_verdict_shows_its_question_its_calls_and_each_claims_facts(lexical):
    (verdict,) = lexical.score([QUOTED])
    (claim,), (result,) = verdict.claims, verdict.results
    assert (verdict.query, claim.state, claim.score) == ("Price?", "contradicted", verdict.score)
    assert claim.facts[0].to_dict() == {"source": "call_1", "path": "$.price", "excerpt": "price: 189.5"}
    assert (result.tool, result.outcome, json.loads(result.arguments)) == ("quote", "answered", {"ticker": "AAPL"})
    assert [(span.check, span.tool) for span in verdict.spans] == [("values", "quote")]


def test_with_excerpts_off_no_text_of_the_question_or_the_results_is_left():
    (verdict,) = Pipeline.load("lexical", excerpts=False).score([QUOTED])
    assert {verdict.query, verdict.results[0].excerpt, verdict.results[0].arguments} == {None}
    assert {fact.excerpt for fact in verdict.claims[0].facts} == {None}


def test_talk_is_no_claim(lexical):
    (verdict,) = lexical.score([RIGHT | {"answer": f"Sure! {RIGHT['answer']} Anything else?"}])
    assert [(verdict.answer[own.start : own.end], own.state) for own in verdict.claims] == [
        (RIGHT["answer"], "supported")
    ]


@pytest.mark.parametrize(
    "answer", ["Der Preis von AAPL ist 189.50 und er steigt nicht.", "AAPL 的价格是 189.50，正在下跌。"]
)
def test_an_answer_that_nothing_could_read_is_never_safe(pipeline, answer):
    right, wrong = pipeline.score([RIGHT | {"answer": own} for own in (answer, answer.replace("189", "198"))])
    assert (right.recommendation, {claim.state for claim in right.claims}) == ("review", {"unread"})
    assert [span.text for span in wrong.spans] == ["198.50"]


@pytest.mark.parametrize("answer", ["", " \n"])
def test_a_turn_with_no_text_and_no_call_is_unverifiable(lexical, answer):
    (verdict,) = lexical.score([chat(user("Price?"), *exchange("c", "quote", STOCK), assistant(answer))])
    assert (verdict.status, verdict.reason) == ("unverifiable", "the turn has no text and no call")


def test_a_rule_mutes_its_finding_and_no_other(lexical, tmp_path):
    (rules := tmp_path / "rules.toml").write_text('[[mute]]\nagent = "desk"\ntext = "198"\nreason = "Tax is added."\n')
    twice = QUOTED | {"messages": [*QUOTED["messages"][:-1], assistant("AAPL trades at $198.50. It is up 7.2%.")]}
    muted, both, other = Pipeline.load("lexical", rules=rules).score([QUOTED, twice, QUOTED | {"agent": "shop"}])
    assert (muted.status, muted.recommendation, muted.spans) == ("grounded", "safe", [])
    assert [(own.text, own.check, own.reason) for own in muted.suppressed] == [("$198.50", "values", "Tax is added.")]
    assert ([span.text for span in both.spans], len(both.suppressed)) == (["7.2%"], 1)
    assert (other.status, other.suppressed) == ("hallucinated", [])
    assert muted.profile.version != lexical.profile.version


@pytest.mark.parametrize(
    "invented", ["Sales have grown steadily since the spring.", "Many offices have adopted it as their standard seat."]
)
def test_a_muted_finding_hides_no_other_fault(pipeline, tmp_path, invented):
    (rules := tmp_path / "rules.toml").write_text('[[mute]]\ntext = "198"\nreason = "Tax is added."\n')
    muting = Pipeline(pipeline.profile, pipeline._detectors, replace(pipeline.settings, rules=rules))
    sizes = {f"size_{number}": number for number in range(20)}
    context = {"name": "Aeron chair", "price": 189.5, "material": "mesh", **sizes}
    answer = f"The Aeron chair costs $198.50. It is made of mesh. {invented}"
    (verdict,) = muting.score([{"query": "Tell me about the Aeron chair", "context": context, "answer": answer}])
    assert [span.text.rstrip(".") for span in verdict.spans] == [invented.rstrip(".")]
    assert [own.text for own in verdict.suppressed] == ["$198.50"]


def test_a_rule_mutes_a_calls_finding_and_sets_an_agents_threshold(tmp_path):
    (rules := tmp_path / "rules.toml").write_text(
        '[[mute]]\ntool = "ping"\nreason = "Undeclared."\n[[threshold]]\nagent = "desk"\nvalue = 1.0\n'
    )
    call = chat(user("Is it up?"), exchange("c", "ping", "")[0], tools=["status"])
    muted, lenient = Pipeline.load("lexical", rules=rules).score([call, QUOTED])
    assert (muted.status, muted.calls[0].findings, muted.suppressed[0].type) == ("grounded", [], "unknown_tool")
    assert (lenient.status, lenient.recommendation) == ("grounded", "review")


@pytest.mark.parametrize(
    ("context", "wrong", "right"),
    [
        ({"total": 1189.5}, "The total is $1,198.50.", "The total is $1,189.50."),
        ({"fee_cents": 1250}, "The fee is $12.90.", "The fee is $12.50."),
        ({"churn_rate": 0.062}, "The churn rate is 6.8%.", "The churn rate is 6.2%."),
        ({"due": "2027-01-15"}, "It is due on January 25, 2027.", "It is due on January 15, 2027."),
        ({"starts": "19:45"}, "It starts at 7:15 pm.", "It starts at 7:45 pm."),
        ({"ticket": "HD-20931"}, "Your ticket is HD-20981.", "Your ticket is HD-20931."),
        ({"account": 400}, "The account is 00000300.", "The account is 00000400."),
        ({"seats": ["1A", "2C", "9F"]}, "There are five seats.", "There are three seats."),
        ({"pets_allowed": False}, "Pets are allowed.", None),
    ],
)
def test_a_correction_keeps_the_answers_format(lexical, context, wrong, right):
    (verdict,) = lexical.score([{"context": context, "answer": wrong}])
    assert (verdict.status, verdict.correction) == ("hallucinated", right)


def test_the_guard_can_correct_with_no_second_call(lexical):
    answers = iter([WRONG["answer"]])
    result = guard(lambda _: next(answers), {"query": "Price?", "context": STOCK}, pipeline=lexical, correct=True)
    assert (result.answer, result.passed, result.corrected, result.regenerated) == (
        "AAPL trades at $189.50.",
        True,
        True,
        False,
    )
