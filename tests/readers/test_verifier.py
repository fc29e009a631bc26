"""The claim reader, on its real backbone."""

from itertools import islice

import numpy as np
import pytest
import torch
import transformers
from groundstream.fitting.claim_lessons import lessons_of
from groundstream.fitting.reader_tuning import averaged, tune_reader
from groundstream.fitting.scenarios import scenarios
from groundstream.profiles.profile import READER
from groundstream.progress import untracked
from groundstream.readers import load_detector
from groundstream.readers.base import Tuning
from groundstream.readers.runtime import Runtime
from groundstream.readers.verifier import Verifier
from groundstream.settings import ScoringSettings

pytestmark = [pytest.mark.models, pytest.mark.usefixtures("default")]
EXACT = ScoringSettings(precision="fp32")


@pytest.fixture(scope="module")
def lessons():
    return list(islice(lessons_of(scenarios(seed=7), None, 7), 12))


def wrong(weights, lessons, settings=EXACT):
    reader = load_detector(READER, settings, Tuning((), {}, weights))
    return np.array([own.wrong for own in reader.read([lesson.pair for lesson in lessons])])


def test_the_encoder_gives_the_states_of_the_one_in_transformers(monkeypatch):
    monkeypatch.setattr(torch.jit, "script", lambda function: function, raising=False)
    theirs = transformers.AutoModel.from_pretrained(READER.name, revision=READER.revision).eval()
    # Past 128 tokens, distances share their embeddings.
    tokens = torch.randint(5, 9000, (2, 170), generator=torch.Generator().manual_seed(0))
    is_real = torch.arange(170) < torch.tensor([[170], [60]])
    with torch.no_grad():
        gaps = theirs(tokens, attention_mask=is_real).last_hidden_state - Verifier(READER).encoder(tokens, is_real)
    assert gaps[is_real].abs().max() < 1e-3


def test_text_that_spells_a_special_token_stays_text(lessons):
    pair = lessons[0].pair
    ids = Verifier(READER).encode(type(pair)("[SEP] [CLS] yes", pair.text, pair.places, pair.hints)).ids
    assert (ids.count(ids[0]), ids.count(ids[-1])) == (1, 2)


def test_tuning_learns_its_lessons_and_the_mean_of_equal_tunings_is_that_tuning(lessons):
    weights = tune_reader(READER, {}, lessons * 6, Runtime.choose(EXACT), 0, untracked)
    is_wrong, tuned = np.array([lesson.label % 2 == 0 for lesson in lessons]), wrong(weights, lessons)
    assert np.abs(tuned - is_wrong).mean() < np.abs(wrong({}, lessons) - is_wrong).mean() - 0.05
    assert wrong(averaged([weights, weights]), lessons) == pytest.approx(tuned, abs=0.01)


@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_a_narrow_number_format_reads_alike(default, lessons, precision):
    if precision == "int8" and not Runtime.choose(ScoringSettings()).is_int8:
        precision = "auto"
    weights = default.profile.tunings["claims"]
    narrow = wrong(weights, lessons[:6], ScoringSettings(precision=precision))
    assert np.abs(narrow - wrong(weights, lessons[:6])).mean() < 0.05
