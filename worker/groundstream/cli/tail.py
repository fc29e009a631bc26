import sys
from contextlib import suppress
from itertools import chain, islice

import click

from groundstream.cli.options import POSITIVE, kafka_options, option
from groundstream.cli.terminal import complain
from groundstream.settings import KafkaSettings, WorkerSettings


@click.command()
@kafka_options
@option("--output-topic", default=WorkerSettings.output_topic, help="The topic to follow.")
@option("--last", type=click.IntRange(min=0), default=10, help="Start this many records back in each partition.")
@option("--from-beginning", is_flag=True, help="Start at the oldest record.")
@option("--count", type=POSITIVE, help="Exit after this many records.")
@option("--json", "as_json", is_flag=True, help="Print JSON lines on a terminal too.")
def tail(
    kafka: KafkaSettings, output_topic: str, last: int, from_beginning: bool, count: int | None, as_json: bool
) -> None:
    """Follow the verdict topic, or the dead letters with --output-topic."""
    from pydantic import ValidationError

    from groundstream.cli.display import print_line, verdict_printer
    from groundstream.cli.terminal import one_line
    from groundstream.events import DeadLetter, Verdict
    from groundstream.stream.following import follow
    from groundstream.stream.topics import prepare_topics

    prepare_topics(kafka, {output_topic: None}, None)
    show = verdict_printer(for_people=True)
    values = chain.from_iterable(follow(kafka, output_topic, None if from_beginning else last))
    with suppress(KeyboardInterrupt):
        for value in islice(values, count):
            if not sys.stdout.isatty():
                print_line(value)
            elif as_json:
                print(one_line(value.decode(errors="replace")))
            else:
                try:
                    show(Verdict.model_validate_json(value))
                except ValidationError:
                    try:
                        letter = DeadLetter.model_validate_json(value)
                        print(one_line(f"{letter.code}  {letter.source.name}  {letter.message}"))
                    except ValidationError:
                        complain("skipped a record that is neither a verdict nor a dead letter")
