"""Show `evaluate`'s figures as tables."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from groundstream.cli.terminal import one_line

_COLUMNS = {
    "auroc": "AUROC",
    "f1": "F1",
    "accuracy": "Accuracy",
    "span_f1": "Span F1",
    "tpr": "Caught",
    "fpr": "False alarms",
    "tpr_at_1_fpr": "TPR at 1%",
    "tpr_at_5_fpr": "TPR at 5%",
    "calibration_error": "Calibration error",
}
_BY_ANSWER = {
    "auroc": "AUROC",
    "true_flagged": "True, flagged",
    "errors_located": "Errors located",
    "wrong_safe": "Wrong, safe",
    "true_safe": "True, safe",
}


def print_figures(figures: dict[str, Any]) -> None:
    console = Console(highlight=False, markup=False)
    if not console.is_terminal:
        console.width = 130
    profile = figures["profile"]
    threshold = "" if "thresholds" in profile else f", threshold {profile['threshold']:g}"
    console.print(one_line(f"Profile {profile['name']} {profile['version']}{threshold}"))
    for name, own in figures["files"].items():
        counts = f"{own['turns']} turns in {own['groups']} groups, {own['hallucinated']} hallucinated"
        console.print(Text.assemble("\n", (one_line(name), "bold"), f": {counts}, {own['unverifiable']} unverifiable"))
        console.print(_table(own["detectors"]))
        if own["answers"]["errors_located"] or own["by_agent"]:
            console.print(_breakdown("Agent", {"all": own["answers"], **own["by_agent"]}))
        if own["by_fault"]:
            console.print(_breakdown("Fault", own["by_fault"]))
        for span_type, f1 in own["f1_by_type"].items():
            console.print(f"F1 for {span_type}: {_with_interval(f1)}")
        if own["right_type"]:
            console.print(f"Found spans of the right type: {_with_interval(own['right_type'])}")
        for what, rate in own.get("calls", {}).items():
            if rate:
                console.print(one_line(f"Share of {what}: {_with_interval(rate)}"))
        for part, rate in own.get("unlabelled", {}).items():
            shown = f"{rate['flagged']} flagged and {rate['unverifiable']} unverifiable of {rate['turns']}"
            console.print(f"Unlabelled, {part.replace('_', ' ')}: {shown}")


def _table(detectors: dict[str, dict[str, Any]]) -> Table:
    shown = [metric for metric in _COLUMNS if detectors["fused"][metric]]
    table = Table(
        "", *(_COLUMNS[metric] for metric in shown), box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True
    )
    for name, own in detectors.items():
        table.add_row(name, *(f"{own[metric]['value']:.3f}" if own[metric] else "" for metric in shown))
        if name == "fused":
            table.add_row("  95% interval", *(_interval(own[metric]) for metric in shown), style="dim")
    return table


def _breakdown(title: str, rows: dict[str, dict[str, Any]]) -> Table:
    shown = [metric for metric in _BY_ANSWER if any(own[metric] for own in rows.values())]
    headings = (title, "Turns", *(_BY_ANSWER[metric] for metric in shown))
    table = Table(*headings, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for name, own in rows.items():
        cells = (f"{own[metric]['value']:.2f} ({_interval(own[metric])})" if own[metric] else "" for metric in shown)
        table.add_row(Text(one_line(name)[:40]), str(own["turns"]), *cells)
    return table


def _interval(figure: dict[str, float]) -> str:
    return f"{figure['low']:.2f}-{figure['high']:.2f}"


def _with_interval(figure: dict[str, float]) -> str:
    return f"{figure['value']:.3f} ({_interval(figure)})"
