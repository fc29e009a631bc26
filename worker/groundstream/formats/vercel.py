"""The Vercel AI SDK's UI messages, in which one message holds every step. Its model messages are plain blocks."""

from collections.abc import Iterator

from groundstream.formats.access import Record, call, mapping, mappings, text
from groundstream.formats.blocks import add_content
from groundstream.formats.drafts import Draft

_ERRORS = {"output-error": "The call failed.", "output-denied": "The call was denied."}


def ui_drafts(message: Record) -> Iterator[Draft]:
    step, results = Draft.by(message.get("role")), Draft.by("tool")
    for part in mappings(message.get("parts"), "parts"):
        kind = text(part.get("type"))
        if kind == "tool-invocation":
            part = mapping(part.get("toolInvocation"), "toolInvocation")
        is_call = "toolCallId" in part and "state" in part
        if results.has_results and (kind == "step-start" or (kind == "text" and part.get("text"))):
            yield from (step, results)
            step, results = Draft.by(message.get("role")), Draft.by("tool")
        if is_call:
            name = part.get("toolName") or kind.removeprefix("tool-")
            asked = call(part["toolCallId"], name, part.get("input", part.get("args", part.get("rawInput"))))
            step.ask(asked)
            if (state := text(part["state"])) in _ERRORS:
                results.answer(asked, part.get("errorText") or _ERRORS[state], is_error=True)
            elif state in ("output-available", "result"):
                results.answer(asked, part.get("output", part.get("result")))
        # A data part is the application's own, and never reaches the model.
        elif not kind.startswith("data-"):
            add_content(step, [part])
    if not (step.is_empty and len(message["parts"]) > 1):
        yield step
    if results.has_results:
        yield results
