"""Units and currencies: how they are written, and how they convert."""

from functools import cache, lru_cache
from typing import Any

from babel.numbers import get_territory_currencies

PERCENT = "percent"
CENT = "cent"

# Each line is a pint unit, then its spellings. Plurals in -s need no entry.
_SPELLINGS = """
kilometer km kilometre|meter m metre|centimeter cm centimetre|millimeter mm millimetre|mile mi|foot ft feet|yard yd
inch inches
kilogram kg kilo|gram g|milligram mg|microgram mcg|pound lb|ounce oz|tonne|liter l litre|milliliter ml millilitre
gallon gal|nanosecond ns|microsecond µs μs|millisecond ms milli|second sec s|minute min|hour h hr|day|week|month|year yr
degC °c ℃ celsius c|degF °f ℉ fahrenheit f|kelvin|kph km/h kmh kmph|mph|m/s mps|knot
byte|kilobyte kb|megabyte mb|gigabyte gb|terabyte tb|kibibyte kib|mebibyte mib|gibibyte gib gi|tebibyte tib
watt w|kilowatt kw|megawatt mw|Wh wh|kWh kwh|MWh mwh|hertz hz|kHz khz|MHz mhz|GHz ghz|mAh mah|volt v
hPa hpa mbar|kPa kpa|psi|acre|hectare|kcal|percent % pct percentage|cent
"""
_UNITS = {
    spelling.lower(): entry.split()[0]
    for entry in _SPELLINGS.replace("\n", "|").split("|")
    for spelling in entry.split()
}
_PLURALS = {f"{spelling}s": unit for spelling, unit in _UNITS.items() if len(spelling) > 1}

# What a bare number is commonly measured in, when an answer states it in another unit.
USUAL_RAW_UNITS = ("second", "millisecond", "minute", "meter", "byte", "gram", "kelvin", "m/s")

_TERRITORIES = (
    "US DE GB JP CN IN CA AU NZ CH SE NO DK PL CZ HU RU UA BR MX AR CO CL KR SG HK TW TH ID VN TR ZA NG AE SA IL"
)
_CODES = frozenset(get_territory_currencies(territory)[0] for territory in _TERRITORIES.split())
_DOLLARS = "USD CAD AUD NZD SGD HKD TWD"
_CURRENCY_NAMES = {
    "$": f"{_DOLLARS} MXN ARS COP CLP BRL",
    "dollar": _DOLLARS,
    "us$,us dollar,u.s. dollar": "USD",
    "canadian dollar": "CAD",
    "australian dollar": "AUD",
    "€,euro": "EUR",
    "£,british pound,pounds sterling": "GBP",
    "¥": "JPY CNY",
    "yen,japanese yen,円": "JPY",
    "yuan,元": "CNY",
    "₹,rupee": "INR",
    "₩,원": "KRW",
    "franc,swiss franc": "CHF",
}
_CURRENCIES = {name: frozenset(codes.split()) for names, codes in _CURRENCY_NAMES.items() for name in names.split(",")}


@lru_cache(maxsize=8192)
def unit_named(spelling: str) -> str | None:
    lowered = spelling.lower().replace("° ", "°").removeprefix("degrees ").replace("per cent", "percent")
    lowered = lowered.removeprefix("business ").removeprefix("working ").removeprefix("calendar ")
    lowered = lowered.replace("percentage points", "percent").replace("percentage point", "percent")
    return _UNITS.get(lowered) or _PLURALS.get(lowered)


@lru_cache(maxsize=8192)
def currencies_named(spelling: str) -> frozenset[str]:
    """The ISO codes that a symbol, name or code can stand for. A code must be in capitals, as `try` is a word."""
    if spelling in _CODES:
        return frozenset([spelling])
    lowered = spelling.lower()
    return _CURRENCIES.get(lowered) or _CURRENCIES.get(lowered.removesuffix("s")) or frozenset()


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


@cache
def conversions(source: str, target: str) -> tuple[tuple[float, float], ...]:
    """Each (factor, offset) that takes `source` to `target`: none where they measure different things."""
    if {source, target} & {PERCENT, CENT}:
        return ()
    quantity = _registry().Quantity
    if not quantity(1.0, source).is_compatible_with(target):
        return ()
    # Data sizes are written in thousands or in 1,024s, whatever the prefix says.
    pairs = dict.fromkeys([(source, target), (_binary(source), _binary(target))])
    found = []
    for one, other in pairs:
        offset = quantity(0.0, one).to(other).magnitude
        found.append((quantity(1.0, one).to(other).magnitude - offset, offset))
    return tuple(found)


def _binary(unit: str) -> str:
    return f"{unit[:2]}bibyte" if unit in ("kilobyte", "megabyte", "gigabyte", "terabyte") else unit
