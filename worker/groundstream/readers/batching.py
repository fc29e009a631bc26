"""Micro-batching: similar lengths share a model call, and a token budget bounds each call."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each new shape costs a kernel set-up and cache memory, so widths come in steps.
_WIDTH_STEP = 16
_MAX_PADDING = 1.15


def padded_width(length: int) -> int:
    step = _WIDTH_STEP // 2 if length <= 128 else _WIDTH_STEP if length <= 512 else 2 * _WIDTH_STEP
    return -(-length // step) * step


@dataclass
class Batcher:
    token_budget: int
    is_out_of_memory: Callable[[Exception], bool]
    # A batch is at most this many times as wide as any of its items needs.
    max_padding: float = _MAX_PADDING

    def run(
        self, items: Sequence[Item], lengths: Sequence[int], call: Callable[[list[Item], int], list[Result]]
    ) -> list[Result]:
        """Call with batches and their padded width. Results come back in input order."""
        # Longest first, so that a shortage of memory shows at once.
        order = sorted(range(len(items)), key=lambda i: -lengths[i])
        results: dict[int, Result] = {}
        while len(results) < len(order):
            done = len(results)
            width = padded_width(lengths[order[done]])
            room = order[done : done + max(1, self.token_budget // width)]
            batch = [i for i in room if padded_width(lengths[i]) * self.max_padding >= width]
            try:
                results.update(zip(batch, call([items[i] for i in batch], width), strict=True))
            except Exception as error:
                if len(batch) == 1 or not self.is_out_of_memory(error):
                    raise
                self.token_budget = len(batch) // 2 * width
                log.warning("out of memory; halving the batch to %d tokens", self.token_budget)
        return [results[i] for i in range(len(items))]
