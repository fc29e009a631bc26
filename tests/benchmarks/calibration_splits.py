"""How `calibrate`'s thresholds hold on other rows, as a mean over 20 random splits of the groups.

Usage: python -m tests.benchmarks.calibration_splits FILE PROFILE [OPTIONS]
"""

import argparse
from pathlib import Path

import numpy as np
from groundstream import Pipeline
from groundstream.cli.inputs import Rejections, examples_in
from groundstream.evaluation.results import judge
from groundstream.fitting.calibration import conformal_threshold
from groundstream.fitting.examples import draw
from groundstream.fitting.plan import Plan
from groundstream.settings import Limits

RATE = 0.05

parser = argparse.ArgumentParser()
parser.add_argument("file", type=Path)
parser.add_argument("profile")
parser.add_argument("--held-out", action="store_true")
parser.add_argument("--feature-cache", type=Path)
parser.add_argument("--tested-share", type=float, default=0.5)
given = parser.parse_args()

examples = [e for e in examples_in([given.file], Limits(), Rejections()) if not given.held_out or Plan().is_held_out(e)]
results = list(judge(Pipeline.load(given.profile, feature_cache=given.feature_cache), examples))
has_logprobs = any(result.doubt for result in results)
results = [result for result in results if (result.doubt if has_logprobs else result.verdict.score is not None)]
values = np.array([result.doubt if has_logprobs else [result.verdict.score] for result in results])
is_wrong = np.array([result.example.hallucinated for result in results])
rates = []
for seed in range(20):
    is_tested = np.array([draw(result.example.group, seed) < given.tested_share for result in results])
    thresholds = [conformal_threshold(own.tolist(), RATE / values.shape[1]) for own in values[~is_tested & ~is_wrong].T]
    is_flagged = (values > thresholds).any(1)
    rates.append([is_flagged[is_tested & ~is_wrong].mean(), is_flagged[is_tested & is_wrong].mean()])
false_rate, true_rate = np.mean(rates, axis=0)
print(f"{(~is_wrong).sum()} clean and {is_wrong.sum()} wrong turns: FPR {false_rate:.3f}, TPR {true_rate:.3f}")
