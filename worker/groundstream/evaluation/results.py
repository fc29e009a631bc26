"""Score labelled turns with the whole profile, with each branch alone, and with each branch left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from groundstream.errors import DetectorError
from groundstream.events import Verdict
from groundstream.fitting.examples import Example
from groundstream.pipeline import Pipeline
from groundstream.verdicts import Ruling

FUSED = "fused"


@dataclass(frozen=True)
class Result:
    example: Example
    verdict: Verdict
    rulings: dict[str, Ruling]


def judge(pipeline: Pipeline, examples: Sequence[Example]) -> Iterator[Result]:
    voters = pipeline.profile.voters
    views = {name: [name] for name in voters} if len(voters) > 1 else {}
    if len(voters) > 2:
        views |= {f"without {name}": [other for other in voters if other != name] for name in voters}
    for example, assessment in zip(examples, pipeline.assess(example.turn for example in examples), strict=True):
        verdict = pipeline.verdict(assessment)
        if verdict.failure:
            raise DetectorError(f"transcript {verdict.transcript_id} could not be scored ({verdict.failure})")
        rulings = {FUSED: Ruling(verdict.score, tuple(verdict.spans), verdict.reason)}
        yield Result(example, verdict, rulings | {view: pipeline.rule(assessment, own) for view, own in views.items()})
