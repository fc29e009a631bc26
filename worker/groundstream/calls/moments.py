"""Whether a request implies a date, a time of day or a period that it does not spell out."""

import re

from groundstream.calls.given import Given
from groundstream.text.states import MONTHS
from groundstream.values.types import Date, Time

_SPAN = r"(?:days?|nights?|hours?|minutes?|weeks?|fortnight|months?|quarters?|years?|decades?|season)"
# These tie a request to the calendar. A length alone, as in `for three nights`, does not.
_ANCHOR = re.compile(
    r"\b(?:today|tonight|tomorrow|yesterday|now|ago|current\w*|recent\w*|latest|newest|upcoming|live|asap|immediately"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun|week)days?|weekend|q[1-4]|ytd|christmas|easter|thanksgiving|halloween"
    r"|summer|winter|spring|fall|autumn|(?-i:[A-Z]\S+ (?:Day|Eve))|this (?:morning|afternoon|evening)"
    rf"|(?:next|last|this|past|previous|coming|in|within|of the|the (?:same|following))(?: \w+){{0,2}} {_SPAN})\b",
    re.IGNORECASE,
)
_SHIFT = re.compile(
    rf"\b(?:{_SPAN}|next|last|later|earlier|after|before|daily|weekly|monthly|yearly|annual\w*)\b", re.IGNORECASE
)
_PART_OF_DAY = re.compile(
    r"\b(?:now|current\w*|asap|immediately|hours?|minutes?|morning|(?:after)?noon|midday|evening|(?:to|mid)?night"
    r"|breakfast|lunch\w*|dawn|dusk|sunrise|sunset|early|late|earlier|later)\b",
    re.IGNORECASE,
)
_PERIOD = re.compile(rf"\b(?:{'|'.join(MONTHS)}|(?:19|20)\d\ds?|\d0s|century|\d\d?(?:st|nd|rd|th))\b", re.IGNORECASE)
_RANGE = re.compile(r"\d(?:st|nd|rd|th)? (?:to|until|through|and) (?:the )?\d|[a-z] \d\d?[-–]\d")
_ENDS_OF_DAY = (0, 24 * 60 - 1)


def speaks_of_time(given: Given) -> bool:
    return bool(_ANCHOR.search(given.asked) or _SHIFT.search(given.asked))


def is_implied_count(words: list[str], value: float, given: Given) -> bool:
    """A year, an epoch or a length of time, from a time in words or from the dates at its ends."""
    is_point = 1900 <= value <= 2100 or value > 1e8
    if is_point and (_ANCHOR.search(given.asked) or _PERIOD.search(given.asked)):
        return True
    is_length = bool({"day", "night", "week", "month", "year", "hour", "durat", "length", "period"}.intersection(words))
    has_two_ends = sum(isinstance(own, Date) for own in given.values) > 1 or _RANGE.search(given.asked)
    return is_length and bool(speaks_of_time(given) or has_two_ends)


def is_implied_moment(moment: Date | Time, has_spare_number: bool, given: Given) -> bool:
    if not given.is_english:
        return True
    if isinstance(moment, Time):
        is_stated = any(isinstance(other, Time) for other in given.values) or _PART_OF_DAY.search(given.asked)
        return bool(is_stated or has_spare_number or moment.minutes[0] in _ENDS_OF_DAY)
    days = [day for other in given.values if isinstance(other, Date) for day in other.days]
    if _ANCHOR.search(given.asked) or (days and _SHIFT.search(given.asked)):
        return True
    # A month or a year implies its first and last days. One exact day does not imply another.
    is_vague = bool(_PERIOD.search(given.asked)) and not any(day.day for day in days)
    return is_vague or any(
        day.agrees(own) or (not own.day and own.year == day.year) for day in days for own in moment.days
    )
