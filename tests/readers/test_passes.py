from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from groundstream import Pipeline
from groundstream.errors import ModelUnavailableError
from groundstream.linking.windows import Window
from groundstream.profiles.heads import sigmoid
from groundstream.profiles.profile import unfitted
from groundstream.readers import load_pass
from groundstream.readers.base import Backbone
from groundstream.settings import ScoringSettings

from tests.support import checkpoints
from tests.support.transcripts import RIGHT, WRONG, shop_traffic

EXACT = ScoringSettings(device="cpu", precision="fp32", token_budget=8000)
ROWS = list(shop_traffic(4, seed=3))
WINDOWS = [
    Window(str(row["context"])[: 400 - 9 * n], row["answer"][: 150 - 7 * n].strip(), 0) for n, row in enumerate(ROWS)
]
# Two answers to one context share their prefix in the causal pass.
WINDOWS.append(Window(WINDOWS[0].evidence, "It costs €5 in 東京.", 0))


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return checkpoints.modernbert(tmp_path_factory.mktemp("modernbert"))


@pytest.fixture(scope="module", params=["qwen2", "llama"])
def decoder(request, tmp_path_factory):
    return checkpoints.causal(tmp_path_factory.mktemp(request.param), request.param)


def test_the_batched_pass_gives_the_token_probabilities_of_lettucedetect(encoder):
    from lettucedetect.detectors.transformer import TransformerDetector

    theirs = TransformerDetector(encoder, device="cpu")
    windows = [*WINDOWS, replace(WINDOWS[0], question="What does it cost?")]
    ours = load_pass(Backbone(kind="classifier", name=encoder), EXACT).run(windows)
    for window, features in zip(windows, ours, strict=True):
        passages = window.evidence.splitlines()
        *tokens, _separator = theirs.predict(passages, window.answer, window.question or None, "tokens")
        expected = np.array([token["prob"] for token in tokens])
        assert expected.std() > 0.02
        assert sigmoid(features.blocks["unsupported"][:, 0].astype(float)) == pytest.approx(expected, abs=1e-3)


def test_lookback_equals_that_from_full_attention_matrices(decoder):
    ours = load_pass(Backbone(kind="causal", name=decoder), EXACT)
    eager = transformers.AutoModelForCausalLM.from_pretrained(decoder, attn_implementation="eager")
    for window, features in zip(WINDOWS, ours.run(WINDOWS), strict=True):
        item = ours.encode(window)
        with torch.no_grad():
            heads = torch.cat(eager(torch.tensor([item.ids]), output_attentions=True).attentions, 1)[0]
        for token, row in enumerate(range(item.answer_start, item.answer_end)):
            evidence, answer = (
                heads[:, row, 1 : item.evidence_end].mean(1),
                heads[:, row, item.answer_start : row + 1].mean(1),
            )
            assert features.blocks["lookback"][token] == pytest.approx(
                (evidence / (evidence + answer)).numpy(), abs=2e-3
            )


def test_stopping_early_keeps_the_earlier_layers_features(decoder):
    whole, cut = (load_pass(Backbone(kind="causal", name=decoder, layers=n), EXACT).run(WINDOWS)[0] for n in (None, 2))
    assert np.array_equal(cut.blocks["lookback"], whole.blocks["lookback"][:, :8])


def test_encoder_features_do_not_depend_on_the_batch(encoder):
    model = load_pass(Backbone(kind="encoder", name=encoder), EXACT)
    for window, together in zip(WINDOWS, model.run(WINDOWS), strict=True):
        (alone,) = model.run([window])
        assert all(np.allclose(alone.blocks[name], block, atol=5e-3) for name, block in together.blocks.items())


def test_text_that_spells_a_special_token_stays_text(encoder):
    (features,) = load_pass(Backbone(kind="encoder", name=encoder), EXACT).run([Window("x", "[SEP]", 0)])
    assert len(features.offsets) > 1


def test_without_a_fit_the_classifier_votes_and_the_causal_model_only_reports(encoder, decoder):
    backbones = {"spans": Backbone(kind="classifier", name=encoder), "attention": Backbone(kind="causal", name=decoder)}
    right, wrong = Pipeline.load(unfitted("own", backbones)).score([RIGHT, WRONG])
    assert right.signals["attention"].state == "scored"
    assert right.score == pytest.approx((right.signals["lexical"].score + right.signals["spans"].score) / 2, abs=1e-3)
    assert [span.evidence.path for span in wrong.spans if span.evidence] == ["$.price"]


def test_a_model_that_cannot_be_had_is_named_with_the_way_out(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelUnavailableError, match=r"(?s)groundstream/absent.*HF_HOME.*--profile lexical"):
        load_pass(Backbone(kind="encoder", name="groundstream/absent"), EXACT)
