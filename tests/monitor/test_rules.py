"""When alerts fire and resolve, and what a crash leaves, on a clock that the test moves."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest
from groundstream.events import RecordSource
from groundstream.monitor import shard as shards
from groundstream.monitor.marks import Marks, make_mark
from groundstream.monitor.messages import alertmanager_entry, slack_message
from groundstream.monitor.readings import read_verdict
from groundstream.monitor.seen import Seen
from groundstream.monitor.settings import MonitorSettings
from groundstream.monitor.shard import Shard
from groundstream.monitor.state import read_record
from groundstream.monitor.tallies import Batch, letter_tally, verdict_tallies
from hypothesis import given
from hypothesis import strategies as st

from tests.monitor.traffic import START, WINDOW, explained, letter, moment, verdict, window

STORED = Path(__file__).with_name("stored")


def tallies(verdicts, arrived=None):
    """Unless told otherwise, each arrives at its own time."""
    made = []
    for own in verdicts:
        reading = read_verdict(json.dumps(own).encode(), keeps_text=True)
        came = START + arrived if arrived is not None else reading.moment(START + 10**6)
        made += verdict_tallies(reading, reading.moment(came) or came, came)
    return made


class Partition:
    """A shard, and the changelog that it is restored from."""

    def __init__(self, saved=(), **settings):
        self.settings = MonitorSettings(**{"window_seconds": WINDOW, "alert_rate": 0.3} | settings)
        self.saved, self.losses, self.batches = dict(saved), Counter(), 0
        self.marks = Marks(self.settings)
        self.restart()

    def restart(self):
        stored = (read_record(f"0/{name}", value) for name, value in self.saved.items() if value)
        self.shard = Shard(self.settings, ["topic"], stored, self.losses, self.marks)

    def mark(self, verdicts, label="false_alarm"):
        place = RecordSource(topic=self.settings.verdict_topic, partition=0, offset=0)
        for own in verdicts:
            reading = read_verdict(json.dumps(own).encode(), keeps_text=True)
            self.marks.change(own["id"], label and make_mark(reading, label, place, START + 10**6, START))

    @property
    def alerts(self):
        return [own.alert for own in self.shard.deliveries.values()]

    def batch(self, own, clock):
        self.batches += 1
        return Batch(id=str(self.batches), tallies=own, reached={"in/0": START + clock}, sources={"in": 1})

    def apply(self, batch, kept=None):
        self.shard.apply(Batch.decode(batch.encode()), batch.reached["in/0"])
        self.saved.update(self.shard.take_changes()[:kept])

    def feed(self, own, clock):
        self.apply(self.batch(own, clock))
        return self.told

    def live(self, *counts, total=40, first=0):
        for number, bad in enumerate(counts, first):
            self.feed(tallies(window("a", number, total, bad)), WINDOW * (number + 1))
        return self.feed([], WINDOW * (first + len(counts)) + 5)

    @property
    def told(self):
        return [own.alert.reason or own.alert.state for own in self.shard.deliveries.values()]

    @property
    def counts(self):
        own = (own for own in self.shard.windows.values() if not own.subject.is_pipeline)
        return {(w.subject.agent, w.start - START): (w.total, w.count("hallucinated")) for w in own}


@pytest.mark.parametrize(("total", "bad", "told"), [(19, 19, []), (20, 6, []), (20, 7, ["firing"])])
def test_an_open_window_fires_with_enough_turns_over_the_rate(total, bad, told):
    assert (
        Partition().feed(tallies((verdict("a", "hallucinated" if n < bad else "grounded") for n in range(total)), 1), 2)
        == told
    )


@pytest.mark.parametrize("seed", range(5))
def test_an_agent_that_hovers_at_the_threshold_does_not_flap(seed):
    chance = random.Random(seed)
    counts = [sum(chance.random() < 0.3 for _ in range(20)) for _ in range(40)]
    assert min(counts) < 6 < max(counts)
    assert Partition().live(*counts, total=20) == ["firing"]


def test_a_relapse_after_recovery_is_a_new_incident():
    partition = Partition()
    assert partition.live(30, 30, 0, 0, 30, 1, 0) == ["firing", "recovered", "firing", "recovered"]
    alerts = [own.alert for own in partition.shard.deliveries.values()]
    assert alerts[0].incident == alerts[1].incident != alerts[2].incident
    assert len({alert.id for alert in alerts}) == 4


def test_a_backlog_tells_the_same_story_as_live_traffic():
    counts, partition = (0, 30, 30, 0, 0, 30, 1, 0), Partition()
    partition.feed(tallies(own for n, bad in enumerate(counts) for own in window("a", n, 40, bad)), 8 * WINDOW + 5)
    assert partition.told == Partition().live(*counts) == ["firing", "recovered"] * 2


def test_an_alert_ends_three_windows_after_its_traffic():
    partition = Partition()
    partition.live(40)
    assert partition.feed([], 4 * WINDOW - 1) == ["firing"]
    assert partition.feed([], 4 * WINDOW + 1) == ["firing", "quiet"]


def test_reading_the_bad_partition_first_is_no_alert():
    turns, partition = window("a", 0, 200, bad=20), Partition()
    assert partition.feed(tallies(own for own in turns if own["status"] != "grounded"), 0) == []
    assert partition.feed(tallies(own for own in turns if own["status"] == "grounded"), WINDOW) == []


def test_a_burst_that_passed_while_the_monitor_was_down_still_fires():
    turns = [verdict("a", "hallucinated" if number < 20 else "grounded", number / 10) for number in range(200)]
    assert Partition().feed(tallies(turns), WINDOW) == ["firing"]


@pytest.mark.parametrize("wild", ["9999-12-31T23:59:59Z", "0001-01-01T00:00:00+14:00", moment(3000), moment(-9e7), 7])
def test_a_wild_time_closes_no_window_and_holds_none_open(wild):
    partition = Partition()
    partition.live(30)
    assert partition.feed(tallies([verdict("a", time=wild), verdict("b", time=wild)], 40), 41) == ["firing"]
    assert partition.live(30, 0, first=1) == ["firing", "recovered"]


def test_tenants_are_counted_apart():
    turns = [own | {"tenant": tenant} for tenant in "xy" for own in window("a", 0, 15, bad=15)]
    assert Partition().feed(tallies(turns), WINDOW) == []


@pytest.mark.parametrize(("letters", "verdicts", "told"), [(19, 0, []), (20, 300, []), (20, 100, ["firing"])])
def test_dead_letters_are_weighed_against_verdicts(letters, verdicts, told):
    dead = [letter_tally(json.dumps(letter(offset)).encode(), "", START + 2) for offset in range(letters)]
    assert Partition().feed([*dead, *dead, *tallies(window("a", 0, verdicts), 1)], 3) == told


@given(st.lists(st.tuples(st.sampled_from([0, 1, 20]), st.none() | st.integers(0, 7)), min_size=1, max_size=6))
def test_a_crash_after_any_saved_change_alters_no_count_and_no_alert(steps):
    whole, cut = Partition(), Partition()
    for number, (bad, kept) in enumerate(steps):
        own = tallies(window("a", number, 24, bad))
        for batch in (whole.batch(own[:20], WINDOW * number + 12), whole.batch(own[20:], WINDOW * (number + 1))):
            whole.apply(batch)
            if kept is not None:
                cut.apply(batch, kept)
                cut.restart()
            cut.apply(batch)
    assert cut.counts == whole.counts
    assert [own.alert.id for own in cut.shard.deliveries.values()] == [
        own.alert.id for own in whole.shard.deliveries.values()
    ]


def wrong(turns):
    return [own for own in turns if own["status"] == "hallucinated"]


def test_false_alarms_end_an_alert_and_undoing_them_brings_it_back():
    partition, turns = Partition(), window("a", 0, 20, bad=8)
    assert partition.feed(tallies(turns), WINDOW) == ["firing"]
    partition.mark(wrong(turns), "true_catch")
    partition.mark(wrong(turns)[:1])
    assert (partition.feed([], WINDOW + 1), partition.counts) == (["firing"], {("a", 0): (20, 7)})
    partition.mark(wrong(turns)[:2])
    assert partition.feed([], WINDOW + 2) == ["firing", "recovered"]
    partition.restart()
    partition.mark(wrong(turns)[:1], None)
    assert partition.feed([], WINDOW + 3) == ["firing", "recovered", "firing"]
    assert len({own.id for own in partition.alerts}) == 3
    assert wrong(turns)[1]["id"] not in [own.id for own in partition.alerts[2].examples]


def test_an_alert_outlives_marks_on_one_window_while_another_is_over_the_rate():
    partition, first = Partition(), window("a", 0, 20, bad=10)
    partition.feed(tallies(first + window("a", 1, 20, bad=10)), 2 * WINDOW)
    partition.mark(wrong(first))
    assert partition.feed([], 2 * WINDOW + 1) == ["firing"]
    assert partition.feed([], 6 * WINDOW) == ["firing", "quiet"]


def test_a_new_group_does_not_alert_on_what_was_marked_before_it_started():
    partition, turns = Partition(), window("a", 0, 40, bad=30)
    partition.mark(wrong(turns)[5:])
    assert (partition.feed(tallies(turns), WINDOW), partition.counts) == ([], {("a", 0): (40, 5)})


def test_an_alert_names_its_top_pattern_and_links_to_it():
    partition = Partition(page_url="https://watch.example/page")
    partition.feed(tallies([*window("a", 0, 10, bad=4), *(explained("a", 3 + at) for at in range(10))]), WINDOW)
    (alert,) = partition.alerts
    said = f"it misreports $.refund.amount of get_order, 10 times since {moment(3)}"
    assert alert.pattern.check == "values" and said in slack_message(alert)["text"]
    assert alert.url.startswith("https://watch.example/page/?") and "pattern=" in alert.url
    assert f"<{alert.url.replace('&', '&amp;')}|" in slack_message(alert)["text"]
    assert alertmanager_entry(alert, START)["generatorURL"] == alert.url


def test_many_agents_in_trouble_each_fire_and_resolve_once():
    partition = Partition()
    for number in range(60):
        partition.feed(tallies(window(f"agent-{number}", 0, 20, bad=20)), WINDOW - 1 + number / 100)
    assert partition.feed([], WINDOW + 3) == ["firing"] * 60
    assert partition.feed([], 5 * WINDOW)[60:] == ["quiet"] * 60
    assert sum(name.startswith("past/") for name, value in partition.saved.items() if value) == 50


def test_memory_is_bounded_and_a_firing_window_is_kept(monkeypatch):
    monkeypatch.setattr(shards, "KEPT_WINDOWS", 10)
    partition = Partition()
    partition.live(30)
    partition.feed(tallies((verdict(f"agent-{number}") for number in range(50)), 40), 41)
    assert len(partition.shard.windows) == 10 and partition.counts["a", 0] == (40, 30)
    assert partition.losses["windows"] > 0


def test_the_latest_ids_are_remembered_through_a_restart():
    seen, ids = Seen([], most=300), [f"{number:016x}" for number in range(1000)]
    assert all(map(seen.add, ids))
    again = Seen(filter(None, seen.take_changes().values()), most=300)
    assert not any(map(again.add, ids[-300:])) and again.add(ids[0])


@pytest.mark.parametrize("file", sorted(STORED.glob("*.json")), ids=lambda file: file.stem)
def test_state_of_every_released_format_opens_whole(file):
    """Never rewrite these files. A new format gets a new one."""
    stored = json.loads(file.read_text())
    partition = Partition({name: json.dumps(value).encode() for name, value in stored["table"].items()})
    assert (partition.counts, partition.told) == ({("a", 0): (40, 30)}, ["firing"])
    (held,) = (own for own in partition.shard.windows.values() if own.subject.agent)
    assert (held.fields, held.types) == ({"$.price": 30}, {"tool_output_contradiction": 30})
    assert [(own.pattern.field, own.count) for own in held.sightings] == [("$.price", 30)]
    partition.apply(Batch.decode(json.dumps(stored["batch"]).encode()))
    partition.feed(tallies([verdict("a", id="stored-0")]), WINDOW + 1)
    assert partition.counts == {("a", 0): (41, 31)}
    assert partition.live(0, first=1) == ["firing", "recovered"]
    fired, resolved = (own.alert for own in partition.shard.deliveries.values())
    assert fired.incident == resolved.incident and fired.examples[0].spans[0].evidence.value == 189.5
