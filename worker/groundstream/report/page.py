"""Write the page. It has no script and loads nothing, and users' text in it stays text."""

from collections import Counter
from collections.abc import Iterator, Mapping
from importlib.resources import files

import orjson
from jinja2 import Environment, StrictUndefined

from groundstream.events import Span, Verdict
from groundstream.report.summary import Summary

_AGENTS = 100
_SPANS = 20
_CONTEXT_CHARS = 400
_KINDS = {
    "tool_output_contradiction": "Contradicts a result",
    "overgeneration": "Not in any result",
    "missing_tool": "Needs a tool that it lacks",
    "malformed_call": "Malformed call",
    "unknown_tool": "Call to an unknown tool",
    "invalid_arguments": "Invalid arguments",
    "invented_argument": "Invented argument",
    "needless_call": "Needless call",
    "uncertain_call": "Uncertain call",
}


def render(summary: Summary, title: str, rejected: Mapping[str, int], fail_above: float | None = None) -> str:
    """`rejected` counts the rows that have no verdict, by code."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"marked": _marked, "value": _value, "kind": lambda name: _KINDS.get(name, name)}
    agents = sorted(summary.by_agent.items(), key=lambda own: (-own[1]["hallucinated"], -own[1].total(), own[0] or ""))
    return environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8")).render(
        title=title,
        summary=summary,
        turns=summary.statuses.total(),
        agents=agents[:_AGENTS],
        other_agents=len(agents[_AGENTS:]),
        others=sum((counts for _, counts in agents[_AGENTS:]), Counter[str]()),
        rejected=rejected,
        fail_above=fail_above,
        shown_spans=_SPANS,
    )


def _marked(verdict: Verdict) -> Iterator[tuple[str, Span | None]]:
    """The answer in pieces, each with its span if it is one. Long stretches between spans lose their middle."""
    done = 0
    for span in verdict.spans[:_SPANS]:
        if span.start >= done:
            yield _shortened(verdict.answer[done : span.start]), None
            yield _shortened(span.text), span
            done = span.end
    yield _shortened(verdict.answer[done:]), None


def _shortened(text: str) -> str:
    return text if len(text) <= 3 * _CONTEXT_CHARS else f"{text[:_CONTEXT_CHARS]} […] {text[-_CONTEXT_CHARS:]}"


def _value(value: object) -> str:
    return _shortened(orjson.dumps(value).decode())
