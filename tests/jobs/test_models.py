import os
from functools import partial

import pytest
from groundstream import Pool
from groundstream.errors import ModelUnavailableError
from groundstream.formats.decoding import encode
from groundstream.jobs.models import ModelProcess
from groundstream.records import RawRecord
from groundstream.settings import ScoringSettings

from tests.support.fake_models import Asking, open_models
from tests.support.misbehaving import saying
from tests.support.transcripts import RIGHT, WRONG, shop_traffic


def outcomes(pool, *rows):
    return [own.result() for own in pool.submit([RawRecord(encode(row), "1") for row in rows])]


def test_jobs_share_one_model_process_which_is_replaced_when_it_hangs_or_crashes(lexical):
    pipeline = Asking(lexical.profile, {"fake": None}, ScoringSettings(jobs=2, record_timeout=2))
    with Pool(pipeline, ModelProcess(open_models)) as pool:
        (first,) = {own.metadata["model"] for own in pool.score([RIGHT] * 20)}
        (late,), (raised,) = outcomes(pool, saying("NATIVE")), outcomes(pool, saying("POISON"))
        crashed, after = outcomes(pool, saying("CRASH"), WRONG)
    assert (late.verdicts[0].status, "RuntimeError" in raised.error.message) == ("unverifiable", True)
    assert "crashed its process 3 times" in crashed.error.message
    assert (after.verdicts[0].status, len({os.getpid(), first, after.verdicts[0].metadata["model"]})) == (
        "hallucinated",
        3,
    )


def test_the_models_of_a_pipeline_that_is_already_open_stay_in_its_process(lexical):
    with Pool(Asking(lexical.profile, open_models(), ScoringSettings(jobs=2))) as pool:
        assert {own.metadata["model"] for own in pool.score([RIGHT] * 20)} == {os.getpid()}


@pytest.mark.models
def test_the_default_profile_gives_the_same_verdicts_in_a_pool(default):
    rows = [RIGHT, WRONG, *shop_traffic(4)]
    with Pool.load("default", jobs=2, record_timeout=600) as pool:
        pooled, alone = pool.score(rows), default.score(rows)
    assert [(own.id, own.status) for own in pooled] == [(own.id, own.status) for own in alone]
    assert [own.score for own in pooled] == pytest.approx([own.score for own in alone], abs=0.02)


def test_a_process_that_dies_as_its_models_load_is_one_clear_error():
    with pytest.raises(ModelUnavailableError, match="ended as they loaded"):
        ModelProcess(partial(os._exit, 7)).wait_until_loaded()
