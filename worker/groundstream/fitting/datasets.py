"""Read a record's labels into examples."""

import hashlib

import orjson

from groundstream.fitting.examples import Example
from groundstream.formats import decode_record, read_value
from groundstream.formats.labels import read_labels
from groundstream.settings import Limits
from groundstream.transcripts import LabelledSpan, Transcript


def read_examples(payload: bytes, default_id: str, origin: str, limits: Limits) -> list[Example]:
    """The turns that have text or calls. Where a row is hallucinated, its labels speak only of its last turn."""
    record = decode_record(payload, limits)
    examples = []
    for transcript in read_value(record, default_id, limits=limits):
        turns = transcript.turns()
        labels = read_labels(record if isinstance(record, dict) else {}, turns[-1].answer)
        spans = tuple(LabelledSpan(s.start, s.end, s.type) for s in labels.spans or () if s.start < s.end)
        is_wrong = bool(labels.hallucinated or spans)
        is_labelled = labels.hallucinated is not None or labels.spans is not None
        group = labels.group or _evidence_digest(transcript)
        examples += [
            Example(turn, is_wrong, spans, group, labels.weight or 1.0, origin, "", is_labelled, labels.fault)
            for turn in (turns[-1:] if is_wrong else turns)
            if turn.answer.strip() or turn.message.calls
        ]
    return examples


def _evidence_digest(transcript: Transcript) -> str:
    """Rows with no group of their own stay together when their first evidence is the same."""
    messages = transcript.conversation.messages
    opening = next((message.text for message in messages if message.role == "tool"), None)
    first = opening or transcript.sources or [message.text for message in messages if message.role == "user"][:1]
    return hashlib.sha256(orjson.dumps(first)).hexdigest()[:16]
