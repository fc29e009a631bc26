import numpy as np
import pytest
from groundstream import Pipeline
from groundstream.fitting.bands import narrowest_band
from groundstream.fitting.examples import Example
from groundstream.fitting.rows import Row
from groundstream.scoring.cascade import say
from hypothesis import given
from hypothesis import strategies as st

from tests.support.commands import json_lines, parsed_lines, run
from tests.support.transcripts import RIGHT, WRONG, shop_traffic

ECHO = {"context": {"price": 189.5}, "answer": "The price is 189.5."}
MODELS = ("spans", "attention")


def labelled(labels):
    return [Row(Example(None, bool(label), (), "g"), None, None, 1.0, 0) for label in labels]


@given(score=st.floats(0, 1), noise=st.floats(-0.002, 0.002))
def test_a_pass_fades_in_so_that_noise_cannot_make_a_score_jump(score, noise):
    before, after = say(np.array([score, score + noise]), (0.3, 0.7))
    assert abs(after - before) <= 0.03
    assert (before > 0) == (0.3 < score < 0.7)


def test_the_band_reaches_the_turns_that_only_the_costly_pass_gets_right():
    cheap = np.linspace(0.005, 0.995, 100)
    labels = (cheap > 0.5) | ((cheap > 0.2) & (cheap < 0.25))
    low, high = narrowest_band(labelled(labels), cheap, labels.astype(float), 0.5)
    assert 0.1 <= low < 0.2 and high < 0.7
    assert narrowest_band(labelled(labels), cheap, cheap, 0.5) == (0.35, 0.65)


@pytest.mark.models
def test_skipped_passes_say_so(default):
    echo, wrong = default.score([ECHO, WRONG])
    assert (echo.status, echo.coverage, wrong.status) == ("grounded", 0, "hallucinated")
    assert [echo.signals[name].reason.partition(":")[0] for name in MODELS] == ["cascade"] * 2
    assert [wrong.signals[name].state for name in MODELS] == ["scored", "skipped"]


@pytest.mark.models
def test_the_costly_pass_runs_and_counts_inside_its_band(default):
    rows = [RIGHT | {"answer": "It is a fine buy."}, WRONG]
    always = Pipeline(default.profile.changed(bands={"attention": (-1, 2)}), default._detectors, default.settings)
    for banded, whole, quick in zip(
        *(own.score(rows) for own in (always, default.without_cascade(), default)), strict=True
    ):
        assert (banded.signals["attention"], quick.signals["attention"].state) == (
            whole.signals["attention"],
            "skipped",
        )
        assert banded.score != quick.score


@pytest.mark.models
def test_no_cascade_runs_everything_and_agrees(default):
    rows = [row | {"id": str(n)} for n, row in enumerate([ECHO, RIGHT, WRONG, *shop_traffic(3)])]
    printed = parsed_lines(run("score", "-", "--no-cascade", stdin=json_lines(rows)).stdout)
    for whole, quick in zip(printed, default.score(rows), strict=True):
        assert ([whole["signals"][name]["state"] for name in MODELS], whole["coverage"]) == (["scored"] * 2, 1)
        assert (whole["status"], whole["id"] != quick.id) == (quick.status, True)
