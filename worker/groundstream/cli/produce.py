import logging
from contextlib import closing
from pathlib import Path

import click

from groundstream.cli.options import INPUT_FILE, POSITIVE, kafka_options, option
from groundstream.cli.terminal import track
from groundstream.errors import RecordError
from groundstream.settings import KafkaSettings, Limits, WorkerSettings

log = logging.getLogger(__name__)


@click.command()
@click.argument("file", type=INPUT_FILE)
@kafka_options
@option("--input-topic", default=WorkerSettings.input_topic, help="Where to send the transcripts.")
@option("--create-topics", is_flag=True, help="Create the topic if it is missing.")
@option("--partitions", type=POSITIVE, default=WorkerSettings.partitions, help="Partitions of a created topic.")
def produce(file: Path, kafka: KafkaSettings, input_topic: str, create_topics: bool, partitions: int) -> None:
    """Send a file of transcripts to the input topic.

    Rows are sent as they stand, so a bad one becomes the worker's dead letter. `-` is standard input.
    """
    from groundstream.cli.inputs import Rejections, ready_batches, rows_in
    from groundstream.stream.messages import Outgoing
    from groundstream.stream.sink import KafkaSink
    from groundstream.stream.topics import prepare_topics

    sizes = prepare_topics(kafka, {input_topic: Limits.max_record_bytes}, partitions if create_topics else None)
    rejections, sent = Rejections(), 0
    with closing(KafkaSink(kafka, sizes)) as sink:
        rows = rows_in(file, Limits(max_record_bytes=sink.room[input_topic]))
        for batch in ready_batches(track(rows, "Sending"), 500):
            messages = []
            for row in batch:
                try:
                    messages.append((input_topic, Outgoing(None, row.read(), [])))
                except RecordError as error:
                    rejections.add(file, row, error)
            sink.publish_and_confirm(messages)
            sent += len(messages)
    log.info("sent %d records to %s", sent, input_topic)
    rejections.exit()
