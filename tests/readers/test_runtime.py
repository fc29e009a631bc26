import warnings

import pytest
import torch
from groundstream import Pipeline
from groundstream.errors import SettingsError
from groundstream.readers.quantized import Int8Linear, is_fast_at_int8
from groundstream.readers.runtime import Runtime, gpu_token_budget
from groundstream.settings import ScoringSettings

from tests.support.skips import NO_GPU
from tests.support.transcripts import RIGHT, WRONG, shop_traffic

ROWS = [RIGHT, WRONG, RIGHT | {"answer": "It is a fine buy."}, *shop_traffic(3, seed=3)]
HAS_INT8 = is_fast_at_int8(torch.device("cpu"))
on_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason=NO_GPU)


def scores(**settings):
    return [verdict.score for verdict in Pipeline.load(cascade=False, **settings).score(ROWS)]


@pytest.fixture(scope="module")
def exact(default):
    return scores(device="cpu", precision="fp32")


def test_int8_is_close_to_fp32_for_each_row_alone_or_else_refused():
    if not HAS_INT8:
        with pytest.raises(SettingsError, match="AVX2"):
            Runtime.choose(ScoringSettings(device="cpu", precision="int8"))
        return
    torch.manual_seed(0)
    # Rows of very different sizes, one of zeros, and one that would overflow a 16-bit sum.
    layer, rows = torch.nn.Linear(256, 32), torch.randn(8, 256) * torch.logspace(-1, 4, 8)[:, None]
    with torch.no_grad():
        rows[0], rows[1], layer.weight[0] = 0, 9, 1
        narrow, wanted = Int8Linear(layer), layer(rows)
    assert ((narrow(rows) - wanted).norm(dim=1) < 0.03 * wanted.norm(dim=1)).all()
    assert torch.allclose(narrow(rows[3:4]), narrow(rows)[3:4], rtol=1e-5)


@pytest.mark.models
@pytest.mark.parametrize("precision", ["auto", "bf16"])
def test_a_narrow_number_format_keeps_the_scores(exact, precision):
    assert scores(device="cpu", precision=precision) == pytest.approx(exact, abs=0.05)


def test_the_gpu_token_budget_follows_free_memory():
    assert [gpu_token_budget(gib * 2**30) for gib in (0, 4, 16)] == [1024, 8192, 32768]


@on_gpu
@pytest.mark.models
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 0.02), ("auto", 0.05)])
def test_the_gpu_agrees_with_the_cpu(exact, precision, tolerance):
    assert scores(device="cuda", precision=precision) == pytest.approx(exact, abs=tolerance)


@on_gpu
@pytest.mark.models
@pytest.mark.usefixtures("default")
def test_the_gpu_is_not_waited_on_for_each_turn():
    pipeline, rows = Pipeline.load(device="cuda", cascade=False), list(shop_traffic(128))
    pipeline.warm_up()
    with warnings.catch_warnings(record=True, action="always") as waits:
        torch.cuda.set_sync_debug_mode("warn")
        try:
            pipeline.score(rows)
        finally:
            torch.cuda.set_sync_debug_mode("default")
    assert 0 < len(waits) < len(rows) / 2
