"""Find the few facts that a claim is about, in evidence of any size."""

import math
import threading
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import orjson
from cachetools import LRUCache, cached

from groundstream.checks.sheet import sheet_of
from groundstream.context.evidence import Piece
from groundstream.text.words import is_content, stem

_FACT_BYTES = 110
_MOST_FACTS = 5
_CACHED_FACTS = 200_000


@dataclass(frozen=True)
class _Index:
    texts: list[str]
    # The size of each fact before it was cut to `_FACT_BYTES`.
    sizes: np.ndarray
    postings: dict[str, np.ndarray]


@cached(
    LRUCache(_CACHED_FACTS, getsizeof=lambda index: 10 + len(index.texts) + len(index.postings)),
    key=lambda piece: piece.key,
    lock=threading.Lock(),
)
def _index(piece: Piece) -> _Index:
    texts, postings = [], defaultdict(list)
    for i, field in enumerate(sheet_of(piece).fields):
        value = field.fact.value
        spelled = value if isinstance(value, str) else orjson.dumps(value, default=str).decode()
        texts.append(f"{' '.join(field.key)}: {spelled}".removeprefix(": ").encode())
        for term in {*field.stems, *map(stem, field.key), spelled[:40]}:
            postings[term].append(i)
    return _Index(
        [text[:_FACT_BYTES].decode(errors="ignore") for text in texts],
        np.array([len(text) for text in texts]),
        {term: np.array(found) for term, found in postings.items()},
    )


class FactFinder:
    def __init__(self, evidence: Iterable[Piece]) -> None:
        self._indexes = [_index(piece) for piece in evidence]
        self._starts = np.cumsum([0, *(len(index.texts) for index in self._indexes)])
        self._texts = [text for index in self._indexes for text in index.texts]
        self._holders: dict[str, np.ndarray] = {}
        self._given: set[int] = set()

    @property
    def coverage(self) -> float:
        """The share of the evidence that `nearest` has given out."""
        total = sum(int(index.sizes.sum()) for index in self._indexes)
        return sum(len(self._texts[i].encode()) for i in self._given) / total if total else 1.0

    def nearest(self, stems: Iterable[str], budget: int) -> str:
        """Greedy cover: each next fact is the best for the words that no earlier one held."""
        wanted = [term for term in dict.fromkeys(stems) if budget and is_content(term) and len(self._holding(term))]
        chosen: list[int] = []
        while wanted and len(chosen) < _MOST_FACTS:
            # The small slope makes the later of two equal facts win.
            gains = np.linspace(0, 0.01, len(self._texts))
            for term in wanted:
                gains[self._holding(term)] += math.log(1 + len(gains) / len(self._holding(term)))
            best = int(gains.argmax())
            if (budget := budget - len(self._texts[best].encode()) - 2) < 0:
                break
            chosen.append(best)
            wanted = [term for term in wanted if best not in self._holding(term)]
        self._given.update(chosen)
        return "; ".join(self._texts[i] for i in sorted(chosen))

    def _holding(self, term: str) -> np.ndarray:
        if term not in self._holders:
            places = zip(self._indexes, self._starts, strict=False)
            found = [index.postings[term] + start for index, start in places if term in index.postings]
            self._holders[term] = np.concatenate([np.zeros(0, np.intp), *found])
        return self._holders[term]
