"""The quick part of the fault suite. `make faults` runs all of it."""

from contextlib import closing

import pytest

from tests.faults.suite import Run
from tests.services.servers import Kafka, Redis
from tests.support.cluster import FAULTY, Cluster

pytestmark = [pytest.mark.services, pytest.mark.usefixtures("services")]


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    own = Kafka(folder / "kafka").start(), Redis(folder / "redis").start()
    yield own
    for server in own:
        server.stop()


def test_no_record_is_lost_to_a_pause_a_broker_restart_or_a_hung_redis(servers, tmp_path):
    with closing(Cluster(servers[0].address, tmp_path)) as cluster:
        run = Run(cluster, *servers)
        for fault in ("pause past the session", "broker restart", "Redis hung"):
            run.inject(fault, 200)
        assert (run.sent, run.audit()[0]) == (600, [])


def test_the_suite_fails_a_worker_that_commits_before_it_publishes(servers, tmp_path):
    with closing(Cluster(servers[0].address, tmp_path)) as cluster:
        run = Run(cluster, *servers, program=FAULTY, COMMIT_FIRST="1")
        run.inject("rejected publish", 100)
        assert run.audit()[0]
