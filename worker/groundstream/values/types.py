"""The kinds of value that a text can state. Where a spelling is ambiguous, a value holds every reading."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from groundstream.text.sentences import Range

Hedge = Literal["", "about", "over", "under"]


@dataclass(slots=True, unsafe_hash=True)
class Value:
    """Values are shared and never changed. They are not frozen, since that makes each several times as slow to make."""

    start: int
    end: int


class Amount(NamedTuple):
    size: float
    # The place of the last written digit: 0.1 for `6.5`, 100,000 for `2.4M`.
    step: float


@dataclass(slots=True, unsafe_hash=True)
class Number(Value):
    """`start` and `end` take in the sign, a currency symbol and a percent sign, but no unit."""

    amounts: tuple[Amount, ...]
    sign: int = 0
    unit: str | None = None
    currencies: frozenset[str] = frozenset()
    unit_range: Range | None = None
    hedge: Hedge = ""
    is_spelled: bool = False
    is_ordinal: bool = False
    # The capitals after it, as in `48.25 USDC`.
    ticker: str = ""
    # Of a count of cents, wei or the like: what it comes to in the whole currency.
    whole_size: float | None = None
    size: float = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        self.size = self.amounts[0].size

    @property
    def signed_size(self) -> float:
        return self.size * (self.sign or 1)


class Day(NamedTuple):
    year: int | None
    month: int
    day: int | None

    def agrees(self, other: "Day") -> bool:
        is_day = self.day == other.day or self.day is None or other.day is None
        return is_day and self.month == other.month and (self.year == other.year or None in (self.year, other.year))


@dataclass(slots=True, unsafe_hash=True)
class Date(Value):
    days: tuple[Day, ...]
    # Where the year, month and day stand, when they are separate words.
    parts: tuple[Range | None, ...] = ()


@dataclass(slots=True, unsafe_hash=True)
class Time(Value):
    """Minutes after midnight. The literal reading comes first."""

    minutes: tuple[int, ...]
    names_zone: bool = False


@dataclass(slots=True, unsafe_hash=True)
class Identifier(Value):
    """An id, phone number, version, URL or email address, without the punctuation that varies."""

    key: str
    is_link: bool = False


@dataclass(slots=True, unsafe_hash=True)
class Name(Value):
    """Words of the answer that spell a short string of the evidence."""

    key: str
