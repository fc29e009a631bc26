"""The whole monitor on real Kafka, with a real Alertmanager."""

import json
import re
import signal
import subprocess
import time

import jsonschema
import pytest
from confluent_kafka import Producer

from tests.monitor.traffic import WINDOW, letter, moment, verdict, window
from tests.monitor.watch import fetch
from tests.support.commands import run
from tests.support.places import ROOT

pytestmark = pytest.mark.services

# The group waits this long for a killed member.
SHORT_SESSION = ("--kafka-option", "session_timeout_ms=4000")


def told(alerts):
    return [(own["agent"], own["kind"], own["state"]) for own in alerts]


def active(alertmanager):
    return json.loads(fetch(f"{alertmanager.address}/api/v2/alerts")[1])


def test_a_broken_agent_fires_once_and_resolves_once_in_every_sink(watch, webhook, alertmanager, program):
    webhook.status = 503
    sinks = {"GROUNDSTREAM_WEBHOOK_URL": webhook.url, "GROUNDSTREAM_ALERTMANAGER_URL": alertmanager.address}
    monitor = watch.start(**sinks, PYTHONPROFILEIMPORTTIME="1")
    healthy, broken = window("healthy", 0, 40, bad=2), window("broken", 0, 40, bad=30)
    repeats = [own for own in healthy if own["status"] == "hallucinated"] * 20
    wild = [verdict("lost", time=own) for own in ("9999-01-01T00:00:00Z", "1970-01-01T00:00:00Z", "soon", None)]
    watch.send([*wild, b"\xff not json", b"[]", None, *healthy, *repeats, *broken])

    (firing,) = watch.alerts(1)
    assert told([firing]) == [("broken", "hallucinated", "firing")]
    assert firing["window"] == {"start": moment(0), "end": moment(WINDOW)}
    assert firing["total"] >= 20 and firing["rate"] == firing["count"] / firing["total"] > 0.3
    spans = {own["id"]: own["spans"] for own in broken}
    assert [own["spans"] for own in firing["examples"]] == [spans[own["id"]] for own in firing["examples"]] != []
    (entry,) = monitor.until(lambda: active(alertmanager), "Alertmanager")
    assert (entry["labels"]["agent"], entry["status"]["state"]) == ("broken", "active")

    # The webhook is still down, and the counting goes on.
    watch.send([*window("healthy", 1, 40, bad=1), *window("broken", 1, 40, bad=28), *window("broken", 2, 40)])
    _, resolved = watch.alerts(2)
    assert (resolved["state"], resolved["reason"], resolved["incident"]) == (
        "resolved",
        "recovered",
        firing["incident"],
    )
    assert (resolved["window"]["start"], resolved["total"], resolved["count"]) == (moment(2 * WINDOW), 40, 0)
    monitor.until(lambda: not active(alertmanager), "Alertmanager to resolve it")
    assert webhook.attempts and not webhook.taken
    webhook.status = 200
    monitor.until(lambda: len(webhook.taken) == 2, "the webhook")
    assert [own["alert"] for own in webhook.taken] == [firing, resolved]
    assert '"$198.50", but $.price is 189.5' in webhook.taken[0]["text"]

    monitor.expect_counts({"healthy": (80, 3), "broken": (120, 58), "lost": (4, 0)})
    assert [monitor.metric("skipped_total", reason=own) for own in ("repeat", "unreadable")] == [40, 2]
    subprocess.run([program("promtool"), "check", "metrics"], input=monitor.get("metrics"), text=True, check=True)
    monitor.stop()
    assert watch.alerts() == [firing, resolved]
    for alert in (firing, resolved):
        jsonschema.validate(alert, json.loads((ROOT / "schemas/alert.schema.json").read_text()))
    imported = set(re.findall(r"^import time:.*\| +(\w+)", monitor.log, re.MULTILINE))
    assert "faust" in imported and not {"torch", "transformers"} & imported
    assert "secret-8841" not in monitor.log and "198.50" not in monitor.log


def test_a_killed_monitor_loses_no_alert_and_no_count(watch, webhook):
    webhook.status = 503
    first = watch.start(*SHORT_SESSION, "--webhook-url", webhook.url)
    busy, late = window("busy", 0, 3000, bad=150), window("late", 0, 22, bad=22)
    # Neither half of `late` is enough for an alert.
    watch.send([*window("early", 0, 30, bad=20), *late[:11], *busy[:500]])
    watch.alerts(1)
    first.until(lambda: first.metric("turns_total", agent="late") == 11, "half of a window")
    watch.send(busy[500:2500])
    first.until(lambda: first.metric("turns_total", agent="busy") > 500, "it to be in the middle of its work")
    first.kill()

    watch.send([*late[11:], *busy[2500:], *busy[:200], *window("early", 1, 30)])
    webhook.status = 200
    second = watch.start(*SHORT_SESSION, "--webhook-url", webhook.url)
    second.until(lambda: len(webhook.taken) >= 3, "the alerts")
    second.expect_counts({"early": (60, 20), "late": (22, 22), "busy": (3000, 150)})
    expected = [("early", "firing"), ("early", "resolved"), ("late", "firing")]
    for alerts in (watch.alerts(3), [own["alert"] for own in webhook.taken]):
        assert sorted((own["agent"], own["state"]) for own in alerts) == expected


def test_two_monitors_share_the_agents_and_one_stands_in_while_the_other_is_frozen(watch):
    one, other = watch.start(*SHORT_SESSION), watch.start(*SHORT_SESSION)

    def are_caught_up():
        return all((own.metric("partitions"), own.metric("lag")) == (2, 0) for own in (one, other))

    other.until(are_caught_up, "both to hold partitions")
    bad = {f"agent-{number}": 18 if number % 2 else 1 for number in range(8)}
    # Each agent's turns lie in all four partitions, so neither monitor reads enough of them for an alert.
    watch.send([own for agent, count in bad.items() for own in window(agent, 0, 24, count)])
    # Transaction markers and an aborted transaction leave gaps in the offsets.
    producer = Producer(watch.client | {"transactional.id": watch.group})
    producer.init_transactions(120)
    for agent, end in (("aborted", producer.abort_transaction), ("unsure", producer.commit_transaction)):
        producer.begin_transaction()
        watch.send(window(agent, 0, 24, 24, "unverifiable"), producer=producer)
        end(120)
    watch.send([letter(offset) for offset in range(60)], watch.letters)

    broken = [agent for agent, count in bad.items() if count > 1]
    expected = {(agent, "hallucinated", "firing") for agent in broken}
    expected |= {("unsure", "unverifiable", "firing"), (None, "dead_letters", "firing")}
    assert set(told(watch.alerts(6))) == expected
    truth = {agent: (24, count) for agent, count in bad.items()} | {"unsure": (24, 0)}
    one.expect_counts(truth)
    other.expect_counts(truth)
    assert (counted := one.metric("turns_total")) > 0 < other.metric("turns_total")

    one.process.send_signal(signal.SIGSTOP)
    watch.send([own for agent in broken for own in window(agent, 1, 24)])

    def later():
        return sorted(told(own for own in watch.alerts()[6:] if own["kind"] == "hallucinated"))

    other.until(lambda: len(later()) >= len(broken), "the alerts to resolve")
    # It wakes with old state, which must not replace the other's.
    one.process.send_signal(signal.SIGCONT)
    other.until(are_caught_up, "it to join again")
    assert one.metric("turns_total") == counted
    truth |= dict.fromkeys(broken, (48, 18))
    one.expect_counts(truth)
    assert later() == [(agent, "hallucinated", "resolved") for agent in broken]
    other.until(lambda: fetch(other.url + "readyz")[0] == 200, "it to be ready")


def test_a_backlog_is_no_spike_and_an_alert_ends_when_traffic_stops(watch):
    then = int(1000 * (time.time() - 3600))
    watch.send(window("gone", 0, 30, bad=30), timestamp=then)
    # Half are hallucinated, but no window has enough turns.
    watch.send([own for number in range(20) for own in window("slow", number, 10, bad=5)])
    monitor = watch.start()
    assert [(own["agent"], own["reason"]) for own in watch.alerts(2)] == [("gone", None), ("gone", "quiet")]
    monitor.expect_counts({"slow": (200, 100), "gone": (30, 30)})
    assert len(watch.alerts()) == 2


def test_state_from_a_later_release_stops_the_monitor(watch):
    state = f"{watch.group}-state-changelog"
    watch.create({state: 1})
    watch.send([{"version": 2}], state, key=b"0/window/any")
    done = run(*watch.arguments())
    assert done.returncode == 1 and "from a later release" in done.stderr.splitlines()[-1]


def test_a_missing_topic_is_named(watch):
    done = run(*watch.arguments("--alert-topic", f"{watch.group}.absent"))
    assert done.returncode == 1 and ".absent" in done.stderr and "--create-topics" in done.stderr
