"""What the checks can find."""

from dataclasses import dataclass

from groundstream.events import SpanEvidence, SpanType

_CONTRADICTIONS = (
    "near_miss other_value wrong_total wrong_count wrong_record wrong_name wrong_field wrong_unit wrong_direction "
    "wrong_extreme flipped_flag disputed_flag null_affirmed null_denied false_success false_failure found_in_empty "
    "other_state wrong_weekday other_name false_all wrong_reply wrong_days wrong_hours loose_hours wrong_status "
    "misquote flipped_claim stray_name new_name"
)
_UNSUPPORTED = (
    "unknown_number unknown_small_number unknown_date unknown_time unknown_id unknown_link unknown_term extra_item "
    "unknown_year"
)
_UNMET_OFFERS = (
    "no_such_action no_such_topic no_such_object other_object half_known_topic unknown_check unmet_suggestion "
    "loose_match partial_match done_in_words"
)

FINDING_TYPES: dict[str, SpanType] = {
    **dict.fromkeys(_CONTRADICTIONS.split(), "tool_output_contradiction"),
    **dict.fromkeys(_UNSUPPORTED.split(), "overgeneration"),
    **dict.fromkeys(_UNMET_OFFERS.split(), "missing_tool"),
}


@dataclass(frozen=True, slots=True)
class Finding:
    kind: str
    start: int
    end: int
    evidence: SpanEvidence | None = None

    @property
    def type(self) -> SpanType:
        return FINDING_TYPES[self.kind]
