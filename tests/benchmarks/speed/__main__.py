"""groundstream beside the tools that it replaces, on the same rows, threads and backbones. Run it with `make bench`."""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import median

import numpy as np
import torch

from tests.benchmarks.speed import shapes
from tests.benchmarks.speed.streaming import through_kafka
from tests.benchmarks.speed.workloads import DATA, WORKLOADS, agent_runs, single_turns

BASELINES = ("recipe", "recipe-fp32", "lettucedetect")
CONTENDERS = (*BASELINES, "untuned", "no-cascade", "default", "pooled", "replayed", "lexical")
SHIPPED = ("default", "lexical")


def options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--device", default="cpu", help="cpu, or cuda for the GPU path")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads(), help="for every contender")
    parser.add_argument("--profile", choices=["default", "lettuce-qwen"], default="default", help="the backbones")
    parser.add_argument("--random-weights", action="store_true", help="build models of the real shapes")
    parser.add_argument("--toolace", type=int, default=24, help="rows")
    parser.add_argument("--agents", type=int, default=12, help="real runs")
    parser.add_argument("--conversation", type=int, default=5, help="turns")
    parser.add_argument("--100kb", type=int, default=1, help="rows")
    parser.add_argument("--latency", type=int, default=200, help="real runs, one at a time, for the shipped profiles")
    parser.add_argument("--stream", type=int, default=200, help="rows through Kafka and Redis; 0 needs neither")
    parser.add_argument("--jobs", type=int, default=1, help="of the worker that reads from Kafka")
    parser.add_argument("--runs", type=int, default=3, help="of each contender")
    parser.add_argument("--patience", type=float, default=90, help="seconds after which a contender is not run again")
    parser.add_argument("--contenders", nargs="+", choices=CONTENDERS, default=CONTENDERS, help="which to run")
    parser.add_argument("--json", type=Path, help="also write every run's measurements here")
    return parser.parse_args()


def matrix_peak(device):
    """The best rate of a large product, in operations a second, over the number formats that groundstream uses."""
    from groundstream.readers.quantized import Int8Linear, is_fast_at_int8

    size = 1024 if device == "cpu" else 8192
    layer, rows = torch.nn.Linear(size, size, bias=False, device=device), torch.randn(size, size, device=device)
    narrow, narrow_rows = layer.weight.bfloat16(), rows.bfloat16()
    products = {"fp32": lambda: layer(rows), "bf16": lambda: torch.nn.functional.linear(narrow_rows, narrow)}
    if is_fast_at_int8(torch.device(device)):
        products["int8"] = lambda quantized=Int8Linear(layer): quantized(rows)  # noqa: B008

    @torch.inference_mode()
    def seconds(product):
        start = time.perf_counter()
        product()[0, 0].item()
        return time.perf_counter() - start

    return {name: 2 * size**3 / min(seconds(product) for _ in range(5)) for name, product in products.items()}


def run_once(name, rows, checkpoints, device):
    # A conversation's turns arrive apart. So do agents' answers, unless a GPU's batches are to be filled.
    one_by_one = ["conversation", "latency", *["agents"] * (device == "cpu")]
    job = json.dumps(
        {"name": name, "rows": rows, "checkpoints": checkpoints, "device": device, "one_by_one": one_by_one}
    )
    command = [sys.executable, "-m", "tests.benchmarks.speed.contender"]
    return json.loads(subprocess.run(command, input=job.encode(), stdout=subprocess.PIPE, check=True).stdout)


def compare(given, rows, checkpoints):
    """Contenders take turns, so that a slow minute of the machine falls on all of them."""
    runs, spent = {workload: defaultdict(list) for workload in rows}, defaultdict(float)
    for number in range(given.runs):
        for name in (name for name in given.contenders if spent[name] < given.patience):
            print(f"run {number + 1} of {name}", file=sys.stderr, flush=True)
            for workload, run in run_once(name, rows, checkpoints, given.device).items():
                runs[workload][name].append(run)
                spent[name] += run.get("spent", run["seconds"])
    return runs


def spread(rates):
    return f"{median(rates):.3g} ({min(rates):.3g} to {max(rates):.3g}, n={len(rates)})"


def percentiles(latencies):
    middle, tail = 1000 * np.percentile(latencies, [50, 99])
    return f"p50 {middle:.0f} ms, p99 {tail:.0f} ms, {tail / middle:.1f}×"


def print_comparison(workload, count, runs, peak):
    seconds = {name: median(run["seconds"] for run in own) for name, own in runs.items()}
    baselines = [name for name in BASELINES if name in runs]
    heads = [f"{workload}, {count} rows", "Rows a second", *(f"× {name}" for name in baselines)]
    heads += ["One row", "Peak MB", "Share of matmul peak", "Milliseconds a row, by stage"]
    print("", " | ".join(heads), " | ".join(["---"] * len(heads)), sep="\n")
    for name, own in runs.items():
        stages = {stage: median(run["stages"][stage] for run in own) for stage in own[0]["stages"]}
        cells = [name, spread([count / run["seconds"] for run in own])]
        cells += [f"{seconds[baseline] / seconds[name]:.1f}" for baseline in baselines]
        latencies = [time for run in own for time in run["latencies"]]
        cells.append(percentiles(latencies) if latencies else "")
        cells.append(f"{max(run['megabytes'] for run in own):.0f}" if own[0]["megabytes"] else "")
        cells.append(f"{own[0]['operations'] / seconds[name] / peak:.0%}" if own[0]["operations"] else "")
        cells.append(", ".join(f"{stage} {1000 * time / count:.1f}" for stage, time in stages.items()))
        print(" | ".join(cells), flush=True)


def measure_latency(given, name, checkpoints):
    rows = agent_runs(given.latency)
    print(f"the latency of {name}", file=sys.stderr, flush=True)
    latencies = run_once(name, {"latency": rows}, checkpoints, given.device)["latency"]["latencies"]
    print(f"\n{name}, {len(rows)} real runs, one at a time: {percentiles(latencies)}", flush=True)
    return latencies


def compare_streaming(given, name, checkpoints):
    # Its rows are so quick that as few would mostly time the first poll and the last commit.
    rows = single_turns(given.stream * (5 if name == "lexical" else 1))
    profile, alone, streamed, latencies = name if name == "lexical" else checkpoints["profile"], [], [], []
    for number in range(given.runs):
        print(f"run {number + 1} of {name} through Kafka and Redis", file=sys.stderr, flush=True)
        alone.append(len(rows) / run_once(name, {"rows": rows}, checkpoints, given.device)["rows"]["seconds"])
        seconds, own = through_kafka(rows, [] if number else rows[: given.stream], profile, given.device, given.jobs)
        streamed.append(len(rows) / seconds)
        latencies += own
    print(
        f"\n{name}, {len(rows)} rows. In process: {spread(alone)} a second; through Kafka and Redis: {spread(streamed)}"
    )
    print(f"That is {median(streamed) / median(alone):.0%}. At half load: {percentiles(latencies)}", flush=True)
    return {"in_process": alone, "through_kafka": streamed, "latencies": latencies}


def hardware(device):
    if device != "cpu":
        return torch.cuda.get_device_name(device)
    with suppress(OSError, TypeError):
        return re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    return platform.machine()


def main():
    given = options()
    os.environ |= {"OMP_NUM_THREADS": str(given.threads), "TRANSFORMERS_VERBOSITY": "error", "TQDM_DISABLE": "1"}
    torch.set_num_threads(given.threads)
    rows = {name: make(count) for name, make in WORKLOADS.items() if (count := getattr(given, name))}
    peaks = matrix_peak(given.device)
    print(f"{hardware(given.device)}, {given.threads} threads, torch {torch.__version__}")
    print("Matrix multiply, GFLOPS:", ", ".join(f"{name} {rate / 1e9:.0f}" for name, rate in peaks.items()))
    if not DATA.is_dir():
        print("There is no ../shared/data, so generated rows stand in for ToolACE and the agent runs.")
    with tempfile.TemporaryDirectory() as folder:
        if set(given.contenders) == {"lexical"}:
            checkpoints = {}
        elif given.random_weights:
            print("The weights are random, so the share of turns that the cascade settles is not the real one.")
            texts = map(json.dumps, single_turns(600))
            checkpoints = shapes.random_checkpoints(Path(folder), given.profile, texts)
        else:
            checkpoints = shapes.real_checkpoints(Path(folder), given.profile)
        runs = compare(given, rows, checkpoints) if rows else {}
        for workload, own in runs.items():
            print_comparison(workload, len(rows[workload]), own, max(peaks.values()))
        shipped = [name for name in SHIPPED if name in given.contenders]
        latency = {name: measure_latency(given, name, checkpoints) for name in shipped if given.latency}
        stream = {name: compare_streaming(given, name, checkpoints) for name in shipped if given.stream}
    if given.json:
        given.json.write_text(
            json.dumps({"peaks": peaks, "runs": runs, "latency": latency, "stream": stream}, indent=1)
        )


main()
