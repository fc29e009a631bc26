"""Corrections, the guard and adapting from marks, on left-out agents. It takes the folder of `fit --left-out`."""

import sys
from collections import Counter, defaultdict
from pathlib import Path

from groundstream import Pipeline
from groundstream.fitting.claim_stage import fit_claims
from groundstream.fitting.datasets import read_examples
from groundstream.fitting.examples import draw
from groundstream.fitting.plan import Plan
from groundstream.fitting.rewrites import rewrites_of
from groundstream.settings import SEED, Limits

from tests.support.places import ROOT

_MARKS = 100
PLAN = Plan(held_out_share=0, reader_claims=0)


def measure(pipeline, examples, counts):
    verdicts = dict(zip(map(id, examples), pipeline.score_turns(own.turn for own in examples), strict=True))
    for own in examples:
        verdict, side = verdicts[id(own)], "wrong" if own.hallucinated else "true"
        counts[f"{side} answers"] += 1
        counts[f"{side} answers that pass the guard"] += verdict.status == "grounded" and verdict.groundedness >= 0.8
        counts[f"{side} answers with a correction"] += verdict.correction is not None
        for changed in rewrites_of([own], {"digit": 1.0}, SEED):
            (mended,) = pipeline.score_turns([changed.turn])
            counts["changed digits"] += 1
            counts["changed digits with a correction"] += mended.correction is not None
            counts["corrections that give the true answer back"] += mended.correction == own.turn.answer
    if len(examples) > 1.4 * _MARKS:
        ordered = sorted(examples, key=lambda own: draw(own.group))
        marked = ordered[:_MARKS]
        others = [own for own in ordered[_MARKS:] if own.group != marked[-1].group]
        adapted = fit_claims(pipeline.profile, marked, PLAN, pipeline.settings).profile(keeps_heads=True)
        for own, after in zip(others, Pipeline.load(adapted).score_turns(own.turn for own in others), strict=True):
            what = "catches" if own.hallucinated else "false alarms"
            counts[f"{what} before the marks"] += verdicts[id(own)].status == "hallucinated"
            counts[f"{what} after the marks"] += after.status == "hallucinated"


if __name__ == "__main__":
    families, counts = defaultdict(list), Counter()
    for number, line in enumerate((ROOT.parent / "shared/data/agents_labelled.jsonl").read_bytes().splitlines()):
        for example in read_examples(line, str(number), "agents", Limits()):
            families[PLAN.family(example)].append(example)
    for family, examples in families.items():
        measure(Pipeline.load(Path(sys.argv[1], family)), examples, counts)
    print("\n".join(f"{name}: {count}" for name, count in sorted(counts.items())))
