"""Minimal pairs, leaving a family out, and adapting a profile to a few marks."""

import json
import random

import pytest
from groundstream import Pipeline
from groundstream.evidence.cache import ContextCache
from groundstream.evidence.pieces import gather
from groundstream.fitting.calibration import holding_threshold
from groundstream.fitting.datasets import read_examples
from groundstream.fitting.material import Donors, Material
from groundstream.fitting.rewrites import REWRITES
from groundstream.profiles.profile import load_profile
from groundstream.settings import Limits

from tests.support.commands import json_lines, run
from tests.support.transcripts import assistant, chat, exchange, shop_traffic, user

ROOMS = [{"room": "Orion", "seats": 14, "wing": "north"}, {"room": "Vega", "seats": 62, "wing": "garden"}]
BOOKED = chat(
    user("Book a room."),
    *exchange("a", "list_rooms", ROOMS),
    *exchange("b", "book_room", {"ok": True}),
    assistant("Orion has 14 seats in the north wing. I have booked it."),
)


@pytest.mark.parametrize(
    ("kind", "lost", "words"),
    [
        ("fact_removed", ("Orion", "north"), ("Orion", "north", "Orion has 14 seats in the north")),
        ("fact_changed", ("north",), ("north",)),
        ("fact_moved", ('"Orion", "seats": 14, "wing": "north"',), ("Orion", "14", "north")),
        ("call_failed", ('{"ok": true}',), ("have booked",)),
        ("call_dropped", ('{"ok": true}',), ("have booked",)),
    ],
)
def test_a_twin_keeps_the_answer_and_loses_what_it_rested_on(kind, lost, words):
    (example,) = read_examples(json.dumps(BOOKED).encode(), "1", "file", Limits())
    material = Material(example, gather([example.turn], ContextCache())[0], Donors(()))
    twins = [twin for seed in range(8) if (twin := REWRITES[kind](material, random.Random(seed)))]
    assert len(twins) >= 3
    for twin in twins:
        results = [own.text for own in twin.turn.history if own.role == "tool"]
        assert (twin.turn.answer, twin.hallucinated) == (example.turn.answer, True)
        assert twin.turn.answer[twin.spans[0].start : twin.spans[0].end] in words
        assert any(own not in " ".join(results) for own in lost) and len(json.loads(results[0])) == 2


def test_each_family_is_scored_by_a_profile_that_never_saw_it(tmp_path):
    families = {"shop": 30, "desk": 40, "../yard": 50}
    rows = [row | {"agent": f"{name}_eu"} for name, count in families.items() for row in shop_traffic(count, count)]
    (file := tmp_path / "runs.jsonl").write_bytes(json_lines(rows))
    flags = ["--profile", "lexical", "--keep", "words", "--held-out-share", "0", "--left-out", tmp_path / "without"]
    assert run("fit", file, *flags, "--out", tmp_path / "p").returncode == 0
    seen = [
        load_profile(own).manifest.provenance["claims"]["turns"]["runs.jsonl"]
        for own in (tmp_path / "without").iterdir()
    ]
    assert sorted(seen) == [70, 80, 90]
    done = run(
        "evaluate",
        file,
        "--profile",
        "lexical",
        "--left-out",
        tmp_path / "without",
        "--corrupt",
        "digit",
        "--json",
        "--no-branches",
    )
    agents = json.loads(done.stdout)["files"]["runs.jsonl"]["by_agent"]
    assert sorted(agents) == ["../yard_eu", "desk_eu", "shop_eu"]
    assert all(own["errors_located"]["value"] > 0.8 > 0.1 > own["true_flagged"]["value"] for own in agents.values())


def test_marks_quiet_an_agents_habit_and_keep_its_catches(lexical, tmp_path):
    def traffic(seed):
        true = [
            row | {"answer": f"{row['answer']} Zephyr Logistics insures every shipment."}
            for row in shop_traffic(20, seed)
        ]
        return true, [
            row | {"answer": row["answer"].replace("costs $", "costs $9", 1)} for row in shop_traffic(20, seed + 1)
        ]

    def flagged(pipeline, rows):
        return sum(verdict.status == "hallucinated" for verdict in pipeline.score(rows))

    true, wrong = traffic(1)
    marks = [row | {"hallucinated": False} for row in true] + [row | {"hallucinated": True} for row in wrong]
    assert run("fit", "-", "--profile", "lexical", "--out", tmp_path / "p", stdin=json_lines(marks)).returncode == 0
    (true, wrong), mine = traffic(5), Pipeline.load(tmp_path / "p")
    assert flagged(mine, true) <= flagged(lexical, true) / 2 > 4
    assert flagged(mine, wrong) >= 0.9 * flagged(lexical, wrong) > 15


@pytest.mark.parametrize("groups", [40, 100, 400])
def test_a_calibrated_threshold_holds_for_nearly_every_sample(groups):
    """Three turns of a group share one score, and the true rate above a threshold `t` is `1 - t`."""
    rng = random.Random(groups)
    samples = ([own for _ in range(groups) for own in [rng.random()] * 3] for _ in range(200))
    rates = [1 - holding_threshold(sample, 0.05, groups) for sample in samples]
    assert sum(rate > 0.08 for rate in rates) <= 16 and sum(rates) / len(rates) > 0.015
