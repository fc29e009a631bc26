import gzip
import json
import socket
import zlib
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

from tests.support.cluster import FAULTY
from tests.support.commands import json_lines, parsed_lines, run, wait_until
from tests.support.misbehaving import saying
from tests.support.probes import metrics
from tests.support.server import serving
from tests.support.transcripts import RIGHT, STOCK, WRONG, assistant, exchange, shop_traffic, user

BODY = json.dumps(WRONG).encode()


def test_a_record_gets_the_verdict_that_score_gives_however_it_is_sent(server):
    expected = {"verdicts": parsed_lines(run("score", "-", "--profile", "lexical", stdin=BODY).stdout), "rejected": []}
    for content, headers in (
        # What `curl -d` sends.
        (BODY, {"content-type": "application/x-www-form-urlencoded"}),
        (json.dumps([WRONG], indent=2), {"content-type": "application/json"}),
        (gzip.compress(BODY), {"content-encoding": "gzip"}),
        (zlib.compress(BODY), {"content-encoding": "Deflate"}),
        (iter([BODY[:9], BODY[9:]]), {}),
    ):
        assert server.client.post("/v1/score", content=content, headers=headers).json() == expected
    assert expected["verdicts"][0]["status"] == "hallucinated"


@pytest.mark.parametrize("write", [json.dumps, json_lines])
def test_a_bad_record_in_a_list_is_named_by_its_index_as_the_openapi_page_says(server, write):
    reply = server.client.post("/v1/score", content=write([RIGHT, {"hello": 1}, WRONG])).json()
    assert [own["status"] for own in reply["verdicts"]] == ["grounded", "hallucinated"]
    assert [(own["index"], own["code"], "hello" in own["message"]) for own in reply["rejected"]] == [
        (1, "unknown_format", True)
    ]
    described = server.client.get("/openapi.json").json()
    schema = described["paths"]["/v1/score"]["post"]["responses"]["200"]["content"]["application/json"]["schema"]
    jsonschema.validate(reply, schema | {"components": described["components"]})
    assert set(described["paths"]) == {"/v1/score", "/v1/traces", "/healthz", "/metrics"}
    assert "/openapi.json" in server.client.get("/docs").text


def test_a_list_of_messages_is_one_conversation(server):
    messages = [user("Price?"), *exchange("c", "quote", STOCK), assistant(WRONG["answer"])]
    (verdict,) = server.client.post("/v1/score", json=messages).json()["verdicts"]
    assert verdict["spans"][0]["text"] == "$198.50"


@pytest.mark.parametrize(
    ("content", "headers", "status", "code", "named"),
    [
        (b"", {}, 422, "no_assistant_turn", "no record"),
        (b"[]", {}, 422, "no_assistant_turn", "no record"),
        (b"{oops", {}, 400, "invalid_json", "character 2"),
        (b'{"hello": 1}', {}, 422, "unknown_format", "hello"),
        (b'{"a":' * 500 + b"1" + b"}" * 500, {}, 422, "too_deep", "200 levels"),
        (b'{"resourceSpans": [{"scopeSpans": [{"spans": [{"name": "GET"}]}]}]}', {}, 422, "no_assistant_turn", "spans"),
        (json.dumps([RIGHT] * 101), {}, 413, "too_large", "100 records"),
        (gzip.compress(b" " * 5_000_000), {"content-encoding": "gzip"}, 413, "too_large", "100,000 bytes"),
        (gzip.compress(b" " * 5_000_000), {}, 413, "too_large", "100,000 bytes"),
        (gzip.compress(BODY)[:-9], {"content-encoding": "gzip"}, 400, "invalid_encoding", "gzip"),
        (BODY, {"content-encoding": "br"}, 415, "unsupported_encoding", "gzip"),
        (BODY, {"origin": "https://elsewhere.example"}, 403, "forbidden", "--token"),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_each_refusal_names_its_cause(server, content, headers, status, code, named):
    reply = server.client.post("/v1/score", content=content, headers=headers)
    assert (reply.status_code, reply.json()["code"], named in reply.json()["message"]) == (status, code, True)


def test_a_wrong_path_or_method_names_the_routes(server):
    replies = [server.client.get(path) for path in ("/score", "/v1/score")]
    assert [(own.status_code, own.json()["code"]) for own in replies] == [
        (404, "not_found"),
        (405, "method_not_allowed"),
    ]
    assert "POST /v1/score" in replies[0].json()["message"]


@pytest.mark.parametrize(
    "opening",
    [b"Content-Length: 9000000000\r\n\r\n", b"Transfer-Encoding: chunked\r\n\r\nffffff\r\n" + b" " * 100_001],
    ids=["declared", "chunked"],
)
def test_a_body_past_the_limit_is_refused_before_it_ends(server, opening):
    with socket.create_connection(("127.0.0.1", server.port), timeout=120) as connection:
        connection.sendall(b"POST /v1/score HTTP/1.1\r\nHost: localhost\r\n" + opening)
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_32_clients_at_once_each_get_their_own_verdicts(server):
    rows, before = list(shop_traffic(128)), metrics(server.port)
    with ThreadPoolExecutor(32) as clients:
        replies = list(clients.map(lambda row: server.client.post("/v1/score", json=row).json(), rows))
    assert [[own["answer"] for own in reply["verdicts"]] for reply in replies] == [[row["answer"]] for row in rows]
    after, name = metrics(server.port), ("http_requests_total", "/v1/score", "200")
    assert (after[name] - before.get(name, 0), after["queued_records",]) == (128, 0)
    assert server.url.startswith("http://127.0.0.1:")


def test_a_token_a_slow_record_a_full_queue_and_a_shutdown(tmp_path):
    flags = ["--max-queue", 2, "--jobs", 1, "--record-timeout", 5]
    with serving(tmp_path, *flags, program=FAULTY, GROUNDSTREAM_TOKEN="s3cret") as own, ThreadPoolExecutor() as threads:

        def post(body, token="s3cret", path="/v1/score"):
            return own.client.post(path, json=body, headers={"authorization": f"Bearer {token}"} if token else {})

        refused = [post(RIGHT, None), post(RIGHT, "s3cre"), post({}, None, "/v1/traces")]
        assert {(reply.status_code, reply.json()["code"]) for reply in refused} == {(401, "unauthorized")}
        assert own.client.get("/healthz").status_code == 200
        assert own.client.get("/openapi.json").json()["paths"]["/v1/score"]["post"]["security"] == [{"token": []}]
        assert post(saying("CRASH")).json()["code"] == "scoring_failed"
        stuck = threads.submit(post, saying("STUCK"))
        wait_until(lambda: "scoring for ever" in own.log.read_text(), "the slow record")
        full = post([RIGHT, RIGHT])
        assert (full.status_code, full.json()["code"], full.headers["retry-after"]) == (429, "queue_full", "1")
        assert post(RIGHT).json()["verdicts"][0]["status"] == "grounded"
        own.process.terminate()
        assert stuck.result().json()["verdicts"][0]["status"] == "unverifiable"
        assert own.process.wait(120) == 0
        assert "s3cret" not in own.log.read_text()


def test_a_port_in_use_is_one_clear_message(server):
    done = run("serve", "--profile", "lexical", "--http-port", server.port)
    assert (done.returncode, "--http-port" in done.stderr) == (2, True)
