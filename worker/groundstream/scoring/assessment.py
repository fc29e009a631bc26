"""What is known of a turn before it is decided, and the decision."""

from dataclasses import dataclass, field

from groundstream.calls.review import CallReview
from groundstream.events import CheckedCall, ClaimState, Judgement, Signal, Span, Status, Suppressed
from groundstream.evidence.pieces import Exhibit
from groundstream.readers.base import Floats
from groundstream.readers.observation import Observation
from groundstream.readers.pairs import PairReading
from groundstream.review import Review
from groundstream.rules import Rules
from groundstream.scoring.claim_features import Stated
from groundstream.scoring.opinions import Opinion
from groundstream.scoring.weighing import FirstLook
from groundstream.text.sentences import Range


@dataclass
class Assessment:
    """An answer with no words has no review."""

    exhibit: Exhibit
    review: Review | None = None
    seen: Observation | None = None
    opinions: dict[str, Opinion] = field(default_factory=dict)
    signals: dict[str, Signal] = field(default_factory=dict)
    coverage: float = 0.0
    calls: CallReview = field(default_factory=CallReview)
    judge_signal: Signal | None = None
    judgement: Judgement | None = None
    stated: Stated | None = None
    # For each stated claim, the logit that it is wrong by the checks alone. Older profiles have none.
    cheap: Floats | None = None
    # By their place among the stated claims: what the reader made of them, and those that it had to leave.
    readings: dict[int, PairReading] = field(default_factory=dict)
    unread: set[int] = field(default_factory=set)
    # Those in force when the turn was assessed.
    rules: Rules = field(default_factory=Rules)
    # What `cheap` came from.
    look: FirstLook | None = None
    # The spans that the rules muted when the turn was first assessed.
    muted: tuple[Suppressed, ...] = ()

    @property
    def muted_places(self) -> list[Range]:
        return [(own.start or 0, own.end or 0) for own in self.muted]


@dataclass(frozen=True)
class Ruling:
    """A score with its spans, or the reason why there is none."""

    score: float | None = None
    spans: tuple[Span, ...] = ()
    reason: str | None = None
    has_wrong_call: bool = False
    # The state and score of each stated claim.
    claims: tuple[tuple[ClaimState, float], ...] = ()
    # The calls without their muted findings, or None where they have not been ruled on.
    calls: tuple[CheckedCall, ...] | None = None
    suppressed: tuple[Suppressed, ...] = ()
    # Whether a check gave a finding too weak to flag the turn.
    is_doubted: bool = False

    @property
    def status(self) -> Status:
        if self.score is None:
            return "unverifiable"
        return "hallucinated" if self.spans or self.has_wrong_call else "grounded"
