"""Work out the evidence's instants in a time zone that the answer names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from babel.core import get_global
from babel.dates import get_timezone_name

from groundstream.evidence.ledger import Ledger
from groundstream.linking.scope import Scopes
from groundstream.values.types import Time

_PLACE = r"[A-Z][a-z]+(?: [A-Z][a-z]+){0,2}"
_ZONE = re.compile(
    rf"\**,? \(?(?:(?:UTC|GMT) ?(?P<offset>[+−-]\d\d?(?::\d\d)?)|(?P<place>{_PLACE})(?<!Time) [Tt]ime\b"
    rf"|in (?P<city>{_PLACE})"
    r"|(?P<code>[A-Z]{2,4})\b|(?P<own>(?:in )?(?:your local|your|local) time))"
)
_STAYING = re.compile(
    rf"\b(?:I(?:['’]m| am)(?: based| living)?|I live|[Ww]e(?:['’]re| are)|based|here|[Ff]or (?:me|us)) in ({_PLACE})"
)
_IN_PLACE = re.compile(rf"\b[Ii]n ({_PLACE})")
_FOR_YOU = re.compile(r"\b(?:for you|where you are)\b", re.IGNORECASE)
_INSTANT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)? ?(?:Z|UTC|[+-]\d\d:?\d\d)")
_MAX_INSTANTS, _QUESTION_CHARS = 200, 2000


def named_zones(scopes: Scopes, time: Time) -> tuple[list[tzinfo], int]:
    """Every zone that the words after the time may mean, and where those words end."""
    text = scopes.answer.text
    # The value's own range may take in its zone.
    found = next(filter(None, (_ZONE.match(text, at) for at in range(time.end, time.start + 3, -1))), None)
    if not found:
        return [], time.end
    if found["offset"]:
        hours, _, minutes = found["offset"][1:].partition(":")
        shift = timedelta(hours=int(hours) % 24, minutes=int(minutes or 0) % 60)
        return [timezone(shift if found["offset"][0] == "+" else -shift)], found.end()
    name = found["place"] or found["city"] or found["code"]
    if found["own"]:
        said = " ".join(str(own.fact.value) for sheet in scopes.ledger.sheets_of("user") for own in sheet.fields)
        name = (_STAYING.findall(said) or [""])[-1]
    return _zones().get(name, []), found.end()


def implied_zones(scopes: Scopes, time: Time, question: str) -> tuple[list[tzinfo], list[tzinfo]]:
    """For a time with no zone after it: those of the places in its sentence or the question, and the user's own."""
    sentence = scopes.answer.text[slice(*scopes.sentence((time.start, time.end)))]
    named, asked = (_places_in(text) for text in (sentence, question[:_QUESTION_CHARS]))
    here = {own for said in _STAYING.findall(question[:_QUESTION_CHARS]) for own in _places_in(f"in {said}")}
    own = here if here & named or _FOR_YOU.search(sentence) else set()
    possible, certain = ([zone for name in sorted(names) for zone in _zones()[name]] for names in (named | asked, own))
    return possible, certain


def _places_in(text: str) -> set[str]:
    return {name for name in _IN_PLACE.findall(text) if name in _zones()}


def instants(ledger: Ledger) -> Iterator[tuple[int, datetime]]:
    """The returned times that say which zone they are in."""
    for at in map(int, ledger.holding(Time)[-_MAX_INSTANTS:]):
        value = ledger.fields[at].fact.value
        for found in _INSTANT.findall(value) if isinstance(value, str) else ():
            try:
                yield at, datetime.fromisoformat(found.replace("UTC", "Z").replace(" Z", "Z"))
            except ValueError:
                continue


@cache
def _zones() -> dict[str, list[tzinfo]]:
    """By city, by abbreviation, and by English name, such as `Pacific` or `Central European`."""
    zones: dict[str, list[tzinfo]] = defaultdict(list, UTC=[UTC])
    for name in sorted(available_timezones() & get_global("zone_territories").keys()):
        zone = ZoneInfo(name)
        generic = get_timezone_name(zone, locale="en").removesuffix(" Time").removesuffix(" Standard")
        codes = {datetime(2025, month, 15, tzinfo=zone).tzname() or "" for month in (1, 7)}
        for own in {name.rpartition("/")[2].replace("_", " "), generic, *codes}:
            zones[own].append(zone)
    return dict(zones)
