import pytest
import torch
from groundstream.errors import SettingsError
from groundstream.readers.batching import Batcher
from groundstream.readers.runtime import Runtime, is_out_of_memory
from groundstream.settings import ScoringSettings
from hypothesis import given
from hypothesis import strategies as st


@given(st.lists(st.integers(1, 900), max_size=40), st.integers(1, 4000))
def test_results_keep_their_order_and_batches_their_budget(lengths, budget):
    def call(batch, width):
        assert len(batch) == 1 or len(batch) * width <= budget
        assert all(lengths[item] <= width for item in batch)
        return [-item for item in batch]

    assert Batcher(budget, is_out_of_memory).run(range(len(lengths)), lengths, call) == [
        -i for i in range(len(lengths))
    ]


def test_a_real_allocation_failure_halves_the_batch_and_goes_on():
    sizes = []

    def call(batch, _width):
        sizes.append(len(batch))
        torch.empty(2**50 if len(batch) > 2 else 1)
        return batch

    assert Batcher(10_000, is_out_of_memory).run(range(8), [64] * 8, call) == list(range(8))
    assert sizes == [8, 4, 2, 2, 2, 2]


def test_other_errors_are_not_retried():
    with pytest.raises(ZeroDivisionError):
        Batcher(10_000, is_out_of_memory).run(range(8), [64] * 8, lambda batch, width: 1 / 0)


@pytest.mark.parametrize(("cuda", "mps", "chosen"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")])
def test_auto_takes_cuda_then_mps_then_cpu(monkeypatch, cuda, mps, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert Runtime.choose(ScoringSettings(precision="fp32")).device.type == chosen


@pytest.mark.parametrize("device", ["toaster", "cuda:99"])
def test_a_device_that_is_not_there_is_a_settings_error(device):
    with pytest.raises(SettingsError, match=device):
        Runtime.choose(ScoringSettings(device=device))
