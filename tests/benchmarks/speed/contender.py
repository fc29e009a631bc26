"""One run of one contender, in a process of its own, so that its caches are cold and its memory is its own."""

import json
import re
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from tests.benchmarks.speed.replay import replayed
from tests.benchmarks.speed.workloads import warm_up

# Each is a set of `Pipeline.load` keywords. `untuned` is what accuracy is held against.
OWN = {
    "default": {},
    "replayed": {},
    "no-cascade": {"cascade": False},
    "untuned": {"cascade": False, "precision": "fp32"},
}


def load(name, checkpoints, device):
    from groundstream import Pipeline, Pool

    if name == "lexical":
        return Pipeline.load("lexical")
    if name == "pooled":
        return Pool.load(checkpoints["profile"], device=device)
    if name in OWN:
        return Pipeline.load(checkpoints["profile"], device=device, **OWN[name])
    import torch

    from tests.benchmarks.speed.baselines import Lettuce, Recipe

    if name == "lettucedetect":
        return Lettuce(checkpoints, device)
    return Recipe(checkpoints, device, torch.bfloat16 if name == "recipe" else torch.float32)


def count_operations():
    """A list that gains each linear layer's floating-point operations as it runs."""
    counts = []

    def count(module, inputs, _output):
        if hasattr(module, "out_features"):
            counts.append(2 * inputs[0].numel() * module.out_features)

    def counting(run):
        def counted(graph, *inputs):
            # The reader's last layer skips most tokens, so this is a few percent high.
            counts.append(2 * inputs[0].shape[:2].numel() * graph.weights)
            return run(graph, *inputs)

        return counted

    if torch := sys.modules.get("torch"):
        torch.nn.modules.module.register_module_forward_hook(count)
    if graphs := sys.modules.get("groundstream.readers.graphs"):
        graphs.Graph.__call__ = counting(graphs.Graph.__call__)
    return counts


def peak_megabytes():
    """The peak since the last call, where the system can say."""
    with suppress(OSError):
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
        Path("/proc/self/clear_refs").write_text("5")
        return peak


def measure(scorer, rows, one_by_one, counts):
    stages = scorer.stopwatch.seconds if hasattr(scorer, "stopwatch") else {}
    stages.clear()
    counts.clear()
    peak_megabytes()
    times, results = [], []
    for batch in ([row] for row in rows) if one_by_one else [rows]:
        start = time.perf_counter()
        results += scorer.score(batch)
        times.append(time.perf_counter() - start)
    run = {"seconds": sum(times), "operations": sum(counts), "megabytes": peak_megabytes(), "stages": dict(stages)}
    return run | {"latencies": times if one_by_one else []}, [getattr(own, "score", None) for own in results]


def measure_all(job, scorer):
    """Each workload's measurements, and all the scores."""
    getattr(scorer, "warm_up", lambda: None)()
    scorer.score(warm_up())
    counts = count_operations()
    found = {name: measure(scorer, rows, name in job["one_by_one"], counts) for name, rows in job["rows"].items()}
    return {name: run for name, (run, _) in found.items()}, [scores for _, scores in found.values()]


def main():
    job = json.load(sys.stdin)
    scorer, work = load(job["name"], job["checkpoints"], job["device"]), partial(measure_all, job)
    runs = replayed(scorer, work) if job["name"] == "replayed" else work(scorer)[0]
    if job["name"] == "pooled":
        scorer.close()
        # Its work is done in other processes.
        runs = {name: run | {"megabytes": None, "operations": 0} for name, run in runs.items()}
    print(json.dumps(runs))


if __name__ == "__main__":
    main()
