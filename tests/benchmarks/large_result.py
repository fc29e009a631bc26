"""Score one 8 MB JSON result with the lexical profile: `python -m tests.benchmarks.large_result [OTHER_CHECKOUT]`.

Given another checkout, it prints this one's time and memory as shares of that one's.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

GOODS = "copper kettle oak stool wool blanket desk lamp clay vase linen apron steel whisk cedar box".split()


def record(size=7_900_000):
    rng, items = random.Random(1), []
    while size > 0:
        item = {"id": f"SKU-{100_000 + len(items)}", "name": " ".join(rng.sample(GOODS, 2)).title()}
        item |= {"price": round(rng.uniform(1, 900), 2), "stock": rng.randrange(500)}
        item |= {"updated": f"2026-0{rng.randrange(1, 10)}-{rng.randrange(10, 28)}", "active": bool(len(items) % 2)}
        items.append(item)
        size -= len(json.dumps(item)) + 2
    asked = items[len(items) // 16]
    answer = f"{asked['id']} costs ${asked['price'] + 1:.2f} and has {asked['stock']} in stock."
    return {"query": "Price?", "context": {"items": items}, "answer": answer}


def measure(checkout, file):
    """CPU seconds of the command and its children, start-up included, and the peak MB of the largest."""
    command = [sys.executable, "-m", "groundstream", "score", "--profile", "lexical", file]
    variables = os.environ | {"PYTHONPATH": str(Path(checkout, "worker")), "GROUNDSTREAM_RECORD_TIMEOUT": "600"}
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE) as child:
        status = json.loads(child.stdout.read())["status"]
        usage = os.wait4(child.pid, 0)[2]
    seconds, megabytes = (
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 1024),
    )
    print(f"{checkout}: {status}, {seconds:.1f} s, {megabytes:.0f} MB")
    return seconds, megabytes


if __name__ == "__main__":
    with tempfile.NamedTemporaryFile("w", suffix=".json") as written:
        json.dump(record(), written)
        written.flush()
        ours, *others = (measure(checkout, written.name) for checkout in (Path(__file__).parents[2], *sys.argv[1:2]))
    for theirs in others:
        print(f"time {ours[0] / theirs[0]:.2f}, memory {ours[1] / theirs[1]:.2f}")
