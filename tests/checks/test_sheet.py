import json
from itertools import pairwise

from groundstream.evidence.fields import read_field
from groundstream.evidence.normalize import normalize
from groundstream.evidence.sheet import Sheet, sheet_of
from hypothesis import given
from hypothesis import strategies as st

from tests.support.transcripts import exhibit_of, json_values


def test_small_results_fill_the_cache_of_sheets_early():
    for number in range(2500):
        sheet_of(exhibit_of({"context": {"n": number}, "answer": "It is."}).evidence[0])
    assert 1000 < len(sheet_of.cache) <= 2000


@given(json_values)
def test_each_path_has_the_run_of_the_fields_under_it_in_document_order(value):
    sheet, expected = Sheet(normalize(json.dumps(value))), {}
    for at, (document, path, _) in enumerate(field.fact for field in sheet.fields):
        for depth in range(0 if path is None else len(path) + 1):
            expected.setdefault((document, path[:depth]), []).append(at)
    assert [(place, list(run)) for place, run in sheet.runs.items()] == list(expected.items())
    assert all(list(sheet.runs[place]) == run for place, run in expected.items())


repeating = st.recursive(
    st.sampled_from([1, 1.0, True, "1", "5 km", 1772442900, None]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["size_km", "fee_cents", "day"]), inner),
    max_leaves=20,
)


@given(repeating)
def test_a_repeated_value_is_read_as_it_would_be_alone(value):
    fields = Sheet(normalize(json.dumps({"result": [{"held": value}, {"held": value}]}))).fields
    tabled = [any(isinstance(a, int) and isinstance(b, int) for a, b in pairwise(own.fact.path)) for own in fields]
    plain = [own for own, is_cell in zip(fields, tabled, strict=True) if not is_cell]
    assert plain == [read_field(own.fact, None, None) for own in plain]
