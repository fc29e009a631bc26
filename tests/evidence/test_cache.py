import pytest
import redis
from groundstream import Pipeline
from groundstream.evidence.cache import ContextCache, cache_key
from groundstream.evidence.normalize import NORMALIZER_VERSION, normalize

from tests.services.servers import Redis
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
