"""One copy of the models for all jobs. Calls and replies stay pickled on their way through the parent."""

import gc
import logging
import math
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from typing import Any, Protocol

from groundstream.collector import THRESHOLDS
from groundstream.errors import GroundstreamError, ModelUnavailableError
from groundstream.jobs.forking import ending, leave_signals_and_output_to_the_parent
from groundstream.jobs.mishaps import Crash, Overrun
from groundstream.pipeline import Pipeline
from groundstream.profiles.profile import Profile
from groundstream.readers.base import Detector
from groundstream.settings import JudgeSettings, ScoringSettings

log = logging.getLogger(__name__)


class Models(Protocol):
    def read(self, name: str, call: bytes, seconds: float) -> tuple[bytes, float]:
        """The reply, and the time that it took. The wait behind other jobs' calls does not count."""

    def close(self) -> None: ...


class LoadedModels:
    """Those of a pipeline that the caller opened. They run in the caller's process, where nothing can stop them."""

    def __init__(self, detectors: Mapping[str, Detector]) -> None:
        self._detectors = detectors
        self._lock = threading.Lock()

    def read(self, name: str, call: bytes, seconds: float) -> tuple[bytes, float]:
        with self._lock:
            began = time.monotonic()
            return _reply(self._detectors[name], call), time.monotonic() - began

    def close(self) -> None:
        """They belong to the caller."""


class ModelProcess:
    """A new interpreter, since a GPU cannot be used after a fork. It is replaced when it crashes or overruns."""

    def __init__(self, open_detectors: Callable[[], Mapping[str, Detector]]) -> None:
        """`open_detectors` is called in the new process, so it must pickle."""
        self._opening = (open_detectors, logging.getLogger("groundstream").getEffectiveLevel())
        self._lock = threading.RLock()
        self._is_closed = self._is_loaded = False
        self._start()

    @classmethod
    def of(cls, profile: Profile, settings: ScoringSettings) -> "ModelProcess":
        only_models = replace(settings, checks=(), disable=(), rules=None, redis_url=None, judge=JudgeSettings())
        return cls(partial(_warm_detectors, profile, only_models))

    def wait_until_loaded(self) -> None:
        with self._lock:
            if self._is_loaded and self._process.poll() is None:
                return
            if self._is_closed:
                raise ModelUnavailableError("the models were closed")
            if self._process.poll() is not None and (self._is_loaded or self._connection.closed):
                self._start()
            try:
                self._connection.send(self._opening)
                failure = pickle.loads(self._receive(math.inf))
            except (EOFError, OSError):
                failure = ModelUnavailableError(f"the models' process ended as they loaded ({self._end()})")
            if failure:
                self._end()
                raise failure
            self._is_loaded = True

    def read(self, name: str, call: bytes, seconds: float) -> tuple[bytes, float]:
        with self._lock:
            self.wait_until_loaded()
            began = time.monotonic()
            try:
                self._connection.send((name, call))
                return self._receive(seconds), time.monotonic() - began
            except (EOFError, OSError):
                raise Crash(self._end()) from None
            except Overrun:
                log.warning("a model pass ran past its deadline, so the models are loaded again")
                self._end()
                raise

    def close(self) -> None:
        self._is_closed = True
        self._process.kill()
        with self._lock:
            self._end()

    def _start(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as own; own.main({theirs.fileno()})"],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                # Out of Ctrl-C's reach from its first instruction.
                process_group=0,
            )
        self._connection, self._is_loaded = Connection(ours.detach()), False

    def _receive(self, seconds: float) -> bytes:
        deadline = time.monotonic() + seconds
        while self._connection.poll(None if math.isinf(seconds) else max(0, deadline - time.monotonic())):
            message: bytes | logging.LogRecord = self._connection.recv()
            if isinstance(message, bytes):
                return message
            logging.getLogger(message.name).handle(message)
        raise Overrun

    def _end(self) -> str:
        self._process.kill()
        self._connection.close()
        return ending(self._process.wait())


class _ToParent(QueueHandler):
    def enqueue(self, record: logging.LogRecord) -> None:
        connection: Any = self.queue
        connection.send(record)


def main(descriptor: int) -> None:
    leave_signals_and_output_to_the_parent()
    connection: Any = Connection(descriptor)
    logging.getLogger().addHandler(_ToParent(connection))
    logging.captureWarnings(True)
    with suppress(EOFError, ConnectionError):
        open_detectors, log_level = connection.recv()
        logging.getLogger("groundstream").setLevel(log_level)
        try:
            detectors = open_detectors()
        except GroundstreamError as error:
            connection.send(pickle.dumps(error))
            return
        # The libraries' objects stay for good, and the collector need not walk them.
        gc.freeze()
        gc.set_threshold(*THRESHOLDS)
        connection.send(pickle.dumps(None))
        while True:
            name, call = connection.recv()
            connection.send(_reply(detectors[name], call))


def _warm_detectors(profile: Profile, settings: ScoringSettings) -> Mapping[str, Detector]:
    pipeline = Pipeline.open(profile, settings)
    # A first call is slow, and no record's deadline should pay for it.
    pipeline.warm_up()
    return pipeline._detectors


def _reply(detector: Detector, call: bytes) -> bytes:
    """The readings, or the name of what was raised. Not every exception can be pickled."""
    try:
        return pickle.dumps(detector.read(pickle.loads(call)))
    except Exception as error:
        log.debug("a model pass failed", exc_info=error)
        return pickle.dumps(type(error).__name__)
