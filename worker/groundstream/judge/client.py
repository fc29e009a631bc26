"""Ask the judge about a batch: concurrently, within a budget, and never for longer than the timeout."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Sequence
from email.utils import parsedate_to_datetime

import httpx
from cachetools import TTLCache

from groundstream.events import Judgement, Signal
from groundstream.evidence.pieces import Exhibit
from groundstream.judge.endpoint import Dialect, Endpoint
from groundstream.judge.prompt import Question, question_for, read_reply
from groundstream.settings import JudgeSettings

_CACHED_REPLIES = 4096
_CACHE_SECONDS = 3600
_FIRST_BACKOFF_SECONDS = 0.5
# After a batch in which it gave no reply at all, the judge is left alone for this long.
_REST_SECONDS = 30.0
_MAX_RETRY_AFTER_SECONDS = 600.0


class JudgeClient:
    def __init__(self, settings: JudgeSettings) -> None:
        self._settings = settings
        self._cache: TTLCache[bytes, Judgement] = TTLCache(_CACHED_REPLIES, _CACHE_SECONDS)
        self._calls: deque[float] = deque()
        self._resting_until = 0.0
        self._replies = 0
        self._endpoint, self._dialect = Endpoint(settings), Dialect()
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._starting = threading.Lock()

    def ask(self, exhibits: Sequence[Exhibit]) -> list[Judgement | Signal]:
        return self.answer([question_for(exhibit) for exhibit in exhibits])

    def answer(self, questions: Sequence[Question]) -> list[Judgement | Signal]:
        """Threads that call this at once share the budget, the cache and the limit on calls at once."""
        with self._starting:
            if self._loop is None:
                # Its own, since a caller may be inside another, and only cancellation ends a reply that trickles.
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, name="judge", daemon=True).start()
        distinct = {question.key: question for question in questions}
        found = asyncio.run_coroutine_threadsafe(self._ask_all(distinct), self._loop).result()
        return [found[question.key] for question in questions]

    async def _ask_all(self, questions: dict[bytes, Question]) -> dict[bytes, Judgement | Signal]:
        deadline, replies_before = time.monotonic() + self._settings.timeout_seconds, self._replies

        async def answer(key: bytes) -> Judgement | Signal:
            if cached := self._cache.get(key):
                return cached
            if time.monotonic() < self._resting_until:
                return Signal(state="skipped", reason="the judge is resting after a failure or a Retry-After")
            try:
                async with asyncio.timeout(deadline - time.monotonic()), self._slots:
                    result = await self._ask_one(questions[key], deadline)
            except TimeoutError:
                return _failed(f"no reply within {self._settings.timeout_seconds:g} seconds")
            if isinstance(result, Judgement):
                self._cache[key] = result
            return result

        results = await asyncio.gather(*map(answer, questions))
        if self._replies == replies_before and any(isinstance(r, Signal) and r.state == "failed" for r in results):
            self._resting_until = max(self._resting_until, time.monotonic() + _REST_SECONDS)
        return dict(zip(questions, results, strict=True))

    async def _ask_one(self, question: Question, deadline: float) -> Judgement | Signal:
        outcome = Signal(state="skipped", reason="the judge's budget for this minute is spent")
        attempt, dialect, learned = 0, self._dialect, None
        while attempt <= self._settings.retries and self._spend():
            try:
                reply = await self._endpoint.call(question.messages, dialect)
            except httpx.HTTPError:
                outcome = _failed("the endpoint could not be reached")
            else:
                if reply.is_success:
                    # A change is kept only where the endpoint asked for it and then took it.
                    self._replies, self._dialect = self._replies + 1, learned or self._dialect
                    return self._read(reply, question)
                # An error's body can quote the key or the transcript, so only its status is kept.
                outcome = _failed(f"the endpoint answered {reply.status_code}")
                if change := dialect.after(reply):
                    dialect, is_named = change
                    learned = dialect if is_named else learned
                    continue
                # A refusal of this one prompt says that the judge is there, and is no reason to rest it.
                self._replies += reply.status_code in (400, 413, 422)
                if reply.status_code not in (408, 409, 429) and reply.status_code < 500:
                    return outcome
                wait = _retry_after(reply.headers.get("retry-after"))
                self._resting_until = max(self._resting_until, time.monotonic() + wait)
            wait = max(self._resting_until - time.monotonic(), _FIRST_BACKOFF_SECONDS * 2**attempt)
            attempt += 1
            if attempt > self._settings.retries or time.monotonic() + wait > deadline:
                break
            await asyncio.sleep(wait)
        return outcome

    def _read(self, reply: httpx.Response, question: Question) -> Judgement | Signal:
        try:
            content = reply.json()["choices"][0]["message"]["content"]
            return read_reply(content or "", question.answer, self._settings.reliable_from)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return _failed("the reply could not be parsed")

    def _spend(self) -> bool:
        now = time.monotonic()
        while self._calls and self._calls[0] <= now - 60:
            self._calls.popleft()
        if len(self._calls) >= self._settings.calls_per_minute:
            return False
        self._calls.append(now)
        return True


def _retry_after(header: str | None) -> float:
    if not header:
        return 0.0
    try:
        seconds = (
            float(header)
            if header.replace(".", "").isdecimal()
            else parsedate_to_datetime(header).timestamp() - time.time()
        )
    except ValueError:
        return 0.0
    return min(max(seconds, 0.0), _MAX_RETRY_AFTER_SECONDS)


def _failed(reason: str) -> Signal:
    return Signal(state="failed", reason=reason)
