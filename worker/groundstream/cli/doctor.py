import sys
from collections.abc import Callable
from dataclasses import replace

import click

from groundstream.cli.options import kafka_options, redis_options, scoring_options, topic_options
from groundstream.cli.terminal import printable
from groundstream.errors import GroundstreamError
from groundstream.settings import KafkaSettings, ScoringSettings


@click.command()
@kafka_options
@topic_options
@scoring_options(*redis_options)
def doctor(kafka: KafkaSettings, profile: str, scoring: ScoringSettings, **topics: str) -> None:
    """Check the broker, topics, Redis, device and models as a worker would use them, and say how to fix each."""
    from groundstream.stream.topics import prepare_topics

    def broker() -> str:
        prepare_topics(kafka, {}, None)
        return kafka.bootstrap_servers

    def all_topics() -> str:
        sizes = prepare_topics(kafka, dict.fromkeys(topics.values()), None)
        return ", ".join(f"{topic} (messages up to {size:,} bytes)" for topic, size in sizes.items())

    passed = [
        _report("broker", broker) and _report("topics", all_topics),
        _report("redis", lambda: _redis(scoring)),
        _report("device", lambda: _device(profile, scoring)) and _report("models", lambda: _models(profile, scoring)),
    ]
    sys.exit(int(not all(passed)))


def _report(name: str, check: Callable[[], str]) -> bool:
    try:
        mark, detail = "ok", check()
    except GroundstreamError as error:
        mark, detail = "FAIL", str(error)
    print(f"{mark:<5}{name:<8}" + printable(detail).replace("\n", "\n" + " " * 13), flush=True)
    return mark == "ok"


def _redis(scoring: ScoringSettings) -> str:
    from groundstream.evidence.cache import try_redis

    if not scoring.redis_url:
        return "not set, so each worker caches for itself; --redis-url shares the cache"
    try_redis(scoring.redis_url)
    return "it takes reads and writes"


def _device(profile: str, scoring: ScoringSettings) -> str:
    if profile == "lexical":
        return "none is needed"
    from groundstream.readers.runtime import Runtime

    runtime = Runtime.choose(scoring)
    return f"{runtime.device}, {str(runtime.dtype).removeprefix('torch.')}"


def _models(profile: str, scoring: ScoringSettings) -> str:
    from groundstream.jobs.pool import Pool

    with Pool.open(profile, replace(scoring, redis_url=None), is_brief=True) as pool:
        pool.warm_up()
    return f"the profile {pool.profile.manifest.name} {pool.profile.version} scores a sample"
