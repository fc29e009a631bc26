"""Check the topics that the monitor reads and writes, and create its own."""

import logging
import time
from contextlib import closing, suppress
from typing import Any

from kafka import KafkaAdminClient
from kafka.errors import KafkaError, TopicAlreadyExistsError

from groundstream.errors import BrokerError
from groundstream.monitor.settings import MonitorSettings
from groundstream.stream.clients import connect, describe, explained

log = logging.getLogger(__name__)

# Only closed segments are compacted, and a restart reads all that is not.
_STATE_CONFIGS = {"cleanup.policy": "compact", "segment.ms": "600000"}


def prepare_monitor_topics(settings: MonitorSettings) -> None:
    shared = (settings.verdict_topic, settings.dead_letter_topic, settings.alert_topic)
    own = {settings.tally_topic: {}, settings.state_topic: _STATE_CONFIGS}
    with closing(connect(KafkaAdminClient, settings.kafka)) as admin:
        with explained("list the topics"):
            sizes = _partition_counts(admin, [*shared, *own])
        if not settings.create_topics and (missing := [topic for topic in shared if topic not in sizes]):
            raise BrokerError(
                f"Kafka at {settings.kafka.bootstrap_servers} has no topic {', '.join(map(repr, missing))}, or this "
                "client may not see it. Create it, or start `groundstream monitor` with --create-topics."
            )
        own_size = next((sizes[topic] for topic in own if topic in sizes), settings.partitions)
        for topic in (topic for topic in (*shared, *own) if topic not in sizes):
            partitions = own_size if topic in own else settings.partitions
            # Monitors and workers that start together race to make the same topics.
            with explained(f"create the topic {topic!r}"), suppress(TopicAlreadyExistsError):
                wanted = {"num_partitions": partitions, "configs": own.get(topic, {})}
                admin.create_topics({topic: wanted}, wait_for_metadata=True)
                log.info("created the topic %s with %d partitions", topic, partitions)
        _create_feedback_topic(admin, settings.feedback_topic)
        deadline = time.monotonic() + settings.kafka.connect_timeout_seconds
        with explained("list the topics"):
            while len(sizes := _partition_counts(admin, [*shared, *own])) < len(shared) + len(own):
                if time.monotonic() > deadline:
                    raise BrokerError("Kafka does not list the topics that were just created")
                time.sleep(0.1)
    if len({sizes[topic] for topic in own}) > 1:
        raise BrokerError(f"the topics {' and '.join(map(repr, own))} must have the same number of partitions")


def _create_feedback_topic(admin: Any, topic: str) -> None:
    """A monitor that may not have this topic still counts and alerts."""
    try:
        if not _partition_counts(admin, [topic]):
            wanted = {"num_partitions": 1, "configs": {"cleanup.policy": "compact"}}
            with suppress(TopicAlreadyExistsError):
                admin.create_topics({topic: wanted}, wait_for_metadata=True)
                log.info("created the topic %s", topic)
    except KafkaError as error:
        log.warning("cannot create the topic %r (%s). Create it, with cleanup.policy=compact.", topic, describe(error))


def _partition_counts(admin: Any, topics: list[str]) -> dict[str, int]:
    present = sorted(set(admin.list_topics()).intersection(topics))
    described = admin.describe_topics(present) if present else []
    return {topic["name"]: len(topic["partitions"]) for topic in described if topic["partitions"]}
