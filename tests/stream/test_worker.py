import base64
import json
import socket

import jsonschema
import pytest

from tests.support.commands import json_lines, parsed_lines, run, wait_until
from tests.support.places import ROOT
from tests.support.registry import framed, running_registry
from tests.support.transcripts import RIGHT, STOCK, WRONG, assistant, chat, exchange, user

pytestmark = pytest.mark.services


def schema(name):
    return json.loads((ROOT / "schemas" / f"{name}.schema.json").read_text())


def test_a_lone_record_gets_its_verdict_key_and_headers(cluster):
    cluster.create_topics().start_worker()
    trace = b"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
    cluster.send([WRONG], key=b"\xffkey", headers={"traceparent": trace}, timestamp=1_798_000_000_123)
    (message,) = cluster.await_messages(cluster.output, 1)
    verdict = json.loads(message.value())
    jsonschema.validate(verdict, schema("verdict"))
    assert (verdict["transcript_id"], verdict["time"]) == (f"{cluster.input}-0-0", "2026-12-23T04:26:40.123Z")
    assert (message.key(), verdict["source"]) == (b"\xffkey", {"topic": cluster.input, "partition": 0, "offset": 0})
    assert dict(message.headers()) == {
        "ce_specversion": b"1.0",
        "ce_id": verdict["id"].encode(),
        "ce_type": b"groundstream.verdict",
        "ce_source": f"/groundstream/{cluster.input}".encode(),
        "content-type": b"application/json",
        "status": b"hallucinated",
        "traceparent": trace,
    }
    wait_until(lambda: cluster.committed() == 1, "the commit")


def test_bad_records_become_dead_letters_and_block_nothing(cluster):
    bad = [
        (b"{not json", "invalid_json"),
        (b"", "invalid_json"),
        (b'{"hello": 1}', "unknown_format"),
        (json.dumps(chat(user("hi"))).encode(), "no_assistant_turn"),
        (b"[" * 500 + b"]" * 500, "too_deep"),
        (b'"' + b"x" * 9_000_000 + b'"', "too_large"),
    ]
    turns = chat(user("Price?"), *exchange("c1", "quote", STOCK), assistant(RIGHT["answer"]), turns="all", id="last")
    cluster.create_topics(partitions=1).send([*(payload for payload, _ in bad), None, turns])
    worker = cluster.start_worker()
    assert [message.key() for message in cluster.await_messages(cluster.output, 2)] == [b"last", b"last"]
    letters = cluster.events(cluster.letters, len(bad))
    for offset, (letter, (payload, code)) in enumerate(zip(letters, bad, strict=True)):
        jsonschema.validate(letter, schema("dead-letter"))
        assert (letter["code"], letter["source"]) == (code, {"topic": cluster.input, "partition": 0, "offset": offset})
        assert base64.b64decode(letter["payload_base64"]) == payload[: 256 * 1024]
        assert letter["truncated"] == (code == "too_large")
    counts = worker.stop()
    assert (counts["records"], counts["dead_letters"], counts["tombstones"], cluster.committed()) == (8, 6, 1, 8)


def test_avro_and_protobuf_are_read_through_a_registry_whose_outage_refuses_nothing(cluster):
    with running_registry() as url, running_registry(503) as away:
        records = [framed(url, kind, WRONG) for kind in ("avro", "protobuf")]
        cluster.create_topics(partitions=1).send([*records, records[0][:9], RIGHT])
        assert cluster.start_worker("--schema-registry-url", away).process.wait(180) == 1
        assert (cluster.committed(), cluster.notes(), cluster.events(cluster.letters)) == (0, [""], [])
        cluster.start_worker("--schema-registry-url", url)
        verdicts, (letter,) = cluster.events(cluster.output, 3), cluster.events(cluster.letters, 1)
    assert [verdict["status"] for verdict in verdicts] == ["hallucinated", "hallucinated", "grounded"]
    assert (letter["code"], base64.b64decode(letter["payload_base64"])) == ("unknown_format", records[0][:9])


def test_every_compression_codec_is_read(cluster):
    cluster.create_topics()
    codecs = ["gzip", "lz4", "snappy", "zstd"]
    for codec in codecs:
        cluster.send([RIGHT | {"id": codec, "padding": "a" * 2000}], {"compression.type": codec})
    cluster.start_worker()
    assert [verdict["transcript_id"] for verdict in cluster.events(cluster.output, 4)] == codecs


def test_output_is_cut_to_fit_a_small_topic_and_keyed_for_a_compacted_one(cluster):
    cluster.create_topics(partitions=1, output_bytes=4000, output_config={"cleanup.policy": "compact"}).send(
        [WRONG | {"metadata": {"note": "m" * 9000}}, b"x" * 9000]
    )
    cluster.start_worker()
    (verdict,), (letter,) = cluster.events(cluster.output, 1), cluster.events(cluster.letters, 1)
    assert (verdict["truncated"], verdict["spans"][0]["text"], letter["truncated"]) == (True, "$198.50", True)
    assert cluster.messages(cluster.letters)[0].key() == f"{cluster.input}-0-1".encode()


def test_produce_and_tail_with_created_topics_and_settings_from_the_environment(cluster):
    worker = cluster.start_worker(GROUNDSTREAM_CREATE_TOPICS="true", GROUNDSTREAM_PARTITIONS="3")
    wait_until(lambda: worker.partitions == 3, "the assignment")
    broker = ["--bootstrap-servers", cluster.address]
    rows = json_lines([RIGHT | {"id": "a"}, WRONG | {"id": "b", "padding": "p" * 3_000_000}])
    assert run("produce", "-", *broker, "--input-topic", cluster.input, stdin=rows).returncode == 0
    followed = run("tail", *broker, "--output-topic", cluster.output, "--count", 2)
    assert {v["transcript_id"]: v["status"] for v in parsed_lines(followed.stdout)} == {
        "a": "grounded",
        "b": "hallucinated",
    }


def test_a_missing_topic_is_one_clear_message(cluster):
    done = run("worker", *cluster.flags(), "--profile", "lexical")
    (message,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert cluster.input in message and "--create-topics" in message
    assert cluster.input not in cluster.topics


@pytest.mark.parametrize("command", [["worker"], ["produce", "-"], ["tail"]])
def test_an_unreachable_broker_is_one_clear_message(command):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        done = run(*command, "--bootstrap-servers", address, "--connect-timeout-seconds", 1)
    (message,) = done.stderr.splitlines()
    assert (done.returncode, f"cannot reach Kafka at {address}" in message) == (1, True)
