"""Check that topics exist, create them on request, and learn how large a message each takes."""

import logging
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from typing import Any

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource
from kafka.errors import KafkaError, TopicAlreadyExistsError

from groundstream.errors import BrokerError
from groundstream.settings import KafkaSettings
from groundstream.stream.clients import connect, explained

log = logging.getLogger(__name__)

DEFAULT_MESSAGE_BYTES = 1024 * 1024
# Room for the framing of a record and of its batch.
FRAMING_BYTES = 512


def prepare_topics(settings: KafkaSettings, sizes: Mapping[str, int | None], partitions: int | None) -> dict[str, int]:
    """Each topic's largest message. With `partitions`, missing topics are made, to take messages of their size."""
    with closing(connect(KafkaAdminClient, settings)) as admin, explained("list or create the topics"):
        missing = _missing(admin, sizes)
        if missing and partitions is None:
            names = ", ".join(map(repr, missing))
            raise BrokerError(
                f"Kafka at {settings.bootstrap_servers} has no topic {names}, or this client may not see it. "
                "Create it, or start `groundstream worker` with --create-topics."
            )
        for topic in missing:
            size = sizes[topic]
            configs = {"max.message.bytes": str(size + FRAMING_BYTES)} if size else {}
            # Workers that start together race to make the same topics.
            with suppress(TopicAlreadyExistsError):
                admin.create_topics({topic: {"num_partitions": partitions, "configs": configs}}, wait_for_metadata=True)
                log.info("created the topic %s with %d partitions", topic, partitions)
        deadline = time.monotonic() + settings.connect_timeout_seconds
        while missing and time.monotonic() < deadline and (missing := _missing(admin, sizes)):
            time.sleep(0.1)
        return {topic: _message_limit(admin, topic) for topic in sizes}


def _missing(admin: Any, topics: Mapping[str, object]) -> list[str]:
    present = set(admin.list_topics())
    return [topic for topic in topics if topic not in present]


def _message_limit(admin: Any, topic: str) -> int:
    try:
        found = admin.describe_configs([ConfigResource("TOPIC", topic)], config_filter="all")
        return int(found["topic"][topic]["max.message.bytes"]["value"])
    except (KafkaError, KeyError):
        # Reading a topic's settings takes a permission that a worker may lack.
        return DEFAULT_MESSAGE_BYTES
