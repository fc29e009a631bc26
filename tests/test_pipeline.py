import gc
import json
import re

import pytest
from groundstream import Pipeline, RecordError
from groundstream.errors import DetectorError
from groundstream.events import severity
from groundstream.profiles.profile import BACKBONES, unfitted
from groundstream.scoring.verdicts import recommendation
from groundstream.settings import ScoringSettings
from hypothesis import given
from hypothesis import strategies as st

from tests.support.other_agents import other_agents
from tests.support.places import ROOT
from tests.support.transcripts import (
    RIGHT,
    STOCK,
    WRONG,
    answers,
    assistant,
    chat,
    exchange,
    json_values,
    shop_traffic,
    user,
)

CASES = [json.loads(line) for line in (ROOT / "tests/cases.jsonl").read_text().splitlines()]


def test_an_added_claim_is_flagged_in_its_own_sentence(pipeline):
    right, added = pipeline.score(
        [RIGHT, RIGHT | {"answer": RIGHT["answer"] + " It also hit an all-time high last Tuesday."}]
    )
    assert (right.status, added.status) == ("grounded", "hallucinated")
    assert [(span.text, span.type) for span in added.spans] == [
        ("It also hit an all-time high last Tuesday.", "overgeneration")
    ]


def test_a_contradiction_names_its_field(pipeline):
    (verdict,) = pipeline.score([chat(user("Price?"), *exchange("call_1", "quote", STOCK), assistant(WRONG["answer"]))])
    (span,) = verdict.spans
    assert (verdict.turn, verdict.recommendation, span.start, span.end, span.text) == (3, "block", 15, 22, "$198.50")
    assert span.evidence.to_dict() == {"source": "call_1", "path": "$.price", "value": 189.5}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_cases(pipeline, case):
    (verdict,) = pipeline.score([case])
    assert verdict.status == case["expect"]
    for wanted in case.get("spans") or ():
        assert any(span.start < wanted["end"] and wanted["start"] < span.end for span in verdict.spans)
    if case.get("evidence_path"):
        assert case["evidence_path"] in [span.evidence.path for span in verdict.spans if span.evidence]


def test_other_agents_are_left_alone_when_right_and_caught_when_wrong(pipeline):
    right, wrong = ([verdict.status for verdict in pipeline.score(other_agents(own))] for own in (False, True))
    assert len(right) - right.count("grounded") <= 1
    assert len(wrong) - wrong.count("hallucinated") <= 2


@pytest.mark.parametrize("count", [1, 10, 60])
@pytest.mark.parametrize("frame", ["- item{n}: {price}\n", "One costs {price}. "])
def test_an_answer_that_is_wrong_throughout_does_not_excuse_itself(pipeline, frame, count):
    rows = [{"name": f"item{n}", "price": 100 + 37 * n} for n in range(60)]
    calls = [*exchange("a", "get_user", {"name": "Ann"}), *exchange("b", "get_items", rows)]
    answer = "".join(frame.format(n=n, price=50_000 + 613 * n) for n in range(count))
    (verdict,) = pipeline.score([chat(user("Prices?"), *calls, assistant(answer))])
    assert (verdict.status, "supported" in {claim.state for claim in verdict.claims}) == ("hallucinated", False)


def test_the_callers_setting_of_the_collector_comes_back(lexical):
    before = gc.get_threshold()
    gc.set_threshold(701, 9, 8)
    lexical.score([RIGHT])
    after = gc.get_threshold()
    gc.set_threshold(*before)
    assert after == (701, 9, 8)


@given(answer=answers, context=st.just(STOCK) | json_values, tools=st.sampled_from([None, []]))
def test_any_turn_gets_a_verdict_that_keeps_the_contract(lexical, answer, context, tools):
    (verdict,) = lexical.score([{"answer": answer, "context": context, "tools": tools}])
    assert verdict.failure is None
    assert bool(verdict.spans) == (verdict.status == "hallucinated")
    assert (verdict.score is None) == (verdict.reason is not None) == (verdict.status == "unverifiable")
    ends = [at for span in verdict.spans for at in (span.start, span.end)]
    assert ends == sorted(ends)
    for span in verdict.spans:
        assert span.text == answer[span.start : span.end] != ""
        assert (span.evidence is not None) == (span.type == "tool_output_contradiction")
        assert span.type != "missing_tool" or tools is not None
    assert json.loads(verdict.to_json())["answer"] == answer


def test_a_verdict_does_not_depend_on_its_batch(pipeline):
    rows = [
        row | {"id": str(n)}
        for n, row in enumerate([RIGHT, WRONG, RIGHT | {"answer": "It is a fine buy."}, *shop_traffic(3)])
    ]
    for row, together in zip(rows, pipeline.score(rows), strict=True):
        (alone,) = pipeline.score([row])
        assert (alone.id, alone.score) == (together.id, pytest.approx(together.score, abs=0.02))


def test_ids_differ_by_transcript_content_turn_and_profile(lexical):
    rows = [
        RIGHT | {"id": "a"},
        RIGHT | {"id": "b"},
        WRONG | {"id": "a"},
        chat(assistant("Hi"), assistant("Hi"), turns="all"),
    ]
    verdicts = lexical.score(rows) + Pipeline.load("lexical", threshold=0.91).score(rows)
    assert len({verdict.id for verdict in verdicts}) == 10


def test_the_envelope_is_copied(lexical):
    envelope = {"time": "2026-03-02T09:15:00Z", "tenant": "acme", "agent": "bot", "metadata": {"a": [1]}}
    assert lexical.score([RIGHT | envelope])[0].model_dump(include=set(envelope)) == envelope


@pytest.mark.parametrize(
    ("record", "status", "reason"),
    [
        (
            {"query": "What is the capital of France?", "answer": "The capital of France is Paris."},
            "unverifiable",
            "no tool",
        ),
        ({"query": "Has my order shipped?", "answer": "Yes, your order has shipped."}, "unverifiable", "no tool"),
        ({"query": "My order is 4471.", "answer": "Your order is 4471. How can I help?"}, "grounded", None),
        ({"query": "Thanks!", "answer": "You're welcome! Anything else?"}, "grounded", None),
        ({"context": "<redacted>", "answer": "The parcel left the depot."}, "unverifiable", "redacted"),
        (
            {"context": {"name": "Ana", "pay": "[REDACTED]"}, "answer": "Ana's pay is $3,164."},
            "unverifiable",
            "redacted",
        ),
        ({"context": {"age": 41, "pay": "[REDACTED]"}, "answer": "Her age is 47."}, "hallucinated", None),
        (
            {"context": {"sky": "rain"}, "answer": "El cielo está despejado y hace sol en la ciudad."},
            "unverifiable",
            "English",
        ),
        ({"answer": "Shall I book the room for you?", "tools": []}, "hallucinated", None),
        ({"answer": "Shall I book the room for you?"}, "grounded", None),
        (chat(user("Weather?"), exchange("c", "weather", "")[0]), "grounded", None),
    ],
)
def test_what_cannot_be_checked_is_never_grounded(lexical, record, status, reason):
    (verdict,) = lexical.score([record])
    assert verdict.status == status
    assert reason in verdict.reason if reason else verdict.reason is None


def test_a_failed_detector_makes_the_turn_unverifiable():
    class Broken:
        def read(self, exhibits):
            raise RuntimeError(exhibits[0].turn.answer)

    pipeline = Pipeline(unfitted("broken", BACKBONES["lettuce-qwen"]), {"spans": Broken()}, ScoringSettings())
    (verdict,) = pipeline.score([RIGHT])
    assert (verdict.status, verdict.score, verdict.recommendation) == ("unverifiable", None, "review")
    assert verdict.signals["spans"].to_dict() == {"state": "failed", "reason": "raised RuntimeError"}
    with pytest.raises(DetectorError):
        pipeline.warm_up()


def test_a_bad_transcript_is_named(lexical):
    with pytest.raises(RecordError, match="transcript 2"):
        lexical.score([RIGHT, {"what": 1}])


@pytest.mark.parametrize("depth", [0, 1700, 3499])
def test_a_wrong_value_is_caught_at_any_depth_of_200_kb(pipeline, depth):
    bins = [{"bin": f"B-{1000 + n}", "part": "steel bracket", "count": 100 + n * 7 % 800} for n in range(3500)]
    claim = f"Bin B-{1000 + depth} has a count of {bins[depth]['count'] + 10}."
    (verdict,) = pipeline.score([{"context": {"bins": bins}, "answer": claim}])
    assert len(json.dumps(bins)) > 200_000 and verdict.coverage < 0.1
    assert [span.evidence.path for span in verdict.spans] == [f"$.bins[{depth}].count"]


def test_a_wrong_value_is_caught_from_the_start_of_100_turns(pipeline):
    history = []
    for n in range(100):
        order = {"order": f"OR-{5000 + n}", "total_usd": 200 + 3 * n}
        history += [user(f"Check OR-{5000 + n}"), *exchange(f"c{n}", "get_order", order), assistant("Done.")]
    right, wrong = pipeline.score(
        [chat(*history, assistant(f"The total of OR-5002 is ${total}.")) for total in (206, 296)]
    )
    assert (right.status, [span.evidence.source for span in wrong.spans]) == ("grounded", ["c2"])


@pytest.mark.models
@pytest.mark.usefixtures("default")
def test_the_plain_mean_is_a_setting():
    (verdict,) = Pipeline.load(fusion="mean").score([WRONG])
    mean = sum(verdict.signals[name].score for name in ("lexical", "spans", "attention")) / 3
    assert verdict.score == pytest.approx(mean, abs=1e-3)
    assert (verdict.status == "hallucinated") == (mean > 0.5)


def test_severity_and_recommendation_follow_the_contract():
    assert [severity(score) for score in (0.339, 0.34, 0.669, 0.67)] == ["low", "medium", "medium", "high"]
    assert [recommendation("grounded", value) for value in (0.9, 0.89, 0.1)] == ["safe", "review", "review"]
    assert [recommendation("hallucinated", value) for value in (0.99, 0.7, 0.69)] == ["review", "review", "block"]


def test_every_model_of_a_named_profile_is_pinned_to_a_commit():
    revisions = [own.revision or "" for backbones in BACKBONES.values() for own in backbones.values()]
    assert revisions and all(re.fullmatch(r"[0-9a-f]{40}", own) for own in revisions)
