"""Marks, labels and rules, on real Kafka."""

import json
from contextlib import closing

import jsonschema
import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource
from groundstream.fitting.datasets import read_examples
from groundstream.settings import Limits

from tests.monitor.traffic import window
from tests.monitor.watch import fetch
from tests.support.cluster import Cluster
from tests.support.commands import parsed_lines, run, wait_until
from tests.support.places import ROOT
from tests.support.transcripts import RIGHT, WRONG, assistant, chat, exchange, user

pytestmark = pytest.mark.services


@pytest.fixture
def cluster(services, tmp_path):
    with closing(Cluster(services["GROUNDSTREAM_BOOTSTRAP_SERVERS"], tmp_path)) as own:
        yield own.create_topics(partitions=1)


def test_a_mark_ends_an_alert_shows_on_a_second_monitor_and_survives_a_restart(watch):
    first, turns = watch.start(), window("a", 0, 20, bad=7)
    wrong = [own["id"] for own in turns if own["status"] == "hallucinated"]
    watch.send(turns)
    watch.alerts(1)
    first.await_verdict(wrong[0])
    first.await_verdict(turns[0]["id"])
    for headers, status in [
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": first.url.rstrip("/"), "Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ]:
        assert first.mark(wrong[0], "false_alarm", **headers)[0] == status
    refused = [(wrong[0], "missed_error"), (turns[0]["id"], "false_alarm"), (wrong[0], ["x"]), (7, None), ("x", "x")]
    assert [first.mark(*own)[0] for own in refused] == [400, 400, 400, 400, 404]
    assert fetch(first.url + "api/marks", {"Content-Type": "application/json"}, "POST", b"[")[0] == 400
    assert first.get("api/overview")["precision"] == {"agents": [], "checks": []}

    for name, label in [*((own, "false_alarm") for own in wrong[:3]), (wrong[2], None), (wrong[3], "true_catch")]:
        first.await_verdict(name)
        assert first.mark(name, label, Origin=first.url.rstrip("/"))[0] == 200
    assert watch.alerts(2)[1]["state"] == "resolved"
    second = watch.start()
    second.until(lambda: second.counts() == {"a": (20, 5)}, "the marks")
    first.stop()
    assert second.mark(wrong[2], "true_catch")[0] == 200
    second.stop()

    third = watch.start()
    third.until(lambda: not third.get("api/overview")["problem"], "it to be ready")
    marks = [third.get(f"api/verdict?id={own}")["mark"] for own in wrong[:5]]
    assert marks == ["false_alarm", "false_alarm", "true_catch", "true_catch", None]
    overview = third.get("api/overview")
    assert [own["precision"] for rows in overview["precision"].values() for own in rows] == [0.5, 0.5]
    assert (third.counts(), overview["patterns"][0]["count"], len(watch.alerts())) == ({"a": (20, 5)}, 5, 2)

    admin, topic = AdminClient(watch.client), ConfigResource("topic", watch.feedback)
    assert admin.describe_configs([topic])[topic].result()["cleanup.policy"].value == "compact"
    with closing(Consumer(watch.client | {"group.id": "unused"})) as reader:
        reader.assign([TopicPartition(watch.feedback, 0, OFFSET_BEGINNING)])
        record = reader.poll(60)
    jsonschema.validate(json.loads(record.value()), json.loads((ROOT / "schemas/mark.schema.json").read_text()))
    assert record.key().decode() == wrong[0] and b"198.50" not in record.value()


def test_labels_joins_marks_with_their_transcripts_and_counts_the_expired(watch, cluster, tmp_path):
    failed = {"content": [{"type": "text", "text": "no quote"}], "isError": True}
    steps = [*exchange("c0", "quote", failed, ticker="APL"), *exchange("c1", "quote", {"price": 189.5}, ticker="AAPL")]
    long = chat(user("APL, or AAPL?"), *steps, assistant("The price is $198.50."), user("Ok"), assistant("Bye."))
    records = {
        "expired": WRONG,
        "false": WRONG | {"hallucinated": True, "group": "mine"},
        "missed": RIGHT,
        "undone": WRONG,
        "middle": long | {"turns": "all"},
        "earlier-release": WRONG,
    }
    cluster.send([record | {"id": name} for name, record in records.items()])
    # The id is used again, for another answer.
    cluster.send([RIGHT | {"id": "earlier-release"}])
    cluster.start_worker()
    scored = cluster.events(cluster.output, 10)[:9]
    verdicts = {own["transcript_id"]: own for own in scored if own["answer"] not in ("", "Bye.")}
    del verdicts["earlier-release"]["source"]
    watch.send(verdicts.values())
    monitor, out = watch.start(), tmp_path / "labels.jsonl"
    command = ["labels", "--out", out, "--bootstrap-servers", watch.address, "--feedback-topic", watch.feedback]
    for name, own in verdicts.items():
        monitor.await_verdict(own["id"])
        if name == "expired":
            done = run(*command)
            assert (done.returncode, "holds no marks" in done.stderr, out.exists()) == (1, True, False)
        label = {"false": "false_alarm", "missed": "missed_error"}.get(name, "true_catch")
        assert monitor.mark(own["id"], label)[0] == 200
    monitor.mark(verdicts["undone"]["id"], None)
    admin = AdminClient(watch.client)
    for deleted in admin.delete_records([TopicPartition(cluster.input, 0, 1)]).values():
        deleted.result()

    done = run(*command, "--input-topic", cluster.input)
    assert done.returncode == 0 and "1 of 5 marked transcripts has expired" in done.stderr
    examples = [own for line in out.read_bytes().splitlines() for own in read_examples(line, "1", "", Limits())]
    assert [
        (own.turn.transcript.id, own.hallucinated, [own.turn.answer[span.start : span.end] for span in own.spans])
        for own in examples
    ] == [
        ("false", False, []),
        ("missed", True, []),
        ("middle", True, ["$198.50"]),
        ("earlier-release", True, ["$198.50"]),
    ]
    results = [(own.call.name, own.text, own.is_error) for own in examples[2].turn.history if own.role == "tool"]
    assert results == [("quote", "no quote", True), ("quote", '{"price": 189.5}', False)]
    rows = parsed_lines(out.read_text())
    assert rows[0]["group"] == "mine" and rows[1]["group"] == rows[3]["group"] != rows[2]["group"]
    assert run("evaluate", out, "--profile", "lexical", "--json").returncode == 0


def test_the_offered_rule_mutes_its_finding_with_no_restart_and_nothing_else(watch, cluster, tmp_path):
    rules = tmp_path / "rules.toml"
    rules.write_text("")
    worker, monitor = cluster.start_worker("--rules", rules), watch.start()

    def scored(agent="billing", tool="quote", answer="The price is $198.50."):
        count = len(cluster.events(cluster.output))
        turn = chat(user("AAPL?"), *exchange("c1", tool, {"price": 189.5}), assistant(answer))
        cluster.send([turn | {"agent": agent, "tools": [{"name": tool}]}])
        return cluster.events(cluster.output, count + 1)[-1]

    watch.send([flagged := scored()])
    monitor.await_verdict(flagged["id"])
    rules.write_text(monitor.get(f"api/verdict?id={flagged['id']}")["rules"]["like"])
    muted = wait_until(lambda: (own := scored())["suppressed"] and own, "the rule to be read")
    assert (muted["status"], muted["spans"]) == ("grounded", [])
    assert [(own["text"], flagged["id"] in own["reason"]) for own in muted["suppressed"]] == [("$198.50", True)]
    others = [
        scored(agent="sales"),
        scored(tool="invoice"),
        scored(answer="The price is $189.50. The order number is ZX-44719."),
    ]
    assert [(own["status"], own["suppressed"]) for own in others] == [("hallucinated", [])] * 3

    rules.write_text(rules.read_text() + "agnet = 'x'\n")
    wait_until(lambda: scored()["suppressed"] and "unknown key 'agnet'" in worker.log, "the broken file to be named")
    assert scored()["status"] == "grounded"
