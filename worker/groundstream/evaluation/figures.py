"""The figures for each file, with 95% intervals from resampling its groups."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from groundstream.evaluation.breakdowns import Breakdowns
from groundstream.evaluation.intervals import Figure, figure, resampled
from groundstream.evaluation.metrics import Predictions, character_counts, ratio, type_counts
from groundstream.evaluation.results import FUSED, Result
from groundstream.profiles.profile import Profile
from groundstream.readers.base import Floats
from groundstream.scoring.scores import SPAN_TYPES


def by_file(results: Iterable[Result]) -> dict[str, list[Result]]:
    files = defaultdict(list)
    for result in results:
        files[result.example.origin].append(result)
    return files


def figures_by_file(profile: Profile, results: Sequence[Result]) -> dict[str, Any]:
    stamp = profile.manifest.model_dump(include={"name", "threshold", "entropy_threshold", "varentropy_threshold"})
    return {
        "profile": stamp | {"version": profile.version},
        "files": {name: _figures(own) for name, own in by_file(results).items()},
    }


def predictions(results: Sequence[Result], view: str) -> Predictions:
    """An unverifiable turn counts as not flagged, with a score of 0. Span figures need rows with span labels."""
    pairs = [(result.rulings[view], result.example) for result in results]
    characters = [
        character_counts(ruling.spans, example.spans) if example.spans or not example.hallucinated else (0, 0, 0)
        for ruling, example in pairs
    ]
    return Predictions(
        np.array([example.hallucinated for _, example in pairs]),
        np.array([ruling.score or 0.0 for ruling, _ in pairs]),
        np.array([ruling.status == "hallucinated" for ruling, _ in pairs]),
        np.array(characters, dtype=float),
    )


def _figures(results: Sequence[Result]) -> dict[str, Any]:
    weightings = resampled(results)
    detectors = {}
    for view in results[0].rulings:
        own = predictions(results, view)
        draws = [own.metrics(weights) for weights in weightings]
        detectors[view] = {metric: figure([draw[metric] for draw in draws]) for metric in draws[0]}
    typed = np.array([type_counts(result.verdict.spans, result.example.spans) for result in results])
    figures: dict[str, Any] = {
        "turns": len(results),
        "groups": len({result.example.group for result in results}),
        "hallucinated": sum(result.example.hallucinated for result in results),
        "unverifiable": sum(result.verdict.status == "unverifiable" for result in results),
        "detectors": detectors,
        "f1_by_type": _f1_by_type(results, weightings),
        "right_type": figure([ratio(*(weights @ typed)) for weights in weightings]),
    }
    figures |= Breakdowns(results, weightings).figures()
    if any(result.verdict.calls for result in results):
        figures["calls"] = _call_rates(results, weightings)
    unlabelled = [result for result in results if not result.example.is_labelled and not result.example.made_by]
    return figures | ({"unlabelled": _unlabelled_counts(unlabelled)} if unlabelled else {})


def _f1_by_type(results: Sequence[Result], weightings: Floats) -> dict[str, Figure]:
    """Turns of one type against the clean ones, which are weighted down so that the balance of the file is kept."""
    fused = predictions(results, FUSED)
    figures: dict[str, Figure] = {}
    for span_type in SPAN_TYPES:
        has_type = np.array([any(span.type == span_type for span in result.example.spans) for result in results])
        if has_type.any():
            share = weightings[0] @ has_type / (weightings[0] @ fused.labels)
            figures[span_type] = figure([fused.f1(w * (has_type + share * ~fused.labels)) for w in weightings])
    return figures


def _call_rates(results: Sequence[Result], weightings: Floats) -> dict[str, Figure]:
    """Shares of the turns that make calls: the right ones that get a finding, and the wrong ones that get theirs."""

    def share(has: Callable[[Result], object], among: Callable[[Result], object]) -> Figure:
        is_among = np.array([bool(result.verdict.calls and among(result)) for result in results])
        hits = is_among & np.array([bool(has(result)) for result in results])
        return figure([ratio(weights @ hits, weights @ is_among) for weights in weightings])

    def is_uncertain(result: Result) -> bool:
        return "uncertain_call" in result.finding_types

    rates = {
        "right_calls_with_a_finding": share(
            lambda r: r.finding_types - {"uncertain_call"}, lambda r: not r.example.hallucinated
        ),
        "right_calls_flagged": share(
            lambda r: r.verdict.status == "hallucinated", lambda r: not r.example.hallucinated
        ),
        "right_calls_uncertain": share(is_uncertain, lambda r: r.doubt and not r.example.hallucinated),
        "wrong_calls_uncertain": share(is_uncertain, lambda r: r.doubt and r.example.hallucinated),
    }
    for fault in sorted({result.example.fault for result in results if result.example.fault and result.verdict.calls}):
        rates[f"{fault}_found"] = share(lambda r: r.example.fault in r.finding_types, partial(_has_fault, fault))
    return rates


def _has_fault(fault: str, result: Result) -> bool:
    return result.example.fault == fault


def _unlabelled_counts(results: Sequence[Result]) -> dict[str, dict[str, int]]:
    results = [result for result in results if result.verdict.answer.strip()]
    after = [result for result in results if result.example.turn.follows_result]
    ascending = sorted(after, key=lambda result: len(result.verdict.answer))
    longest = {result.example.turn.transcript.digest: result for result in ascending}
    parts = {
        "answers": results,
        "after_a_tool_result": after,
        "longest_of_those_in_each_transcript": list(longest.values()),
    }
    return {
        name: {
            "turns": len(own),
            "flagged": sum(result.verdict.status == "hallucinated" for result in own),
            "unverifiable": sum(result.verdict.status == "unverifiable" for result in own),
        }
        for name, own in parts.items()
    }
