import json

import numpy as np
import pytest
from groundstream.evaluation.metrics import Predictions, aurocs, character_counts, type_counts
from groundstream.transcripts import LabelledSpan
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from tests.support.commands import json_lines, run
from tests.support.places import shared
from tests.support.transcripts import RIGHT, WRONG


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 10), st.integers(1, 4)), max_size=30))
def test_weighted_metrics_agree_with_scikit_learn(rows):
    labels, tenths, weights = map(np.array, zip((True, 9, 1), (False, 1, 1), *rows, strict=True))
    ours = Predictions(labels, tenths / 10, tenths > 5, np.zeros((len(labels), 3))).metrics(weights)
    assert ours["auroc"] == pytest.approx(roc_auc_score(labels, tenths, sample_weight=weights))
    assert ours["f1"] == pytest.approx(f1_score(labels, tenths > 5, sample_weight=weights))
    assert ours["accuracy"] == pytest.approx(accuracy_score(labels, tenths > 5, sample_weight=weights))


def test_rates_at_a_false_positive_budget_and_calibration_error():
    labels, scores = np.array([True, False, True, False]), np.array([0.95, 0.85, 0.55, 0.05])
    ours = Predictions(labels, scores, scores > 0.5, np.zeros((4, 3))).metrics(np.array([1, 3, 1, 95]))
    assert (ours["tpr_at_1_fpr"], ours["tpr_at_5_fpr"]) == (0.5, 1.0)
    assert ours["calibration_error"] == pytest.approx((0.05 + 3 * 0.85 + 0.45 + 95 * 0.05) / 100)


def test_span_counts():
    marked = [
        LabelledSpan(0, 10, "overgeneration"),
        LabelledSpan(20, 22, "missing_tool"),
        LabelledSpan(40, 45, "missing_tool"),
    ]
    labelled = [LabelledSpan(5, 21, "overgeneration")]
    assert (character_counts(marked, labelled), type_counts(marked, labelled)) == ((6, 17, 16), (1, 2))


def test_evaluate_prints_figures_and_writes_a_report(tmp_path):
    span = {"start": 15, "end": 22, "type": "tool_output_contradiction"}
    rows = [
        RIGHT | {"hallucinated": False, "weight": 2, "group": "a"},
        WRONG | {"hallucinated": True, "spans": [span], "group": "b"},
        RIGHT | {"hallucinated": True, "id": "missed", "group": "c"},
    ]
    (file := tmp_path / "rows.jsonl").write_bytes(json_lines(rows))
    done = run("evaluate", file, "--profile", "lexical", "--json", "--report", tmp_path / "report")
    figures = json.loads(done.stdout)["files"]["rows.jsonl"]
    fused = figures["detectors"]["fused"]
    assert [fused[name]["value"] for name in ("accuracy", "f1", "span_f1", "fpr")] == [0.75, 0.6667, 1.0, 0.0]
    assert fused["f1"]["low"] < fused["f1"]["high"] and figures["right_type"]["value"] == 1
    worst = json.loads((tmp_path / "report/worst-errors.json").read_text())["rows.jsonl"]
    assert [miss["transcript_id"] for miss in worst["misses"]] == ["missed"]
    assert all(
        (tmp_path / "report" / name).read_bytes().startswith(b"\x89PNG") for name in ("roc.png", "reliability.png")
    )
    assert "0.667" in run("evaluate", file, "--profile", "lexical").stdout


def held_out(name, *flags):
    done = run(
        "evaluate", shared(f"data/{name}"), "--profile", "lexical", "--held-out", "--json", "--jobs", "0", *flags
    )
    return json.loads(done.stdout)["files"][name]


def test_the_shipped_lexical_heads_keep_their_accuracy():
    fused = held_out("toolace.jsonl")["detectors"]["fused"]
    assert fused["auroc"]["value"] >= 0.83 and fused["span_f1"]["value"] >= 0.46


def test_the_shipped_lexical_heads_are_quiet_on_real_runs_and_catch_a_changed_digit():
    fused = held_out("agent_runs.jsonl", "--after-results", "--corrupt", "digit")["detectors"]["fused"]
    assert fused["fpr"]["value"] <= 0.1 and fused["tpr"]["value"] >= 0.85


def test_the_areas_of_many_weightings_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    labels, scores, weightings = rng.random(40) < 0.4, rng.integers(0, 9, 40) / 9, rng.integers(0, 3, (5, 40))
    expected = [roc_auc_score(labels, scores, sample_weight=own) for own in weightings]
    assert aurocs(labels, scores, weightings) == pytest.approx(expected)
