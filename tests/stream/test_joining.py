import time
from contextlib import closing

import pytest
from groundstream.settings import KafkaSettings, WorkerSettings
from groundstream.stream.source import KafkaSource

from tests.support.commands import wait_until

pytestmark = pytest.mark.services


def test_a_join_that_ends_between_two_polls_still_gives_partitions(cluster):
    cluster.create_topics(partitions=2)
    settings = WorkerSettings(KafkaSettings(cluster.address), input_topic=cluster.input, group=cluster.group)
    with closing(KafkaSource(settings)) as first, closing(KafkaSource(settings)) as second:
        wait_until(lambda: first.poll() and first.partitions, "the first member's partitions")
        # The broker holds the second member's join until the first has polled again.
        for _ in range(6):
            second.poll()
        for _ in range(12):
            first.poll()
        time.sleep(1)
        wait_until(lambda: first.poll() and second.poll() and second.partitions, "the second member's partitions", 60)
