import json

import jsonschema
import pytest
from groundstream.schemas import generate

from tests.support.places import ROOT
from tests.support.transcripts import RIGHT, assistant, chat


def test_the_committed_schemas_are_the_generated_ones():
    committed = {file.name: json.loads(file.read_text()) for file in (ROOT / "schemas").iterdir()}
    assert committed == {name: json.loads(text) for name, text in generate().items()}, "run `make schemas`"


def test_the_transcript_schema_takes_both_shapes_and_nothing_else():
    schema = json.loads(generate()["transcript.schema.json"])
    jsonschema.validate(RIGHT, schema)
    jsonschema.validate(chat(assistant("Hi")), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"query": "no answer"}, schema)
