import json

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


PSQL = "-[ RECORD 1 ]---+-----\nname | Ida\ntotal | 310\n-[ RECORD 2 ]---+-----\nname | Bo\ntotal | 275\n(2 rows)"
MYSQL = "*** 1. row ***\n name: Ida\ntotal: 310\n*** 2. row ***\n name: Bo\ntotal: 275\n2 rows in set"


@pytest.mark.parametrize("printed", [PSQL, MYSQL, json.dumps({"stdout": PSQL})])
def test_expanded_rows_are_records(lexical, printed):
    cells = [(*fact.path[-2:], fact.value) for _, fact in with_cells(normalize(printed).facts) if fact.path]
    assert cells == [(0, "name", "Ida"), (0, "total", "310"), (1, "name", "Bo"), (1, "total", "275")]
    right, wrong = lexical.score([{"context": printed, "answer": f"Ida's total is {own}."} for own in (310, 275)])
    assert (right.status, wrong.status) == ("grounded", "hallucinated")
    assert wrong.spans[0].evidence.value in ("total | 310", "total: 310")
