import numpy as np
import pytest
import torch
from groundstream.fitting.lessons import Lesson
from groundstream.fitting.tuning import tune
from groundstream.progress import untracked
from groundstream.readers.base import Backbone, Tuning
from groundstream.readers.hints import HINTS, ClaimMaker
from groundstream.readers.observation import observe
from groundstream.readers.runtime import Runtime
from groundstream.readers.tuned import TunedDetector, load_tagger
from groundstream.review import review
from groundstream.settings import ScoringSettings
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from tests.support import checkpoints
from tests.support.transcripts import STOCK, answers, exhibit_of, json_values, shop_traffic

RUNTIME = Runtime.choose(ScoringSettings(device="cpu", precision="fp32"))
MAKER = ClaimMaker(HINTS, {})


def claims_of(row, only_suspects=False):
    exhibit = exhibit_of(row)
    seen = observe(exhibit, review(exhibit))
    return MAKER.claims(exhibit, seen, only_suspects), seen


def lessons(seed):
    """Each word with a digit is labelled, which only the tuned layers can tell."""
    for row in shop_traffic(20, seed):
        for claim in claims_of(row)[0]:
            labels = np.array([[any(map(str.isdigit, claim.text[a:b]))] * 2 for a, b in claim.places])
            claim.hints[:] = 0
            yield Lesson(claim, labels, np.ones(len(labels), bool), 1.0, 0)


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return Backbone(kind="tuned", name=checkpoints.modernbert(tmp_path_factory.mktemp("modernbert")), layers=3)


@pytest.fixture(scope="module")
def detector(backbone):
    weights = tune(load_tagger(backbone, RUNTIME, len(HINTS)), list(lessons(0)), 1600, 0, untracked)
    return TunedDetector(backbone, RUNTIME, Tuning(HINTS, {}, weights))


def test_what_was_tuned_holds_on_new_claims_once_it_is_absorbed(detector):
    new = list(lessons(1))
    logits = np.concatenate(detector.label([lesson.claim for lesson in new]))
    assert roc_auc_score(np.concatenate([lesson.labels for lesson in new]), logits) > 0.8


def test_a_claims_logits_do_not_depend_on_its_batch(detector):
    claims = [lesson.claim for lesson in lessons(2)][:12]
    for claim, together in zip(claims, detector.label(claims), strict=True):
        assert detector.label([claim])[0] == pytest.approx(together, abs=0.01)


def test_the_taggers_masks_are_those_that_the_model_would_make(backbone):
    tagger = load_tagger(backbone, RUNTIME, len(HINTS))
    torch.nn.init.zeros_(tagger.hinting.weight)
    (tokens,) = tagger.tokenize(claims_of({"context": STOCK, "answer": "AAPL " + "trades higher and " * 9})[0])
    states = []
    tagger.encoder.register_forward_hook(lambda _module, _inputs, output: states.append(output.last_hidden_state))
    with torch.no_grad():
        tagger([tokens], len(tokens.ids) + 40)
        tagger.encoder(torch.tensor([tokens.ids]))
    assert len(tokens.ids) > tagger.encoder.config.local_attention
    assert torch.allclose(states[0][:, : len(tokens.ids)], states[1], atol=1e-4)


@given(answer=answers, context=st.just(STOCK) | json_values)
def test_every_checked_word_is_in_a_claim_and_gets_a_logit(detector, answer, context):
    row = {"context": context, "answer": answer + " It is " + "long " * 120}
    exhibit = exhibit_of(row)
    if not exhibit.answer.words:
        return
    claims, seen = claims_of(row)
    is_read = np.zeros(len(seen.stems), bool)
    for claim in claims:
        is_read[claim.words] = True
    assert is_read[seen.is_checked].all()
    assert detector.read([exhibit])[0].blocks["tuned"].shape == (len(seen.stems), 2)


def test_only_claims_with_a_new_disputed_or_negated_word_are_suspect():
    answer = "The price is 189.5. The price is 198.5. The price is not 189.5. The price is splendid."
    claims, _ = claims_of({"context": {"price": 189.5}, "answer": answer}, only_suspects=True)
    assert [claim.text.removeprefix("The price is ") for claim in claims] == ["198.5.", "not 189.5.", "splendid."]
