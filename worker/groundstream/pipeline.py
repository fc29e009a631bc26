"""Transcripts in, verdicts out. Synchronous, and free of Kafka."""

import logging
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from groundstream.calls.review import review_calls
from groundstream.errors import DetectorError, RecordError
from groundstream.events import Signal, Verdict
from groundstream.evidence.cache import ContextCache
from groundstream.evidence.pieces import Exhibit, gap_in_evidence, gather, is_placeholder
from groundstream.formats import read_record, read_value
from groundstream.formats.decoding import encode
from groundstream.judge.appeal import Judge, after_appeal, consult
from groundstream.profiles.profile import Profile, load_profile
from groundstream.readers import load_detector
from groundstream.readers.base import LEXICAL, Detector, Floats, Reading
from groundstream.readers.hints import Observed, has_suspect_claim, plain_reading
from groundstream.readers.observation import observe
from groundstream.review import review
from groundstream.scoring.cascade import fuse_in_cascade, is_settled
from groundstream.scoring.opinions import Opinion, fuse, lexical_opinion, model_opinion
from groundstream.scoring.spans import find_spans
from groundstream.scoring.verdicts import Assessment, Ruling, write_verdict
from groundstream.scoring.verifiability import why_unverifiable
from groundstream.settings import JudgeSettings, ScoringSettings
from groundstream.stopwatch import Stopwatch
from groundstream.transcripts import Transcript, Turn

log = logging.getLogger(__name__)

# Features of this many turns, or of this much answer text, are in memory at once.
_CHUNK_TURNS = 256
_CHUNK_CHARS = 100_000
_NOTHING_SUSPECT = "cascade: the evidence holds every word that is stated, and no check disputes one"
_SETTLED = "cascade: the cheaper signals settle the verdict"
# Its unit and its month load the tables that are read on first use.
_CANARY = {
    "query": "Is the shop open?",
    "context": {"open": True, "closes": "2025-03-03T18:00", "distance_meters": 1200},
    "answer": "It is 1.2 km away, and open until 6 PM on March 3.",
}


class Pipeline:
    def __init__(self, profile: Profile, detectors: Mapping[str, Detector], settings: ScoringSettings) -> None:
        self.settings = settings
        self.profile = _with_settings(profile, settings)
        self.cache = ContextCache(settings.redis_url, settings.cache_ttl_seconds)
        self.stopwatch = Stopwatch()
        self._detectors = detectors
        self._judge: Judge | None = None
        if settings.judge.url:
            from groundstream.judge.client import JudgeClient

            self._judge = JudgeClient(settings.judge)

    @classmethod
    def load(cls, profile: str | Path | Profile = "default", **settings: Any) -> "Pipeline":
        """Open a profile and its models. Keywords are the fields of `ScoringSettings`, such as `device="cpu"`."""
        return cls.open(profile, ScoringSettings(**settings))

    @classmethod
    def open(cls, profile: str | Path | Profile, settings: ScoringSettings) -> "Pipeline":
        loaded = profile if isinstance(profile, Profile) else load_profile(profile)
        if loaded.manifest.backbones:
            log.info("loading %s", " and ".join(backbone.name for backbone in loaded.manifest.backbones.values()))
        backbones = loaded.manifest.backbones.items()
        return cls(
            loaded, {name: load_detector(own, settings, loaded.tuning(name)) for name, own in backbones}, settings
        )

    @property
    def cascades(self) -> bool:
        """Whether some turns skip a model pass. A plain mean needs every branch."""
        return self.settings.cascade and self.settings.fusion == "calibrated" and _has_cascade(self.profile)

    def without_cascade(self) -> "Pipeline":
        """The same models, run on every turn. It has no Redis and no judge."""
        settings = replace(self.settings, cascade=False, redis_url=None, judge=JudgeSettings())
        return Pipeline(self.profile, self._detectors, settings)

    def score(self, transcripts: Iterable[Mapping[str, Any]]) -> list[Verdict]:
        """One verdict for each checked turn, in input order. An unreadable transcript raises `RecordError`."""
        if isinstance(transcripts, Mapping):
            raise TypeError("score() takes a list of transcripts; pass [transcript] for one")
        read: list[Transcript] = []
        for number, record in enumerate(transcripts, 1):
            try:
                read += read_record(encode(record), str(number), limits=self.settings.limits)
            except RecordError as error:
                raise RecordError(error.code, f"transcript {number}: {error.message}") from None
        return self.score_turns([turn for transcript in read for turn in transcript.turns()])

    def score_turns(self, turns: Iterable[Turn]) -> list[Verdict]:
        return [self.verdict(assessment) for assessment in self.assess(turns, _CHUNK_TURNS)]

    def warm_up(self) -> None:
        """Score a small transcript. Raises `DetectorError` if even that fails, so the fault is no record's."""
        (verdict,) = self.without_cascade().score_turns(read_value(_CANARY, "warm-up")[0].turns())
        if verdict.failure:
            raise DetectorError(f"a detector fails on every transcript ({verdict.failure})")

    def assess(self, turns: Iterable[Turn], at_once: int = 32) -> Iterator[Assessment]:
        """Few turns `at_once` show progress sooner, and many fill a GPU's batches."""
        pending = iter(turns)
        while batch := list(islice(pending, at_once)):
            with self.stopwatch("context"):
                gathered = gather(batch, self.cache)
            for exhibits in _chunks(gathered):
                with self.stopwatch(LEXICAL):
                    assessments = [self._check(exhibit) for exhibit in exhibits]
                for branch in sorted(self._detectors, key=lambda name: name in self.profile.manifest.bands):
                    with self.stopwatch(branch):
                        self._run(branch, assessments)
                if self._judge:
                    with self.stopwatch("judge"):
                        consult(
                            self._judge, self.settings.judge, [(own, self.rule_on_text(own)) for own in assessments]
                        )
                yield from assessments

    def verdict(self, assessment: Assessment) -> Verdict:
        with self.stopwatch("verdict"):
            return write_verdict(assessment, self.rule(assessment), self.profile, self.settings.risk_weights)

    def complete_verdict(self, assessment: Assessment) -> Verdict:
        """For measuring, where a failed detector would skew the figures: raises `DetectorError` on one."""
        verdict = self.verdict(assessment)
        if verdict.failure:
            raise DetectorError(f"transcript {verdict.transcript_id} could not be scored ({verdict.failure})")
        return verdict

    def _check(self, exhibit: Exhibit) -> Assessment:
        assessment, manifest = Assessment(exhibit), self.profile.manifest
        try:
            assessment.calls = review_calls(exhibit, manifest.entropy_threshold, manifest.varentropy_threshold)
        except Exception as error:
            assessment.signals["calls"] = _failed("calls", error)
        if not exhibit.answer.words:
            assessment.signals[LEXICAL] = Signal(state="skipped", reason="the turn has no words")
            return assessment
        try:
            checked = review(exhibit)
            seen = observe(exhibit, checked)
            _record(assessment, LEXICAL, lexical_opinion(self.profile, seen))
            assessment.review, assessment.seen = checked, seen
        except Exception as error:
            assessment.signals[LEXICAL] = _failed(LEXICAL, error)
        return assessment

    def _run(self, branch: str, assessments: list[Assessment]) -> None:
        due = []
        for assessment in assessments:
            if assessment.seen is None:
                reason = "the lexical checks failed" if assessment.exhibit.answer.words else "the turn has no words"
                assessment.signals[branch] = Signal(state="skipped", reason=reason)
            elif gap_in_evidence(assessment.exhibit):
                assessment.signals[branch] = Signal(state="skipped", reason="no tool result or source to read")
            elif self.cascades and branch in self.profile.tunings and not has_suspect_claim(assessment.seen):
                plain = plain_reading(assessment.seen)
                assessment.opinions[branch] = model_opinion(self.profile, branch, assessment.seen, plain)
                assessment.signals[branch] = Signal(state="skipped", reason=_NOTHING_SUSPECT)
            elif self.cascades and is_settled(self.profile, branch, assessment.seen, assessment.opinions):
                assessment.signals[branch] = Signal(state="skipped", reason=_SETTLED)
            else:
                due.append((assessment, assessment.seen))
        readings = self._read(branch, [Observed.of(own.exhibit, seen, self.cascades) for own, seen in due])
        for (assessment, seen), reading in zip(due, readings, strict=True):
            if isinstance(reading, Signal):
                assessment.signals[branch] = reading
            else:
                _record(assessment, branch, model_opinion(self.profile, branch, seen, reading))
                # Rounded down, so that 1 means all of it.
                assessment.coverage = max(assessment.coverage, math.floor(reading.coverage * 1e4) / 1e4)

    def _read(self, branch: str, exhibits: list[Exhibit]) -> Sequence[Reading | Signal]:
        """Halve a batch that fails, until the turns that cause it stand alone."""
        try:
            return self._detectors[branch].read(exhibits) if exhibits else []
        except Exception as error:
            if len(exhibits) == 1:
                return [_failed(branch, error)]
        half = len(exhibits) // 2
        return [*self._read(branch, exhibits[:half]), *self._read(branch, exhibits[half:])]

    def rule(self, assessment: Assessment, branches: Collection[str] | None = None) -> Ruling:
        """Decide a turn, by all of its branches or by some."""
        if failed := [name for name, signal in assessment.signals.items() if signal.state == "failed"]:
            return Ruling(reason=f"too little could be checked: the {failed[0]} detector failed")
        text = after_appeal(assessment, self.rule_on_text(assessment, branches))
        if not (wrong := assessment.calls.score):
            return text
        return Ruling(round(1 - (1 - wrong) * (1 - (text.score or 0.0)), 4), text.spans, has_wrong_call=True)

    def rule_on_text(self, assessment: Assessment, branches: Collection[str] | None = None) -> Ruling:
        exhibit, checked, seen = assessment.exhibit, assessment.review, assessment.seen
        if is_placeholder(exhibit.turn.answer):
            return Ruling(reason="the answer is redacted")
        if checked is None or seen is None:
            return Ruling(0.0)
        if gap_in_evidence(exhibit):
            # With nothing to contradict, only an offer can be wrong.
            opinions = assessment.opinions
            words: Floats = opinions[LEXICAL].scores.words * [0, 0, 1]
            score = float(words.max())
        else:
            opinions = {name: own for name, own in assessment.opinions.items() if not branches or name in branches}
            if self.cascades:
                scores = fuse_in_cascade(self.profile, seen, opinions)
            else:
                scores = fuse(self.profile, seen, opinions, self.settings.fusion == "calibrated")
            words, score = scores.words, scores.turn
        score, spans = round(score, 4), []
        if score > self.profile.manifest.threshold and words.any():
            votes = {name: own.scores.words for name, own in opinions.items() if own.logits is not None}
            spans = find_spans(exhibit.turn.answer, checked, seen, words, votes)
        if reason := why_unverifiable(exhibit, checked, seen, spans, self.profile.manifest.connectives):
            return Ruling(reason=reason)
        return Ruling(score, tuple(spans))


def _with_settings(profile: Profile, settings: ScoringSettings) -> Profile:
    """Settings that change verdicts change the profile's version, and with it the verdicts' ids."""
    if settings.fusion == "mean":
        profile = profile.changed(threshold=0.5, provenance={**profile.manifest.provenance, "fusion": "mean"})
    elif not settings.cascade and _has_cascade(profile):
        profile = profile.changed(provenance={**profile.manifest.provenance, "cascade": False})
    return profile if settings.threshold is None else profile.changed(threshold=settings.threshold)


def _has_cascade(profile: Profile) -> bool:
    return bool(profile.tunings or profile.manifest.bands)


def _chunks(exhibits: list[Exhibit]) -> Iterator[list[Exhibit]]:
    start = size = 0
    for stop, exhibit in enumerate(exhibits, 1):
        size += len(exhibit.answer.text)
        if size >= _CHUNK_CHARS or stop == len(exhibits):
            yield exhibits[start:stop]
            start, size = stop, 0


def _record(assessment: Assessment, branch: str, opinion: Opinion) -> None:
    assessment.opinions[branch] = opinion
    assessment.signals[branch] = Signal(state="scored", score=round(opinion.scores.turn, 4))


def _failed(branch: str, error: Exception) -> Signal:
    # An exception's text can quote the transcript, so it goes no further than the debug log.
    log.warning("the %s detector raised %s", branch, type(error).__name__)
    log.debug("the %s detector's error", branch, exc_info=error)
    return Signal(state="failed", reason=f"raised {type(error).__name__}")
