from dataclasses import replace

import numpy as np
import pytest
from groundstream import Pipeline
from groundstream.formats import read_value
from groundstream.readers.recall import Recall, key_of
from hypothesis import given
from hypothesis import strategies as st


@given(calls=st.lists(st.lists(st.sampled_from("abcdef"), max_size=6), max_size=5))
def test_each_input_is_read_once_and_results_keep_their_order(calls):
    recall, read = Recall(), []

    def upper(items):
        read.extend(items)
        return [item.upper() for item in items]

    for items in calls:
        assert recall.run(items, [key_of(item) for item in items], upper) == [item.upper() for item in items]
    assert sorted(read) == sorted({item for items in calls for item in items})


def test_a_failed_reading_is_not_remembered():
    recall = Recall()
    with pytest.raises(ZeroDivisionError):
        recall.run([0], [b"key"], lambda items: [1 / item for item in items])
    assert recall.run([2], [b"key"], lambda items: [1 / item for item in items]) == [0.5]


def test_a_key_tells_where_each_part_ends_and_what_its_hints_are():
    keys = [key_of("ab", "c"), key_of("a", "bc"), key_of("ab", "c", np.zeros(1)), key_of("ab", "c", np.ones(1))]
    assert len(set(keys)) == 4


@pytest.mark.models
@pytest.mark.parametrize(("branch", "method"), [("claims", "_read_anew"), ("spans", "_label_anew")])
def test_one_tenants_readings_are_not_used_for_another(default, monkeypatch, branch, method):
    detector, reads = default._detectors[branch], []
    read = getattr(detector, method)
    monkeypatch.setattr(detector, method, lambda items: reads.append(items) or read(items))
    row, counts = {"context": "Acme acquired Globex.", "answer": f"Globex swiftly acquired Acme for its {branch}."}, []
    pipeline = Pipeline(default.profile, {branch: detector}, replace(default.settings, cascade=False))
    for tenant in ("north", "north", "south"):
        list(pipeline.assess(read_value(row | {"tenant": tenant}, "row")[0].turns()))
        counts.append(len(reads))
    assert counts == [1, 1, 2]
