"""The one place where findings and readings become a score, claim states and spans. Rules mute here."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from groundstream.calls.review import CallReview
from groundstream.events import ClaimState, Span, Suppressed
from groundstream.evidence.pieces import gap_in_evidence, is_placeholder
from groundstream.findings import DOUBTFUL_KINDS, UNSETTLED, Finding
from groundstream.profiles.profile import Profile
from groundstream.readers.base import CLAIMS, LEXICAL, Floats
from groundstream.review import Review
from groundstream.scoring.assessment import Assessment, Ruling
from groundstream.scoring.cascade import fuse_in_cascade, say
from groundstream.scoring.claims import ClaimScorer
from groundstream.scoring.opinions import fuse
from groundstream.scoring.placing import in_a_report, placed_words, with_marks
from groundstream.scoring.scores import MISSING_TOOL, Scores
from groundstream.scoring.spans import find_spans, span_of, with_sources
from groundstream.scoring.verifiability import why_unverifiable
from groundstream.scoring.weighing import FirstLook

# A claim is `supported` below this, which is where a turn stops being `review` and becomes `block`.
_SUPPORTED = 0.3
_MUTING_ROUNDS = 8


@dataclass(frozen=True)
class _Weighed:
    turn: float
    claims: Floats
    words: Floats


@dataclass(frozen=True)
class Scorer:
    profile: Profile
    cascades: bool
    is_calibrated: bool

    def rule_on_text(self, assessment: Assessment, branches: Collection[str] | None = None) -> Ruling:
        """By all of the branches or by some."""
        exhibit, checked, seen = assessment.exhibit, assessment.review, assessment.seen
        if is_placeholder(exhibit.turn.answer):
            return Ruling(reason="the answer is redacted")
        if checked is None or seen is None:
            says_nothing = not exhibit.turn.answer.strip() and not exhibit.turn.message.calls
            return Ruling(reason="the turn has no text and no call") if says_nothing else Ruling(0.0)
        threshold = self._threshold(assessment)
        weighed, spans, suppressed = self._unmuted(assessment, checked, branches, threshold)
        added = [span_of(exhibit.turn.answer, own) for own in checked.added_findings]
        muted = [_muted(assessment, own) for own in added]
        suppressed += filter(None, muted)
        added = [own for own, muting in zip(added, muted, strict=True) if not muting]
        score = round(max([weighed.turn, *(own.score for own in added)]), 4)
        spans = _apart([own for own in added if own.score > threshold], spans)
        reason = why_unverifiable(exhibit, checked, seen, spans, self.profile.manifest.connectives)
        claims = tuple(_states(assessment, weighed.claims, spans, added, suppressed, bool(reason)))
        if reason:
            return Ruling(reason=reason, claims=claims, suppressed=tuple(suppressed))
        return Ruling(score, tuple(spans), claims=claims, suppressed=tuple(suppressed), is_doubted=bool(added))

    def with_calls(self, assessment: Assessment, text: Ruling) -> Ruling:
        calls, suppressed = [], list(text.suppressed)
        transcript = assessment.exhibit.turn.transcript
        for call in assessment.calls.calls:
            kept = []
            for own in call.findings:
                facts = {"tool": call.name, "check": own.type, "type": own.type, "text": own.message}
                if reason := assessment.rules.muting(tenant=transcript.tenant, agent=transcript.agent, **facts):
                    suppressed.append(
                        Suppressed.model_validate(
                            facts | {"reason": reason, "score": own.score, "start": None, "end": None}
                        )
                    )
                else:
                    kept.append(own)
            calls.append(call.model_copy(update={"findings": kept}))
        ruling = replace(text, calls=tuple(calls), suppressed=tuple(suppressed))
        if not (wrong := CallReview(tuple(calls)).score):
            return ruling
        return replace(
            ruling, score=round(1 - (1 - wrong) * (1 - (text.score or 0.0)), 4), reason=None, has_wrong_call=True
        )

    def is_settled(self, assessment: Assessment, branch: str) -> bool:
        """Whether the score without this costly pass lies outside the band in which the pass has a say."""
        band = self.profile.manifest.bands.get(branch)
        return band is not None and (band[0] >= band[1] or not say(np.array(self._weigh(assessment, None).turn), band))

    def muted_spans(self, assessment: Assessment) -> list[Suppressed]:
        """Those of the built-in checks and the models."""
        if assessment.review is None or not assessment.rules.digest:
            return []
        return self._unmuted(assessment, assessment.review, None, self._threshold(assessment))[2]

    def _threshold(self, assessment: Assessment) -> float:
        transcript = assessment.exhibit.turn.transcript
        threshold = assessment.rules.threshold(transcript.tenant, transcript.agent)
        return self.profile.manifest.threshold if threshold is None else threshold

    def _unmuted(
        self, assessment: Assessment, checked: Review, branches: Collection[str] | None, threshold: float
    ) -> tuple[_Weighed, list[Span], list[Suppressed]]:
        """What a muted span stood on counts for nothing, so the turn is weighed again without it."""
        answer, seen = assessment.exhibit.answer, assessment.seen
        assert seen is not None
        is_muted, suppressed = np.zeros(len(answer.words), dtype=bool), list(assessment.muted)
        votes = {name: own.scores.words for name, own in assessment.opinions.items() if own.logits is not None}
        votes = {name: own for name, own in votes.items() if not branches or name in branches}
        for _ in range(_MUTING_ROUNDS):
            for own in suppressed:
                words = answer.word_range(own.start or 0, own.end or 0)
                is_muted[words.start : words.stop] = True
            weighed, spans = self._weigh(assessment, branches, is_muted), list[Span]()
            if round(weighed.turn, 4) > threshold and weighed.words.any():
                found = find_spans(assessment.exhibit.turn.answer, checked, seen, weighed.words, votes)
                spans = [with_sources(own, assessment) for own in found]
            muted = [_muted(assessment, own) for own in spans]
            spans = [own for own, muting in zip(spans, muted, strict=True) if not muting]
            suppressed += filter(None, muted)
            if not any(muted):
                break
        return weighed, spans, suppressed

    def _weigh(
        self, assessment: Assessment, branches: Collection[str] | None, is_muted: np.ndarray | None = None
    ) -> _Weighed:
        seen, stated, opinions = assessment.seen, assessment.stated, assessment.opinions
        assert seen is not None and stated is not None
        is_muted = np.zeros(len(seen.stems), dtype=bool) if is_muted is None else is_muted
        if gap_in_evidence(assessment.exhibit):
            # With nothing to contradict, only an offer can be wrong.
            offers = opinions[LEXICAL].scores.words * [0, 0, 1] * ~is_muted[:, None]
            return _Weighed(float(offers.max()), np.zeros(len(stated.claims)), offers)
        chosen = {name: own for name, own in opinions.items() if not branches or name in branches}
        if assessment.cheap is None or not self.is_calibrated or (branches and CLAIMS not in branches):
            fused = (
                fuse_in_cascade(self.profile, seen, chosen)
                if self.cascades
                else fuse(self.profile, seen, chosen, self.is_calibrated)
            )
            return _by_words(assessment, fused, is_muted)
        whole = self._by_claims(assessment, fuse(self.profile, seen, chosen), is_muted)
        for branch, band in self.profile.manifest.bands.items() if self.cascades else ():
            if branch in chosen and (others := {name: own for name, own in chosen.items() if name != branch}):
                cheap = self._by_claims(assessment, fuse(self.profile, seen, others), is_muted)
                share = float(say(np.array(cheap.turn), band))
                return _Weighed(
                    cheap.turn + share * (whole.turn - cheap.turn),
                    cheap.claims + share * (whole.claims - cheap.claims),
                    whole.words if share > 0.5 else cheap.words,
                )
        return whole

    def _by_claims(self, assessment: Assessment, fused: Scores, is_muted: np.ndarray) -> _Weighed:
        stated, scorer = assessment.stated, ClaimScorer(self.profile)
        assert stated is not None and assessment.cheap is not None and assessment.seen is not None
        look = assessment.look or FirstLook(assessment.cheap)
        logits = scorer.logits(stated, look, fused.words, assessment.readings)
        by_heads, words = (own * ~is_muted[:, None] for own in (fused.words, with_marks(stated, fused.words, look)))
        # A claim with a muted span stays in doubt only for another finding of its own.
        disputed = np.zeros(len(words), dtype=bool)
        for _, own in assessment.seen.findings if is_muted.any() else ():
            disputed[own.start : own.stop] |= not is_muted[own.start : own.stop].any()
        is_cleared = np.array([is_muted[own].any() and not disputed[own].any() for own in stated.words], dtype=bool)
        logits = np.where(is_cleared, -8, logits)
        wrong, offered = scorer.turn(logits), float(words[:, MISSING_TOOL].max())
        if stated.is_report and stated.claims and self.profile.manifest.report_lift:
            wrong = scorer.lifted(wrong, _unmuted_scores(fused, is_muted))
        claims = scorer.claims(logits, wrong)
        # Where an offer is what flags the turn, no claim is marked for merely being the worst.
        marked = claims if wrong >= offered else claims * (claims > self.profile.manifest.threshold)
        placed = placed_words(stated, marked, words, assessment.readings) if marked.any() else words * [0, 0, 1]
        if marked.any() and stated.is_report and look.marks is not None:
            placed = in_a_report(stated, placed, by_heads, claims)
        return _Weighed(1 - (1 - wrong) * (1 - offered), claims, placed * ~is_muted[:, None])


def _by_words(assessment: Assessment, fused: Scores, is_muted: np.ndarray) -> _Weighed:
    """For a profile with no claim heads, and for the recipe's branches on their own."""
    assert assessment.stated is not None
    left = _unmuted_scores(fused, is_muted)
    claims = np.array([min(left.turn, left.words[own, :MISSING_TOOL].max()) for own in assessment.stated.words])
    return _Weighed(left.turn, claims, left.words)


def _unmuted_scores(fused: Scores, is_muted: np.ndarray) -> Scores:
    words = fused.words * ~is_muted[:, None]
    return Scores(words, min(fused.turn, float(words.max())) if is_muted.any() else fused.turn)


def _muted(assessment: Assessment, span: Span) -> Suppressed | None:
    transcript = assessment.exhibit.turn.transcript
    facts = {"tool": span.tool, "check": span.check or "", "type": span.type, "text": span.text}
    reason = assessment.rules.muting(tenant=transcript.tenant, agent=transcript.agent, **facts)  # type: ignore[arg-type]
    return (
        Suppressed.model_validate(facts | {"reason": reason, "score": span.score, "start": span.start, "end": span.end})
        if reason
        else None
    )


def _apart(added: list[Span], built_in: list[Span]) -> list[Span]:
    """In order. Where two overlap, that of the user's own check stands."""
    kept: list[Span] = []
    for span in (*added, *built_in):
        kept += [] if any(own.start < span.end and span.start < own.end for own in kept) else [span]
    return sorted(kept, key=lambda span: span.start)


def _states(
    assessment: Assessment,
    scores: Floats,
    spans: list[Span],
    added: list[Span],
    muted: list[Suppressed],
    is_unverifiable: bool,
) -> Iterator[tuple[ClaimState, float]]:
    stated, checked = assessment.stated, assessment.review
    assert stated is not None and checked is not None
    # However the heads weigh it, a claim that a sound check disputes was not found supported.
    disputed = [
        own.start
        for own in checked.findings
        if own.kind not in DOUBTFUL_KINDS and own.type != "missing_tool"
        if not any(muting.start is not None and muting.start <= own.start < (muting.end or 0) for muting in muted)
    ]
    disputed += [own.start for own in checked.doubts if own.kind == UNSETTLED]
    for number, claim in enumerate(stated.claims):
        marks: list[Span | Finding] = [
            own for own in (*spans, *added) if own.start < claim.end and claim.start < own.end
        ]
        marks = [own for own in marks if own.type != "missing_tool"]
        score = round(
            max([float(scores[number]), *(own.score for own in marks if isinstance(own, Span) and own in added)]), 4
        )
        if is_unverifiable or (not marks and (stated.is_foreign[number] or number in assessment.unread)):
            yield "unread", score
        elif not marks and score < _SUPPORTED and not any(claim.start <= own < claim.end for own in disputed):
            yield "supported", score
        else:
            marks = marks or [own for own in checked.findings if claim.start <= own.start < claim.end]
            reading = None if marks else assessment.readings.get(number)
            is_contradicted = any(own.evidence for own in marks) or (
                reading and reading.classes[0] > reading.classes[2]
            )
            yield "contradicted" if is_contradicted else "unsupported", score
