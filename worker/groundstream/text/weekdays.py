"""Days of the week in prose: single days, lists, ranges such as `Mon–Fri`, and words such as `weekends`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from groundstream.text.states import WEEKDAYS

_NUMBERS = {name[:size]: day for day, name in enumerate(WEEKDAYS) for size in (3, 9)} | {"tues": 1, "thurs": 3}
# `sun` and `sat` are ordinary words, so a short form needs its capital.
_DAY = rf"(?:(?ai:{'|'.join(WEEKDAYS)})s?|Mon|Tues?|Wed|Thu(?:rs)?|Fri|Sat|Sun)\b"
_MENTION = re.compile(
    rf"\b(?:(?P<first>{_DAY})(?:\.? ?(?:[-–—]|to|through|thru|until) ?(?P<last>{_DAY}))?"
    r"|(?ai:(?P<weekdays>weekdays?)|(?P<weekend>weekends?)"
    r"|daily|every ?day(?: of the week)?|(?:seven|7) days (?:a|of the|per) week|all week)\b)"
)
_LIST_JOINT = re.compile(r"(?:,|,? and|,? &|/) ?(?:on )?")


@dataclass(frozen=True, slots=True)
class Days:
    start: int
    end: int
    # Monday is 0.
    days: frozenset[int]


def weekday_named(name: str) -> int | None:
    return _NUMBERS.get(name.lower()) if len(name) <= 9 else None


def find_days(text: str) -> Iterator[Days]:
    held: Days | None = None
    for match in _MENTION.finditer(text):
        found = Days(*match.span(), frozenset(_days(match)))
        if held and _LIST_JOINT.fullmatch(text, held.end, found.start) and held.days.isdisjoint(found.days):
            found = Days(held.start, found.end, held.days | found.days)
        elif held:
            yield held
        held = found
    if held:
        yield held


def _days(match: re.Match[str]) -> Iterator[int]:
    if not match["first"]:
        return iter(range(5) if match["weekdays"] else range(5, 7) if match["weekend"] else range(7))
    first, last = (_NUMBERS[name[:3].casefold()] for name in (match["first"], match["last"] or match["first"]))
    return ((first + step) % 7 for step in range((last - first) % 7 + 1))
