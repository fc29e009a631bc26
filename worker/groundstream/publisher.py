"""Send transcripts to Kafka from inside an agent, which must never wait for it or fail because of it."""

import atexit
import json
import logging
import os
import threading
import time
from collections import Counter, deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, is_dataclass
from functools import partial
from typing import Any, Self

import orjson

from groundstream.errors import GroundstreamError
from groundstream.settings import KafkaSettings, Limits, WorkerSettings

log = logging.getLogger(__name__)

_FIRST_CONNECT_SECONDS = 3.0
_CONNECT_SECONDS = 15.0
_RETRY_SECONDS = 1.0
_WARNING_SECONDS = 60.0
_FRAMING_BYTES = 64 * 1024


class Publisher:
    """`sent` and `dropped` count transcripts, and `drops` splits the latter by cause. Any thread may use it."""

    def __init__(
        self,
        bootstrap_servers: str | Iterable[str] | None = None,
        topic: str | None = None,
        *,
        max_queue: int = 10_000,
        max_queue_bytes: int = 64 * 1024 * 1024,
        max_record_bytes: int = Limits.max_record_bytes,
        exit_seconds: float = 5.0,
        **kafka_options: Any,
    ) -> None:
        """Further keywords are kafka-python's. What is not given comes from the worker's `GROUNDSTREAM_*` variables."""
        servers = (
            bootstrap_servers or os.environ.get("GROUNDSTREAM_BOOTSTRAP_SERVERS") or KafkaSettings.bootstrap_servers
        )
        self._servers = servers if isinstance(servers, str) else ",".join(servers)
        self._topic = topic or os.environ.get("GROUNDSTREAM_INPUT_TOPIC") or WorkerSettings.input_topic
        self._options = kafka_options
        self._max_queue, self._max_queue_bytes, self._max_record_bytes = max_queue, max_queue_bytes, max_record_bytes
        self._exit_seconds = exit_seconds
        self._is_closed = False
        self._begin()

    def _begin(self) -> None:
        """Also after a fork, which copies no thread. What was queued is the parent's to send."""
        self.sent, self.pending, self.drops = 0, 0, Counter[str]()
        self._queue = deque[tuple[bytes | None, bytes]]()
        self._changed = threading.Condition()
        self._pending_bytes = 0
        self._has_thread = self._is_away = False
        self._exit_deadline: float | None = None
        self._warned_at: dict[str, float] = {}
        self._pid = os.getpid()

    def send(self, transcript: Any, key: str | bytes | None = None) -> bool:
        """Queue a copy of a transcript, and say whether there was room. Never raises, and never waits for Kafka."""
        try:
            if self._pid != os.getpid():
                self._begin()
            value, own_key = _encode(transcript), key if key is None or isinstance(key, bytes) else str(key).encode()
        except Exception as error:
            return self._drop("unserializable", f"it cannot be written as JSON ({type(error).__name__})")
        if len(value) > self._max_record_bytes:
            return self._drop("too_large", f"it has {len(value):,} bytes, and the limit is {self._max_record_bytes:,}")
        with self._changed:
            if not self._is_running():
                return self._drop("closed", "the publisher is closed, or the program is ending")
            if self.pending >= self._max_queue or self._pending_bytes + len(value) > self._max_queue_bytes:
                return self._drop("queue_full", "the queue is full")
            self.pending, self._pending_bytes = self.pending + 1, self._pending_bytes + len(value)
            self._queue.append((own_key, value))
            self._changed.notify_all()
        return True

    @property
    def dropped(self) -> int:
        return self.drops.total()

    def flush(self, timeout: float = 10.0) -> bool:
        """Wait until each queued transcript is acknowledged or dropped. False if the time ran out first."""
        with self._changed:
            return self._pid != os.getpid() or self._changed.wait_for(lambda: not self.pending, timeout)

    def close(self, timeout: float | None = None) -> None:
        """Flush for `exit_seconds`, or until Kafka is known to be away, and drop the rest."""
        self._settle(self._exit_seconds if timeout is None else timeout)
        atexit.unregister(self._leave)
        with self._changed:
            if self.pending and self._pid == os.getpid():
                self._drop("closed", "the publisher closed before Kafka took them", self.pending)
            self._is_closed, self.pending = True, 0
            self._queue.clear()
            self._changed.notify_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _is_running(self) -> bool:
        if not self._has_thread and not self._is_closed:
            with suppress(RuntimeError):
                threading.Thread(target=self._run, name="groundstream-publisher", daemon=True).start()
                self._has_thread = True
                # `atexit` comes too late to connect, as Python then starts no thread, and `multiprocessing` skips it.
                threading._register_atexit(self._on_main_thread_end)  # type: ignore[attr-defined]
        return self._has_thread and not self._is_closed

    def _on_main_thread_end(self) -> None:
        self._exit_deadline = time.monotonic() + self._exit_seconds
        if self._settle(self._exit_seconds):
            self._exit_deadline = None

    def _leave(self) -> None:
        """For what other threads sent after the main one ended. It never waits twice for the same outage."""
        self.close(max(0.0, self._exit_deadline - time.monotonic()) if self._exit_deadline else None)

    def _settle(self, seconds: float) -> bool:
        if self._pid != os.getpid():
            return True
        with self._changed:
            self._changed.wait_for(lambda: not self.pending or self._is_away, seconds)
            return not self.pending

    def _run(self) -> None:
        producer, patience = None, _FIRST_CONNECT_SECONDS
        atexit.register(self._leave)
        while message := self._next():
            try:
                producer = producer or self._connect(patience)
                # This waits for the topic's partitions, where the agent does not.
                producer.partitions_for(self._topic)
            except Exception as error:
                self._wait_out(error)
                patience = _CONNECT_SECONDS
            else:
                self._hand_over(producer, *message)
        if producer:
            with suppress(Exception):
                producer.close(timeout=1)

    def _next(self) -> tuple[bytes | None, bytes] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._is_closed)
            return self._queue[0] if self._queue else None

    def _connect(self, patience: float) -> Any:
        from kafka import KafkaProducer

        from groundstream.stream.clients import OUTLIVES_REFUSALS, connect

        written = (own.partition("=") for own in os.environ.get("GROUNDSTREAM_KAFKA_OPTION", "").split())
        given = tuple((name, value) for name, _, value in written if name.replace(".", "_") not in self._options)
        own = {
            "acks": "all",
            **OUTLIVES_REFUSALS,
            "linger_ms": 20,
            # A topic's limit applies after compression, so most large transcripts fit even a default topic.
            "compression_type": "zstd",
            "max_request_size": self._max_record_bytes + _FRAMING_BYTES,
            "max_block_ms": int(_FIRST_CONNECT_SECONDS * 1000),
            # The broker would make it with one partition and a small limit.
            "allow_auto_create_topics": False,
        }
        producer = connect(KafkaProducer, KafkaSettings(self._servers, given, patience), **own | self._options)
        # The producer has just registered its own close, and the last to be registered runs first.
        atexit.unregister(self._leave)
        atexit.register(self._leave)
        return producer

    def _wait_out(self, error: Exception) -> None:
        cause = str(error) if isinstance(error, GroundstreamError) else f"Kafka gives no topic {self._topic!r}."
        with self._changed:
            self._warn("away", f"transcripts are waiting in the queue: {cause}")
            self._is_away = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._is_closed, _RETRY_SECONDS)

    def _hand_over(self, producer: Any, key: bytes | None, value: bytes) -> None:
        with self._changed:
            if self._is_closed:
                return
            self._queue.popleft()
            self._is_away = False
        answered = partial(self._answered, len(value))
        try:
            producer.send(self._topic, value, key).add_both(answered)
        except Exception as error:
            answered(error)

    def _answered(self, size: int, result: object) -> None:
        with self._changed:
            if self._is_closed:
                return
            self.pending, self._pending_bytes = self.pending - 1, self._pending_bytes - size
            if isinstance(result, Exception):
                self._drop("refused", f"Kafka did not take it ({type(result).__name__})")
            else:
                self.sent += 1
            self._changed.notify_all()

    def _drop(self, cause: str, why: str, count: int = 1) -> bool:
        with self._changed:
            self.drops[cause] += count
            what = "a transcript was" if count == 1 else f"{count:,} transcripts were"
            self._warn(cause, f"{what} dropped: {why}. Dropped so far: {self.dropped:,}")
        return False

    def _warn(self, cause: str, message: str) -> None:
        if time.monotonic() - self._warned_at.get(cause, -_WARNING_SECONDS) >= _WARNING_SECONDS:
            self._warned_at[cause] = time.monotonic()
            log.warning("groundstream: %s", message)


def _encode(transcript: Any) -> bytes:
    if isinstance(transcript, bytes | str):
        return transcript if isinstance(transcript, bytes) else transcript.encode()
    try:
        return orjson.dumps(transcript, _plain, orjson.OPT_NON_STR_KEYS | orjson.OPT_SERIALIZE_NUMPY)
    except TypeError:
        # orjson refuses lone surrogates and integers past 64 bits.
        return json.dumps(transcript, default=_plain).encode()


def _plain(value: Any) -> Any:
    """An SDK's objects may sit anywhere in a list of messages."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if hasattr(value, "keys"):
        return dict(value)
    return list(value) if isinstance(value, set | frozenset | deque) else str(value)
