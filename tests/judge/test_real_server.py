"""The judge and the guard against SmolLM2 behind `transformers serve`. It is far too small to judge well."""

import subprocess
import sys
import urllib.request
from contextlib import suppress

import openai
import pytest
from groundstream import JudgeSettings, Pipeline, guard
from groundstream.profiles.profile import BACKBONES
from huggingface_hub import snapshot_download

from tests.services.servers import free_ports
from tests.support.commands import wait_until
from tests.support.transcripts import STOCK, WRONG

pytestmark = pytest.mark.models

# The `transformers serve` command does not start where a new typer meets the old click that Faust needs.
SERVE = """
import sys
from transformers.cli.serve import Serve
Serve(sys.argv[1], host="127.0.0.1", port=int(sys.argv[2]), device="cpu", dtype="float32")
"""


@pytest.fixture(scope="module")
def served(default, tmp_path_factory):
    backbone, (port,) = BACKBONES["default"]["attention"], free_ports(1)
    model = snapshot_download(
        backbone.name, revision=backbone.revision, allow_patterns=["*.json", "model.safetensors"], ignore_patterns="*/*"
    )
    log = tmp_path_factory.mktemp("serve") / "log"
    with log.open("wb") as output:
        process = subprocess.Popen([sys.executable, "-c", SERVE, model, str(port)], stdout=output, stderr=output)

    def answers():
        assert process.poll() is None, log.read_text()
        with suppress(OSError):
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5).status == 200

    try:
        wait_until(answers, "the model server")
        yield f"http://127.0.0.1:{port}/v1", model
    finally:
        process.kill()
        process.wait()


def test_whatever_a_small_judge_replies_the_contradiction_stands(served):
    pipeline = Pipeline.load("lexical", judge=JudgeSettings(*served, mode="all", timeout_seconds=300, max_tokens=40))
    (verdict,) = pipeline.score([WRONG])
    assert verdict.judge or verdict.signals["judge"].reason == "the reply could not be parsed"
    assert verdict.spans[0].evidence.path == "$.price"


def test_the_guard_regenerates_with_a_real_model(served, lexical):
    client, answers = openai.OpenAI(base_url=served[0], api_key="none"), []

    def generate(messages):
        completion = client.chat.completions.create(model=served[1], messages=messages, max_tokens=20, temperature=0)
        answers.append(completion.choices[0].message.content)
        return answers[-1]

    transcript = {"query": "What is the price of AAPL?", "context": STOCK}
    # No statement is certain, so this threshold forces the second attempt.
    result = guard(generate, transcript, threshold=1, pipeline=lexical)
    assert (len(answers), result.regenerated, all(answers)) == (2, True, True)
    assert result.verdict.score == min(
        verdict.score for verdict in lexical.score(transcript | {"answer": own} for own in answers)
    )
