import subprocess
import sys

import pytest
import torch
import transformers
from groundstream.profiles.profile import BACKBONES, READER
from groundstream.readers.runtime import Runtime
from groundstream.readers.verifier import Verifier
from groundstream.settings import ScoringSettings

RUNTIME = Runtime.choose(ScoringSettings(device="cpu"))
pytestmark = pytest.mark.skipif(not RUNTIME.compiles, reason="OpenVINO runs on x86 with AVX2")
TEXT = "Order A-1042 left Leeds on March 3, and the total of $189.50 was paid by card. Nothing else is due. " * 12


def error(found, wanted):
    return float((found - wanted).norm() / wanted.norm())


@pytest.mark.models
@pytest.mark.usefixtures("default")
@torch.no_grad()
def test_the_compiled_reader_gives_the_states_of_the_torch_one():
    from groundstream.readers.compiled import CompiledDeberta

    model = Verifier(READER)
    compiled, ids = CompiledDeberta(model.encoder, 4), torch.tensor(model._tokenizer.encode(TEXT).ids)
    # Past 128 tokens, distances share their embeddings.
    for length in (16, 170):
        tokens, is_real = torch.stack([ids[:length], ids[7 : 7 + length]]), torch.ones(2, length, dtype=bool)
        is_real[1, length // 2 :] = False
        hints = 0.1 * torch.randn(2, length, compiled.width, generator=torch.Generator().manual_seed(0))
        inputs = (tokens, is_real, hints, 4, torch.tensor([[0, 3, length - 1], [0, 5, 6]]))
        assert error(compiled(*inputs), model.encoder(*inputs)) < 0.1


@pytest.mark.models
@pytest.mark.usefixtures("default")
@torch.no_grad()
def test_claims_that_share_a_row_do_not_see_each_other():
    from groundstream.readers.compiled import CompiledModernBert

    encoder, tokenizer = RUNTIME.exact().load(BACKBONES["default"]["spans"], transformers.AutoModel, "sdpa")
    ids, lengths, places = torch.tensor(tokenizer(TEXT).input_ids), [200, 5, 90, 33, 90, 3], torch.arange(200)
    embedded = encoder.get_input_embeddings()(torch.stack([ids.roll(-3 * n)[:200] for n in range(len(lengths))]))
    is_real, distances = places < torch.tensor(lengths)[:, None], (places[:, None] - places).abs()
    whole = is_real[:, None, None] | (distances == 0)
    inputs = {"attention_mask": {"full_attention": whole, "sliding_attention": whole & (distances <= 64)}}
    found, wanted = (own(inputs_embeds=embedded, **inputs)[0] for own in (CompiledModernBert(encoder), encoder))
    assert max(error(found[n, :length], wanted[n, :length]) for n, length in enumerate(lengths)) < 0.08


def test_openvino_sends_no_telemetry():
    code = "import sys, groundstream.readers.graphs; print({'openvino', 'openvino_telemetry'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{'openvino'}\n"
