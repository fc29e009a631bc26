"""Check each citation against the claim that it is attached to."""

from collections.abc import Iterator, Mapping, Sequence

from groundstream.answer.structure import Answer
from groundstream.events import CheckedCitation, Citations, Span
from groundstream.evidence.pieces import Exhibit
from groundstream.linking.match import SupportFinder
from groundstream.review import Review
from groundstream.text.sentences import Range
from groundstream.text.words import is_content, stem_set
from groundstream.values.types import Name

_COVERED = 0.5
_CONTRIBUTES = 0.25
# More than this share of a claim may not come from sources that it does not cite.
_ELSEWHERE = 0.25
_ATTRIBUTION = stem_set("according per source document say said state note report show see")


def check_citations(
    exhibit: Exhibit, review: Review | None, spans: Sequence[Span], connectives: Mapping[str, float]
) -> Citations | None:
    sources = exhibit.turn.transcript.sources
    if not sources:
        return None
    checked: list[CheckedCitation] = []
    if review:
        weigher = _Weigher(review, spans, connectives)
        for (start, end), ids in _claims(exhibit.answer, exhibit.turn.transcript.citations):
            supporting = weigher.supporting((start, end), [own for own in ids if own in sources])
            checked += [
                CheckedCitation(
                    id=own,
                    start=start,
                    end=end,
                    result="supported" if own in supporting else "unsupported" if own in sources else "missing_source",
                )
                for own in ids
            ]
    right = sum(citation.result == "supported" for citation in checked)
    return Citations(accuracy=round(right / len(checked), 4) if checked else None, checked=checked)


def _claims(answer: Answer, outside: Sequence[str]) -> Iterator[tuple[Range, Sequence[str]]]:
    """A claim runs back from its citation to the last one, or to its sentence's start."""
    done = 0
    for citation in answer.citations:
        sentence = answer.sentences[answer.cited_sentence(citation)]
        words = answer.words_in(max(sentence.start, done), min(citation.start, sentence.end))
        # In `According to [1], …` the claim follows.
        if sum(is_content(word.text) and word.stem not in _ATTRIBUTION for word in words) < 1:
            words = answer.words_in(sentence.start, sentence.end)
        done = citation.end
        yield (words[0].start, words[-1].end) if words else (sentence.start, sentence.end), citation.ids
    inline = {own for citation in answer.citations for own in citation.ids}
    if others := [own for own in dict.fromkeys(outside) if own not in inline]:
        yield (answer.words[0].start, answer.words[-1].end), others


class _Weigher:
    def __init__(self, review: Review, spans: Sequence[Span], connectives: Mapping[str, float]) -> None:
        self._scopes, self._ledger, self._connectives = review.scopes, review.scopes.ledger, connectives
        self._support_of = SupportFinder(self._ledger).find
        self._standings = dict(review.values.standings)
        self._wrong = [(span.start, span.end) for span in spans if span.evidence]
        self._sources = {
            piece.source: self._ledger.sheets[owner].all_words
            for owner, piece in enumerate(self._ledger.evidence)
            if piece.kind == "source"
        }

    def supporting(self, claim: Range, cited: list[str]) -> set[str]:
        """The cited sources must hold the claim between them, and each must hold a part of it."""
        if any(start < claim[1] and claim[0] < end for start, end in self._wrong):
            return set()
        terms = list(self._terms(claim))
        lacking = [(holders, is_specific) for holders, is_specific in terms if holders.isdisjoint(cited)]
        is_misplaced = sum(bool(holders) for holders, _ in lacking) > _ELSEWHERE * len(terms)
        if (
            not terms
            or is_misplaced
            or len(lacking) > _COVERED * len(terms)
            or any(specific for _, specific in lacking)
        ):
            return set()
        return {
            source
            for source in cited
            if sum(source in holders for holders, _ in terms) > (1 - _CONTRIBUTES) * len(terms)
            or any(
                holders.intersection(cited) == {source} and len(holders) < max(2, len(self._sources))
                for holders, _ in terms
            )
            or sum(source in holders for holders, _ in terms) == len(terms) - len(lacking)
        }

    def _terms(self, claim: Range) -> Iterator[tuple[set[str], bool]]:
        """For each value and content word: the sources that hold it, and whether it is a value or a name."""
        answer, ledger = self._scopes.answer, self._ledger
        values = [value for value in self._scopes.values_in(claim) if not isinstance(value, Name)]
        for value in values:
            if self._standings.get(value) in ("stated", "wrong"):
                pieces = (ledger.evidence[ledger.owners[at]] for at in self._support_of(value).exact)
                yield {piece.source for piece in pieces if piece.kind == "source"}, True
        in_values = {at for value in values for at in answer.word_range(value.start, value.end)}
        for at in answer.word_range(*claim):
            word = answer.words[at]
            if at not in in_values and is_content(word.text) and word.stem not in _ATTRIBUTION:
                holders = {source for source, words in self._sources.items() if word.stem in words}
                is_name = word.text[0].isupper() and at > 0 and answer.words[at - 1].sentence == word.sentence
                if holders or is_name or word.stem not in self._connectives:
                    yield holders, is_name
