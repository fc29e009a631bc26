"""Normalized results, shared through Redis and kept in process for when Redis is absent or failing."""

import hashlib
import logging
import time
import zlib
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache

import orjson
import redis
from cachetools import LRUCache

from groundstream.errors import GroundstreamError
from groundstream.evidence.normalize import NORMALIZER_VERSION, Fact, Normalized, normalize
from groundstream.evidence.redis_store import FAILURES, RedisStore

log = logging.getLogger(__name__)

_LOCAL_BYTES = 32 * 1024 * 1024
# Charged for every entry, so that small ones fill the cache early and memory levels off.
_ENTRY_BYTES = 4096
_FACT_BYTES = 200
_RETRY_AFTER_SECONDS = 10.0
# For this long, an entry that was read from Redis or sent to it is not looked for there again.
_SHARED_SECONDS = 60
# Enough to reach most nodes of a cluster.
_TRIAL_KEYS = [f"groundstream:doctor:{number}" for number in range(32)]


@dataclass
class CacheCounts:
    redis_hits: int = 0
    local_hits: int = 0
    misses: int = 0
    redis_errors: int = 0

    def take(self) -> Counter[str]:
        """The counts since this was last called."""
        taken = Counter(vars(self))
        self.add({name: -count for name, count in taken.items()})
        return taken

    def add(self, counts: Mapping[str, int]) -> None:
        for name, count in counts.items():
            setattr(self, name, getattr(self, name) + count)


@dataclass(slots=True)
class _Entry:
    content: Normalized
    size: int
    shared_until: float = 0.0


def cache_key(tenant: str | None, text: str) -> str:
    return _key_prefix(tenant) + hashlib.sha256(text.encode()).hexdigest()


@lru_cache(maxsize=16)
def _key_prefix(tenant: str | None) -> str:
    # The tenant is hashed, so no name can reach into another tenant's keys.
    return f"groundstream:context:v{NORMALIZER_VERSION}:{hashlib.sha256(orjson.dumps(tenant)).hexdigest()[:32]}:"


class ContextCache:
    def __init__(self, redis_url: str | None = None, ttl_seconds: int = 3600, local_bytes: int = _LOCAL_BYTES) -> None:
        self.counts = CacheCounts()
        self._ttl_seconds = ttl_seconds
        self._local: LRUCache[str, _Entry] = LRUCache(local_bytes, getsizeof=lambda entry: entry.size)
        self._redis = RedisStore(redis_url) if redis_url else None
        self._retry_at = 0.0
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="cache-writer")
        self._writing: Future[None] | None = None

    def fetch(self, texts: dict[str, str]) -> dict[str, Normalized]:
        """Normalize a batch's texts, given by `cache_key`. Waits on one round trip at most, and writes behind it."""
        now, held = time.monotonic(), {key: self._local.get(key) for key in texts}
        is_sharing = bool(self._usable_redis())
        wanted = [key for key, entry in held.items() if not entry or (is_sharing and entry.shared_until <= now)]
        found = {key: entry.content for key, entry in held.items() if entry}
        self.counts.local_hits += len(texts) - len(wanted)
        shared, unshared = self._read(wanted), dict[str, bytes]()
        client = self._usable_redis()
        for key in wanted:
            if _is_intact(key, packed := shared.get(key) or b""):
                self.counts.redis_hits += 1
                found[key] = found.get(key) or _unpack(packed, texts[key])
            else:
                self.counts.add({"local_hits" if key in found else "misses": 1})
                found[key] = found.get(key) or normalize(texts[key])
                unshared |= {key: _pack(key, found[key])} if client else {}
            size = _ENTRY_BYTES + 2 * len(texts[key]) + _FACT_BYTES * len(found[key].facts)
            if size <= self._local.maxsize:
                self._local[key] = _Entry(
                    found[key], size, now + min(_SHARED_SECONDS, self._ttl_seconds) * bool(client)
                )
        if client and unshared:
            self._writing = self._writer.submit(self._write, client, unshared)
        return found

    def flush(self) -> None:
        """Wait until the last batch's entries are written."""
        if self._writing:
            self._writing.result()
            self._writing = None

    def _usable_redis(self) -> RedisStore | None:
        return self._redis if time.monotonic() >= self._retry_at else None

    def _read(self, keys: list[str]) -> dict[str, bytes | None]:
        if keys:
            self.flush()
        if not keys or not (client := self._usable_redis()):
            return {}
        try:
            return dict(zip(keys, client.read(keys), strict=True))
        except FAILURES as error:
            self._rest(error)
            return {}

    def _write(self, client: RedisStore, entries: dict[str, bytes]) -> None:
        try:
            client.write(entries, self._ttl_seconds)
        except FAILURES as error:
            self._rest(error)

    def _rest(self, error: Exception) -> None:
        self.counts.redis_errors += 1
        self._retry_at = time.monotonic() + _RETRY_AFTER_SECONDS
        # The error's text can quote the failed command, and with it a tool result.
        log.warning(
            "Redis failed (%s); using the in-process cache for %.0f s", type(error).__name__, _RETRY_AFTER_SECONDS
        )


def try_redis(url: str) -> None:
    """Raises with the way out unless Redis takes a write and a read."""
    ways_out: dict[type[Exception], str] = {
        redis.AuthenticationError: "Put the right password in the URL, as in redis://:PASSWORD@host:6379/0.",
        redis.OutOfMemoryError: "It is full: set maxmemory-policy to volatile-lru, or raise maxmemory.",
        redis.ResponseError: "Use a primary, as a user that may run SET, GET and MGET on groundstream:* keys.",
        Exception: "Check that it runs at --redis-url. For TLS, use rediss://…?ssl_ca_certs=FILE.",
    }
    try:
        with closing(RedisStore(url)) as store:
            store.write(dict.fromkeys(_TRIAL_KEYS, b""), 10)
            store.read(_TRIAL_KEYS)
    except FAILURES as error:
        way_out = next(text for kind, text in ways_out.items() if isinstance(error, kind))
        raise GroundstreamError(f"Redis failed ({type(error).__name__}). {way_out}") from None


def _checksum(key: str, body: bytes) -> bytes:
    return zlib.crc32(body, zlib.crc32(key.encode())).to_bytes(4, "big")


def _pack(key: str, normalized: Normalized) -> bytes:
    body = orjson.dumps([[tuple(fact) for fact in normalized.facts], normalized.labels])
    return _checksum(key, body) + body


def _is_intact(key: str, entry: bytes) -> bool:
    """A corrupt entry is a miss."""
    return entry[:4] == _checksum(key, entry[4:])


def _unpack(entry: bytes, text: str) -> Normalized:
    rows, labels = orjson.loads(entry[4:])
    facts = tuple(Fact(document, None if path is None else tuple(path), value) for document, path, value in rows)
    return Normalized(None, facts, tuple(labels), text)
