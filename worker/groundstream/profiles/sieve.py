"""Score trees without walking them. Each row is one bit, so a machine word takes 64 rows through a test at once."""

from collections.abc import Iterator

import numpy as np

from groundstream.readers.base import Floats
from groundstream.readers.observation import Indexes

_ROWS_IN_A_WORD = 64

# The inner nodes on the way to a leaf, each with the side that is taken.
_Way = tuple[tuple[int, int], ...]


class Sieve:
    def __init__(self, roots: Indexes, feature: Indexes, threshold: Floats, children: Indexes, value: Floats) -> None:
        sides, tests = children.tolist(), list(zip(feature.tolist(), threshold.tolist(), strict=True))
        trees = [list(_leaves(root, sides)) for root in roots.tolist()]
        numbers = {test: number for number, test in enumerate(dict.fromkeys(tests))}
        self._features, self._thresholds = map(np.array, zip(*numbers, strict=True))
        width, depth = max(map(len, trees)), max(len(way) for leaves in trees for _, way in leaves)
        # [step, leaf, tree]: the outcome that a row needs. After the tests' own, one always holds and one never does.
        self._ways = np.full((max(depth, 1), width + 1, len(trees)), 2 * len(numbers))
        self._ways[0] += 1
        self._values = np.zeros((len(trees), width), value.dtype)
        for tree, leaves in enumerate(trees):
            for number, (leaf, way) in enumerate(leaves):
                self._ways[: len(way), number, tree] = [side * len(numbers) + numbers[tests[at]] for at, side in way]
                self._values[tree, number] = value[leaf]
        # [member, bit]: the leaves whose number has that bit, filled up with one that is never reached.
        members = [[leaf for leaf in range(width) if leaf >> bit & 1] for bit in range((width - 1).bit_length() or 1)]
        self._members = np.array([own + [width] * (width // 2 + 1 - len(own)) for own in members]).T
        self._places = (2 ** np.arange(len(members)))[:, None, None].astype(np.min_scalar_type(width))
        self._firsts = np.arange(len(trees)) * width

    def sums(self, rows: Floats) -> Floats:
        count, tests = len(rows), len(self._features)
        is_above = np.zeros((tests, count + -count % _ROWS_IN_A_WORD), dtype=bool)
        np.greater(rows.T[self._features], self._thresholds[:, None], out=is_above[:, :count])
        above = np.packbits(is_above, 1).view(np.uint64)
        never = np.zeros((1, above.shape[1]), np.uint64)
        reached = np.bitwise_and.reduce(np.concatenate([~above, above, ~never, never]).take(self._ways, 0))
        bits = np.unpackbits(np.bitwise_or.reduce(reached.take(self._members, 0)).view(np.uint8), 2)
        leaves = np.bitwise_or.reduce(bits * self._places)[:, :count]
        total: Floats = self._values.take(np.add(leaves.T, self._firsts, order="C")).sum(1)
        return total


def _leaves(root: int, sides: list[list[int]]) -> Iterator[tuple[int, _Way]]:
    pending: list[tuple[int, _Way]] = [(root, ())]
    while pending:
        node, way = pending.pop()
        if sides[node][0] == node:
            yield node, way
        else:
            pending += [(child, (*way, (node, side))) for side, child in enumerate(sides[node])]
