"""What the checks can find."""

from dataclasses import dataclass

from groundstream.events import SpanEvidence, SpanType
from groundstream.facts import Fact

_CONTRADICTIONS = (
    "near_miss other_value wrong_total wrong_count wrong_record wrong_name wrong_field wrong_unit wrong_direction "
    "wrong_extreme flipped_flag disputed_flag null_affirmed null_denied false_success false_failure found_in_empty "
    "other_state wrong_weekday other_name false_all wrong_reply wrong_days wrong_hours loose_hours wrong_status "
    "misquote flipped_claim stray_name new_name wrong_line wrong_zone doubtful_extreme none_of_some partial_result "
    "wrong_sum"
)
_UNSUPPORTED = (
    "unknown_number unknown_small_number unknown_date unknown_time unknown_id unknown_link unknown_term extra_item "
    "unknown_year no_such_call no_call_made"
)
_UNMET_OFFERS = (
    "no_such_action no_such_topic no_such_object other_object half_known_topic unknown_check unmet_suggestion "
    "loose_match partial_match done_in_words"
)

# What these mean depends on their surroundings.
DOUBTFUL_KINDS = frozenset(
    "disputed_flag unknown_small_number unknown_date unknown_time unknown_term unknown_year loose_hours "
    "doubtful_extreme no_such_call "
    "half_known_topic other_object unknown_check unmet_suggestion loose_match partial_match done_in_words".split()
)
# These compute the true value or state, and have no near miss to go wrong on.
EXACT_KINDS = frozenset(
    "wrong_zone wrong_sum wrong_count wrong_extreme wrong_weekday wrong_direction wrong_unit partial_result "
    "none_of_some false_all false_success false_failure flipped_claim wrong_status wrong_line".split()
)
# The precision of the kinds of finding that a fit saw too seldom to measure one by one.
OTHER_KINDS = "other"
FINDING_TYPES: dict[str, SpanType] = {
    **dict.fromkeys(_CONTRADICTIONS.split(), "tool_output_contradiction"),
    **dict.fromkeys(_UNSUPPORTED.split(), "overgeneration"),
    **dict.fromkeys(_UNMET_OFFERS.split(), "missing_tool"),
}
# A number that the checks can neither confirm nor call wrong. Its claim is never `supported`.
UNSETTLED = "unsettled_number"
DOUBTS = frozenset(
    "other_records_value other_records_word displaced_word refused_value broken_copy loose_quote uncounted "
    "found_in_nothing not_the_only unproven_extreme denied_deed denied_fact unseen_failure unmatched_deed "
    "other_predicate outranked misreported_search".split()
) | {UNSETTLED}


@dataclass(frozen=True, slots=True)
class Finding:
    """Words of the answer that a check disputes. Offsets count code points in the whole answer."""

    start: int
    end: int
    type: SpanType = "overgeneration"
    # Filled in from the check's name where it is left empty.
    check: str = ""
    # How often such a finding is right. A built-in check leaves it to the profile, which measured it by `kind`.
    strength: float = 1.0
    # The fact that the words contradict.
    fact: Fact | None = None
    kind: str = ""

    @property
    def evidence(self) -> SpanEvidence | None:
        fact = self.fact
        return SpanEvidence(source=fact.source, path=fact.path, value=fact.value) if fact else None


@dataclass(frozen=True, slots=True)
class Doubt:
    """Words that look wrong by a sign that right answers show too. Only the claim heads weigh it."""

    kind: str
    start: int
    end: int
    # From 0 to 1.
    strength: float
    fact: Fact | None = None
    check: str = ""


@dataclass(frozen=True, slots=True)
class Confirmed:
    """Words that a check found right, though the evidence spells them otherwise."""

    start: int
    end: int
    # True for a synonym, and false for what had to be worked out.
    is_loose: bool = False


def fault(kind: str, start: int, end: int, fact: Fact | None = None) -> Finding:
    """A finding of one of the built-in kinds."""
    return Finding(start, end, FINDING_TYPES[kind], fact=fact, kind=kind)
