from types import SimpleNamespace

import pytest
import redis
from groundstream import Pipeline
from groundstream.evidence.cache import ContextCache, cache_key, try_redis
from groundstream.evidence.normalize import NORMALIZER_VERSION, normalize

from tests.services.servers import Redis, free_ports
from tests.support.commands import wait_until
from tests.support.transcripts import STOCK, WRONG, shop_traffic


@pytest.fixture
def server(services, tmp_path):
    own = Redis(tmp_path).start()
    yield own
    own.stop()


@pytest.mark.services
def test_a_second_process_hits_what_the_first_stored_in_one_round_trip(server):
    texts = {cache_key("acme", text): text for text in (STOCK, "plain words", "[1, 2.50]")}
    first, second, client = (
        ContextCache(server.address, 90),
        ContextCache(server.address),
        redis.from_url(server.address),
    )
    first.fetch(texts)
    first.flush()
    client.config_resetstat()
    assert second.fetch(texts) == {key: normalize(text) for key, text in texts.items()}
    second.flush()
    calls = {name: own["calls"] for name, own in client.info("commandstats").items() if name.endswith(("get", "_set"))}
    assert (second.counts.redis_hits, second.counts.misses, calls) == (3, 0, {"cmdstat_mget": 1})
    assert all(0 < client.ttl(key) <= 90 for key in texts)


@pytest.fixture
def cluster_nodes(services, tmp_path):
    buses = free_ports(3)
    nodes = [Redis(tmp_path / str(bus), "--cluster-enabled", "yes", "--cluster-port", bus).start() for bus in buses]
    clients = [redis.from_url(node.address) for node in nodes]
    for client, slots in zip(clients, ((0, 5000), (5001, 11000), (11001, 16383)), strict=True):
        client.execute_command("CLUSTER", "ADDSLOTSRANGE", *slots)
        client.execute_command("CLUSTER", "MEET", "127.0.0.1", nodes[0].port, buses[0])
    is_up = lambda client: b"cluster_state:ok" in client.execute_command("CLUSTER", "INFO", NEVER_DECODE=True)  # noqa: E731
    wait_until(lambda: all(map(is_up, clients)), "the cluster")
    yield nodes
    for node in nodes:
        node.stop()


@pytest.mark.services
def test_a_real_cluster_is_used_through_any_nodes_url_and_may_lose_one(cluster_nodes):
    texts = {cache_key("acme", f"lot {number}"): f"lot {number}" for number in range(60)}
    first, second = (ContextCache(node.address) for node in cluster_nodes[:2])
    first.fetch(texts)
    first.flush()
    assert all(redis.from_url(node.address).dbsize() for node in cluster_nodes)
    expected = {key: normalize(text) for key, text in texts.items()}
    assert second.fetch(texts) == expected
    assert (second.counts.redis_hits, first.counts.redis_errors, second.counts.redis_errors) == (60, 0, 0)
    try_redis(cluster_nodes[2].address)
    cluster_nodes[2].stop()
    third = ContextCache(cluster_nodes[1].address)
    assert (third.fetch(texts), third.counts.redis_errors) == (expected, 1)


@pytest.mark.services
def test_redis_is_asked_for_a_known_text_only_now_and_then_and_is_filled_again(server, monkeypatch):
    texts, cache, client = {cache_key(None, STOCK): STOCK}, ContextCache(server.address), redis.from_url(server.address)
    for has_passed, expected in ((0, 1), (1, 0), (100, 1)):
        client.flushall()
        monkeypatch.setattr("groundstream.evidence.cache.time", SimpleNamespace(monotonic=lambda at=has_passed: at))
        cache.fetch(texts)
        cache.flush()
        assert client.dbsize() == expected
    assert (cache.counts.misses, cache.counts.local_hits) == (1, 2)


def test_keys_differ_by_tenant_and_content_and_carry_the_version():
    keys = {cache_key(tenant, text) for tenant in (None, "", "null", "a", "a:b") for text in ("x", "b:x")}
    assert len(keys) == 10
    assert all(f":v{NORMALIZER_VERSION}:" in key for key in keys)


@pytest.mark.services
@pytest.mark.parametrize("fault", ["none", "corrupt", "full", "dead"])
def test_verdicts_are_the_same_whatever_redis_does(server, lexical, fault):
    rows = [WRONG, *shop_traffic(3)]
    warming, client = Pipeline.load("lexical", redis_url=server.address), redis.from_url(server.address)
    warming.score(rows[:2])
    warming.cache.flush()
    if fault == "corrupt":
        for key in client.scan_iter():
            client.setrange(key, 20, "junk")
    elif fault == "full":
        client.config_set("maxmemory", 1)
    elif fault == "dead":
        server.stop()
    pipeline = Pipeline.load("lexical", redis_url=server.address)
    assert pipeline.score(rows) == lexical.score(rows)
    pipeline.cache.flush()
    expected = {"none": (2, 0), "corrupt": (0, 0), "full": (2, 1), "dead": (0, 1)}[fault]
    assert (pipeline.cache.counts.redis_hits, pipeline.cache.counts.redis_errors) == expected


def test_the_in_process_cache_is_bounded():
    cache = ContextCache(local_bytes=5000)
    for number in [*range(100), 99, 0]:
        cache.fetch({cache_key(None, str(number)): str(number)})
    assert (cache.counts.local_hits, cache.counts.misses) == (1, 101)
