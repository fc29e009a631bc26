"""Generate an answer, check it, and generate again with a stricter instruction while it does not pass."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import orjson

from groundstream.events import Verdict
from groundstream.formats.decoding import as_text
from groundstream.pipeline import Pipeline

Messages = list[dict[str, Any]]

_STRICTER = (
    "Answer again. State only what the tool results, the sources or this conversation say, copy their values "
    "exactly, and say so where they do not hold the answer. Offer nothing that you have no tool for."
)
# A pipeline scores one batch at a time.
_scoring = threading.Lock()


@dataclass(frozen=True)
class Guarded:
    """The best answer. `regenerated` says whether a second one was asked for, and `corrected` whether values in it
    were put right."""

    answer: str
    verdict: Verdict
    passed: bool
    regenerated: bool
    corrected: bool = False


def guard(
    generate: Callable[[Messages], str],
    transcript: Mapping[str, Any],
    threshold: float = 0.8,
    attempts: int = 2,
    *,
    pipeline: Pipeline | None = None,
    correct: bool = False,
) -> Guarded:
    """`generate` takes chat messages and returns text. `transcript` is flat or chat, without its answer.

    With `correct`, a verdict's correction is taken where there is one, in place of asking again.
    """
    tries = _Tries(transcript, threshold, attempts, pipeline, correct)
    while tries.wants_another:
        tries.add(generate(tries.messages()))
    return tries.best()


async def aguard(
    generate: Callable[[Messages], Awaitable[str]],
    transcript: Mapping[str, Any],
    threshold: float = 0.8,
    attempts: int = 2,
    *,
    pipeline: Pipeline | None = None,
    correct: bool = False,
) -> Guarded:
    """`guard` for an async `generate`. Scoring runs in a thread, so the event loop goes on."""
    tries = _Tries(transcript, threshold, attempts, pipeline, correct)
    while tries.wants_another:
        await asyncio.to_thread(tries.add, await generate(tries.messages()))
    return tries.best()


@cache
def _default_pipeline() -> Pipeline:
    return Pipeline.load()


class _Tries:
    def __init__(
        self, transcript: Mapping[str, Any], threshold: float, attempts: int, pipeline: Pipeline | None, correct: bool
    ) -> None:
        if attempts < 1 or not 0 <= threshold <= 1:
            raise ValueError("attempts must be at least 1, and threshold between 0 and 1")
        if not transcript.keys() & {"messages", "query", "context", "sources"}:
            raise ValueError("the transcript needs `messages`, or `query` with `context` or `sources`")
        self._transcript = {**transcript, "turns": "last"}
        self._threshold, self._attempts, self._pipeline = threshold, attempts, pipeline
        self._corrects, self._corrections = correct, set[str]()
        self._tried: list[tuple[str, Verdict]] = []

    @property
    def wants_another(self) -> bool:
        return not self._tried or (len(self._tried) < self._attempts and not self._passes(self._tried[-1][1]))

    def messages(self) -> Messages:
        """The stricter instruction quotes the wrong words, so it is never part of what is scored."""
        transcript = self._transcript
        evidence = {key: transcript[key] for key in ("context", "sources") if transcript.get(key) not in (None, "")}
        messages = [{"role": "user", "content": f"Evidence, as JSON: {as_text(evidence)}"}] if evidence else []
        messages += transcript.get("messages") or [{"role": "user", "content": transcript.get("query") or "Report it."}]
        if not self._tried:
            return messages
        answer, verdict = self._tried[-1]
        faults = [span.model_dump(include={"text", "type", "evidence"}, exclude_none=True) for span in verdict.spans]
        named = (
            f"These parts, given as JSON data, are not borne out: {orjson.dumps(faults).decode()}\n" if faults else ""
        )
        return [*messages, {"role": "assistant", "content": answer}, {"role": "user", "content": named + _STRICTER}]

    def add(self, answer: str) -> None:
        if not isinstance(answer, str):
            raise TypeError(f"generate must return the answer's text, not {type(answer).__name__}")
        verdict = self._scored(answer)
        if self._corrects and (mended := verdict.correction) and self._passes(again := self._scored(mended)):
            self._corrections.add(mended)
            answer, verdict = mended, again
        self._tried.append((answer, verdict))

    def _scored(self, answer: str) -> Verdict:
        earlier = self._transcript.get("messages")
        answered = (
            {"answer": answer}
            if earlier is None
            else {"messages": [*earlier, {"role": "assistant", "content": answer}]}
        )
        with _scoring:
            (verdict,) = (self._pipeline or _default_pipeline()).score([self._transcript | answered])
        return verdict

    def best(self) -> Guarded:
        def merit(tried: tuple[str, Verdict]) -> tuple[bool, bool, bool, float]:
            answer, verdict = tried
            return (
                self._passes(verdict),
                bool(answer.strip()),
                verdict.status != "hallucinated",
                verdict.groundedness or 0.0,
            )

        answer, verdict = max(self._tried, key=merit)
        return Guarded(answer, verdict, self._passes(verdict), len(self._tried) > 1, answer in self._corrections)

    def _passes(self, verdict: Verdict) -> bool:
        says_something = bool(verdict.answer.strip() or verdict.calls)
        return says_something and verdict.status == "grounded" and (verdict.groundedness or 0.0) >= self._threshold
