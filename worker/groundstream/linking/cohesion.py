"""Find the words of a claim that come from another row of a table than the rest of it does."""

from collections import Counter, defaultdict

import numpy as np

from groundstream.evidence.tables import Table
from groundstream.linking.turn import LinkedTurn
from groundstream.text.words import content_stems, is_content
from groundstream.values.types import Name, Number

_MAX_TABLES = 6
_MAX_CLAIMS = 80
_MAX_ROWS = 500


def scattered_words(turn: LinkedTurn) -> np.ndarray:
    """For each word that only other rows hold: how many more words hold the claim to its row than draw it away."""
    answer, strengths = turn.answer, np.zeros(len(turn.answer.words), dtype=np.float32)
    tables = [own for own in turn.counts.tables if 1 < len(own.rows) <= _MAX_ROWS and not own.is_nested]
    said = {word.stem for word in answer.words if is_content(word.text) and word.text.isalpha()}
    for table in tables[:_MAX_TABLES]:
        rows, by_word = _rows(table, said)
        for claim in turn.bare_claims[:_MAX_CLAIMS]:
            places = answer.word_range(claim.start, claim.end)
            terms = {at: own for at in places if (own := by_word.get(answer.words[at].stem))}
            for value in turn.scopes.values_in((claim.start, claim.end)):
                is_small = isinstance(value, Number) and value.size < 10 and value.size.is_integer()
                held = {rows[at] for at in turn.values.holders.get(value.start, ()) if at in rows}
                if held and not is_small and not isinstance(value, Name):
                    terms[answer.word_range(value.start, value.end).start] = held
            above = [by_word[own] for own in sorted(content_stems(claim.subject or "")) if own in by_word]
            telling = [own for own in (*terms.values(), *above) if len(own) < len(table.rows)]
            if len(telling) < 2:
                continue
            votes = Counter(row for own in telling for row in sorted(own))
            best, count = votes.most_common(1)[0]
            away = [at for at, own in terms.items() if best not in own]
            # A claim that draws on many rows lists or compares them.
            if away and set.intersection(*(terms[at] for at in away)):
                strengths[away] = np.maximum(strengths[away], 1 + max(0, count - len(away)))
    return strengths


def _rows(table: Table, said: set[str]) -> tuple[dict[int, int], dict[str, set[int]]]:
    """Each field's row, and the rows that hold each of the answer's words."""
    rows, by_word = {}, defaultdict(set)
    for number, (name, run) in enumerate(table.rows.items()):
        for word in said & content_stems(name) if isinstance(name, str) else ():
            by_word[word].add(number)
        for at in run:
            rows[at] = number
            for word in said.intersection(table.ledger.fields[at].stems):
                by_word[word].add(number)
    return rows, by_word
