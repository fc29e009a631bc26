"""A pool of jobs, in which each record gets its outcome whatever it or any other does."""

import logging
import math
import os
import threading
from collections.abc import Hashable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any, Self

import joblib

from groundstream.errors import DetectorError, PoolError, RecordError
from groundstream.events import Verdict
from groundstream.evidence.cache import CacheCounts
from groundstream.formats.decoding import encode
from groundstream.jobs import job
from groundstream.jobs.forking import Template
from groundstream.jobs.job import Allowance, Done, Job, NoJob, Work
from groundstream.jobs.mishaps import Crash, Overrun
from groundstream.jobs.models import LoadedModels, ModelProcess, Models
from groundstream.jobs.queueing import SPARE_JOBS, Queue, Slice, Ticket
from groundstream.pipeline import Pipeline
from groundstream.profiles.profile import Profile, load_profile
from groundstream.records import MOST_TRIES, Outcome, RawRecord, give_up, score_records
from groundstream.settings import ScoringSettings
from groundstream.stopwatch import Stopwatch

log = logging.getLogger(__name__)

# The parent, which handles every verdict, cannot keep more busy.
_MOST_DEFAULT_JOBS = 16
# A slice that takes longer is given up, and its records are scored alone, each with the whole deadline.
_SLICE_SECONDS = 3.0
# The passes are faster on fuller batches, so their time counts for less when slices are sized.
_MODEL_TIME_WEIGHT = 0.15
# For work that the deadline is not meant to cut short: a slice's model passes, the sample, a late record's verdict.
_GENEROUS_SECONDS = 30.0
# Under a deadline this long, each job may as well load the tables of units and months when it first needs them.
_COLD_START_SECONDS = 10.0


class Pool:
    """Scores as `pipeline` does, in `jobs` processes and within `record_timeout`. Any thread may use it."""

    def __init__(self, pipeline: Pipeline, models: Models | None = None, *, is_brief: bool = False) -> None:
        """A pool that `is_brief` starts sooner, and its first records are slower."""
        self.settings, self.profile = pipeline.settings, pipeline.profile
        self.stopwatch, self.cache_counts = Stopwatch(), CacheCounts()
        self._pipeline, self._models = pipeline, models or LoadedModels(pipeline._detectors)
        self._timeout = self.settings.record_timeout or math.inf
        self._template: Template | None = None
        if processes := _processes(self.settings):
            if not is_brief or self._timeout < _COLD_START_SECONDS:
                Pipeline.load("lexical").warm_up()
            self._template = Template(partial(job.main, pipeline))
        self.jobs = max(1, processes)
        self._queue = Queue(self.jobs)
        self._threads = ThreadPoolExecutor(self.jobs + SPARE_JOBS, thread_name_prefix="job")
        self._idle: list[Job | NoJob] = []
        self._lock = threading.Lock()
        self._is_closed = False

    @classmethod
    def load(cls, profile: str | Path | Profile = "default", **settings: Any) -> Self:
        """Keywords are the fields of `ScoringSettings`, such as `jobs=4` and `record_timeout=5`."""
        return cls.open(profile, ScoringSettings(**settings))

    @classmethod
    def open(cls, profile: str | Path | Profile, settings: ScoringSettings, *, is_brief: bool = False) -> Self:
        """The models get a process of their own, so the deadline holds for them too."""
        loaded = profile if isinstance(profile, Profile) else load_profile(profile)
        if not (loaded.manifest.backbones and _processes(settings)):
            return cls(Pipeline.open(loaded, settings), is_brief=is_brief)
        # Each job puts its relays in these places.
        places: Any = dict.fromkeys(loaded.manifest.backbones)
        pipeline, models = Pipeline(loaded, places, settings), ModelProcess.of(loaded, settings)
        with ExitStack() as on_failure:
            on_failure.callback(models.close)
            pool = cls(pipeline, models, is_brief=is_brief)
            on_failure.callback(pool.close)
            models.wait_until_loaded()
            on_failure.pop_all()
        return pool

    def score(self, transcripts: Iterable[Mapping[str, Any]]) -> list[Verdict]:
        """As `Pipeline.score`. A transcript that crashes its job raises `RecordError` too."""
        if isinstance(transcripts, Mapping):
            raise TypeError("score() takes a list of transcripts; pass [transcript] for one")
        futures = self.submit([RawRecord(encode(own), str(number)) for number, own in enumerate(transcripts, 1)])
        verdicts: list[Verdict] = []
        try:
            for number, outcome in enumerate(map(Future.result, futures), 1):
                if outcome.error:
                    raise RecordError(outcome.error.code, f"transcript {number}: {outcome.error.message}")
                verdicts += outcome.verdicts
        finally:
            for future in futures:
                future.cancel()
        return verdicts

    def submit(self, records: Sequence[RawRecord], lane: Hashable = None) -> list[Future[Outcome]]:
        """A slow record holds up no other lane. A future raises only for a fault that is not its record's own."""
        tickets = [Ticket(record) for record in records]
        with self._lock:
            if self._is_closed:
                raise PoolError("the pool is closed")
            self._queue.add(lane, tickets)
            self._dispatch()
        return [ticket.future for ticket in tickets]

    def warm_up(self) -> None:
        """Score a sample in a job. Raises `DetectorError` if even that fails, so the fault is no record's."""
        seconds = max(self._timeout, _GENEROUS_SECONDS)
        try:
            self._run(methodcaller("warm_up"), Allowance(seconds, seconds))
        except Crash as crash:
            raise DetectorError(f"scoring crashes on every transcript ({crash})") from None
        except Overrun:
            raise DetectorError(f"a small sample was not scored within {seconds:g} seconds") from None

    def close(self) -> None:
        """Work in progress is abandoned."""
        with self._lock:
            if self._is_closed:
                return
            self._is_closed = True
            waiting, idle, self._idle = self._queue.drain(), self._idle, []
        for ticket in waiting:
            if not ticket.future.cancel():
                ticket.future.set_exception(PoolError("the pool is closed"))
        for own in idle:
            own.close()
        if self._template:
            self._template.close()
        self._models.close()
        self._threads.shutdown(wait=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _dispatch(self) -> None:
        while not self._is_closed and (taken := self._queue.take()):
            self._threads.submit(self._attend, taken)

    def _attend(self, taken: Slice) -> None:
        outcomes: Sequence[Outcome | Exception]
        seconds = None
        try:
            scored, seconds = self._score(taken)
            outcomes = scored
        except Exception as error:
            outcomes = [error] * len(taken.tickets)
        with self._lock:
            self._queue.finish(taken, seconds)
            if not outcomes and self._is_closed:
                outcomes = [PoolError("the pool is closed")] * len(taken.tickets)
            elif not outcomes:
                self._queue.put_back(taken.lane, taken.tickets)
            self._dispatch()
        for ticket, outcome in zip(taken.tickets, outcomes, strict=False):
            if isinstance(outcome, Outcome):
                ticket.future.set_result(outcome)
            elif isinstance(outcome, Exception):
                ticket.future.set_exception(outcome)

    def _score(self, taken: Slice) -> tuple[list[Outcome], float | None]:
        """Each record's outcome and the time that sizes the next slices, or no outcomes where they need another try."""
        tickets = taken.tickets
        allowance = Allowance(self._timeout, self._timeout)
        if len(tickets) > 1:
            allowance = Allowance(min(self._timeout, _SLICE_SECONDS), max(self._timeout, _GENEROUS_SECONDS))
        try:
            done = self._run(partial(score_records, records=[own.record for own in tickets]), allowance, taken)
            return done.result, done.seconds - (1 - _MODEL_TIME_WEIGHT) * done.model_seconds
        except Overrun:
            if len(tickets) == 1:
                return [self._too_late(tickets[0].record)], None
            log.debug("%d records took too long together, and are tried alone", len(tickets))
        except Crash as crash:
            log.warning("a job crashed (%s); its records are tried alone", crash)
            for ticket in tickets:
                ticket.crashes += 1
            if tickets[0].crashes == MOST_TRIES:
                self.warm_up()
                message = f"scoring the record crashed its process {MOST_TRIES} times ({crash})"
                return [Outcome(error=RecordError("scoring_failed", message))], None
        for ticket in tickets:
            ticket.goes_alone = True
        return [], None

    def _too_late(self, record: RawRecord) -> Outcome:
        within = f"within the deadline of {self._timeout:g} seconds"
        log.warning("record %s was not scored %s", record.default_id, within)
        seconds = max(self._timeout, _GENEROUS_SECONDS)
        with suppress(Overrun, Crash):
            work = partial(give_up, record=record, reason=f"the record could not be checked {within}")
            outcome: Outcome = self._run(work, Allowance(seconds, seconds)).result
            return outcome
        return Outcome(error=RecordError("scoring_failed", f"the record could not be read {within}"), is_late=True)

    def _run(self, work: Work, allowance: Allowance, taken: Slice | None = None) -> Done:
        with self._lock:
            # The last one used has the warmest cache.
            own = self._idle.pop() if self._idle else None
        if own is None:
            own = Job(self._template, self._models, self._pipeline._judge) if self._template else NoJob(self._pipeline)
        done = own.run(work, allowance, partial(self._make_way, taken))
        with self._lock:
            self._idle.append(own)
            self.cache_counts.add(done.cache_counts)
            for stage, seconds in done.stage_seconds.items():
                self.stopwatch.seconds[stage] += seconds
        return done

    def _make_way(self, taken: Slice | None) -> None:
        if taken and not taken.is_slow:
            with self._lock:
                taken.is_slow = True
                self._dispatch()


def _processes(settings: ScoringSettings) -> int:
    if not hasattr(os, "fork"):
        return 0
    # joblib heeds a container's share of the cores.
    return min(joblib.cpu_count(), _MOST_DEFAULT_JOBS) if settings.jobs is None else settings.jobs
