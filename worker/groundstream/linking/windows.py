"""Cut an answer into windows, each with the evidence most relevant to its claims.

Sizes are in UTF-8 bytes. A byte-level tokenizer never makes more tokens than there are bytes, so a window fits
every backbone whole: nothing is cut later, and coverage is exact.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from groundstream.answer.structure import Answer
from groundstream.evidence.normalize import normalize
from groundstream.evidence.pieces import Exhibit, Piece
from groundstream.text.sentences import Range, pieces
from groundstream.text.words import content_stems

ANSWER_BYTES = 1400
_HEADING_CHARS = 120
_QUESTION_CHARS = 300
_PASSAGES_PER_CLAIM = 4


@dataclass(frozen=True, slots=True)
class Window:
    evidence: str
    answer: str
    # Where `answer` starts in the whole answer.
    offset: int
    question: str = ""


def windows(exhibit: Exhibit, evidence_bytes: int) -> tuple[list[Window], float]:
    """The windows, which hold every word of the answer, and the share of the evidence that they hold."""
    shelf = _Shelf(exhibit.evidence)
    answer = exhibit.answer
    question = next((own.text for own in reversed(exhibit.turn.history) if own.role == "user"), "")
    found: list[Window] = []
    read: set[int] = set()
    for claims in _chunks(answer):
        chosen = shelf.choose([_claim_terms(answer, claim) for claim in claims], evidence_bytes)
        start, end = claims[0][0], claims[-1][1]
        found.append(Window(shelf.render(chosen), answer.text[start:end], start, question[:_QUESTION_CHARS]))
        read |= chosen
    total = sum(shelf.sizes)
    return found, sum(shelf.sizes[i] for i in read) / total if total else 1.0


def relevant_evidence(exhibit: Exhibit, evidence_bytes: int) -> str:
    """The evidence for the whole answer at once."""
    shelf, answer = _Shelf(exhibit.evidence), exhibit.answer
    claims = [_claim_terms(answer, (sentence.start, sentence.end)) for sentence in answer.sentences]
    return shelf.render(shelf.choose(claims, evidence_bytes))


def _chunks(answer: Answer) -> Iterator[list[Range]]:
    held: list[Range] = []
    for sentence in answer.sentences:
        for start, end in pieces(answer.text, (sentence.start, sentence.end), ANSWER_BYTES):
            if held and (end - held[0][0] > ANSWER_BYTES or len(answer.text[held[0][0] : end].encode()) > ANSWER_BYTES):
                yield held
                held = []
            held.append((start, end))
    if held:
        yield held


def _claim_terms(answer: Answer, claim: Range) -> set[str]:
    """A list item is about its parent, so the parent's words help to find its record."""
    terms = content_stems(answer.text[claim[0] : claim[1]])
    for word in answer.words_in(*claim)[:1]:
        for start, end in answer.sentences[word.sentence].outline[:1]:
            terms |= content_stems(answer.text[start : min(end, start + 100)])
    return terms


def _heading(piece: Piece) -> str:
    if piece.call and piece.call.name:
        arguments = " ".join(normalize(piece.call.arguments[:2000]).passages)
        return f"{piece.call.name}({arguments})"[:_HEADING_CHARS] + (" failed:" if piece.is_error else " returned:")
    return {"result": "Result:", "source": f"[{piece.source[:40]}]", "user": "User:", "system": "System:"}[piece.kind]


class _Shelf:
    """Every passage of a turn's evidence, searchable by stem."""

    def __init__(self, evidence: tuple[Piece, ...]) -> None:
        self._evidence = evidence
        self._headings = [_heading(piece) for piece in evidence]
        self._passages = [(n, text) for n, piece in enumerate(evidence) for text in piece.content.passages or ("",)]
        self.sizes = [len(text.encode()) + 1 for _, text in self._passages]
        self._postings: dict[str, np.ndarray] | None = None

    def render(self, chosen: set[int]) -> str:
        rows: list[str] = []
        previous = None
        for owner, text in (self._passages[i] for i in sorted(chosen)):
            rows.append(text if owner == previous else f"{self._headings[owner]} {text}")
            previous = owner
        return "\n".join(rows)

    def choose(self, claims: list[set[str]], budget: int) -> set[int]:
        if sum(self.sizes) + sum(len(heading.encode()) + 1 for heading in self._headings) <= budget:
            return set(range(len(self._passages)))
        chosen: set[int] = set()
        headed: set[int] = set()
        for i in self._by_priority(claims):
            owner = self._passages[i][0]
            cost = self.sizes[i] + (0 if owner in headed else len(self._headings[owner].encode()) + 1)
            if i not in chosen and cost <= budget:
                chosen.add(i)
                headed.add(owner)
                budget -= cost
        return chosen

    def _by_priority(self, claims: list[set[str]]) -> Iterator[int]:
        """The last result's opening, each claim's best passages, then the rest of the latest exchange."""
        last = len(self._evidence) - 1
        asked = max((n for n, piece in enumerate(self._evidence) if piece.kind == "user"), default=0)
        latest = [i for i, (owner, _) in enumerate(self._passages) if owner >= asked]
        yield from [i for i in latest if self._passages[i][0] == last][:1]
        ranked = [found for terms in claims for found in self._best_passages(terms)]
        yield from (i for _, _, i in sorted(ranked))
        yield from latest

    def _best_passages(self, terms: set[str]) -> Iterator[tuple[int, float, int]]:
        """Greedy cover: each next passage is the best for the terms that no earlier one held."""
        postings = self._index()
        count = len(self._passages)
        wanted = sorted(terms & postings.keys())
        for rank in range(_PASSAGES_PER_CLAIM):
            if not wanted:
                return
            # The small slope makes the later of two equal passages win.
            gains = np.linspace(0, 0.01, count)
            for term in wanted:
                gains[postings[term]] += math.log(1 + count / len(postings[term]))
            best = int(gains.argmax())
            yield rank, -float(gains[best]), best
            wanted = [term for term in wanted if best not in postings[term]]

    def _index(self) -> dict[str, np.ndarray]:
        if self._postings is None:
            postings: dict[str, list[int]] = defaultdict(list)
            for i, (_, text) in enumerate(self._passages):
                for term in content_stems(text):
                    postings[term].append(i)
            self._postings = {term: np.array(found) for term, found in postings.items()}
        return self._postings
