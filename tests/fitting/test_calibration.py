import numpy as np
import pytest
from groundstream import Pipeline
from groundstream.errors import GroundstreamError
from groundstream.fitting.calibration import conformal_threshold

from tests.support.commands import json_lines, run
from tests.support.transcripts import WRONG, shop_traffic


@pytest.mark.parametrize("count", [19, 39, 50, 199])
def test_the_rate_holds_on_new_scores_and_is_not_wasted(count):
    rng = np.random.default_rng(count)
    # A uniform score lies above a threshold t with probability 1 - t.
    rate = np.mean([1 - conformal_threshold(rng.random(count).tolist(), 0.05) for _ in range(4000)])
    assert 0.05 - 1 / (count + 1) - 0.002 < rate < 0.052


def test_too_few_rows_for_the_rate_says_how_many_it_takes():
    with pytest.raises(GroundstreamError, match=r"98 clean turns.*at least 99"):
        conformal_threshold([0.1] * 98, 0.01)


def test_calibrate_writes_a_profile_that_flags_no_more_than_the_rate(tmp_path, lexical):
    clean, out = list(shop_traffic(59)), tmp_path / "tuned"
    rows = json_lines([*clean, WRONG | {"hallucinated": True}])
    assert run("calibrate", "-", "--profile", "lexical", "--target-fpr", 0.1, "--out", out, stdin=rows).returncode == 0
    tuned = Pipeline.load(out)
    *verdicts, wrong = tuned.score([*clean, WRONG])
    assert tuned.profile.manifest.threshold == sorted(verdict.score for verdict in verdicts)[-6]
    assert sum(verdict.status == "hallucinated" for verdict in verdicts) <= 5
    assert (wrong.status, wrong.profile.name) == ("hallucinated", "tuned")
    assert tuned.profile.version != lexical.profile.version
