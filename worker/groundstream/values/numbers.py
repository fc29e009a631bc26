"""Numbers in any usual spelling, with their sign, scale, unit and hedge."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache

from text_to_num import text2num

from groundstream.text.memo import by_word
from groundstream.text.sentences import Range
from groundstream.text.words import letter_runs
from groundstream.values import notations
from groundstream.values.types import Amount, Hedge, Number
from groundstream.values.units import PERCENT, conversions, currencies_named, unit_named

_SCALES = {
    1e3: "k K thousand mil 千",
    1e4: "万",
    1e5: "lakh lakhs",
    1e6: "M MM mn million millions millones millón Millionen Mio milhões milioni",
    1e7: "crore crores",
    1e8: "億 亿",
    1e9: "B bn billion billions milliard milliards Milliarden Mrd",
    1e12: "T tn trillion trillions",
}
SCALE_WORDS = {word: scale for scale, words in _SCALES.items() for word in words.split()}
_SMALL = (
    "two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen"
    "|nineteen|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
)
_LARGE = "hundred|thousand|million|billion"
_DIGITS = (
    r"\d{1,3}(?:,\d{2,3})*,\d{3}(?!\d)(?:\.\d+)?|\d{1,3}(?:\.\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,}(?!\d)"
    r"|\d{1,3}(?:[ '’\u202f\u2009]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)?(?:[eE][-+]?\d{1,3}\b)?|(?<![\w.])\.\d+"
)
# A lone `one` is more often a pronoun than a count.
_SPELLED = rf"(?i:\b(?:{_SMALL}|one(?= (?:{_LARGE})))(?:(?:[- ]|(?<=dred) and )(?:one|{_SMALL}|{_LARGE})\b)*\b)"
_NUMBER = re.compile(
    # Most places start no number, and fail here at once.
    rf"(?=[-+–$€£¥₹₩U\d.{notations.FRACTION_SIGNS}{notations.HAN_OPENERS}]|\b[tfsenoTFSENO])"
    rf"(?P<sign>(?<![\w\0%).-])[-+–])?(?P<symbol>(?:US)?[$€£¥₹₩] ?)?(?P<inner_sign>(?<=[$€£¥₹₩])-)?"
    rf"(?:(?P<power>{notations.POWER})|(?P<fraction>{notations.FRACTION})|(?P<east_asian>{notations.EAST_ASIAN})"
    rf"|(?P<digits>{_DIGITS})|(?P<spelled>{_SPELLED}))"
    rf"(?: ?(?P<scale>{'|'.join(sorted(SCALE_WORDS, key=len, reverse=True))}|Million|Billion)"
    # `5 T-shirts` are not five trillion.
    r"(?![A-Za-z])(?!(?<= [A-Z])-[A-Za-z]))?"
    r"(?P<ordinal>(?:st|nd|rd|th)\b)?"
)
_NUMBER_WORDS = frozenset(f"one|{_SMALL}".encode().split(b"|"))
_DIGIT = re.compile("[0-9]")
# Numerals that are no digits, and letters that match ASCII's when case is ignored.
_RARE_SIGN = re.compile(f"[{notations.FRACTION_SIGNS}{notations.HAN_OPENERS}ſıİ\u212a]")
# The most that a number has before its first digit: `-US$ -.`
_LEAD_CHARS = 7
_UNIT = re.compile(r"\**[ -]?\**((?:[A-Za-z.]+ )?[A-Za-z]+(?:/[a-z]+)?|° ?[CF]|[µμ]s|[%℃℉$€£¥₹₩円元원])(?![A-Za-z])")
_TICKER = re.compile(r"\** \**(?!G?WEI|SATS?\b)([A-Z]{3,6})\b")
_CODE_BEFORE = re.compile(r"\b([A-Z]{3}) $")
_HEDGES: dict[Hedge, re.Pattern[str]] = {
    "about": re.compile(
        r"(?:about|approx\w*\.?|around|roughly|nearly|almost|close to|circa|some|[~≈約约]"
        r"|\b(?:un[oa]s|aproximadamente|cerca de|environ|etwa|rund|ongeveer))[ *]*$",
        re.I,
    ),
    "over": re.compile(r"(?:over|above|more than|at least|exceed\w*|>)[ *]*$", re.I),
    "under": re.compile(r"(?:under|below|less than|fewer than|up to|within|<)[ *]*$", re.I),
}
# The letters that a hedge can end in. `Approx` may go on with any.
_HEDGE_ENDINGS = tuple("bout ound ghly arly most to circa some ver bove than east nder elow thin ~ < >".split())
_HEDGE_ENDINGS += tuple("unos unas de environ etwa rund veer".split())
_MEASURE = re.compile(r"(?:[\d.]+-)?[\d.]+-?([A-Za-z]+)(?:-[a-z]+)*")
_RANGE_JOINT = re.compile(r" ?[-–—] ?| to ")
# Kubernetes writes these right after the digits. A number of four digits before `Ti` names a graphics card.
_BINARY_SIZE = re.compile(r"\d[KM]i$|(?<!\d{4})(?<=\d)Ti$")
_SHORT_TIMES = ("nanosecond", "microsecond", "millisecond", "second")
_COMPOUND_JOINT = re.compile(r",? ?(?:and )?")
_CLIPPED_DURATION = re.compile(r"(?:(?P<seconds>m)|h) (?P<second>\d\d?)(?(seconds)s|m)\b")
_FEET_AND_INCHES = re.compile(r"['’′] ?\d\d?[\"”″]")
_DECADE = re.compile(r"(?<!\d)(?:1\d|20)?\d0$")
_MAX_DIGITS = 40


@lru_cache(maxsize=4096)
def is_measure(token: str) -> bool:
    """Whether a token such as `20GB`, `2.4M` or `3rd` is a number with a suffix."""
    match = _MEASURE.fullmatch(token)
    suffix = match.group(1) if match else ""
    return (
        suffix in SCALE_WORDS
        or suffix in ("st", "nd", "rd", "th", "MP", "x", "us")
        or bool(unit_named(suffix) or (suffix and _BINARY_SIZE.search(token)))
    )


def ticker_at(text: str, position: int) -> str:
    match = _TICKER.match(text, position)
    return match[1] if match else ""


def find_numbers(text: str) -> Iterator[Number]:
    held: Number | None = None
    is_held_bare = False
    for match in _matches(text):
        if number := _read(text, match):
            if held and (joined := _compound(text, held, number)):
                number = joined
            elif held:
                yield _in_range(text, held, number, _scale(match)) if is_held_bare and match["scale"] else held
            held, is_held_bare = number, not match["scale"]
    if held:
        yield held


def _scale(match: re.Match[str]) -> float:
    return (SCALE_WORDS.get(word) or SCALE_WORDS.get(word.lower(), 0)) if (word := match["scale"]) else 0


def _scaled(amounts: tuple[Amount, ...], scale: float) -> tuple[Amount, ...]:
    """The unscaled reading stays, for fields that are already in millions."""
    return tuple(Amount(size * scale, step * scale) for size, step in amounts) + amounts


def _in_range(text: str, first: Number, last: Number, scale: float) -> Number:
    """In `15.1–15.5K` the first number is in thousands too, but not in `900–1.2K`."""
    is_range = _RANGE_JOINT.fullmatch(text, first.end, last.start) and 0 < first.size * scale < last.size
    return replace(first, amounts=_scaled(first.amounts, scale)) if is_range and not first.unit else first


def _matches(text: str) -> Iterator[re.Match[str]]:
    """As `_NUMBER.finditer`, which is slow, so this skips to each digit where only digits can make a number."""
    is_plain = text.isascii() or not _RARE_SIGN.search(text)
    if not is_plain or not _NUMBER_WORDS.isdisjoint(letter_runs(text)):
        yield from _NUMBER.finditer(text)
        return
    position = 0
    while (digit := _DIGIT.search(text, position)) and (
        match := _NUMBER.search(text, max(position, digit.start() - _LEAD_CHARS))
    ):
        yield match
        position = match.end()


def _read(text: str, match: re.Match[str]) -> Number | None:
    if digits := match["digits"]:
        amounts = _amounts(digits)
    else:
        amounts = next(read(match[name]) for name, read in _NOTATIONS.items() if match[name])
    if not amounts:
        return None
    start, end = match.span()
    unit, currencies, unit_range = _suffix(text, end)
    scale = _scale(match)
    if match["symbol"] and unit == "meter":
        scale, unit = 1e6, None
    if scale:
        amounts = _scaled(amounts, scale)
    if not currencies and match["symbol"]:
        currencies, unit_range = currencies_named(match["symbol"].strip()), (start, end)
    elif not currencies and (code := _CODE_BEFORE.search(text, max(0, start - 4), start)):
        currencies = currencies_named(code.group(1))
        unit_range = code.span(1) if currencies else unit_range
    if unit == PERCENT and unit_range and text[unit_range[0]] == "%":
        end = unit_range[1]
    before = text[max(0, start - 18) : start]
    unit = PERCENT if before.endswith("百分之") else unit
    hedge = _hedge(before) or _plus(text, end)
    sign = {"+": 1, None: 0}.get(match["sign"] or match["inner_sign"], -1)
    is_spelled, is_ordinal = bool(match["spelled"]), bool(match["ordinal"])
    ticker = "" if unit else ticker_at(text, end)
    return Number(start, end, amounts, sign, unit, currencies, unit_range, hedge, is_spelled, is_ordinal, ticker)


def _hedge(before: str) -> Hedge:
    lowered = before.rstrip(" *\n").lower()
    if before.isascii() and not (lowered.endswith(_HEDGE_ENDINGS) or "approx" in lowered or "exceed" in lowered):
        return ""
    return next((name for name, pattern in _HEDGES.items() if pattern.search(before)), "")


def _plus(text: str, end: int) -> Hedge:
    return "over" if text[end : end + 1] == "+" else ""


def _suffix(text: str, position: int) -> tuple[str | None, frozenset[str], Range | None]:
    if not (match := _UNIT.match(text, position)):
        return None, frozenset(), None
    start = match.start(1)
    for spelling in dict.fromkeys([match.group(1), match.group(1).split(" ")[0].rstrip(".")]):
        place = (start, start + len(spelling))
        if currencies := currencies_named(spelling):
            return None, currencies, place
        # `5G` is not five grams, and `1990s` no length of time.
        is_plural = spelling == "s" and _DECADE.search(text, max(0, start - 5), start)
        if len(spelling) == 2 and spelling[1] == "i" and _BINARY_SIZE.search(text, start - 1, place[1]):
            spelling += "B"
        if spelling not in ("G", "c", "f") and not is_plural and (unit := unit_named(spelling)):
            return unit, frozenset(), place
        # A benchmark gives `ns/op`. Only in lower case is `us` a unit.
        each = spelling.partition("/")[0]
        if (unit := "microsecond" if each == "us" else unit_named(each)) in _SHORT_TIMES and not is_plural:
            return unit, frozenset(), (start, start + len(each))
    return None, frozenset(), None


@by_word
def _amounts(digits: str) -> tuple[Amount, ...]:
    """`1,234` and `1.234` are read both ways, the English way first."""
    if len(digits) > _MAX_DIGITS:
        return ()
    if digits.isdecimal():
        return (Amount(float(digits), 1.0),)
    spaced = re.split(r"[ '’\u202f\u2009]", digits)
    digits = "".join(spaced)
    marks = re.findall(r"[.,]", digits)
    whole = digits.replace(",", "").replace(".", "")
    if not marks:
        spellings = [digits]
    elif len(marks) > 1 and len(set(marks)) == 1:
        spellings = [whole]
    else:
        head, _, tail = digits.rpartition(marks[-1])
        decimal = f"{head.replace(',', '').replace('.', '')}.{tail}"
        is_ambiguous = len(marks) == 1 and len(tail) == 3 and 0 < len(head) <= 3 and head != "0"
        spellings = [decimal] if not is_ambiguous else [whole, decimal] if marks == [","] else [decimal, whole]
    # A space may also part two numbers, as in `3 100 g bars`.
    spellings += [part for part in spaced if len(spaced) > 1 and part.isdigit()]
    amounts = (Amount(float(spelling), _step(spelling)) for spelling in spellings)
    return tuple(amount for amount in amounts if math.isfinite(amount.size) and 0 < amount.step < math.inf)


def _step(spelling: str) -> float:
    mantissa, _, exponent = spelling.lower().partition("e")
    return float(f"1e{int(exponent or 0) - len(mantissa.partition('.')[2])}")


def _spelled(words: str) -> tuple[Amount, ...]:
    try:
        size = float(text2num(words.lower(), "en"))
    except ValueError:
        return ()
    return (Amount(size, SCALE_WORDS.get(words.split()[-1].lower(), 1.0)),)


_NOTATIONS: dict[str, Callable[[str], tuple[Amount, ...]]] = {
    "spelled": _spelled,
    "power": lambda spelling: _amounts(notations.power(spelling)),
    "fraction": notations.fraction,
    "east_asian": notations.east_asian,
}


def _compound(text: str, first: Number, second: Number) -> Number | None:
    """`2 hours and 30 minutes` is one quantity."""
    # In `12m 34s` and `1h 5m`, the letters are units of time only together.
    if (clipped := _CLIPPED_DURATION.match(text, first.end)) and clipped.start("second") == second.start:
        unit, total = "second" if clipped["seconds"] else "minute", Amount(first.size * 60 + second.size, 1.0)
        return replace(first, end=second.end, amounts=(total,), unit=unit, unit_range=(second.end, clipped.end()))
    if _FEET_AND_INCHES.fullmatch(text, first.end, second.end + 1) and second.size < 12:
        inches = (Amount(first.size * 12 + second.size, 1.0),)
        return replace(first, end=second.end, amounts=inches, unit="inch", unit_range=None)
    if not (first.unit and second.unit and first.unit_range):
        return None
    if first.unit not in ("day", "hour", "minute", "foot", "pound"):
        return None
    if not _COMPOUND_JOINT.fullmatch(text, first.unit_range[1], second.start):
        return None
    for factor, _ in conversions(first.unit, second.unit):
        if second.size < factor and factor > 1:
            total = Amount(first.size * factor + second.size, second.amounts[0].step)
            return replace(second, start=first.start, amounts=(total,), hedge=first.hedge)
    return None
