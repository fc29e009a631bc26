"""Run every check on the calls of one turn."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from groundstream.calls.entropy import Doubt, doubts_in
from groundstream.calls.given import Given
from groundstream.calls.invented import invented_arguments
from groundstream.calls.needless import why_needless
from groundstream.calls.schema import problems
from groundstream.events import CallFinding, CheckedCall, Signal
from groundstream.evidence.pieces import Exhibit, hidden_evidence
from groundstream.formats.decoding import as_text
from groundstream.transcripts import Call, Tool

# These two are judgements. Each score is about how often it was right on the groups that it was tuned on.
_INVENTED_SCORE = 0.9
_NEEDLESS_SCORE = 0.6
_SHOWN_CHARS = 80
# Neither can be told precisely enough to flag a turn, so each only asks for a review.
_DOUBTS = ("needless_call", "uncertain_call")

CALL_CHECKS = {
    "malformed_call": "A call with no name, or with arguments that are no JSON object.",
    "unknown_tool": "A call to a tool that is not declared.",
    "invalid_arguments": "Arguments that break the tool's schema.",
    "invented_argument": "An argument that nothing before the call supplies.",
    "needless_call": "A call for a request that needs no tool, or that none fits. It only asks for a review.",
    "uncertain_call": "A call that the model's logprobs show it was unsure of. It only asks for a review.",
}


@dataclass(frozen=True)
class CallReview:
    calls: tuple[CheckedCall, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    signal: Signal = Signal(state="skipped", reason="no logprobs")  # noqa: RUF009

    @property
    def score(self) -> float:
        """That of the worst finding that makes a call wrong."""
        return max((f.score for call in self.calls for f in call.findings if f.type not in _DOUBTS), default=0.0)

    @property
    def worst_doubt(self) -> tuple[float, float]:
        return max(doubt.entropy for doubt in self.doubts), max(doubt.varentropy for doubt in self.doubts)


def review_calls(
    exhibit: Exhibit, max_entropy: float, max_varentropy: float, silenced: Collection[str] = ()
) -> CallReview:
    message = exhibit.turn.message
    if not message.calls:
        return CallReview(signal=Signal(state="skipped", reason="no tool call")) if message.tokens else CallReview()
    given, doubts = Given(exhibit), doubts_in(message.calls, message.tokens)
    # What is hidden could have supplied any value, or asked for any tool.
    can_trace = not hidden_evidence(exhibit) and bool(given.requests) and not given.is_cut
    # Each score is one half at its threshold.
    scores = [
        max(d.entropy / (d.entropy + max_entropy + 1e-12), d.varentropy / (d.varentropy + max_varentropy + 1e-12))
        for d in doubts
    ]
    checked = []
    for number, call in enumerate(message.calls):
        findings = list(_findings(call, exhibit, given, can_trace))
        findings += [
            _uncertain(doubt, score)
            for doubt, score in zip(doubts, scores, strict=True)
            if doubt.call == number and (doubt.entropy > max_entropy or doubt.varentropy > max_varentropy)
        ]
        findings = [own for own in findings if own.type not in silenced]
        checked.append(CheckedCall(id=call.id, name=call.name, findings=findings))
    reason = "the logprobs do not cover the calls" if message.tokens else "no logprobs"
    signal = Signal(state="scored", score=round(max(scores), 4)) if scores else Signal(state="skipped", reason=reason)
    return CallReview(tuple(checked), tuple(doubts), signal)


def _findings(call: Call, exhibit: Exhibit, given: Given, can_trace: bool) -> Iterator[CallFinding]:
    tools, arguments = exhibit.turn.tools, call.parsed()
    tool = next((tool for tool in tools or () if tool.name == call.name), None)
    if not call.name or (arguments is None and not call.is_free_text):
        fault = "its arguments are not a JSON object" if call.name else "it names no tool"
        yield CallFinding(type="malformed_call", score=1.0, message=f"the call cannot be read: {fault}")
    if call.name and tools is not None and not tool:
        yield CallFinding(type="unknown_tool", score=1.0, message=_unknown(call.name, tools))
    if arguments is None or call.is_free_text or (tools is not None and not tool):
        return
    schema = (tool and tool.parameters) or {}
    for argument, problem in problems(arguments, schema):
        yield CallFinding(type="invalid_arguments", argument=argument, score=1.0, message=problem)
    if not can_trace:
        return
    invented = list(invented_arguments(arguments, schema, given, call.name))
    if tools and tool and (reason := why_needless(tools, tool, call.arguments, bool(invented), given)):
        yield CallFinding(type="needless_call", score=_NEEDLESS_SCORE, message=reason)
    for argument, value in invented:
        message = f"nothing before the call supplies {as_text(value)[:_SHOWN_CHARS]!r}"
        yield CallFinding(type="invented_argument", argument=argument, score=_INVENTED_SCORE, message=message)


def _unknown(name: str, tools: tuple[Tool, ...]) -> str:
    names = {tool.name[:_SHOWN_CHARS].lower(): tool.name for tool in tools}
    nearest = get_close_matches(name[:_SHOWN_CHARS].lower(), names, n=1, cutoff=0)
    hint = f"the nearest declared name is {names[nearest[0]][:200]!r}" if nearest else "no tool is declared"
    return f"{name[:_SHOWN_CHARS]!r} is not a declared tool; {hint}"


def _uncertain(doubt: Doubt, score: float) -> CallFinding:
    what = "this argument" if doubt.argument else "the tool's name"
    message = f"the model was unsure of {what}: entropy {doubt.entropy:.2f}, varentropy {doubt.varentropy:.2f}"
    return CallFinding(type="uncertain_call", argument=doubt.argument, score=round(score, 4), message=message)
