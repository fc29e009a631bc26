"""Score raw records, so that each gives its verdicts or one named refusal, whatever the others do."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from itertools import islice, zip_longest

from groundstream.errors import RecordError
from groundstream.events import Signal, Verdict
from groundstream.formats import Contents, decode_record, read_contents
from groundstream.pipeline import Pipeline
from groundstream.scoring.verdicts import Ruling, write_verdict
from groundstream.transcripts import Message, Transcript, Turn

log = logging.getLogger(__name__)

# A record that has crashed this many processes is refused.
MOST_TRIES = 3


@dataclass(frozen=True, slots=True)
class RawRecord:
    payload: bytes | RecordError
    default_id: str
    default_time: str | None = None


@dataclass
class Outcome:
    """A record of several transcripts can have verdicts for some, and an error for the rest."""

    verdicts: list[Verdict] = field(default_factory=list)
    error: RecordError | None = None
    skipped_spans: int = 0
    # Whether its deadline passed.
    is_late: bool = False


def score_records(pipeline: Pipeline, records: Sequence[RawRecord]) -> list[Outcome]:
    """Raises `DetectorError`, and refuses nothing, when a fault is not the records' own."""
    return _settle(pipeline, _read_all(pipeline, records))


def give_up(pipeline: Pipeline, record: RawRecord, reason: str) -> Outcome:
    """An `unverifiable` verdict for each turn, with the id that scoring would have given it."""
    contents = _read(pipeline, record)
    verdicts = [verdict for own in contents.transcripts for verdict in _unchecked(pipeline, own, reason)]
    return Outcome(verdicts, contents.error, contents.skipped_spans, is_late=True)


def score_in_slices(
    pipeline: Pipeline, records: Sequence[RawRecord], size: int, reader: Executor
) -> Iterator[list[Outcome]]:
    """As `score_records`, a slice at a time. `reader` parses the next slice while this one is scored."""
    slices = [records[start : start + size] for start in range(0, len(records), size)]
    ahead = None
    for own, following in zip_longest(slices, slices[1:]):
        contents = ahead.result() if ahead else _read_all(pipeline, own)
        ahead = reader.submit(_read_all, pipeline, following) if following else None
        yield _settle(pipeline, contents)


def _unchecked(pipeline: Pipeline, transcript: Transcript, reason: str) -> Iterator[Verdict]:
    # Any of its text may be what took so long, so the verdicts are written for a conversation with none.
    silence = (Message("assistant"),) * len(transcript.conversation.messages)
    blank = replace(transcript, conversation=replace(transcript.conversation, messages=silence), sources={})
    turns, signals = transcript.turns(), {"lexical": Signal(state="skipped", reason=reason)}
    for turn, assessment in zip(turns, pipeline.assess(Turn(blank, own.index) for own in turns), strict=True):
        verdict = write_verdict(assessment, Ruling(reason=reason), pipeline.profile, {})
        yield verdict.model_copy(update={"answer": turn.answer, "signals": signals})


def _settle(pipeline: Pipeline, records: list[Contents]) -> list[Outcome]:
    outcomes = _score(pipeline, records)
    if any(outcome.error and outcome.error.code == "scoring_failed" for outcome in outcomes):
        pipeline.warm_up()
    return outcomes


def _read_all(pipeline: Pipeline, records: Sequence[RawRecord]) -> list[Contents]:
    return [_read(pipeline, record) for record in records]


def _read(pipeline: Pipeline, record: RawRecord) -> Contents:
    if isinstance(record.payload, RecordError):
        return Contents(error=record.payload)
    limits = pipeline.settings.limits
    try:
        return read_contents(decode_record(record.payload, limits), record.default_id, record.default_time, limits)
    except RecordError as error:
        return Contents(error=error)
    except Exception as error:
        return Contents(error=_crashed("reading", error))


def _score(pipeline: Pipeline, records: list[Contents]) -> list[Outcome]:
    turns = [[transcript.turns() for transcript in record.transcripts] for record in records]
    try:
        verdicts = iter(pipeline.score_turns(turn for record in turns for own in record for turn in own))
    except Exception as error:
        if len(records) == 1:
            return [Outcome(error=_crashed("scoring", error))]
    else:
        grouped = [[list(islice(verdicts, len(own))) for own in record] for record in turns]
        return list(map(_outcome, records, grouped))
    half = len(records) // 2
    return _score(pipeline, records[:half]) + _score(pipeline, records[half:])


def _outcome(record: Contents, transcripts: list[list[Verdict]]) -> Outcome:
    outcome = Outcome(error=record.error, skipped_spans=record.skipped_spans)
    for verdicts in transcripts:
        if failed := next((verdict for verdict in verdicts if verdict.failure), None):
            outcome.error = RecordError("scoring_failed", f"a detector failed on turn {failed.turn} ({failed.failure})")
        else:
            outcome.verdicts += verdicts
    return outcome


def _crashed(stage: str, error: Exception) -> RecordError:
    log.debug("%s a record failed", stage, exc_info=error)
    return RecordError("scoring_failed", f"{stage} the record raised {type(error).__name__}")
