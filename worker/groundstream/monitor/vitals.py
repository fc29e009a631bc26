"""What a monitor has counted and whether it is moving, for its probes and Prometheus."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from groundstream.events import AlertKind, Status
from groundstream.monitor.driver import Survey
from groundstream.monitor.shard import Shard
from groundstream.monitor.tallies import Batch, Subject, Tally

LABELLED_AGENTS = 100
_OTHERS = ("(other)", "(other)")
_PREFIX = "groundstream_monitor_"


class MonitorVitals:
    def __init__(self, sinks: Sequence[str], stall_seconds: float) -> None:
        self.counts: Counter[str] = Counter()
        self.losses: Counter[str] = Counter()
        self.delivered: Counter[str] = Counter()
        self.failures: Counter[str] = Counter()
        # Verdicts and dead letters that wait in this monitor's partitions, or None while the broker does not say.
        self.lag: int | None = None
        self._sinks, self._stall_seconds = sinks, stall_seconds
        self._shards: Mapping[int, Shard] | None = None
        self._turns: dict[tuple[str, str], Counter[str]] = {}
        self._types: Counter[str] = Counter()
        self._done: dict[Any, int] = {}
        self._moved_at: float | None = None

    def hold(self, shards: Mapping[int, Shard] | None) -> None:
        """None while the partitions change hands."""
        self._shards = shards
        if shards is not None:
            self._moved_at = time.monotonic()

    def add(self, batch: Batch, counted: Sequence[Tally]) -> None:
        turns = [tally for tally in counted if not tally.subject.is_pipeline]
        self.counts["repeat"] += sum(not tally.subject.is_pipeline for tally in batch.tallies) - len(turns)
        self.counts["dead_letters"] += sum(tally.kind == "dead_letters" for tally in counted)
        for tally in turns:
            self._turns.setdefault(self._labels(tally.subject), Counter())[tally.kind or "grounded"] += 1
            self._types.update(tally.types)

    def measure(self, survey: Survey | None, done: Mapping[Any, int], tally_topic: str) -> None:
        if survey is None:
            self.lag = None
            return
        starts = {own: done.get(own, 0 if place.fetched else place.position) for own, place in survey.places.items()}
        waiting = {own: max(0, place.end - starts[own]) for own, place in survey.places.items()}
        self.lag = sum(count for own, count in waiting.items() if own.topic != tally_topic)
        if all(count == 0 or starts[own] != self._done.get(own) for own, count in waiting.items()):
            self._moved_at = time.monotonic()
        self._done = starts

    def why_unhealthy(self) -> str | None:
        """Restoring the table may take any time, so only a monitor that has started can stall."""
        still = 0 if self._moved_at is None else time.monotonic() - self._moved_at
        return f"the counting has stood still for {still:.0f} seconds" if still > self._stall_seconds else None

    def why_not_ready(self) -> str | None:
        if self._shards is None:
            return "joining the group, or restoring state"
        return "the broker does not answer" if self.lag is None else self.why_unhealthy()

    def _labels(self, subject: Subject) -> tuple[str, str]:
        """The first agents to be seen keep their names, so no transcript can add series without end."""
        labels = (subject.tenant or "", subject.agent or "")
        return labels if labels in self._turns or len(self._turns) < LABELLED_AGENTS else _OTHERS

    def collect(self) -> Iterator[Metric]:
        shards = list((self._shards or {}).values())
        turns = (((*who, own), counts[own]) for who, counts in self._turns.items() for own in get_args(Status))
        firing = Counter(kind for shard in shards for _, kind in shard.incidents)
        waiting = Counter(own.sink for shard in shards for own in shard.deliveries.values())
        count, gauge = CounterMetricFamily, GaugeMetricFamily
        yield _family(count, "turns", "Verdicts counted.", ("tenant", "agent", "status"), turns)
        yield _by(count, "findings", "Turns with each type of span or call finding.", "type", self._types, self._types)
        yield _by(count, "skipped", "Records not counted.", "reason", ("repeat", "unreadable"), self.counts)
        yield count(_PREFIX + "dead_letters", "Dead letters counted.", self.counts["dead_letters"])
        yield count(_PREFIX + "untimed", "Verdicts with no believable time.", self.counts["untimed"])
        yield count(_PREFIX + "evicted_windows", "Windows dropped for want of room.", self.losses["windows"])
        yield _by(count, "alerts_delivered", "Alerts that a sink took.", "sink", self._sinks, self.delivered)
        yield _by(count, "alerts_dropped", "Alerts that a sink will never get.", "sink", self._sinks, self.losses)
        yield _by(count, "sink_failures", "Failed attempts.", "sink", self._sinks, self.failures)
        yield _by(gauge, "alerts_waiting", "Alerts that a sink has yet to take.", "sink", self._sinks, waiting)
        yield _by(gauge, "alerts_firing", "Alerts that are firing.", "kind", get_args(AlertKind), firing)
        yield gauge(_PREFIX + "windows", "Windows held.", sum(len(shard.windows) for shard in shards))
        yield gauge(_PREFIX + "partitions", "Partitions held.", len(shards))
        if self.lag is not None:
            yield gauge(_PREFIX + "lag", "Records that wait in this monitor's partitions.", self.lag)
        if clocks := [shard.clock for shard in shards if shard.clock]:
            yield gauge(_PREFIX + "delay_seconds", "How far the counting trails the topics.", time.time() - min(clocks))


def _by(sort: Any, name: str, meaning: str, label: str, values: Iterable[str], counts: Mapping[Any, int]) -> Metric:
    return _family(sort, name, meaning, (label,), (((value,), counts[value]) for value in values))


def _family(
    sort: Any, name: str, meaning: str, labels: Sequence[str], samples: Iterable[tuple[Sequence[str], int]]
) -> Metric:
    family: Metric = sort(_PREFIX + name, meaning, labels=labels)
    for values, count in samples:
        family.add_metric(values, count)  # type: ignore[attr-defined]
    return family
