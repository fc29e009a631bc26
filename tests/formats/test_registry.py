import io

import pytest
from groundstream.errors import RecordError, SettingsError
from groundstream.formats import read_record
from groundstream.formats.files import read_rows
from groundstream.formats.registry import RegistryUnavailableError, SchemaRegistry
from groundstream.records import RawRecord, score_records
from groundstream.settings import Limits

from tests.support.registry import framed, running_registry
from tests.support.transcripts import RIGHT, WRONG


@pytest.fixture
def url():
    with running_registry() as address:
        yield address


def findings(lexical, payloads):
    outcomes = score_records(lexical, [RawRecord(payload, "1") for payload in payloads])
    return [(own.status, [span.text for span in own.spans]) for outcome in outcomes for own in outcome.verdicts]


EXPECTED = [("grounded", []), ("hallucinated", ["$198.50"])]


@pytest.mark.parametrize("kind", ["avro", "protobuf", "json"])
@pytest.mark.parametrize("is_in_header", [False, True])
def test_a_serialized_record_gets_its_verdict(lexical, url, kind, is_in_header):
    registry, payloads = SchemaRegistry(url), []
    for record in (RIGHT, WRONG):
        headers = [] if is_in_header else None
        payloads.append(registry.as_json(framed(url, kind, record, headers), headers, Limits()))
    assert findings(lexical, payloads) == EXPECTED


def test_framed_json_needs_no_registry_in_a_record_or_a_file(lexical, url):
    payloads = [framed(url, "json", record) for record in (RIGHT, WRONG)]
    assert findings(lexical, payloads) == EXPECTED
    # Schema 10's id ends in the byte of a line feed.
    dump = b"".join(payload[:4] + b"\n" + payload[5:] + b"\n" for payload in payloads)
    assert findings(lexical, [row.payload for row in read_rows(io.BytesIO(dump), Limits())]) == EXPECTED


def test_plain_json_passes_untouched(url):
    assert SchemaRegistry(url).as_json(b'{"answer": "a"}', [("traceparent", b"x")], Limits()) == b'{"answer": "a"}'


def test_without_a_registry_the_refusal_names_the_flag(url):
    with pytest.raises(RecordError, match="--schema-registry-url"):
        read_record(framed(url, "avro", RIGHT), "1")


@pytest.mark.parametrize("kind", ["avro", "protobuf"])
def test_a_damaged_record_or_an_unknown_schema_is_the_records_fault(url, kind):
    payload, registry = framed(url, kind, RIGHT), SchemaRegistry(url)
    with pytest.raises(RecordError, match="does not fit its schema"):
        registry.as_json(payload[:20], None, Limits())
    with pytest.raises(RecordError, match="no schema 99"):
        registry.as_json(b"\0\0\0\0\x63" + payload[5:], None, Limits())


@pytest.mark.parametrize("status", [401, 404, 503])
def test_a_registry_that_refuses_or_is_gone_is_not(status):
    with running_registry(status) as url, pytest.raises(RegistryUnavailableError, match=str(status)):
        SchemaRegistry(url).as_json(b"\0\0\0\0\1abc", None, Limits())
    with pytest.raises(RegistryUnavailableError, match="cannot be reached") as caught:
        SchemaRegistry(url.replace("//", "//me:secret@")).as_json(b"\0\0\0\0\1abc", None, Limits())
    assert "secret" not in str(caught.value)


def test_a_bad_url_is_a_settings_error():
    with pytest.raises(SettingsError):
        SchemaRegistry("registry:8081")
