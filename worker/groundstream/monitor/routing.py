"""The first stage: records become tallies, gathered into one batch for each partition of the tally topic."""

import logging
import secrets
import time
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from aiokafka import TopicPartition

from groundstream.monitor.driver import Survey
from groundstream.monitor.readings import arrival, read_verdict
from groundstream.monitor.settings import MonitorSettings
from groundstream.monitor.tallies import Batch, Tally, letter_tally, verdict_tallies
from groundstream.monitor.vitals import MonitorVitals

log = logging.getLogger(__name__)

_BATCH_RECORDS = 500
# Each tally is far smaller than this, so a batch stays well inside a topic's default megabyte.
_BATCH_BYTES = 400_000
_WARNING_SECONDS = 30


def _size(tally: Tally) -> int:
    """No less than its JSON. Most hold nothing long but their names, and are not worth encoding twice."""
    if tally.example or tally.fields or tally.types:
        return len(tally.model_dump_json().encode())
    return 200 + 6 * (len(tally.subject.tenant or "") + len(tally.subject.agent or ""))


class Router:
    """Lives for one assignment of partitions."""

    def __init__(self, settings: MonitorSettings, partitions: int, vitals: MonitorVitals) -> None:
        self._settings, self._partitions, self._vitals = settings, partitions, vitals
        self._tallies: dict[int, list[Tally]] = defaultdict(list)
        self._records = self._bytes = 0
        self._reached: dict[str, float] = {}
        # For each partition, the offset after the last record taken, and how far it is done once the batches are sent.
        self._taken: dict[TopicPartition, int] = {}
        self.offsets: dict[TopicPartition, int] = {}
        self._warned_at = -_WARNING_SECONDS - 1.0

    @property
    def is_full(self) -> bool:
        return self._records >= _BATCH_RECORDS or self._bytes >= _BATCH_BYTES

    def take(self, message: Any) -> None:
        partition = TopicPartition(message.topic, message.partition)
        arrived = arrival(message.timestamp, time.time())
        for tally in () if message.value is None else self._read(message, arrived):
            self._tallies[int(tally.subject.key, 16) % self._partitions].append(tally)
            self._bytes += _size(tally)
        self._records += 1
        self._taken[partition] = self.offsets[partition] = message.offset + 1
        self._reach(partition, arrived)

    def note(self, survey: Survey) -> None:
        """A partition with nothing left to read has reached the present."""
        for partition, place in survey.places.items():
            if partition.topic != self._settings.tally_topic and place.fetched == self._taken.get(partition):
                self.offsets[partition] = max(place.position, self.offsets.get(partition, 0))
                if place.position >= place.end:
                    self._reach(partition, survey.asked_at)

    def batches(self, sources: Mapping[str, int], to_all: bool) -> dict[int, bytes]:
        """A batch with no tallies still moves its partition's clock."""
        tallies, self._tallies = self._tallies, defaultdict(list)
        self._records = self._bytes = 0
        return {
            number: Batch(
                id=secrets.token_hex(8), tallies=tallies[number], reached=self._reached, sources=dict(sources)
            ).encode()
            for number in (range(self._partitions) if to_all else list(tallies))
        }

    def _reach(self, partition: TopicPartition, moment: float) -> None:
        source = f"{partition.topic}/{partition.partition}"
        self._reached[source] = max(round(moment, 3), self._reached.get(source, 0))

    def _read(self, message: Any, arrived: float) -> list[Tally]:
        place = f"{message.topic}-{message.partition}-{message.offset}"
        if message.topic == self._settings.dead_letter_topic:
            return [letter_tally(message.value, place, arrived)]
        if (reading := read_verdict(message.value, not self._settings.no_text)) is None:
            self._vitals.counts["unreadable"] += 1
            if time.monotonic() - self._warned_at > _WARNING_SECONDS:
                self._warned_at = time.monotonic()
                log.warning("skipped %s, which is not a verdict (%d so far)", place, self._vitals.counts["unreadable"])
            return []
        moment = reading.moment(arrived)
        self._vitals.counts["untimed"] += moment is None
        return verdict_tallies(reading, moment or arrived, arrived, (message.partition, message.offset))
