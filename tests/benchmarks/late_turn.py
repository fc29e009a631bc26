"""What turn 40 of a conversation costs against turn 2, with the cache warm: `python -m tests.benchmarks.late_turn`.

Each turn arrives as a record that repeats the history before it. A turn is a question, a call, its result and the
answer. Both turns that are timed are the same exchange, of two conversations, so only the history differs.
"""

import argparse
import json
import random
import time

from groundstream import Pipeline

from tests.support.places import ROOT
from tests.support.transcripts import assistant, chat, exchange, shop_traffic, user

RUNS = ROOT.parent / "shared/data/agent_runs.jsonl"
EARLY, LATE = 2, 40


def real_exchanges():
    """The system message and tools of some real runs, and each of their exchanges that has one call."""
    runs = [json.loads(line) for line in RUNS.read_bytes().splitlines()]
    runs = [run for run in runs if run["tools"] == runs[0]["tools"]]
    windows = (run["messages"][at : at + 4] for run in runs for at in range(len(run["messages"])))
    shape = ["user", "assistant", "tool", "assistant"]
    found = [own for own in windows if [message["role"] for message in own] == shape and not own[-1].get("tool_calls")]
    return [own for own in runs[0]["messages"][:1] if own["role"] == "system"], runs[0]["tools"], found


def shop_exchanges():
    rows = enumerate(shop_traffic(200))
    found = [
        [user("And the next?"), *exchange(f"c{n}", "get", row["context"]), assistant(row["answer"])] for n, row in rows
    ]
    return [], None, found


def conversation(opening, tools, exchanges, tenant):
    """A record for each turn."""
    messages = list(opening)
    for own in exchanges:
        messages += own
        yield chat(*messages, tools=tools, tenant=tenant)


def last_turn_seconds(pipeline, records):
    *earlier, last = records
    for record in earlier:
        pipeline.score([record])
    began = time.process_time()
    pipeline.score([last])
    return time.process_time() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="lexical")
    parser.add_argument("--conversations", type=int, default=30)
    given = parser.parse_args()
    opening, tools, exchanges = real_exchanges() if RUNS.exists() else shop_exchanges()
    pipeline, chance, spent = Pipeline.load(given.profile), random.Random(0), {EARLY: 0.0, LATE: 0.0}
    pipeline.warm_up()
    for number in range(given.conversations):
        *history, last = chance.sample(exchanges, LATE)
        # The second to be scored finds its words known, so each goes first in turn.
        for turn in (EARLY, LATE) if number % 2 else (LATE, EARLY):
            records = conversation(opening, tools, [*history[: turn - 1], last], f"{number}-{turn}")
            spent[turn] += last_turn_seconds(pipeline, records)
    each = ", ".join(f"turn {turn} {1000 * seconds / given.conversations:.1f} ms" for turn, seconds in spent.items())
    print(f"{given.profile}, {len(exchanges)} {'real' if RUNS.exists() else 'generated'} exchanges: {each}")
    print(f"turn {LATE} costs {spent[LATE] / spent[EARLY]:.2f} times turn {EARLY}")


if __name__ == "__main__":
    main()
