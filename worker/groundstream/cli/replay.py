import logging
import sys
from collections import Counter
from contextlib import closing
from typing import get_args

import click

from groundstream.cli.options import kafka_options, no_text_option, option, schema_registry_option, verdict_options
from groundstream.cli.terminal import one_line
from groundstream.errors import RefusalCode
from groundstream.settings import KafkaSettings, ScoringSettings, WorkerSettings

log = logging.getLogger(__name__)


@click.command()
@kafka_options
@option("--dead-letter-topic", default=WorkerSettings.dead_letter_topic, help="Where the dead letters are.")
@option("--output-topic", default=WorkerSettings.output_topic, help="Where verdicts go.")
@option("--code", "codes", multiple=True, type=click.Choice(get_args(RefusalCode)), help="Only these. Repeat for more.")
@option("--dry-run", is_flag=True, help="Score and report, but publish nothing.")
@no_text_option
@schema_registry_option
@verdict_options
def replay(
    kafka: KafkaSettings,
    dead_letter_topic: str,
    output_topic: str,
    codes: tuple[str, ...],
    dry_run: bool,
    no_text: bool,
    schema_registry_url: str | None,
    profile: str,
    scoring: ScoringSettings,
) -> None:
    """Score dead letters again from their source offsets, after an upgrade or with a higher limit.

    Prints one line for each record. One that is refused again gets no second dead letter.
    """
    from groundstream.jobs.pool import Pool
    from groundstream.stream.decoding import Decoder
    from groundstream.stream.messages import verdict_messages
    from groundstream.stream.replay import dead_records
    from groundstream.stream.sink import KafkaSink
    from groundstream.stream.topics import prepare_topics

    sizes = prepare_topics(kafka, {dead_letter_topic: None, output_topic: None}, None)
    decode, counts = Decoder(schema_registry_url, scoring.limits), Counter[str]()
    with Pool.open(profile, scoring, is_brief=True) as pool, closing(KafkaSink(kafka, sizes)) as sink:
        for letter, record in dead_records(kafka, dead_letter_topic, codes):
            result, detail = "gone", "its topic no longer holds it, and its dead letter holds only a part"
            if record:
                outcome = pool.submit([decode(record)])[0].result()
                messages, error = verdict_messages(outcome, record, sink.room[output_topic], not no_text)
                sink.publish_and_confirm((output_topic, message) for message, _ in messages if not dry_run)
                result, detail = ("refused", str(error)) if error else ("scored", " ".join(own for _, own in messages))
            counts[result] += 1
            print(one_line(f"{letter.source.name}  was {letter.code}, now {result}: {detail}"), flush=True)
    summary = ", ".join(f"{counts[result]} {result}" for result in ("scored", "refused", "gone"))
    log.info("%s%s", summary, "; nothing was published" if dry_run else "")
    sys.exit(int(counts.total() > counts["scored"]))
