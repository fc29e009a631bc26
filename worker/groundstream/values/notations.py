"""Numbers that are more than a run of digits: fractions, powers of ten and East Asian numerals."""

import re
import unicodedata

from groundstream.values.types import Amount

FRACTION_SIGNS = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
_SIMPLE = r"(?:1/2|[12]/3|[13]/4|[1357]/8|\d\d?/(?:16|32))(?![\d/]|\.\d)"
# Alone, `3/4` may be a score or a date, so it needs a measure after it.
_MEASURED = r"(?=[ -](?:of an? )?(?:cup|t(?:ea|able)spoon|tb?sp|inch|mile|pound|lb|ounce|oz|hour|gallon|acre))"
FRACTION = (
    rf"(?:\d{{1,9}} ?)?[{FRACTION_SIGNS}]|(?:\d{{1,9}} )?\d\d?⁄[1-9]\d?(?!\d)"
    rf"|(?<![\d/])(?:\d{{1,3}} {_SIMPLE}|{_SIMPLE}{_MEASURED})"
)
_FRACTION_PARTS = re.compile(r"(?:(\d+) ?)??(?:(\D)|(?<!\d)(\d+)[/⁄](\d+))")
# A third is logged as 0.33.
_FRACTION_STEP = 0.01

_RAISED = r"[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]{1,3}"
_SIGNED = r"[-+–]?\d{1,3}"
_EXPONENT = rf"(?:{_RAISED}|(?:\^|\*\*)(?:{_SIGNED}(?!\.?\d)|\{{{_SIGNED}\}}|\({_SIGNED}\))|<sup>{_SIGNED}</sup>)"
POWER = rf"(?:\d{{1,9}}(?:[.,]\d{{1,20}})? ?(?:[×xX*·⋅]|\\times|\\cdot) ?)?10{_EXPONENT}"
_POWER_PARTS = re.compile(r"(?:([\d.,]+)\D+)?10(?:\^|\*\*|<sup>|(?=[⁻⁺⁰¹²³⁴-⁹]))(.+)")
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺–", "0123456789-+-", "{}()</sup>")

_HAN_DIGITS = dict(zip("零〇一二两兩三四五六七八九", (0, 0, 1, 2, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_PLACES = {"十십": 10, "百백": 100, "千천": 1000, "万萬만": 10**4, "億亿억": 10**8, "兆조": 10**12}
_MULTIPLIERS = {sign: size for signs, size in _PLACES.items() for sign in signs}
_MYRIAD = 10**4
HAN_OPENERS = "一二两兩三四五六七八九十"
_HAN, _PLACE = f"[{''.join(_HAN_DIGITS)}]", "[十百千万萬億亿兆]"
_ANY_PLACE, _FIGURE = f"[{''.join(_MULTIPLIERS)}]", r"\d{1,4}(?:,\d{3})?(?:\.\d{1,4})?"
EAST_ASIAN = (
    rf"{_FIGURE}(?: ?{_PLACE}|{_ANY_PLACE}){_ANY_PLACE}?(?:[ 零]?{_FIGURE}{_ANY_PLACE}{{1,2}}){{0,8}}"
    # After a space, a last term is told from the next number by the currency that follows it.
    rf"(?:零?\d{{1,4}}(?:,\d{{3}})?(?![\d年月日])| {_FIGURE}(?= ?[원円元]))?"
    # Without a digit in front, `万一` and `十分` are words. Before these signs the numeral is part of a date or time.
    rf"|(?<![点點第])(?:[{HAN_OPENERS[:-1]}]{_PLACE}|十(?={_HAN}|[万萬億亿]))(?:{_HAN}|{_PLACE}){{0,24}}+(?![月日号時时点點])"
)
_TERM = re.compile(rf"{_FIGURE}|\S")


def fraction(spelling: str) -> tuple[Amount, ...]:
    if not (parts := _FRACTION_PARTS.fullmatch(spelling)):
        return ()
    whole, sign, above, below = parts.groups()
    return (Amount(int(whole or 0) + (unicodedata.numeric(sign) if sign else int(above) / int(below)), _FRACTION_STEP),)


def power(spelling: str) -> str:
    """`3.2 × 10⁻¹²` as `3.2e-12`."""
    parts = _POWER_PARTS.fullmatch(spelling)
    return f"{(parts[1] or '1').replace(',', '.')}e{parts[2].translate(_LOWERED)}" if parts else ""


def east_asian(spelling: str) -> tuple[Amount, ...]:
    """`1億2千万` is 120,000,000. Places below a myriad add up to a group, which the next larger place multiplies."""
    terms = _TERM.findall(spelling)
    total = group = pending = 0.0
    step, largest = 1.0, 0
    for term in terms:
        place = _MULTIPLIERS.get(term)
        if place is None:
            pending = _HAN_DIGITS[term] if term in _HAN_DIGITS else float(term.replace(",", ""))
            step = 10.0 ** -len(term.partition(".")[2])
            continue
        if place < _MYRIAD:
            group += (pending or 1) * place
        else:
            # In `3万亿`, the larger place multiplies all that came before it.
            total = (total + group + pending) * place if place > largest else total + (group + pending) * place
            group, largest = 0.0, max(largest, place)
        pending, step = 0.0, step * place
    amounts = [Amount(total + group + pending, step)]
    if pending and len(terms[-1]) == 1 and (before := _MULTIPLIERS.get(terms[-2], 0)) > 10:
        # In Chinese speech, `3万5` is 35,000.
        amounts.append(Amount(total + group + pending * before / 10, before / 10))
    elif len(terms) == 2 and terms[0][0].isascii():
        # The figure alone stays, for fields that are already in myriads.
        amounts.append(Amount(float(terms[0].replace(",", "")), step / _MULTIPLIERS[terms[1]]))
    return tuple(amounts)
