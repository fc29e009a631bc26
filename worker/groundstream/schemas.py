"""The JSON Schemas of the events. `make schemas` writes them to `schemas/`."""

import sys
from pathlib import Path
from typing import Any

import orjson
from pydantic import TypeAdapter

from groundstream.events import Alert, DeadLetter, Mark, Verdict
from groundstream.formats.chat import ChatBody
from groundstream.formats.envelope import Envelope
from groundstream.formats.flat import FlatBody
from groundstream.formats.labels import Labels

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


class FlatTranscript(Labels, Envelope, FlatBody):
    """A query, its tool results and the answer."""

    model_config = FlatBody.model_config | {
        "json_schema_extra": {"anyOf": [{"required": ["answer"]}, {"required": ["output"]}]}
    }


class ChatTranscript(Labels, Envelope, ChatBody):
    """A conversation, as in OpenAI Chat Completions."""


def generate() -> dict[str, bytes]:
    schemas: dict[str, dict[str, Any]] = {
        "transcript": {"title": "Transcript", **TypeAdapter(FlatTranscript | ChatTranscript).json_schema()},
        "verdict": Verdict.model_json_schema(mode="serialization"),
        "dead-letter": DeadLetter.model_json_schema(mode="serialization"),
        "mark": Mark.model_json_schema(mode="serialization"),
        "alert": Alert.model_json_schema(mode="serialization"),
    }
    options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
    return {f"{name}.schema.json": orjson.dumps(_DIALECT | schema, option=options) for name, schema in schemas.items()}


if __name__ == "__main__":
    for file_name, content in generate().items():
        (Path(sys.argv[1]) / file_name).write_bytes(content)
