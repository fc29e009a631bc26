"""Transcripts in, verdicts out. Synchronous, and free of Kafka."""

import logging
import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from groundstream.answer.structure import Answer
from groundstream.calls.review import review_calls
from groundstream.collector import collecting_seldom
from groundstream.errors import DetectorError, RecordError
from groundstream.events import Signal, Verdict
from groundstream.evidence.cache import ContextCache
from groundstream.evidence.pieces import Exhibit, gap_in_evidence, gather
from groundstream.formats import read_record, read_value
from groundstream.formats.decoding import encode
from groundstream.judge.appeal import Judge, after_appeal, consult
from groundstream.profiles.profile import Profile, load_profile
from groundstream.profiles.upgrades import upgraded
from groundstream.readers import load_detector
from groundstream.readers.base import CLAIMS, LEXICAL, Detector
from groundstream.readers.deferred import Deferred
from groundstream.readers.hints import Observed, has_suspect_claim, plain_reading
from groundstream.readers.observation import observe
from groundstream.review import review
from groundstream.roster import Roster
from groundstream.rules import RuleFile, Rules
from groundstream.scoring.cascade import claims_to_read, passes_have_a_say
from groundstream.scoring.claim_features import Stated
from groundstream.scoring.claims import ClaimScorer
from groundstream.scoring.correction import corrected
from groundstream.scoring.opinions import Opinion, lexical_opinion, model_opinion
from groundstream.scoring.scorer import Scorer
from groundstream.scoring.verdicts import Assessment, Ruling, write_verdict
from groundstream.settings import JudgeSettings, ScoringSettings
from groundstream.stopwatch import Stopwatch
from groundstream.transcripts import Transcript, Turn

log = logging.getLogger(__name__)

# Features of this many turns, or of this much answer text, are in memory at once.
_CHUNK_TURNS = 256
_CHUNK_CHARS = 100_000
_NOTHING_SUSPECT = "cascade: the evidence holds every word that is stated, and no check disputes one"
_NOTHING_TO_READ = "cascade: the checks leave no claim open that is in English and in words of its own"
_SEVERAL_RESULTS = "cascade: this pass adds nothing where an answer follows several results"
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
        self.roster = Roster.of(settings.checks, settings.disable)
        self.profile = _with_settings(upgraded(profile), settings, self.roster)
        self._scorer = Scorer(self.profile, self.cascades, settings.fusion == "calibrated")
        self._rules = RuleFile(Path(settings.rules)) if settings.rules else None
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
        # A wrong name is reported before the models load.
        Roster.of(settings.checks, settings.disable)
        backbones, idle = loaded.manifest.backbones, _idle_branches(loaded, settings)
        if due := [own.name for name, own in backbones.items() if name not in idle]:
            log.info("loading %s", " and ".join(due))
        loaders = {name: partial(load_detector, own, settings, loaded.tuning(name)) for name, own in backbones.items()}
        return cls(
            loaded, {name: Deferred(load) if name in idle else load() for name, load in loaders.items()}, settings
        )

    @property
    def cascades(self) -> bool:
        """Whether some turns skip a model pass. A plain mean needs every branch."""
        return self.settings.cascade and self.settings.fusion == "calibrated" and _has_cascade(self.profile)

    def without_cascade(self) -> "Pipeline":
        """The same models, run on every turn. It has no Redis and no judge."""
        settings = replace(self.settings, cascade=False, redis_url=None, judge=JudgeSettings())
        for detector in (own for own in self._detectors.values() if isinstance(own, Deferred)):
            detector.loaded()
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

    @collecting_seldom()
    def score_turns(self, turns: Iterable[Turn]) -> list[Verdict]:
        return [self.verdict(assessment) for assessment in self.assess(turns, _CHUNK_TURNS)]

    def warm_up(self) -> None:
        """Score a small transcript. Raises `DetectorError` if even that fails, so the fault is no record's."""
        idle = _idle_branches(self.profile, self.settings)
        settings = replace(self.settings, cascade=False, redis_url=None, judge=JudgeSettings(), checks=(), disable=())
        plain = Pipeline(
            self.profile, {name: own for name, own in self._detectors.items() if name not in idle}, settings
        )
        (verdict,) = plain.score_turns(read_value(_CANARY, "warm-up")[0].turns())
        if verdict.failure:
            raise DetectorError(f"a detector fails on every transcript ({verdict.failure})")

    def assess(self, turns: Iterable[Turn], at_once: int = 32) -> Iterator[Assessment]:
        """Few turns `at_once` show progress sooner, and many fill a GPU's batches."""
        pending = iter(turns)
        while batch := list(islice(pending, at_once)):
            with self.stopwatch("context"):
                gathered = gather(batch, self.cache)
            for exhibits in _chunks(gathered):
                assessments = self._assess(exhibits)
                if self._judge:
                    with self.stopwatch("judge"):
                        consult(
                            self._judge, self.settings.judge, [(own, self.rule_on_text(own)) for own in assessments]
                        )
                yield from assessments

    def verdict(self, assessment: Assessment) -> Verdict:
        with self.stopwatch("verdict"):
            ruling, settings = self.rule(assessment), self.settings
            verdict = write_verdict(assessment, ruling, self.profile, settings.risk_weights, settings.excerpts)
        if assessment.review is None or not ruling.spans or ruling.has_wrong_call:
            return verdict
        if (answer := corrected(verdict.answer, assessment.review, ruling.spans)) is None:
            return verdict
        turn, evidence = assessment.exhibit.turn, assessment.exhibit.evidence
        (again,) = self._assess([Exhibit(turn.answering(answer), Answer(answer, turn.transcript.sources), evidence)])
        return verdict.model_copy(update={"correction": answer}) if self.rule(again).status == "grounded" else verdict

    def complete_verdict(self, assessment: Assessment) -> Verdict:
        """For measuring, where a failed detector would skew the figures: raises `DetectorError` on one."""
        verdict = self.verdict(assessment)
        if verdict.failure:
            raise DetectorError(f"transcript {verdict.transcript_id} could not be scored ({verdict.failure})")
        return verdict

    def _assess(self, exhibits: list[Exhibit]) -> list[Assessment]:
        rules = self._rules.current() if self._rules else Rules()
        assessments = self._examined([Assessment(exhibit, rules=rules) for exhibit in exhibits])
        # One fault draws the heads and the reader away from another, so a turn is examined again without a muted one.
        again = {
            at: Assessment(own.exhibit, rules=rules, muted=tuple(muted))
            for at, own in enumerate(assessments)
            if not _failed_signals(own) and (muted := self._scorer.muted_spans(own))
        }
        for at, own in zip(again, self._examined(list(again.values())) if again else (), strict=True):
            assessments[at] = own
        return assessments

    def _examined(self, assessments: list[Assessment]) -> list[Assessment]:
        with self.stopwatch(LEXICAL):
            assessments = [self._check(own) for own in assessments]
        for branch in sorted(self._detectors, key=lambda name: name in self.profile.manifest.bands):
            with self.stopwatch(branch):
                due = [own for own in assessments if self._is_due(branch, own)]
                (self._read_claims if branch == CLAIMS else self._read_words)(branch, due)
        return assessments

    def _check(self, assessment: Assessment) -> Assessment:
        exhibit, manifest = assessment.exhibit, self.profile.manifest
        try:
            limits = (manifest.entropy_threshold, manifest.varentropy_threshold)
            assessment.calls = review_calls(exhibit, *limits, self.roster.silenced)
        except Exception as error:
            assessment.signals["calls"] = _failed("calls", error)
        if not exhibit.answer.words:
            assessment.signals[LEXICAL] = Signal(state="skipped", reason="the turn has no words")
            return assessment
        try:
            checked = review(exhibit, self.roster.checks, assessment.muted_places)
            seen = observe(exhibit, checked)
            opinion, stated = lexical_opinion(self.profile, seen), Stated.of(checked, seen)
            if self.profile.claim_trees and opinion.logits is not None:
                assessment.look = ClaimScorer(self.profile).first_look(seen, stated, opinion.logits)
                assessment.cheap = assessment.look.logits
            _record(assessment, LEXICAL, opinion)
            assessment.review, assessment.seen, assessment.stated = checked, seen, stated
        except Exception as error:
            assessment.signals[LEXICAL] = _failed(LEXICAL, error)
        return assessment

    def _is_due(self, branch: str, assessment: Assessment) -> bool:
        """Where a pass has nothing to do, its signal says why."""
        if (seen := assessment.seen) is None:
            reason = "the lexical checks failed" if assessment.exhibit.answer.words else "the turn has no words"
        elif gap_in_evidence(assessment.exhibit):
            reason = "no tool result or source to read"
        elif self.cascades and branch != CLAIMS and not _is_for_the_passes(assessment):
            reason = _SEVERAL_RESULTS
        elif self.cascades and branch != CLAIMS and branch in self.profile.tunings and not has_suspect_claim(seen):
            assessment.opinions[branch] = model_opinion(self.profile, branch, seen, plain_reading(seen))
            reason = _NOTHING_SUSPECT
        elif self.cascades and self._scorer.is_settled(assessment, branch):
            reason = _SETTLED
        else:
            return True
        assessment.signals[branch] = Signal(state="skipped", reason=reason)
        return False

    def _read_claims(self, branch: str, assessments: list[Assessment]) -> None:
        due = [(own, *entry) for own in assessments for entry in claims_to_read(own, self.cascades).items()]
        for own in assessments:
            own.signals[branch] = Signal(state="skipped", reason=_NOTHING_TO_READ)
        for (own, number, _), reading in zip(due, self._read(branch, [pair for *_, pair in due]), strict=True):
            if isinstance(reading, Signal):
                own.signals[branch] = reading
            elif own.signals[branch].state != "failed":
                own.readings[number] = reading
                score = max(own.signals[branch].score or 0.0, round(min(1.0, reading.wrong), 4))
                own.signals[branch] = Signal(state="scored", score=score)

    def _read_words(self, branch: str, assessments: list[Assessment]) -> None:
        due = [(own, own.seen) for own in assessments if own.seen is not None]
        readings = self._read(branch, [Observed.of(own.exhibit, seen, self.cascades) for own, seen in due])
        for (assessment, seen), reading in zip(due, readings, strict=True):
            if isinstance(reading, Signal):
                assessment.signals[branch] = reading
            else:
                _record(assessment, branch, model_opinion(self.profile, branch, seen, reading))
                # Rounded down, so that 1 means all of it.
                assessment.coverage = max(assessment.coverage, math.floor(reading.coverage * 1e4) / 1e4)

    def _read(self, branch: str, exhibits: Sequence[Any]) -> Sequence[Any]:
        """A reading for each, or a failed signal. A batch that fails is halved, until what causes it stands alone."""
        try:
            return self._detectors[branch].read(exhibits) if exhibits else []
        except Exception as error:
            if len(exhibits) == 1:
                return [_failed(branch, error)]
        half = len(exhibits) // 2
        return [*self._read(branch, exhibits[:half]), *self._read(branch, exhibits[half:])]

    def rule(self, assessment: Assessment, branches: Collection[str] | None = None) -> Ruling:
        """Decide a turn, by all of its branches or by some."""
        if failed := _failed_signals(assessment):
            return Ruling(reason=f"too little could be checked: the {failed[0]} detector failed")
        return self._scorer.with_calls(assessment, after_appeal(assessment, self.rule_on_text(assessment, branches)))

    def rule_on_text(self, assessment: Assessment, branches: Collection[str] | None = None) -> Ruling:
        return self._scorer.rule_on_text(assessment, branches)


def _with_settings(profile: Profile, settings: ScoringSettings, roster: Roster) -> Profile:
    """Checks and settings that change verdicts change the profile's version, and with it the verdicts' ids."""
    profile = profile.changed(provenance={**profile.manifest.provenance, "checks": roster.fingerprint})
    if settings.fusion == "mean":
        profile = profile.changed(threshold=0.5, provenance={**profile.manifest.provenance, "fusion": "mean"})
    elif not settings.cascade and _has_cascade(profile):
        profile = profile.changed(provenance={**profile.manifest.provenance, "cascade": False})
    return profile if settings.threshold is None else profile.changed(threshold=settings.threshold)


def _is_for_the_passes(assessment: Assessment) -> bool:
    """A profile of format 3 or older was fitted with the word passes on every turn."""
    look, stated = assessment.look, assessment.stated
    return look is None or look.signals is None or stated is None or passes_have_a_say(stated)


def _idle_branches(profile: Profile, settings: ScoringSettings) -> set[str]:
    """Those whose band is empty, so that the cascade never runs them."""
    cascades = settings.cascade and settings.fusion == "calibrated"
    return {name for name, (low, high) in profile.manifest.bands.items() if cascades and low >= high}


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


def _failed_signals(assessment: Assessment) -> list[str]:
    return [name for name, signal in assessment.signals.items() if signal.state == "failed"]


def _failed(branch: str, error: Exception) -> Signal:
    # An exception's text can quote the transcript, so it goes no further than the debug log.
    log.warning("the %s detector raised %s", branch, type(error).__name__)
    log.debug("the %s detector's error", branch, exc_info=error)
    return Signal(state="failed", reason=f"raised {type(error).__name__}")
