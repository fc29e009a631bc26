"""The worker: poll, score, publish, confirm, commit."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing

from groundstream.errors import RecordError
from groundstream.pipeline import Pipeline
from groundstream.records import score_records
from groundstream.settings import Limits, WorkerSettings
from groundstream.stream.messages import Incoming, Outgoing, dead_letter_message, verdict_message
from groundstream.stream.sink import KafkaSink
from groundstream.stream.source import KafkaSource
from groundstream.stream.topics import prepare_topics

log = logging.getLogger(__name__)

_REPORT_SECONDS = 30.0


def prepare_worker_topics(settings: WorkerSettings, limits: Limits) -> dict[str, int]:
    sizes = {
        settings.input_topic: limits.max_record_bytes,
        settings.output_topic: None,
        settings.dead_letter_topic: None,
    }
    return prepare_topics(settings.kafka, sizes, settings.partitions if settings.create_topics else None)


class Worker:
    def __init__(self, settings: WorkerSettings, pipeline: Pipeline, message_limits: Mapping[str, int]) -> None:
        self.counts: Counter[str] = Counter()
        self._settings = settings
        self._pipeline = pipeline
        self._limits = {topic: message_limits[topic] for topic in (settings.output_topic, settings.dead_letter_topic)}
        self._partitions: list[int] = []
        self._reported = (time.monotonic(), 0)

    def run(self, stopping: Callable[[], bool]) -> None:
        """Score each batch, and commit it only once its output is delivered."""
        self._pipeline.warm_up()
        kafka = self._settings.kafka
        with closing(KafkaSink(kafka, self._limits)) as sink, closing(KafkaSource(self._settings)) as source:
            log.info("ready: reading %s in the group %s", self._settings.input_topic, self._settings.group)
            while not stopping():
                batch = source.poll()
                if batch.checkpoint:
                    # A failed publish ends the loop, so no later commit can pass over undelivered work.
                    sink.publish_and_confirm(list(self._output(batch.records, sink.room)))
                    # A crash here repeats the batch. It never loses it.
                    source.commit(batch)
                self._report(source.partitions)
        self._pipeline.cache.flush()
        log.info("stopped: %s", self._summary())

    def _output(self, records: list[Incoming], room: Mapping[str, int]) -> Iterator[tuple[str, Outgoing]]:
        verdicts, letters = self._settings.output_topic, self._settings.dead_letter_topic
        live = [record for record in records if record.value is not None]
        self.counts.update(records=len(records), tombstones=len(records) - len(live))
        for record, outcome in zip(live, score_records(self._pipeline, [r.as_raw() for r in live]), strict=True):
            self.counts["skipped_spans"] += outcome.skipped_spans
            error = outcome.error
            for verdict in outcome.verdicts:
                try:
                    yield verdicts, verdict_message(verdict, record, room[verdicts])
                    self.counts[verdict.status] += 1
                except RecordError as too_large:
                    error = too_large
            if error:
                log.warning("%s is a dead letter: %s", record.name, error.code)
                self.counts["dead_letters"] += 1
                yield letters, dead_letter_message(error, record, room[letters])

    def _report(self, partitions: list[int]) -> None:
        if partitions != self._partitions:
            self._partitions = partitions
            log.info("holding %d partitions: %s", len(partitions), partitions)
        reported_at, records = self._reported
        if time.monotonic() - reported_at > _REPORT_SECONDS and self.counts["records"] > records:
            self._reported = (time.monotonic(), self.counts["records"])
            log.info("so far: %s", self._summary())

    def _summary(self) -> str:
        names = ("records", "grounded", "hallucinated", "unverifiable", "dead_letters", "tombstones", "skipped_spans")
        cache = {f"cache_{name}": count for name, count in vars(self._pipeline.cache.counts).items()}
        return " ".join(f"{name}={count}" for name, count in ({n: self.counts[n] for n in names} | cache).items())
