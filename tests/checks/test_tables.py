import pytest
from groundstream.evidence.cells import with_cells
from groundstream.evidence.normalize import normalize
from groundstream.text.tables import headed_tables
from hypothesis import given
from hypothesis import strategies as st

words = st.text("abcdefgh", min_size=1, max_size=6)
rows = st.lists(st.tuples(words, st.integers(0, 9999).map(str), words), min_size=2, max_size=6)


@pytest.mark.parametrize("joint", [",", " | ", "\t", "   "])
@given(rows=rows)
def test_a_printed_table_gives_back_its_cells(joint, rows):
    header = ["name", "count", "zone"]
    lines = ["Results:", *(joint.join(row) for row in (header, *rows))]
    assert list(headed_tables(lines)) == [(header, {at: list(row) for at, row in enumerate(rows, 2)})]


@given(st.lists(st.sampled_from(["a", "7", ",", "|", "\t", "  ", "\n", "\n", '"', "-", "é"]), max_size=60).map("".join))
def test_every_fact_of_any_text_is_kept_in_order(text):
    facts = normalize(text).facts
    origins = [origin for origin, _ in with_cells(facts)]
    assert origins == sorted(origins)
    assert set(origins) == set(range(len(facts)))
