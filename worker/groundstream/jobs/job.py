"""One process that scores, and the parent's end of it, which keeps its time and relays its calls."""

import pickle
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any

from groundstream.errors import GroundstreamError, PoolError
from groundstream.evidence.cache import ContextCache
from groundstream.evidence.pieces import Exhibit
from groundstream.jobs.forking import Template
from groundstream.jobs.mishaps import Crash, Overrun
from groundstream.jobs.models import Models
from groundstream.judge.prompt import question_for
from groundstream.pipeline import Pipeline

# Longer than this, and other work should not wait behind it.
SLOW_SECONDS = 1.0
_LEAVING_SECONDS = 2.0

Work = Callable[[Pipeline], Any]


@dataclass(frozen=True)
class Allowance:
    """Seconds in the job's own process, and with the model passes. The judge has a timeout of its own."""

    own: float
    whole: float


@dataclass
class Done:
    result: Any
    stage_seconds: Counter[str] = field(default_factory=Counter)
    cache_counts: Counter[str] = field(default_factory=Counter)
    seconds: float = 0.0
    # The part of `seconds` that the model passes took.
    model_seconds: float = 0.0


@dataclass(frozen=True)
class _Call:
    # A detector's name, or None for the judge.
    detector: str | None
    argument: bytes


class Job:
    def __init__(self, template: Template, models: Models, judge: Any) -> None:
        self._template, self._models, self._judge = template, models, judge
        self._pid, self._connection = template.start()

    def run(self, work: Work, allowance: Allowance, on_slow: Callable[[], None]) -> Done:
        """`work` must pickle. After any exception the process is gone."""
        try:
            return self._converse(work, allowance, on_slow)
        except (EOFError, ConnectionError):
            raise Crash(self._end()) from None
        except Exception:
            with suppress(PoolError):
                self._end()
            raise

    def close(self) -> None:
        """Lets it finish its writes to Redis."""
        with self._connection, suppress(OSError):
            self._connection.send(None)
            self._connection.poll(_LEAVING_SECONDS)

    def _converse(self, work: Work, allowance: Allowance, on_slow: Callable[[], None]) -> Done:
        self._connection.send(work)
        own = in_models = 0.0
        while (left := min(allowance.own - own, allowance.whole - own - in_models)) > 0:
            # Short waits, each counted as no longer than asked for, so a frozen machine uses up no deadline.
            began, wait = time.monotonic(), min(left, SLOW_SECONDS / 4)
            has_spoken = self._connection.poll(wait)
            own += min(time.monotonic() - began, wait)
            if not has_spoken:
                if own >= SLOW_SECONDS:
                    on_slow()
                continue
            message = self._connection.recv()
            if isinstance(message, GroundstreamError):
                raise message
            if isinstance(message, Done):
                message.seconds, message.model_seconds = own + in_models, in_models
                return message
            if message.detector is not None:
                limit = allowance.whole - own - in_models
                reply, seconds = self._models.read(message.detector, message.argument, limit)
                in_models += seconds
            else:
                reply = pickle.dumps(self._judge.answer(pickle.loads(message.argument)))
            self._connection.send_bytes(reply)
        raise Overrun

    def _end(self) -> str:
        self._connection.close()
        return self._template.end(self._pid)


class NoJob:
    """Does a job's work in this process, with no deadline."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline

    def run(self, work: Work, allowance: Allowance, on_slow: Callable[[], None]) -> Done:
        began = time.monotonic()
        done = _do(work, self._pipeline)
        done.seconds = time.monotonic() - began
        return done

    def close(self) -> None:
        self._pipeline.cache.flush()


class _Relay:
    """Stands in a job's pipeline for a detector or the judge, which the parent holds."""

    def __init__(self, connection: Connection, detector: str | None) -> None:
        self._connection, self._detector = connection, detector

    def read(self, exhibits: Sequence[Any]) -> Any:
        self._connection.send(_Call(self._detector, pickle.dumps(exhibits)))
        if isinstance(reply := self._connection.recv(), str):
            raise type(reply, (Exception,), {})()
        return reply

    def ask(self, exhibits: Sequence[Exhibit]) -> Any:
        return self.read([question_for(exhibit) for exhibit in exhibits])


def main(pipeline: Pipeline, connection: Connection) -> None:
    """Runs in the job's process, on its own copy of `pipeline`."""
    pipeline._detectors = {name: _Relay(connection, name) for name in pipeline._detectors}
    pipeline._judge = pipeline._judge and _Relay(connection, None)
    # The parent's connections and threads are of no use here.
    pipeline.cache = ContextCache(pipeline.settings.redis_url, pipeline.settings.cache_ttl_seconds)
    while work := connection.recv():
        try:
            message: Done | GroundstreamError = _do(work, pipeline)
        except GroundstreamError as error:
            message = error
        sys.stdout.flush()
        connection.send(message)
    pipeline.cache.flush()


def _do(work: Work, pipeline: Pipeline) -> Done:
    result = work(pipeline)
    seconds = Counter(pipeline.stopwatch.seconds)
    pipeline.stopwatch.seconds.clear()
    return Done(result, seconds, pipeline.cache.counts.take())
