"""The worker: poll, score, publish, confirm, commit."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from groundstream.pipeline import Pipeline
from groundstream.records import Outcome, score_in_slices
from groundstream.settings import Limits, WorkerSettings
from groundstream.stream.messages import Incoming, Outgoing, dead_letter_message, verdict_messages
from groundstream.stream.sink import KafkaSink
from groundstream.stream.source import Batch, KafkaSource
from groundstream.stream.topics import prepare_topics
from groundstream.stream.vitals import Vitals

log = logging.getLogger(__name__)

_REPORT_SECONDS = 30.0
_LAG_SECONDS = 2.0
# While one slice of a batch is scored, the next is parsed and the last is sent. Nothing is held across polls.
_SLICE_RECORDS = 64


def prepare_worker_topics(settings: WorkerSettings, limits: Limits) -> dict[str, int]:
    sizes = {
        settings.input_topic: limits.max_record_bytes,
        settings.output_topic: None,
        settings.dead_letter_topic: None,
    }
    return prepare_topics(settings.kafka, sizes, settings.partitions if settings.create_topics else None)


class Worker:
    def __init__(
        self,
        settings: WorkerSettings,
        pipeline: Pipeline,
        message_limits: Mapping[str, int],
        vitals: Vitals | None = None,
    ) -> None:
        self._settings = settings
        self._pipeline = pipeline
        self._limits = {topic: message_limits[topic] for topic in (settings.output_topic, settings.dead_letter_topic)}
        self._vitals = vitals or Vitals(settings.stall_seconds)
        self._vitals.cache, self._vitals.stopwatch = pipeline.cache.counts, pipeline.stopwatch
        self._reported = (time.monotonic(), 0)
        self._measured_at = 0.0
        self._reader = ThreadPoolExecutor(1, thread_name_prefix="reader")

    def run(self, stopping: Callable[[], bool]) -> None:
        self._pipeline.warm_up()
        kafka, vitals = self._settings.kafka, self._vitals
        with closing(KafkaSink(kafka, self._limits)) as sink, closing(KafkaSource(self._settings)) as source:
            vitals.moved()
            vitals.is_running = True
            log.info("ready: reading %s in the group %s", self._settings.input_topic, self._settings.group)
            while not stopping():
                began = time.perf_counter()
                batch = source.poll()
                # Waiting for traffic is kept apart, so that `poll` shows what fetching costs.
                vitals.stopwatch.seconds["poll" if batch.records else "idle"] += time.perf_counter() - began
                if batch.checkpoint:
                    self._deliver(batch, source, sink)
                self._watch(source)
            vitals.is_running = False
        self._pipeline.cache.flush()
        log.info("stopped: %s", vitals.summary())

    def _deliver(self, batch: Batch, source: KafkaSource, sink: KafkaSink) -> None:
        """Score a batch, and commit it only once its output is delivered."""
        live = [record for record in batch.records if record.value is not None]
        counts = Counter(records=len(batch.records), tombstones=len(batch.records) - len(live))
        counts.update({"batches": 1, "room": batch.room} if batch.records else {})
        waiting, receipts = iter(live), []
        for outcomes in score_in_slices(self._pipeline, [own.as_raw() for own in live], _SLICE_RECORDS, self._reader):
            with self._vitals.stopwatch("publish"):
                for outcome in outcomes:
                    receipts += sink.send(self._output(outcome, next(waiting), sink.room, counts))
        with self._vitals.stopwatch("publish"):
            # A failed publish ends the loop, so no later commit can pass over undelivered work.
            sink.confirm(receipts)
        self._vitals.counts.update(counts)
        with self._vitals.stopwatch("commit"):
            # A crash here repeats the batch. It never loses it.
            if source.commit(batch):
                self._vitals.moved()

    def _output(
        self, outcome: Outcome, record: Incoming, room: Mapping[str, int], counts: Counter[str]
    ) -> list[tuple[str, Outgoing]]:
        verdicts, letters = self._settings.output_topic, self._settings.dead_letter_topic
        keeps_text = not self._settings.no_text
        fitting, error = verdict_messages(outcome, record, room[verdicts], keeps_text)
        messages = [(verdicts, message) for message, _ in fitting]
        counts.update((status for _, status in fitting), skipped_spans=outcome.skipped_spans)
        if error:
            log.warning("%s is a dead letter: %s", record.name, error.code)
            counts.update(["dead_letters", error.code])
            messages.append((letters, dead_letter_message(error, record, room[letters], keeps_text)))
        return messages

    def _watch(self, source: KafkaSource) -> None:
        vitals, now = self._vitals, time.monotonic()
        if source.partitions != vitals.partitions:
            vitals.partitions, self._measured_at = source.partitions, 0.0
            log.info("holding %d partitions: %s", len(vitals.partitions), vitals.partitions)
        if now - self._measured_at > _LAG_SECONDS:
            with vitals.stopwatch("lag"):
                vitals.lag, self._measured_at = source.lag(), now
            if vitals.lag == 0:
                vitals.moved()
        reported_at, records = self._reported
        if now - reported_at > _REPORT_SECONDS and vitals.counts["records"] > records:
            self._reported = (now, vitals.counts["records"])
            log.info("so far: %s", vitals.summary())
