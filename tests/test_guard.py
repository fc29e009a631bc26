import asyncio

import pytest
from groundstream import aguard, guard

from tests.support.transcripts import RIGHT, STOCK, WRONG, chat, exchange, user

FLAT = {"query": "What does AAPL cost?", "context": STOCK}
CHAT = chat(user("What does AAPL cost?"), *exchange("c", "quote", STOCK))


@pytest.fixture(params=["guard", "aguard"])
def guarded(request, lexical):
    def run(answers, transcript, **options):
        prompts = []

        def generate(messages):
            prompts.append(messages)
            return answers[len(prompts) - 1]

        async def agenerate(messages):
            return generate(messages)

        if request.param == "guard":
            return guard(generate, transcript, pipeline=lexical, **options), prompts
        return asyncio.run(aguard(agenerate, transcript, pipeline=lexical, **options)), prompts

    return run


@pytest.mark.parametrize("transcript", [FLAT, CHAT])
def test_a_good_first_answer_is_generated_once(guarded, transcript):
    result, (prompt,) = guarded([RIGHT["answer"]], transcript)
    assert (result.answer, result.passed, result.regenerated) == (RIGHT["answer"], True, False)
    assert "189.50" in str(prompt)


@pytest.mark.parametrize("transcript", [FLAT, CHAT])
def test_a_wrong_answer_is_regenerated_with_its_spans_named(guarded, transcript):
    result, (first, second) = guarded([WRONG["answer"], RIGHT["answer"]], transcript)
    assert (result.answer, result.passed, result.regenerated) == (RIGHT["answer"], True, True)
    assert second[: len(first)] == first and '"text":"$198.50"' in second[-1]["content"]


def test_the_instruction_is_no_evidence_and_the_best_answer_is_kept(guarded):
    milder = RIGHT["answer"] + " Analysts expect a stock split announcement shortly."
    result, prompts = guarded([WRONG["answer"], milder, "", WRONG["answer"]], CHAT, attempts=4)
    assert (result.answer, result.passed, len(prompts)) == (milder, False, 4)


def test_unverifiable_does_not_pass(guarded):
    result, _ = guarded(["It costs $190."] * 2, {"query": "What does AAPL cost?"}, threshold=0)
    assert (result.verdict.status, result.passed) == ("unverifiable", False)
