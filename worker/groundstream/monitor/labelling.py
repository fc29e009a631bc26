"""Join the marks with their transcripts, as the labelled rows that `fit`, `calibrate` and `evaluate` read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from kafka import KafkaConsumer, TopicPartition

from groundstream.errors import BrokerError, RecordError
from groundstream.events import Mark, RecordSource
from groundstream.formats import decode_record, read_contents
from groundstream.monitor.labelled_rows import labelled_row
from groundstream.monitor.marks import read_mark
from groundstream.monitor.readings import digest, short_name
from groundstream.settings import KafkaSettings, Limits
from groundstream.stream.clients import READER_OPTIONS, connect, explained
from groundstream.stream.replay import between


@dataclass
class Joined:
    rows: list[dict[str, Any]] = field(default_factory=list)
    marks: int = 0
    expired: int = 0
    unreadable: list[str] = field(default_factory=list)


def join_marks(
    kafka: KafkaSettings, feedback_topic: str, input_topic: str, limits: Limits, registry_url: str | None = None
) -> Joined:
    """`input_topic` is searched for the transcripts of verdicts that do not name their record."""
    joiner = _Joiner(limits, registry_url)
    with (
        closing(connect(KafkaConsumer, kafka, **READER_OPTIONS, fetch_max_wait_ms=10)) as consumer,
        explained("read the marks and their transcripts"),
    ):
        topics = consumer.topics()
        if feedback_topic not in topics:
            raise BrokerError(
                f"Kafka at {kafka.bootstrap_servers} has no topic {feedback_topic!r}, or this client may not see it. "
                "`groundstream monitor` creates it."
            )
        marks = _standing(_whole(consumer, feedback_topic))
        placed: dict[RecordSource | None, list[Mark]] = defaultdict(list)
        for mark in marks:
            placed[mark.source].append(mark)
        for source, own in placed.items():
            if source and source.topic in topics:
                joiner.take(_at(consumer, source), own)
            elif not source and input_topic in topics:
                joiner.take(_whole(consumer, input_topic), own)
    rows = {
        joiner.turns[mark.verdict_id]: joiner.rows[mark.verdict_id] for mark in marks if mark.verdict_id in joiner.rows
    }
    expired = len(marks) - len(joiner.rows) - len(joiner.unreadable)
    return Joined(list(rows.values()), len(marks), expired, list(joiner.unreadable.values()))


class _Joiner:
    def __init__(self, limits: Limits, registry_url: str | None) -> None:
        self._limits, self._registry = limits, None
        if registry_url:
            # It is slow to import.
            from groundstream.formats.registry import SchemaRegistry

            self._registry = SchemaRegistry(registry_url)
        self.rows: dict[str, dict[str, Any]] = {}
        # A turn that was scored twice can have two marks, and the later one stands.
        self.turns: dict[str, tuple[str, str, int]] = {}
        self.unreadable: dict[str, str] = {}

    def take(self, records: Iterable[Any], marks: Sequence[Mark]) -> None:
        wanted: dict[tuple[str | None, ...], list[Mark]] = defaultdict(list)
        for mark in marks:
            wanted[mark.tenant, mark.transcript_id].append(mark)
        for record in (own for own in records if own.value is not None):
            name = f"{record.topic}-{record.partition}-{record.offset}"
            try:
                payload = record.value
                if self._registry:
                    payload = self._registry.as_json(payload, record.headers, self._limits)
                value = decode_record(payload, self._limits)
                transcripts = read_contents(value, name, None, self._limits).transcripts
            except RecordError as error:
                self.unreadable |= {mark.verdict_id: f"{name}: {error}" for mark in marks if mark.source}
                continue
            for transcript in transcripts:
                for mark in wanted.get((short_name(transcript.tenant) or None, short_name(transcript.id)), ()):
                    for turn in transcript.turns():
                        # Ids are used again, and so are the offsets of a topic that was made anew.
                        if mark.turn in (None, turn.index) and mark.answer_digest in (None, digest(turn.answer)):
                            whole = value if len(transcripts) == 1 else None
                            self.rows[mark.verdict_id] = labelled_row(turn, mark, whole)
                            self.turns[mark.verdict_id] = (transcript.id, transcript.digest, turn.index)


def _standing(records: Iterable[Any]) -> list[Mark]:
    """The last word on each verdict, the oldest first."""
    marks: dict[str, Mark] = {}
    for record in records:
        if record.value is None:
            marks.pop((record.key or b"").decode(errors="replace"), None)
        elif mark := read_mark(record.value):
            marks[mark.verdict_id] = mark
    return sorted(marks.values(), key=lambda mark: datetime.fromisoformat(mark.time).timestamp())


def _whole(consumer: Any, topic: str) -> Iterator[Any]:
    partitions = [TopicPartition(topic, number) for number in sorted(consumer.partitions_for_topic(topic) or ())]
    for partition, end in consumer.end_offsets(partitions).items():
        yield from between(consumer, partition, 0, end)


def _at(consumer: Any, source: RecordSource) -> Iterator[Any]:
    if source.partition in (consumer.partitions_for_topic(source.topic) or ()):
        partition = TopicPartition(source.topic, source.partition)
        stop = min(source.offset + 1, consumer.end_offsets([partition])[partition])
        yield from between(consumer, partition, source.offset, stop)
