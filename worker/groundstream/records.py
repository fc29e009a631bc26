"""Score raw records, so that each gives its verdicts or one named refusal, whatever the others do."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from groundstream.errors import RecordError
from groundstream.events import Verdict
from groundstream.formats import read_record
from groundstream.pipeline import Pipeline
from groundstream.transcripts import Turn

log = logging.getLogger(__name__)

Outcome = list[Verdict] | RecordError


@dataclass(frozen=True, slots=True)
class RawRecord:
    payload: bytes | RecordError
    default_id: str
    default_time: str | None = None


def score_records(pipeline: Pipeline, records: Sequence[RawRecord]) -> list[Outcome]:
    """Raises `DetectorError`, and refuses nothing, when a fault is not the records' own."""
    read = [_read(pipeline, record) for record in records]
    scored = iter(_score(pipeline, [turns for turns in read if not isinstance(turns, RecordError)]))
    outcomes = [turns if isinstance(turns, RecordError) else next(scored) for turns in read]
    if any(isinstance(outcome, RecordError) and outcome.code == "scoring_failed" for outcome in outcomes):
        pipeline.warm_up()
    return outcomes


def _read(pipeline: Pipeline, record: RawRecord) -> list[Turn] | RecordError:
    if isinstance(record.payload, RecordError):
        return record.payload
    try:
        transcripts = read_record(record.payload, record.default_id, record.default_time, pipeline.settings.limits)
    except RecordError as error:
        return error
    except Exception as error:
        return _crashed("reading", error)
    return [turn for transcript in transcripts for turn in transcript.turns()]


def _score(pipeline: Pipeline, records: list[list[Turn]]) -> list[Outcome]:
    try:
        verdicts = iter(pipeline.score_turns(turn for turns in records for turn in turns))
    except Exception as error:
        if len(records) == 1:
            return [_crashed("scoring", error)]
    else:
        return [_unless_failed(list(islice(verdicts, len(turns)))) for turns in records]
    half = len(records) // 2
    return _score(pipeline, records[:half]) + _score(pipeline, records[half:])


def _unless_failed(verdicts: list[Verdict]) -> Outcome:
    failed = next((verdict for verdict in verdicts if verdict.failure), None)
    return (
        RecordError("scoring_failed", f"a detector failed on turn {failed.turn} ({failed.failure})")
        if failed
        else verdicts
    )


def _crashed(stage: str, error: Exception) -> RecordError:
    log.debug("%s a record failed", stage, exc_info=error)
    return RecordError("scoring_failed", f"{stage} the record raised {type(error).__name__}")
