"""Accept an amount that is worked out from prices and balances: a price difference, a refund, a new total."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, combinations

import numpy as np

from groundstream.evidence.dossier import cumulative
from groundstream.evidence.ledger import Ledger, Positions
from groundstream.evidence.sheet import cue
from groundstream.values.types import Number
from groundstream.values.units import PERCENT

MONEY_KEYS = frozenset(map(cue, "price cost amount fee fare balance charge salary budget revenue".split()))
_LEVEL_KEYS = frozenset(map(cue, "total subtotal amount balance".split()))
_OPERAND_KEYS = MONEY_KEYS | _LEVEL_KEYS | set(map(cue, "limit refund difference tax principal payment".split()))
_STATED = 10
_RETURNED = 10
_CLOSEST = 6
_HALF_CENT = 0.005


class Money:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def implies(self, number: Number, stated: list[Number], relevance: np.ndarray) -> bool:
        """An amount with odd cents seldom equals one of these by chance, so no word need announce it."""
        cents = round(number.size * 100) if number.currencies and number.size < 1e12 else 0
        if cents < 100 or not cents % 100 or (cents < 10_000 and not cents % 10):
            return False
        near = sorted((own for own in stated if own.currencies), key=lambda own: abs(own.start - number.start))
        sizes, returned = list(dict.fromkeys(own.size for own in near))[:_STATED], self.pointed_at(relevance)
        new = [own.size for own in near if own.start < number.start][:3]
        rates = [own.size / 100 for own in stated if own.unit == PERCENT][:2]
        results = chain(
            _sums(sizes, returned),
            (level + way * size for level in self._levels for size in sizes[:2] for way in (1, -1)),
            # The old prices of an exchange often go unsaid.
            (sum(new[:n]) - sum(old) for n in range(1, len(new) + 1) for old in combinations(self._owned, n)),
            (size * rate / periods for size in returned[:4] for rate in rates for periods in (1, 12)),
        )
        return any(abs(abs(result) - number.size) < _HALF_CENT for result in results)

    def pointed_at(self, relevance: np.ndarray) -> list[float]:
        """Returned amounts, the most relevant and then the latest first."""
        positions, sizes = self._amounts
        order = np.argsort(relevance[positions], kind="stable")[::-1][: 4 * _RETURNED]
        return list(dict.fromkeys(sizes[i] for i in order))[:_RETURNED]

    @cached_property
    def _levels(self) -> list[float]:
        """The latest totals and balances."""
        fields = self._ledger.fields
        held = zip(*self._amounts, strict=True)
        sizes = [size for at, size in held if not _LEVEL_KEYS.isdisjoint(map(cue, fields[at].key))]
        return list(dict.fromkeys(reversed(sizes)))[:_CLOSEST]

    @cached_property
    def _owned(self) -> list[float]:
        """Prices that the results of two tools share, as an order and the catalogue do."""
        tools: dict[float, set[str]] = defaultdict(set)
        for at, size in zip(*self._amounts, strict=True):
            if call := self._ledger.evidence[self._ledger.owners[at]].call:
                tools[size].add(call.name)
        return [size for size, names in tools.items() if len(names) > 1][-_CLOSEST:]

    @cached_property
    def _amounts(self) -> tuple[Positions, list[float]]:
        held = _held_amounts(self._ledger)
        return np.array([at for at, _ in held], dtype=np.intp), [size for _, size in held]


@cumulative()
def _held_amounts(ledger: Ledger, first: int) -> list[tuple[int, float]]:
    return [
        (at, number.size)
        for at, number in ledger.numbers[ledger.numbers_from(first) :]
        if number.currencies or not _OPERAND_KEYS.isdisjoint(map(cue, ledger.fields[at].key))
    ]


def _sums(stated: list[float], returned: list[float]) -> Iterator[float]:
    mixed = ((a, b) for a in stated[:3] for b in returned)
    for a, b in (*combinations(stated, 2), *mixed, *combinations(returned[:_CLOSEST], 2)):
        yield from (a + b, a - b)
    for terms in (*combinations(stated[:4], 3), stated[:4], stated[:6]):
        # Some terms are added and the rest taken away, as new prices and old ones are.
        yield from (sum(terms) - 2 * sum(taken) for taken in combinations(terms, len(terms) // 2))
