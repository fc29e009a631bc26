import json
import os

import pytest

from tests.support.commands import wait_until
from tests.support.places import shared
from tests.support.transcripts import shop_traffic

pytestmark = [pytest.mark.services, pytest.mark.models]


def toolace():
    # Set TOOLACE_ROWS=200 for the full run, which takes minutes on two cores.
    lines = shared("data/toolace.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines[: int(os.environ.get("TOOLACE_ROWS", "6"))]]


@pytest.mark.usefixtures("default")
@pytest.mark.parametrize("make_rows", [lambda: list(shop_traffic(6)), toolace], ids=["own rows", "toolace"])
def test_two_default_workers_share_the_work_and_the_cache(cluster, redis_url, make_rows):
    rows = [row | {"tenant": cluster.group} for row in make_rows()]
    cluster.create_topics(partitions=2)
    workers = [
        cluster.start_worker("--redis-url", redis_url, "--no-cascade", profile="default", OMP_NUM_THREADS="1")
        for _ in range(2)
    ]
    wait_until(lambda: [worker.partitions for worker in workers] == [1, 1], "a partition each", 300)
    cluster.send(rows)
    cluster.events(cluster.output, len(rows), 120 + 15 * len(rows))
    # The first row's context again, on the other worker's partition.
    cluster.send([rows[0] | {"id": "again"}], partition=1)
    verdicts = cluster.events(cluster.output, len(rows) + 1)
    assert sorted(verdict["transcript_id"] for verdict in verdicts) == sorted([*(row["id"] for row in rows), "again"])
    for verdict in verdicts:
        assert [verdict["signals"][name]["state"] for name in ("lexical", "spans", "attention")] == ["scored"] * 3
    scores = {verdict["transcript_id"]: verdict["score"] for verdict in verdicts}
    assert scores["again"] == pytest.approx(scores[rows[0]["id"]], abs=0.02)
    counts = [worker.stop() for worker in workers]
    assert min(own["records"] for own in counts) > 0
    assert sum(own["cache_redis_hits"] for own in counts) > 0
    assert cluster.committed() == len(rows) + 1
