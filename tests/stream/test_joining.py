import time
from contextlib import closing

import pytest
from confluent_kafka.admin import AdminClient, NewPartitions
from groundstream.settings import KafkaSettings, WorkerSettings
from groundstream.stream.source import KafkaSource

from tests.support.commands import wait_until

pytestmark = pytest.mark.services


def test_a_join_that_ends_between_two_polls_still_gives_partitions(cluster):
    cluster.create_topics(partitions=2)
    kafka = KafkaSettings(cluster.address, (("metadata_max_age_ms", "300"),))
    with closing(KafkaSource(WorkerSettings(kafka, input_topic=cluster.input, group=cluster.group))) as source:
        wait_until(lambda: source.poll() and source.partitions, "the first partitions")
        admin, coordinator = AdminClient(cluster.client), source._consumer._coordinator
        admin.create_partitions([NewPartitions(cluster.input, 4)])[cluster.input].result()
        wait_until(coordinator.need_rejoin, "news of the added partitions")
        # This starts the join and does not wait for it, as a poll does that runs out of time.
        coordinator.ensure_active_group(timeout_ms=0)
        time.sleep(1)
        wait_until(lambda: source.poll() and len(source.partitions) == 4, "the added partitions", 15)
