"""How fast a monitor with its page open works through a backlog of many agents' verdicts. Needs `make services`.

Each argument is the `worker` folder of another checkout, to compare with in the same run.
"""

import argparse
import os
import random
import re
import tempfile
import time
from contextlib import closing
from pathlib import Path

from groundstream import Pipeline

from tests.monitor.watch import Running, Watch
from tests.support.places import ROOT
from tests.support.transcripts import RIGHT, WRONG

_POLL_SECONDS = 2


def backlog(count, agents):
    chance = random.Random(0)
    right, wrong = (own.to_dict() for own in Pipeline.load("lexical").score([RIGHT, WRONG]))
    for number in range(count):
        names = {"id": f"v-{number}", "agent": f"agent-{chance.randrange(agents)}"}
        yield (wrong if chance.random() < 0.1 else right) | names


def measure(watch, source, count, log):
    """Verdicts a second, and processor time for each, from the first count to the last."""
    topics = ["--verdict-topic", watch.verdicts, "--dead-letter-topic", watch.letters]
    flags = ["--bootstrap-servers", watch.address, *topics, "--alert-topic", watch.alert_topic, "--http-port", 0]
    group = ["--group", f"{watch.group}-{log.stem}"]
    monitor = Running(["monitor", *flags, *group], log, PYTHONPATH=source, GROUNDSTREAM_FEEDBACK_TOPIC=watch.feedback)

    def progress():
        metrics = monitor.get("metrics")
        turns = sum(map(float, re.findall(r"^groundstream_monitor_turns_total\S+ (\S+)", metrics, re.MULTILINE)))
        return turns, time.monotonic(), float(re.search(r"^process_cpu_seconds_total (\S+)", metrics, re.MULTILINE)[1])

    try:
        first = last = monitor.until(lambda: (own := progress())[0] and own, "the first count")
        while last[0] < count:
            time.sleep(_POLL_SECONDS)
            monitor.get("api/overview")
            monitor.get("api/verdicts")
            last = progress()
    finally:
        monitor.kill()
    turns, seconds, processor = (after - before for before, after in zip(first, last, strict=True))
    return turns / seconds, processor / turns


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("others", nargs="*")
    parser.add_argument("--verdicts", type=int, default=40_000)
    parser.add_argument("--agents", type=int, default=10_000)
    given = parser.parse_args()
    services = dict(line.split("=", 1) for line in (ROOT / ".services.env").read_text().split())
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Watch(services["GROUNDSTREAM_BOOTSTRAP_SERVERS"], Path(folder))) as watch,
    ):
        watch.send(backlog(given.verdicts, given.agents))
        own = None
        for number, source in enumerate([os.fspath(ROOT / "worker"), *given.others]):
            rate, cost = measure(watch, source, given.verdicts, Path(folder) / f"{number}.log")
            own = own or (rate, cost)
            print(f"{source}: {rate:,.0f} verdicts/s, {cost * 1000:.2f} ms of processor time each", flush=True)
            if number:
                print(f"  this checkout has {own[0] / rate:.1f} times its rate, at 1/{cost / own[1]:.1f} of its cost")


if __name__ == "__main__":
    main()
