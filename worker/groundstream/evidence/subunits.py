"""Find the amounts that a result counts in a currency's smallest unit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from groundstream.evidence.normalize import Fact, Path

_DECIMALS_KEYS = frozenset("decimals decimal tokenDecimal tokenDecimals token_decimals contract_decimals".split())
_MAX_DECIMALS = 30
# With fewer, `decimals` as often says how to print a number.
_TOKEN_DECIMALS = 6
_AMOUNT_WORDS = frozenset("balance amount value supply allowance quantity raw".split())
_SCALED_WORDS = frozenset("ui formatted display human usd decimal".split())


class Subunit(NamedTuple):
    decimals: int
    # Whether the count is surely no amount of the whole currency.
    is_certain: bool = True


SUBUNIT_WORDS = {
    **dict.fromkeys(("cents", "pence", "paise", "centavos"), Subunit(2)),
    # The yen's minor unit is the yen.
    "minor": Subunit(2, False),
    "micros": Subunit(6),
    **dict.fromkeys(("sats", "satoshi", "satoshis"), Subunit(8)),
    **dict.fromkeys(("gwei", "lamports"), Subunit(9)),
    "wei": Subunit(18),
}


def declared_decimals(facts: Sequence[Fact]) -> dict[tuple[int, Path], int]:
    """The `decimals` of each object that has them, itself or in a member such as `token`."""
    found = list(_decimals(facts))
    outer = {(document, path[:-1]): count for document, path, count in found if path and isinstance(path[-1], str)}
    return outer | {(document, path): count for document, path, count in found}


def subunit_of(key: tuple[str, ...], size: float, decimals: int | None) -> Subunit | None:
    if not SUBUNIT_WORDS.keys().isdisjoint(key):
        return None if key == ("minor",) else next(SUBUNIT_WORDS[word] for word in key if word in SUBUNIT_WORDS)
    if not decimals or not size.is_integer() or _AMOUNT_WORDS.isdisjoint(key) or not _SCALED_WORDS.isdisjoint(key):
        return None
    # A count too small to be worth a hundredth may have been scaled already.
    return Subunit(decimals, decimals >= _TOKEN_DECIMALS and size >= 10.0 ** min(decimals - 2, 12))


def _decimals(facts: Sequence[Fact]) -> Iterator[tuple[int, Path, int]]:
    for document, path, value in facts:
        if path and path[-1] in _DECIMALS_KEYS:
            count = str(value)
            if len(count) <= 2 and count.isdecimal() and int(count) <= _MAX_DECIMALS:
                yield document, path[:-1], int(count)
