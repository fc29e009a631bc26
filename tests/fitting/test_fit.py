import json
import shutil

import joblib
import numpy as np
import pytest
from groundstream import Pipeline
from groundstream.errors import SettingsError
from groundstream.profiles.heads import sigmoid
from groundstream.profiles.profile import load_profile, unfitted
from groundstream.readers.base import Backbone

from tests.support import checkpoints
from tests.support.commands import json_lines, run
from tests.support.transcripts import shop_traffic


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A profile fitted on unlabelled traffic, with an encoder and a causal model."""
    folder = tmp_path_factory.mktemp("fit")
    (folder / "clean.jsonl").write_bytes(json_lines(shop_traffic(60)))
    backbones = {
        "spans": Backbone(kind="tuned", name=checkpoints.modernbert(folder / "encoder")),
        "attention": Backbone(kind="causal", name=checkpoints.causal(folder / "decoder", "qwen2")),
    }
    unfitted("base", backbones).save(folder / "base")
    done = fit(folder, "shop", "--export-joblib")
    assert done.returncode == 0, done.stderr
    return folder


def fit(folder, out, *flags):
    own = ["--profile", folder / "base", "--feature-cache", folder / "cache", "--out", folder / out]
    own += ["--tuning-claims", "160"]
    return run("fit", folder / "clean.jsonl", *own, *flags)


def test_a_fit_on_unlabelled_traffic_catches_errors_in_new_traffic(folder):
    clean = list(shop_traffic(20, seed=5))
    wrong = [row | {"answer": row["answer"].replace("costs $", "costs $9", 1)} for row in clean]
    verdicts = Pipeline.load(folder / "shop").score(clean + wrong)
    assert [verdict.status for verdict in verdicts] == ["grounded"] * 20 + ["hallucinated"] * 20
    (whole,) = Pipeline.load(folder / "shop", cascade=False).score(clean[:1])
    assert {whole.signals[name].state for name in ("lexical", "spans", "attention")} == {"scored"}
    assert verdicts[0].profile.name == "shop"


def test_a_second_fit_reuses_the_features_and_gives_the_same_profile(folder):
    def stored():
        return {file: file.stat().st_mtime_ns for file in (folder / "cache").rglob("*.*")}

    before = stored()
    assert fit(folder, "again/shop").returncode == 0
    assert before and stored() == before
    assert load_profile(folder / "again/shop").version == load_profile(folder / "shop").version


def test_an_encoder_that_is_not_tuned_gets_an_adapter_and_no_cascade(folder, tmp_path):
    unfitted("frozen", {"spans": Backbone(kind="encoder", name=str(folder / "encoder"))}).save(tmp_path / "frozen")
    rows = json_lines(shop_traffic(20))
    done = run("fit", "-", "--profile", tmp_path / "frozen", "--no-feature-cache", "--out", tmp_path / "p", stdin=rows)
    assert done.returncode == 0, done.stderr
    pipeline = Pipeline.load(tmp_path / "p")
    assert (list(pipeline.profile.adapters), pipeline.profile.manifest.format, pipeline.cascades) == (
        ["spans"],
        4,
        False,
    )


@pytest.mark.parametrize("branch", ["lexical", "spans", "attention"])
def test_exported_pipelines_give_the_branchs_probability(folder, branch):
    head, exported = (
        load_profile(folder / "shop").linear[f"{branch}.turn"],
        joblib.load(folder / "shop" / f"{branch}.joblib"),
    )
    rows = np.random.default_rng(0).normal(head.mean, head.scale, (5, len(head.mean)))
    assert [type(step).__name__ for _, step in exported.steps] == ["StandardScaler", "LogisticRegression"]
    assert exported.predict_proba(rows)[:, 1] == pytest.approx(sigmoid(head.logits(rows))[:, 0], abs=1e-5)


def test_too_few_groups_is_a_clear_error(tmp_path):
    done = run("fit", "-", "--profile", "lexical", "--out", tmp_path / "p", stdin=json_lines(shop_traffic(4)))
    assert (done.returncode, "too little to fit on" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("heads.safetensors", lambda content: content[:-9], "damaged"),
        ("profile.json", lambda content: content[:99], "damaged"),
        ("profile.json", lambda content: json.dumps(json.loads(content) | {"threshold": 7}).encode(), "threshold"),
        ("profile.json", lambda content: json.dumps(json.loads(content) | {"format": 99}).encode(), "upgrade"),
    ],
)
def test_a_profile_that_cannot_be_opened_says_why(folder, tmp_path, name, change, message):
    copy = shutil.copytree(folder / "shop", tmp_path / "copy")
    (copy / name).write_bytes(change((copy / name).read_bytes()))
    with pytest.raises(SettingsError, match=message):
        load_profile(copy)
