"""Ask the judge about a batch: concurrently, within a budget, and never for longer than the timeout."""

import asyncio
import hashlib
import os
import threading
import time
from collections import deque
from collections.abc import Sequence
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urlsplit

import openai
import orjson
from cachetools import TTLCache

from groundstream.events import Judgement, Signal
from groundstream.evidence.pieces import Exhibit
from groundstream.judge.prompt import messages_for, read_reply, reply_format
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
        self._options: dict[str, Any] = {"response_format": reply_format()}
        self._client = openai.AsyncOpenAI(base_url=settings.url, api_key=_key(settings.url or ""), max_retries=0)
        # A loop of its own, since a caller may be inside another, and only cancellation ends a reply that trickles.
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="judge", daemon=True).start()

    def ask(self, exhibits: Sequence[Exhibit]) -> list[Judgement | Signal]:
        prompts = [messages_for(exhibit) for exhibit in exhibits]
        keys = [
            hashlib.sha256(orjson.dumps([e.turn.transcript.tenant, p])).digest()
            for e, p in zip(exhibits, prompts, strict=True)
        ]
        distinct = {
            key: (prompt, exhibit.turn.answer) for key, prompt, exhibit in zip(keys, prompts, exhibits, strict=True)
        }
        found = asyncio.run_coroutine_threadsafe(self._ask_all(distinct), self._loop).result()
        return [found[key] for key in keys]

    async def _ask_all(self, questions: dict[bytes, tuple[Any, str]]) -> dict[bytes, Judgement | Signal]:
        deadline = time.monotonic() + self._settings.timeout_seconds
        slots, replies_before = asyncio.Semaphore(self._settings.concurrency), self._replies

        async def answer(key: bytes) -> Judgement | Signal:
            if cached := self._cache.get(key):
                return cached
            if time.monotonic() < self._resting_until:
                return Signal(state="skipped", reason="the judge is resting after a failure or a Retry-After")
            try:
                async with asyncio.timeout(deadline - time.monotonic()), slots:
                    result = await self._ask_one(*questions[key], deadline)
            except TimeoutError:
                return _failed(f"no reply within {self._settings.timeout_seconds:g} seconds")
            if isinstance(result, Judgement):
                self._cache[key] = result
            return result

        results = await asyncio.gather(*map(answer, questions))
        if self._replies == replies_before and any(isinstance(r, Signal) and r.state == "failed" for r in results):
            self._resting_until = max(self._resting_until, time.monotonic() + _REST_SECONDS)
        return dict(zip(questions, results, strict=True))

    async def _ask_one(self, messages: Any, answer: str, deadline: float) -> Judgement | Signal:
        outcome = Signal(state="skipped", reason="the judge's budget for this minute is spent")
        attempt = 0
        while attempt <= self._settings.retries and self._spend():
            options = self._options
            try:
                completion = await self._client.chat.completions.create(
                    model=self._settings.model or "", messages=messages, **options, **self._limit()
                )
                self._replies += 1
                return read_reply(completion.choices[0].message.content or "", answer, self._settings.reliable_from)
            except openai.APIStatusError as error:
                # An error's body can quote the key or the transcript, so only its status is kept.
                outcome = _failed(f"the endpoint answered {error.status_code}")
                if error.status_code in (400, 422) and options:
                    self._options = {}
                    continue
                if error.status_code not in (408, 409, 429) and error.status_code < 500:
                    return outcome
                wait = _retry_after(error.response.headers.get("retry-after"))
                self._resting_until = max(self._resting_until, time.monotonic() + wait)
            except openai.APIConnectionError:
                outcome = _failed("the endpoint could not be reached")
            except (openai.OpenAIError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
                return _failed("the reply could not be parsed")
            wait = max(self._resting_until - time.monotonic(), _FIRST_BACKOFF_SECONDS * 2**attempt)
            attempt += 1
            if attempt > self._settings.retries or time.monotonic() + wait > deadline:
                break
            await asyncio.sleep(wait)
        return outcome

    def _limit(self) -> dict[str, Any]:
        # OpenAI's reasoning models refuse the older name, and most other servers know only that one.
        name = "max_completion_tokens" if _is_openai(self._settings.url or "") else "max_tokens"
        return {name: self._settings.max_tokens}

    def _spend(self) -> bool:
        now = time.monotonic()
        while self._calls and self._calls[0] <= now - 60:
            self._calls.popleft()
        if len(self._calls) >= self._settings.calls_per_minute:
            return False
        self._calls.append(now)
        return True


def _is_openai(url: str) -> bool:
    return urlsplit(url).hostname == "api.openai.com"


def _key(url: str) -> str:
    """OpenAI's own key goes to no other host."""
    own = os.environ.get("GROUNDSTREAM_JUDGE_API_KEY") or (
        os.environ.get("OPENAI_API_KEY") if _is_openai(url) else None
    )
    return (own or "none").strip()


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
