"""Put an answer's contradicted values right, each in the answer's own format."""

import calendar
import math
import re
from collections.abc import Sequence

from groundstream.events import Span
from groundstream.findings import Finding
from groundstream.review import Review
from groundstream.values import find_values
from groundstream.values.types import Date, Identifier, Name, Number, Time, Value

# Each of these names the one value that the words should have had.
_CERTAIN = frozenset(
    "near_miss other_value wrong_record wrong_field wrong_line wrong_count wrong_total wrong_sum".split()
)
_DIGITS = re.compile(r"\d(?:[\d,]*\d)?(?:\.(\d+))?")
_PADDED = re.compile(r"0\d")
_CLOCK = re.compile(r"(\d\d?)(:\d\d)?( ?)([AaPp])?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ORDINAL = re.compile(r"(?:st|nd|rd|th)\b")
_COUNTS = "zero one two three four five six seven eight nine ten eleven twelve".split()
# Where the evidence has this many values that fit as well, none of them is certain.
_RIVAL_SHARE = 0.9


def corrected(answer: str, review: Review, spans: Sequence[Span]) -> str | None:
    """None unless every span is a contradiction with one certain true value."""
    changes: dict[tuple[int, int], str] = {}
    for span in spans:
        cited = [own for own in review.findings if own.start < span.end and span.start < own.end]
        if (
            span.type != "tool_output_contradiction"
            or len(cited) != 1
            or not (change := _change(answer, review, cited[0]))
        ):
            return None
        changes[change[0]] = change[1]
    text, done = "", 0
    for (start, end), new in sorted(changes.items()):
        text, done = text + answer[done:start] + new, end
    return text + answer[done:] if changes else None


def _change(answer: str, review: Review, finding: Finding) -> tuple[tuple[int, int], str] | None:
    stated = [own for own in review.scopes.values if own.start < finding.end and finding.start < own.end]
    if finding.kind not in _CERTAIN or not finding.fact or len(stated) != 1 or isinstance(stated[0], Name):
        return None
    value, true = stated[0], finding.fact.value
    old = answer[value.start : value.end]
    if isinstance(value, Number) and isinstance(true, int | float) and not isinstance(true, bool):
        new = _number(old, value, float(true), finding.kind)
    else:
        held = [own for own in find_values(str(true)) if type(own) is type(value)]
        new = _respelled(old, value, held[0], str(true), finding.kind) if len(held) == 1 else None
    if not new or new == old or not _is_only_fit(review, value, finding):
        return None
    is_ordinal = isinstance(value, Date) and old[-1].isdigit() and _ORDINAL.match(answer, value.end)
    return None if is_ordinal else ((value.start, value.end), new)


def _is_only_fit(review: Review, value: Value, finding: Finding) -> bool:
    """No other unsaid field is pointed at as strongly, unless the value is a slip of this one."""
    if finding.kind != "other_value":
        return True
    ledger, relevance = review.scopes.ledger, review.scopes.relevance((value.start, value.end))
    unsaid = [at for at in ledger.holding(type(value)) if at not in review.values.used]
    best = max((relevance[at] for at in unsaid), default=0)
    return len({str(ledger.fields[at].fact.value) for at in unsaid if relevance[at] >= _RIVAL_SHARE * best}) == 1


def _respelled(old: str, value: Value, held: Value, source: str, kind: str) -> str | None:
    if isinstance(value, Identifier):
        return source[held.start : held.end]
    if isinstance(value, Number) and isinstance(held, Number):
        return _number(old, value, held.signed_size, kind) if held.unit in (None, value.unit) else None
    if isinstance(value, Time) and isinstance(held, Time) and not value.names_zone and (clock := _CLOCK.match(old)):
        hour, minute = divmod(held.minutes[0], 60)
        half = clock[4] and ("ap" if clock[4].islower() else "AP")[hour >= 12]
        is_padded = clock[1].startswith("0") or (len(clock[1]) == 2 and not half)
        hours = str(hour % 12 or 12 if half else hour).zfill(1 + is_padded)
        return f"{hours}{f':{minute:02}' if clock[2] or minute else ''}{clock[3]}{half or ''}{old[clock.end() :]}"
    if isinstance(value, Date) and isinstance(held, Date) and len(held.days) == 1:
        return _date(old, value, held)
    return None


def _date(old: str, value: Date, held: Date) -> str | None:
    year, month, day = held.days[0]
    if _ISO_DATE.fullmatch(old):
        return f"{year}-{month:02}-{day:02}" if year and day else None
    parts = [
        (place, said, true)
        for place, said, true in zip(value.parts, value.days[0], held.days[0], strict=False)
        if place
    ]
    for (start, end), said, true in sorted(parts, reverse=True):
        part = old[start - value.start : end - value.start]
        if said != true:
            if true is None or _ORDINAL.match(old, end - value.start) or (part[0].isdigit() and not part.isdigit()):
                return None
            name = str(true) if part.isdigit() else calendar.month_name[true][: 3 if len(part) == 3 else None]
            old = old[: start - value.start] + name + old[end - value.start :]
    return old


def _number(old: str, value: Number, true: float, kind: str) -> str | None:
    if value.is_spelled:
        name = _COUNTS[int(true)] if true.is_integer() and 0 <= true < len(_COUNTS) and " " not in old else None
        return name and (name.title() if old[0].isupper() else name)
    if len(found := list(_DIGITS.finditer(old))) != 1 or not value.size or (value.sign < 0) != (true < 0):
        return None
    if _PADDED.match(found[0][0]):
        return f"{true:0{len(old)}.0f}" if old.isdecimal() and true.is_integer() else None
    written, places = float(found[0][0].replace(",", "")), len(found[0][1] or "")
    scale = value.size / written if written else 1.0
    # The field may count in cents, or hold a share as a fraction. Any other unit would have to be converted.
    scalings = (1, 100) if value.unit == "percent" else (1, 0.01) if value.currencies else (1,)
    size = min((abs(true) * by for by in scalings), key=lambda own: abs(math.log((own or 1e-9) / value.size))) / scale
    if abs(math.log10(scale) % 1) > 1e-9 or (kind == "other_value" and not written / 3 <= size <= written * 3):
        return None
    is_exact = (
        scale == 1 and not value.hedge and round(size, places) != round(size, 6) and round(size, 2) == round(size, 6)
    )
    digits = f"{size:{',' if ',' in old or (written < 1000 and value.currencies) else ''}.{2 if is_exact else places}f}"
    return old[: found[0].start()] + digits + old[found[0].end() :]
