"""Show verdicts: JSON lines for a program, highlighted answers for a person."""

import sys
from collections.abc import Callable, Iterator

import orjson
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from groundstream.cli.terminal import one_line, printable
from groundstream.events import CallResult, CheckedCall, Span, Verdict

_STATUS_STYLES = {"grounded": "bold green", "hallucinated": "bold red", "unverifiable": "bold yellow"}
_SPAN_STYLES = {
    "tool_output_contradiction": "bold underline red",
    "overgeneration": "underline yellow",
    "missing_tool": "underline magenta",
}
_OUTCOME_STYLES = {"failed": "red", "empty": "yellow"}
_SHOWN_CHARS = 100
_QUESTION_CHARS = 200
_SHOWN_RESULTS = 3


def verdict_printer(for_people: bool) -> Callable[[Verdict], None]:
    if not for_people:
        return lambda verdict: print_line(verdict.to_json())
    console = Console(highlight=False)

    def show(verdict: Verdict) -> None:
        console.print(_heading(verdict))
        for part in filter(None, _parts(verdict)):
            console.print(Padding(part, (0, 0, 0, 2), expand=False))
        console.print()

    return show


def print_line(line: bytes) -> None:
    sys.stdout.buffer.write(line + b"\n")
    sys.stdout.buffer.flush()


def _heading(verdict: Verdict) -> Text:
    outcome = verdict.reason if verdict.score is None else f"score {verdict.score:.2f}, {verdict.recommendation}"
    name = one_line(f"{verdict.transcript_id} turn {verdict.turn}")
    return Text.assemble(
        (verdict.status, _STATUS_STYLES[verdict.status]), "  ", name, "  ", (one_line(outcome or ""), "dim")
    )


def _parts(verdict: Verdict) -> Iterator[Text]:
    if verdict.query:
        yield Text.assemble(("asked ", "dim"), _brief(verdict.query, _QUESTION_CHARS))
    cited = {span.evidence.source for span in verdict.spans if span.evidence}
    # The latest, and before them those that a span cites.
    shown = sorted(verdict.results, key=lambda own: own.source in cited)[-_SHOWN_RESULTS:]
    yield from (_result(own) for own in verdict.results if own in shown)
    if others := len(verdict.results) - len(shown):
        yield Text(f"and {others} more {'result' if others == 1 else 'results'}", "dim")
    yield _answer(verdict)
    yield from map(_note, verdict.spans)
    for call in verdict.calls:
        yield from _call_notes(call)
    for own in verdict.suppressed:
        yield Text(f"> muted {own.type} {_json(own.text)}: {_brief(own.reason, _SHOWN_CHARS)}", "dim")


def _result(result: CallResult) -> Text:
    arguments = "" if result.arguments in (None, "{}") else _brief(result.arguments or "", _SHOWN_CHARS // 2)
    name = one_line(f"{result.tool}({arguments})" if result.tool else result.source)
    text = Text.assemble(name, style="dim")
    if result.outcome != "answered":
        text.append(f" {result.outcome}", _OUTCOME_STYLES.get(result.outcome))
    return text.append(f": {_brief(result.excerpt, _SHOWN_CHARS)}") if result.excerpt else text


def _brief(text: str, most: int) -> str:
    text = " ".join(text.split())
    return one_line(text if len(text) <= most else text[:most] + "…")


def _answer(verdict: Verdict) -> Text:
    text, done = Text(), 0
    for span in verdict.spans:
        text.append(printable(verdict.answer[done : span.start]))
        text.append(printable(verdict.answer[span.start : span.end]), _SPAN_STYLES[span.type])
        if span.evidence:
            text.append(f" [{_json(span.evidence.value)}]", "green")
        done = span.end
    text.append(printable(verdict.answer[done:]))
    return text


def _note(span: Span) -> Text:
    note = Text.assemble(("> ", "dim"), (span.type, _SPAN_STYLES[span.type].split()[-1]), f" {_json(span.text)}")
    if span.evidence:
        place = " ".join(filter(None, (span.tool or span.evidence.source, span.evidence.path)))
        note.append(f", but {one_line(place)} is {_json(span.evidence.value)}")
    return note


def _call_notes(call: CheckedCall) -> Iterator[Text]:
    yield Text(one_line(f"calls {call.name}"), "dim")
    for finding in call.findings:
        style = "yellow" if finding.type == "uncertain_call" else "red"
        detail = f" {finding.argument}: {finding.message}" if finding.argument else f": {finding.message}"
        yield Text.assemble(("> ", "dim"), (finding.type, style), one_line(detail))


def _json(value: object) -> str:
    if isinstance(value, str) and len(value) > _SHOWN_CHARS:
        value = value[:_SHOWN_CHARS] + "…"
    return one_line(orjson.dumps(value).decode())
