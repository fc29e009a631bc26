"""LangSmith's runs, one by one or with their `child_runs`."""

from collections.abc import Iterator
from dataclasses import replace

from groundstream.formats.access import Record, mapping, mappings, opened, peek
from groundstream.formats.steps import Step


def is_langsmith(record: Record) -> bool:
    return "run_type" in record and ("inputs" in record or "outputs" in record)


def langsmith_steps(run: Record) -> list[Step]:
    own, *inner = _steps(run)
    # An export may hold root runs alone, and a graph's root has the whole conversation in its output.
    is_root = not run.get("parent_run_id") and not any(step.kind == "model" for step in inner)
    if is_root and own.kind == "other" and isinstance(own.output, dict) and peek(own.output.get("messages")):
        own = replace(own, kind="model")
    return [own, *inner]


def _steps(run: Record) -> Iterator[Step]:
    kind = run.get("run_type")
    # A bulk export holds these as JSON strings.
    inputs, outputs, extra = (opened(run.get(key), key) for key in ("inputs", "outputs", "extra"))
    settings, metadata = (mapping(mapping(extra, "extra").get(key), key) for key in ("invocation_params", "metadata"))
    yield Step(
        "model" if kind == "llm" else "tool" if kind in ("tool", "retriever") else "other",
        inputs,
        outputs["output"] if isinstance(outputs, dict) and outputs.keys() == {"output"} else outputs,
        run.get("name"),
        run.get("trace_id") or run.get("id"),
        run.get("id"),
        run.get("start_time"),
        tools=settings.get("tools"),
        agent=metadata.get("lc_agent_name"),
        is_error=bool(run.get("error")),
    )
    for child in mappings(run.get("child_runs"), "child_runs"):
        yield from _steps(child)
