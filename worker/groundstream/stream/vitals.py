"""What a worker has done and whether it is moving, for its log, its probes and Prometheus."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from groundstream.errors import RefusalCode
from groundstream.events import Status
from groundstream.evidence.cache import CacheCounts
from groundstream.stopwatch import Stopwatch

# Every label's values are fixed here, so no transcript can add a series.
_FAMILIES = {
    "verdicts": ("status", get_args(Status), "Verdicts delivered."),
    "dead_letters": ("code", get_args(RefusalCode), "Dead letters delivered."),
    "skipped": ("kind", ("tombstones", "skipped_spans"), "Tombstones, and spans in which no model speaks."),
}


class Vitals:
    def __init__(self, stall_seconds: float) -> None:
        self.counts: Counter[str] = Counter()
        self.cache = CacheCounts()
        self.stopwatch = Stopwatch()
        # Records that wait in this worker's partitions, or None while the broker does not say.
        self.lag: int | None = None
        self.partitions: list[int] = []
        self.is_running = False
        self._stall_seconds = stall_seconds
        self._moved_at = time.monotonic()

    def moved(self) -> None:
        """A commit advanced, or there is nothing to do."""
        self._moved_at = time.monotonic()

    def why_unhealthy(self) -> str | None:
        """A live process proves nothing. Loading models may take any time, so only a running worker can stall."""
        still = time.monotonic() - self._moved_at
        is_stalled = self.is_running and still > self._stall_seconds
        return f"no commit for {still:.0f} seconds, with a lag of {self.lag or 'unknown'}" if is_stalled else None

    def why_not_ready(self) -> str | None:
        if not self.is_running:
            return "starting or stopping"
        return "the broker does not answer" if self.lag is None else self.why_unhealthy()

    def summary(self) -> str:
        names = ("records", *get_args(Status), "dead_letters", "tombstones", "skipped_spans")
        cache = {f"cache_{name}": count for name, count in vars(self.cache).items()}
        return " ".join(f"{name}={count}" for name, count in ({n: self.counts[n] for n in names} | cache).items())

    def collect(self) -> Iterator[Metric]:
        for name, (label, values, meaning) in _FAMILIES.items():
            yield _counter(name, meaning, label, {value: self.counts[value] for value in values})
        yield _counter("stage_seconds", "Time spent in each stage.", "stage", dict(self.stopwatch.seconds))
        yield _counter("cache", "Lookups of tool results, and failures of Redis.", "result", vars(self.cache))
        yield CounterMetricFamily("groundstream_records", "Records read.", self.counts["records"])
        yield CounterMetricFamily("groundstream_late_records", "Records past their deadline.", self.counts["late"])
        yield CounterMetricFamily("groundstream_failed_checks", "Checks that raised.", self.counts["failed_checks"])
        yield CounterMetricFamily("groundstream_batches", "Polls that gave records.", self.counts["batches"])
        yield CounterMetricFamily("groundstream_batch_room", "Records that they had room for.", self.counts["room"])
        yield GaugeMetricFamily("groundstream_partitions", "Partitions held.", len(self.partitions))
        if self.lag is not None:
            yield GaugeMetricFamily("groundstream_lag", "Records that wait in this worker's partitions.", self.lag)


def _counter(name: str, meaning: str, label: str, counts: dict[str, float]) -> Metric:
    family = CounterMetricFamily(f"groundstream_{name}", meaning, labels=[label])
    for value, count in counts.items():
        family.add_metric([value], count)
    return family
