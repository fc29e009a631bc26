"""The worker: poll, score, publish, confirm, commit."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, nullcontext, suppress
from functools import partial

from groundstream.errors import BrokerError, GroundstreamError, PoolError
from groundstream.jobs.pool import Pool
from groundstream.pipeline import Pipeline
from groundstream.records import Outcome
from groundstream.settings import Limits, WorkerSettings
from groundstream.stream.backlog import Backlog
from groundstream.stream.decoding import Decoder
from groundstream.stream.messages import Incoming, Outgoing, dead_letter_message, verdict_messages
from groundstream.stream.sink import KafkaSink
from groundstream.stream.source import KafkaSource
from groundstream.stream.topics import prepare_topics
from groundstream.stream.vitals import Vitals

log = logging.getLogger(__name__)

_REPORT_SECONDS = 30.0
_LAG_SECONDS = 2.0
# How long new records can wait for a poll while others are scored.
_WAIT_SECONDS = 0.05
_FULL_WAIT_SECONDS = 0.5
# What is not done this long after a signal is left to the next worker.
_FINISHING_SECONDS = 30.0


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
        pipeline: Pipeline | Pool,
        message_limits: Mapping[str, int],
        vitals: Vitals | None = None,
    ) -> None:
        """A `Pipeline` is put in a pool for the time of `run`."""
        self._settings = settings
        self._scorer = pipeline
        self._decode = Decoder(settings.schema_registry_url, pipeline.settings.limits)
        self._limits = {topic: message_limits[topic] for topic in (settings.output_topic, settings.dead_letter_topic)}
        self._vitals = vitals or Vitals(settings.stall_seconds)
        self._backlog = Backlog()
        self._reported = (time.monotonic(), 0)
        self._measured_at = 0.0

    def run(self, stopping: Callable[[], bool]) -> None:
        kafka, vitals, self._backlog = self._settings.kafka, self._vitals, Backlog()
        with nullcontext(self._scorer) if isinstance(self._scorer, Pool) else Pool(self._scorer) as pool:
            pool.warm_up()
            vitals.cache, vitals.stopwatch = pool.cache_counts, pool.stopwatch
            with (
                closing(KafkaSink(kafka, self._limits)) as sink,
                closing(KafkaSource(self._settings, least_records=2 * pool.jobs)) as source,
            ):
                vitals.moved()
                vitals.is_running = True
                log.info("ready: reading %s in the group %s", self._settings.input_topic, self._settings.group)
                try:
                    while not stopping():
                        self._step(source, pool, sink)
                    vitals.is_running = False
                    self._finish(source, sink)
                except GroundstreamError as error:
                    # A known failure is no record's fault, but a record may well have killed the pool.
                    if not isinstance(error, PoolError):
                        with suppress(BrokerError):
                            self._commit(source, [], counts_own_tries=False)
                    raise
        log.info("stopped: %s", vitals.summary())

    def _step(self, source: KafkaSource, pool: Pool, sink: KafkaSink) -> None:
        self._fetch(source)
        delivered = self._deliver(sink)
        # A partition may be about to move, and its new owner must not take that for a crash.
        goes_on = not source.is_rebalancing
        if goes_on:
            self._backlog.admit()
        # No record starts before its try is committed, so the next worker knows what this one died of.
        if self._commit(source, delivered, counts_own_tries=goes_on) and goes_on:
            self._backlog.start(partial(self._submit, pool))
        self._watch(source)
        # A delivery makes room, which the next poll fills at once.
        if goes_on and not delivered:
            wait(self._backlog.awaited, _WAIT_SECONDS if source.has_room else _FULL_WAIT_SECONDS, FIRST_COMPLETED)

    def _fetch(self, source: KafkaSource) -> None:
        backlog, vitals, began = self._backlog, self._vitals, time.perf_counter()
        stalled = backlog.stalled
        batch = source.poll(backlog.held(except_in=stalled), stalled, waits=not backlog.awaited)
        # Waiting for traffic is kept apart, so that `poll` shows what fetching costs.
        vitals.stopwatch.seconds["poll" if batch.records else "idle"] += time.perf_counter() - began
        vitals.counts.update({"batches": 1, "room": batch.room} if batch.records else {})
        backlog.add(batch.records, source.earlier_tries)
        for partition, position in batch.checkpoint.items():
            backlog.pass_over(partition.partition, position)
        backlog.keep(source.partitions)

    def _submit(self, pool: Pool, records: Sequence[Incoming], partition: Hashable) -> list[Future[Outcome]]:
        return pool.submit([self._decode(record) for record in records], partition)

    def _deliver(self, sink: KafkaSink) -> list[Incoming]:
        """Publish what is finished. Only once all of it is acknowledged can a checkpoint pass it."""
        if not (finished := list(self._backlog.finished())):
            return []
        records = [record for record, _ in finished]
        counts = Counter(records=len(records), tombstones=sum(record.value is None for record in records))
        with self._vitals.stopwatch("publish"):
            # A failed publish ends the loop.
            sink.publish_and_confirm(
                message for record, outcome in finished for message in self._output(outcome, record, sink.room, counts)
            )
        self._backlog.remove(records)
        self._vitals.counts.update(counts)
        return records

    def _commit(self, source: KafkaSource, delivered: list[Incoming], counts_own_tries: bool) -> bool:
        with self._vitals.stopwatch("commit"):
            # A crash here repeats records. It never loses them.
            is_accepted = source.commit(source.batch_of(delivered, self._backlog.checkpoint(counts_own_tries)))
        if is_accepted and delivered:
            self._vitals.moved()
        return is_accepted

    def _finish(self, source: KafkaSource, sink: KafkaSink) -> None:
        self._backlog.cancel()
        deadline = time.monotonic() + _FINISHING_SECONDS
        # At once, since whoever sent the signal may kill a worker that takes its time.
        self._commit(source, [], counts_own_tries=False)
        while (awaited := self._backlog.awaited) and (left := deadline - time.monotonic()) > 0:
            wait(awaited, left, FIRST_COMPLETED)
            self._commit(source, self._deliver(sink), counts_own_tries=False)

    def _output(
        self, outcome: Outcome, record: Incoming, room: Mapping[str, int], counts: Counter[str]
    ) -> list[tuple[str, Outgoing]]:
        verdicts, letters = self._settings.output_topic, self._settings.dead_letter_topic
        keeps_text = not self._settings.no_text
        fitting, error = verdict_messages(outcome, record, room[verdicts], keeps_text)
        messages = [(verdicts, message) for message, _ in fitting]
        counts.update((status for _, status in fitting), skipped_spans=outcome.skipped_spans, late=outcome.is_late)
        counts["failed_checks"] += sum(len(verdict.failed_checks) for verdict in outcome.verdicts)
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
                vitals.lag, self._measured_at = source.lag(self._backlog.first_offsets), now
            if vitals.lag == 0:
                vitals.moved()
        reported_at, records = self._reported
        if now - reported_at > _REPORT_SECONDS and vitals.counts["records"] > records:
            self._reported = (now, vitals.counts["records"])
            log.info("so far: %s", vitals.summary())
