"""Write the figures, the ROC and reliability plots, and the worst errors to a folder."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from groundstream.evaluation.figures import by_file, predictions
from groundstream.evaluation.results import FUSED, Result

_WORST = 20


def write_report(folder: Path, figures: dict[str, Any], results: Sequence[Result]) -> None:
    files = by_file(results)
    worst = {name: _worst_errors(own) for name, own in files.items()}
    for name, content in (("figures.json", figures), ("worst-errors.json", worst)):
        (folder / name).write_bytes(orjson.dumps(content, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
    _plot(folder / "roc.png", files, _draw_roc, "False-positive rate", "True-positive rate")
    _plot(folder / "reliability.png", files, _draw_reliability, "Score", "Share hallucinated")
    if doubted := [result for result in results if result.doubt]:
        _plot_doubts(folder / "entropy.png", doubted, figures["profile"])


def _worst_errors(results: Sequence[Result]) -> dict[str, list[dict[str, Any]]]:
    ranked = sorted(results, key=lambda result: result.verdict.score or 0.0)
    alarms = [
        result
        for result in reversed(ranked)
        if result.verdict.status == "hallucinated" and not result.example.hallucinated
    ]
    misses = [result for result in ranked if result.example.hallucinated and result.verdict.status != "hallucinated"]
    return {"false_alarms": list(map(_entry, alarms[:_WORST])), "misses": list(map(_entry, misses[:_WORST]))}


def _entry(result: Result) -> dict[str, Any]:
    verdict = result.verdict
    labelled = [{"text": verdict.answer[span.start : span.end], "type": span.type} for span in result.example.spans]
    shown = verdict.model_dump(
        include={"transcript_id", "turn", "status", "score", "answer", "spans", "calls", "signals"}
    )
    return shown | {"labelled_spans": labelled}


def _plot(
    file: Path, files: dict[str, list[Result]], draw: Callable[[Axes, list[Result]], None], across: str, up: str
) -> None:
    figure = Figure(figsize=(5 * len(files), 5), layout="constrained")
    for axes, (name, results) in zip(figure.subplots(1, len(files), squeeze=False)[0], files.items(), strict=True):
        axes.set(xlabel=across, ylabel=up, xlim=(0, 1), ylim=(0, 1.01))
        axes.set_title(name, parse_math=False)
        if len({result.example.hallucinated for result in results}) < 2:
            axes.text(0.5, 0.5, "This plot needs clean and hallucinated turns", ha="center")
            continue
        axes.plot([0, 1], [0, 1], color="lightgrey", linestyle=":")
        draw(axes, results)
        axes.legend(loc="lower right")
    figure.savefig(file, dpi=120)


def _plot_doubts(file: Path, results: list[Result], profile: dict[str, Any]) -> None:
    figure = Figure(figsize=(6, 5), layout="constrained")
    axes = figure.subplots()
    for is_wrong, label, marker in ((False, "right calls", "o"), (True, "wrong calls", "x")):
        points = np.array([result.doubt for result in results if result.example.hallucinated == is_wrong])
        axes.scatter(*points.reshape(-1, 2).T, label=label, marker=marker, alpha=0.6)
    axes.axvline(profile["entropy_threshold"], color="grey", linestyle=":", label="thresholds")
    axes.axhline(profile["varentropy_threshold"], color="grey", linestyle=":")
    axes.set(xlabel="Highest entropy in the call (nats)", ylabel="Highest varentropy")
    axes.legend()
    figure.savefig(file, dpi=120)


def _draw_roc(axes: Axes, results: list[Result]) -> None:
    weights = np.array([result.example.weight for result in results])
    for view in _plotted_views(results):
        axes.plot(*predictions(results, view).roc(weights), label=view, linewidth=2.2 if view == FUSED else 1)


def _draw_reliability(axes: Axes, results: list[Result]) -> None:
    weights = np.array([result.example.weight for result in results])
    for view in _plotted_views(results):
        said, found, _ = predictions(results, view).reliability(weights)
        axes.plot(said, found, marker="o", markersize=4, label=view, linewidth=2.2 if view == FUSED else 1)


def _plotted_views(results: list[Result]) -> list[str]:
    return [view for view in results[0].rulings if not view.startswith("without ")]
