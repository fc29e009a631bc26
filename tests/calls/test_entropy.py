import json
import math
import random
import re

import numpy as np
import pytest
from groundstream import Pipeline
from groundstream.calls.entropy import entropy_of
from groundstream.formats.logprobs import read_gemini_tokens, read_tokens
from groundstream.profiles.profile import BACKBONES
from hypothesis import given
from hypothesis import strategies as st

from tests.support.commands import json_lines, run
from tests.support.transcripts import chat, user

WRITTEN = '<tool_call>{"name": "weather", "arguments": {"city": "Oslo", "name": "Ida"}}</tool_call>'


def exact(shares):
    entropy = -(shares * np.log(shares)).sum()
    return entropy, (shares * (-np.log(shares) - entropy) ** 2).sum()


@given(st.lists(st.floats(1e-4, 1), min_size=2, max_size=40), st.integers(1, 40))
def test_entropy_is_exact_for_a_whole_distribution_and_a_lower_bound_for_its_top(masses, top):
    shares = np.sort(masses)[::-1] / sum(masses)
    assert entropy_of(np.log(shares)) == pytest.approx(exact(shares), abs=1e-6)
    assert entropy_of(np.log(shares[:top]))[0] <= exact(shares)[0] + 1e-6


@pytest.mark.models
@pytest.mark.usefixtures("default")
def test_the_arithmetic_agrees_with_a_real_models_full_distribution():
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    origin = {
        "pretrained_model_name_or_path": (own := BACKBONES["default"]["attention"]).name,
        "revision": own.revision,
    }
    with torch.no_grad():
        ids = AutoTokenizer.from_pretrained(**origin)(WRITTEN, return_tensors="pt").input_ids
        logits = AutoModelForCausalLM.from_pretrained(**origin, dtype=torch.float32)(ids).logits[0].double()
    for row in logits.log_softmax(-1).numpy():
        assert entropy_of(row) == pytest.approx(exact(np.exp(row)), rel=1e-5)
        assert entropy_of(np.sort(row)[-20:])[0] <= exact(np.exp(row))[0]


def test_a_sentinel_is_no_measurement_and_the_chosen_token_counts_once():
    rivals = [{"token": "a", "logprob": -0.1}, {"token": "b", "logprob": -3.0}]
    entries = [
        {"token": token, "logprob": value, "top_logprobs": rivals} for token, value in (("a", -0.1), ("z", -9999.0))
    ]
    assert [token.logprobs for token in read_tokens({"content": entries})] == [(-0.1, -3.0)] * 2
    chosen = {"token": "a", "logProbability": -0.1}
    (token,) = read_gemini_tokens({"chosenCandidates": [chosen], "topCandidates": [{"candidates": [chosen]}]})
    assert token.logprobs == (-0.1,)


def turn(unsure_of, choices=12, share=None):
    def entry(token):
        shares = [0.999] if token != unsure_of else [share, 1 - share] if share else [1 / choices] * choices
        rivals = [{"token": token + "~" * n, "logprob": math.log(own)} for n, own in enumerate(shares)]
        return rivals[0] | {"top_logprobs": rivals}

    logprobs = {"content": [entry(token) for token in re.findall(r"\w+|\W+", WRITTEN)]}
    return chat(user("Weather in Oslo for Ida?"), {"role": "assistant", "content": WRITTEN, "logprobs": logprobs})


@pytest.mark.parametrize(
    ("token", "arguments"), [("weather", [None]), ("Oslo", ["city"]), ("Ida", ["name"]), ("arguments", [])]
)
def test_doubt_is_attributed_to_the_name_or_the_argument_and_only_asks_for_review(lexical, token, arguments):
    (verdict,) = lexical.score([turn(token)])
    assert [(finding.type, finding.argument) for finding in verdict.calls[0].findings] == [
        ("uncertain_call", own) for own in arguments
    ]
    assert (verdict.status, verdict.recommendation) == ("grounded", "review" if arguments else "safe")
    assert (verdict.signals["entropy"].score > 0.5) == bool(arguments)


def test_without_logprobs_the_signal_is_skipped(lexical):
    (verdict,) = lexical.score([{"answer": WRITTEN}])
    assert verdict.signals["entropy"].to_dict() == {"state": "skipped", "reason": "no logprobs"}


def test_calibrate_sets_both_thresholds_from_right_calls_and_evaluate_plots_them(tmp_path, lexical):
    rng = random.Random(0)
    right = [turn("Oslo", share=rng.uniform(0.9, 0.999)) | {"id": n} for n in range(599)]
    assert (
        run(
            "calibrate",
            "-",
            "--profile",
            "lexical",
            "--target-fpr",
            0.1,
            "--out",
            tmp_path,
            stdin=json_lines(right[:399]),
        ).returncode
        == 0
    )
    assert Pipeline.load(tmp_path).profile.manifest.threshold == lexical.profile.manifest.threshold
    rows = json_lines([*right[399:], turn("Oslo", choices=2) | {"hallucinated": True}])
    done = run("evaluate", "-", "--profile", tmp_path, "--json", "--report", tmp_path, stdin=rows)
    rates = json.loads(done.stdout)["files"]["-"]["calls"]
    assert 0 < rates["right_calls_uncertain"]["value"] <= 0.12
    assert rates["wrong_calls_uncertain"]["value"] == 1
    assert (tmp_path / "entropy.png").read_bytes().startswith(b"\x89PNG")
