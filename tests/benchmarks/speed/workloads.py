"""The rows that every contender scores. Without the labelled data, generated shop traffic stands in."""

import json
import random

from tests.support.places import ROOT
from tests.support.transcripts import assistant, chat, exchange, shop_traffic, user

DATA = ROOT.parent / "shared/data"


def _rows(name):
    return [json.loads(line) for line in (DATA / name).read_text().splitlines()]


def single_turns(count):
    """ToolACE rows, one from each of `count` held-out groups, so no context repeats and none was fitted on."""
    if not DATA.is_dir():
        return list(shop_traffic(count))
    from groundstream.fitting.examples import draw
    from groundstream.settings import HELD_OUT_SHARE

    groups, chance = {}, random.Random(0)
    for row in _rows("toolace.jsonl"):
        groups.setdefault(row["group"], []).append(row)
    # The cascade's cost depends on how sure the heads are, and they are surer of rows that they were fitted on.
    order = sorted(groups, key=lambda group: (draw(group) >= HELD_OUT_SHARE, chance.random()))
    return [
        chance.choices(groups[group], [row.get("weight", 1) for row in groups[group]])[0] for group in order[:count]
    ]


def agent_runs(count):
    """Answers of real agents with their conversations, from held-out groups."""
    if not DATA.is_dir():
        return conversation(count)
    from groundstream.fitting.examples import draw
    from groundstream.settings import HELD_OUT_SHARE

    rows = {row["group"]: row for row in _rows("agents.jsonl") if draw(row["group"]) < HELD_OUT_SHARE}
    return random.Random(0).sample(list(rows.values()), min(count, len(rows)))


def conversation(count):
    """The text turns of long runs in order, each as a transcript that repeats the history before it."""
    turns = []
    for run in _runs():
        messages = run["messages"]
        first = next((n for n, message in enumerate(messages) if message["role"] == "tool"), len(messages))
        turns += [
            {"messages": messages[: n + 1], "tools": run.get("tools")}
            for n, message in enumerate(messages)
            if n > first and message["role"] == "assistant" and message.get("content")
        ]
        if len(turns) >= count:
            break
    return turns[:count]


def _runs():
    if DATA.is_dir():
        from groundstream.fitting.examples import draw

        return sorted(_rows("agent_runs.jsonl"), key=lambda run: draw(run["group"]))
    messages = []
    for n, row in enumerate(shop_traffic(100)):
        messages += [user("And the next order?"), *exchange(f"c{n}", "get_order", row["context"])]
        messages.append(assistant(row["answer"]))
    return [chat(*messages)]


def large_results(count):
    """Each result is 100 KB of orders, and the answer reports one of them."""
    rows = []
    for seed in range(count):
        orders = list(shop_traffic(450, seed + 1))
        rows.append(
            {"context": [own["context"] for own in orders], "answer": random.Random(seed).choice(orders)["answer"]}
        )
    return rows


def warm_up():
    return list(shop_traffic(2, seed=999))


WORKLOADS = {"toolace": single_turns, "agents": agent_runs, "conversation": conversation, "100kb": large_results}
