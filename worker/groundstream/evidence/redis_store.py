"""Read and write many keys in one round trip, on one Redis or on a cluster. The same URL serves for both."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.exceptions import AskError, ClusterCrossSlotError, RedisClusterException
from redis.retry import Retry

from groundstream.errors import SettingsError

FAILURES = (redis.RedisError, RedisClusterException, OSError)

_TIMEOUT_SECONDS = 1.0


class RedisStore:
    def __init__(self, url: str) -> None:
        self._url = url
        self._takes_mget = True
        try:
            self._client = self._connect(redis.Redis, retries=0)
        except ValueError:
            raise SettingsError("the Redis URL must look like redis://host:6379/0, rediss://… or unix://…") from None

    def read(self, keys: Sequence[str]) -> list[bytes | None]:
        if self._takes_mget:
            try:
                return list(self._client.mget(keys))
            except (ClusterCrossSlotError, AskError):
                # Some proxies shard like a cluster, yet route single keys themselves.
                self._takes_mget = False
        return self._together(lambda batch: [batch.get(key) for key in keys])

    def write(self, entries: Mapping[str, bytes], ttl_seconds: int) -> None:
        self._together(lambda batch: [batch.set(key, entry, ex=ttl_seconds) for key, entry in entries.items()])

    def close(self) -> None:
        self._client.close()

    def _together(self, fill: Callable[[Any], object]) -> list[Any]:
        try:
            with self._client.pipeline(transaction=False) as batch:
                fill(batch)
                return list(batch.execute())
        except AskError:
            # Raised for MOVED too: this is one node of a cluster.
            if isinstance(self._client, redis.RedisCluster):
                raise
        # The retry is what learns of a failover.
        node, self._client = self._client, self._connect(redis.RedisCluster, retries=1)
        node.close()
        self._takes_mget = False
        return self._together(fill)

    def _connect(self, client: Any, retries: int) -> Any:
        timeouts = dict.fromkeys(("socket_timeout", "socket_connect_timeout"), _TIMEOUT_SECONDS)
        return client.from_url(self._url, retry=Retry(NoBackoff(), retries), **timeouts)
