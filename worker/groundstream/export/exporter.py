"""Hand each verdict to every destination, once."""

import logging
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from datetime import UTC, datetime
from threading import Event

from cachetools import FIFOCache
from kafka import KafkaConsumer
from kafka.errors import CommitFailedError, RebalanceInProgressError

from groundstream.events import Verdict
from groundstream.export.destination import Destination, Patience
from groundstream.export.evaluations import Evaluation, evaluation_of
from groundstream.export.langfuse import Langfuse
from groundstream.export.otlp import Otlp
from groundstream.export.phoenix import Phoenix
from groundstream.export.settings import ExportSettings
from groundstream.settings import KafkaSettings
from groundstream.stream.clients import READER_OPTIONS, connect, explained, resume_lost_join

log = logging.getLogger(__name__)

BATCH_VERDICTS = 100
_REMEMBERED_IDS = 100_000


class Exporter:
    def __init__(self, settings: ExportSettings, patience: Patience) -> None:
        self.keeps_text = not settings.no_text
        self._destinations: list[Destination] = []
        if url := settings.langfuse_url:
            self._destinations.append(
                Langfuse(url, patience, settings.langfuse_public_key, settings.langfuse_secret_key)
            )
        if url := settings.phoenix_url:
            self._destinations.append(Phoenix(url, patience, settings.phoenix_api_key))
        if url := settings.otlp_url:
            self._destinations.append(Otlp(url, patience, dict(settings.otlp_headers)))
        self.counts: dict[str, Counter[str]] = {own.name: Counter() for own in self._destinations}
        self._sent: FIFOCache[str, None] = FIFOCache(_REMEMBERED_IDS)

    def send(self, evaluations: Iterable[Evaluation]) -> None:
        """Returns once every destination has answered for all of them."""
        fresh = {own.id: own for own in evaluations if own.id not in self._sent}
        for destination in self._destinations:
            counts = self.counts[destination.name]
            placed = [own for own in fresh.values() if own.trace or not destination.needs_trace]
            if len(placed) < len(fresh) and not counts["untraced"]:
                log.warning("verdicts with no `trace` are skipped, since %s has no place for them", destination.name)
            counts["untraced"] += len(fresh) - len(placed)
            if placed:
                counts.update(destination.send(placed))
        self._sent.update(dict.fromkeys(fresh))

    def total(self, *outcomes: str) -> int:
        return sum(counts[outcome] for counts in self.counts.values() for outcome in outcomes)

    def close(self) -> None:
        for destination in self._destinations:
            destination.close()
            counts = self.counts[destination.name]
            told = (f"{outcome}={counts[outcome]}" for outcome in ("written", "queued", "refused", "untraced"))
            log.info("%s: %s", destination.name, " ".join(told))


def keep_exporting(kafka: KafkaSettings, topic: str, group: str, exporter: Exporter, stop: Event) -> None:
    """An offset is committed only once its verdict is delivered."""
    options = READER_OPTIONS | {"group_id": group, "enable_auto_commit": False, "fetch_max_wait_ms": 200}
    with closing(connect(KafkaConsumer, kafka, **options)) as consumer, explained(f"follow the topic {topic!r}"):
        consumer.subscribe([topic])
        log.info("following %s in the group %s", topic, group)
        while not stop.is_set():
            resume_lost_join(consumer)
            polled = consumer.poll(timeout_ms=1000, max_records=BATCH_VERDICTS)
            evaluations = []
            for record in (record for own in polled.values() for record in own if record.value is not None):
                try:
                    verdict = Verdict.model_validate_json(record.value)
                    arrived = datetime.fromtimestamp(max(0, record.timestamp) / 1000, UTC)
                except (ValueError, OverflowError):
                    log.warning("skipped %s-%d-%d, which is not a verdict", topic, record.partition, record.offset)
                    continue
                traceparent = dict(record.headers).get("traceparent") or b""
                evaluations.append(evaluation_of(verdict, arrived, exporter.keeps_text, traceparent))
            if polled:
                exporter.send(evaluations)
                try:
                    consumer.commit()
                except (CommitFailedError, RebalanceInProgressError):
                    log.warning("the group changed before a commit, so some verdicts will be read again")
