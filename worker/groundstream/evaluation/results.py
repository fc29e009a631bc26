"""Score labelled turns with the whole profile, with each branch alone, and with each branch left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from groundstream.events import Verdict
from groundstream.fitting.examples import Example
from groundstream.pipeline import Pipeline
from groundstream.scoring.verdicts import Assessment, Ruling
from groundstream.transcripts import Turn

FUSED = "fused"
WORD_HEADS = "word heads alone"
NO_CASCADE = "without the cascade"


@dataclass(frozen=True)
class Result:
    example: Example
    verdict: Verdict
    rulings: dict[str, Ruling]
    # The highest entropy and varentropy in the turn's calls, where it has logprobs for them.
    doubt: tuple[float, float] | None

    @property
    def finding_types(self) -> set[str]:
        return {finding.type for call in self.verdict.calls for finding in call.findings}


def judge(pipeline: Pipeline, examples: Sequence[Example], with_branches: bool = True) -> Iterator[Result]:
    voters = pipeline.profile.voters if with_branches else []
    views: dict[str, list[str] | None] = {name: [name] for name in voters} if len(voters) > 1 else {}
    if len(voters) > 2:
        views |= {f"without {name}": [other for other in voters if other != name] for name in voters}
    turns = [example.turn for example in examples]
    views = {WORD_HEADS: voters, **views} if voters and pipeline.profile.claim_trees else views
    complete = pipeline.without_cascade() if pipeline.cascades and with_branches else pipeline
    views = views if complete is pipeline else {NO_CASCADE: None, **views}
    for example, (assessment, whole) in zip(examples, _runs(pipeline, complete, turns), strict=True):
        verdict = pipeline.complete_verdict(assessment)
        rulings = {FUSED: pipeline.rule(assessment)} | {view: complete.rule(whole, own) for view, own in views.items()}
        yield Result(example, verdict, rulings, assessment.calls.worst_doubt if assessment.calls.doubts else None)


def _runs(pipeline: Pipeline, complete: Pipeline, turns: Sequence[Turn]) -> Iterator[tuple[Assessment, Assessment]]:
    """The cascade leaves branches out, so their own figures take a second run."""
    if complete is pipeline:
        yield from ((own, own) for own in pipeline.assess(turns))
        return
    for assessment, whole in zip(pipeline.assess(turns), complete.assess(turns), strict=True):
        complete.complete_verdict(whole)
        yield assessment, whole
