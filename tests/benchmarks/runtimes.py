"""What other runtimes and a prefix cache could gain: `python -m tests.benchmarks.runtimes`.

A runtime is measured if it is installed: `pip install torchao onnx onnxruntime openvino nncf`. Each model is exported
for one shape, which favours those runtimes.
"""

import copy
import importlib.util
import os
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import torch
import transformers
from groundstream.linking.windows import windows
from groundstream.profiles.profile import BACKBONES, READER
from groundstream.readers.quantized import is_fast_at_int8, quantize
from groundstream.readers.runtime import Runtime
from groundstream.readers.verifier import Verifier
from groundstream.settings import ScoringSettings

from tests.benchmarks.speed.workloads import conversation
from tests.support.transcripts import exhibit_of

TEXT = "Result of get_order: id A-1042, status shipped, total 189.50, carrier DHL. Your order left on March 3. " * 8
CLAIMS, CLAIM_TOKENS, PAIR_TOKENS = 4, 32, 128


class SpanPass(torch.nn.Module):
    def __init__(self):
        super().__init__()
        runtime = Runtime.choose(ScoringSettings(device="cpu", precision="fp32"))
        self.encoder, tokenizer = runtime.load(BACKBONES["default"]["spans"], transformers.AutoModel, "sdpa")
        self.sample = torch.tensor(tokenizer(TEXT).input_ids[: CLAIMS * CLAIM_TOKENS]).view(CLAIMS, -1)

    def forward(self, tokens):
        mask = torch.ones(CLAIMS, 1, 1, CLAIM_TOKENS, dtype=torch.bool)
        masks = {"full_attention": mask, "sliding_attention": mask}
        return self.encoder(input_ids=tokens, attention_mask=masks).last_hidden_state


class Reader(torch.nn.Module):
    def __init__(self):
        super().__init__()
        model = Verifier(READER)
        self.encoder, self.sample = model.encoder, torch.tensor([model._tokenizer.encode(TEXT).ids[:PAIR_TOKENS]])

    def forward(self, tokens):
        return self.encoder(tokens, tokens >= 0)


def in_onednn(model, _folder):
    quantize(model := copy.deepcopy(model))
    return model


def in_torchao(model, _folder):
    from torchao.quantization import Int8DynamicActivationInt8WeightConfig, quantize_

    quantize_(model := copy.deepcopy(model), Int8DynamicActivationInt8WeightConfig())
    return model


def exported(model, folder):
    if not (file := folder / "model.onnx").exists():
        torch.onnx.export(model, (model.sample,), file, input_names=["tokens"], dynamo=False)
    return file


def in_onnx_runtime(model, folder):
    import onnx
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    narrow, whole = folder / "int8.onnx", onnx.load(exported(model, folder))
    weights = {own.name for own in whole.graph.initializer if len(own.dims) == 2}
    linear = [own.name for own in whole.graph.node if own.op_type == "MatMul" and own.input[1] in weights]
    quantize_dynamic(whole, narrow, nodes_to_quantize=linear, per_channel=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(narrow, options)
    return lambda tokens: torch.from_numpy(session.run(None, {"tokens": tokens.numpy()})[0])


def in_openvino(model, folder):
    from groundstream.readers.graphs import openvino

    # NNCF would report its use too.
    sys.modules["openvino_telemetry"] = None
    import nncf

    core = openvino.Core()
    narrow = nncf.compress_weights(core.read_model(exported(model, folder)))
    options = {"INFERENCE_NUM_THREADS": torch.get_num_threads(), "DYNAMIC_QUANTIZATION_GROUP_SIZE": 128}
    compiled = core.compile_model(narrow, "CPU", options)
    return lambda tokens: torch.from_numpy(compiled(tokens.numpy())[0])


def seconds(run, tokens):
    start = time.perf_counter()
    run(tokens)
    return time.perf_counter() - start


@torch.no_grad()
def compare_runtimes(model, folder):
    makers = {"oneDNN": in_onednn} if is_fast_at_int8(torch.device("cpu")) else {}
    others = {
        "torchao": (in_torchao, ["torchao"]),
        "onnxruntime": (in_onnx_runtime, ["onnx", "onnxruntime"]),
        "openvino": (in_openvino, ["onnx", "openvino", "nncf"]),
    }
    makers |= {name: make for name, (make, needs) in others.items() if all(map(importlib.util.find_spec, needs))}
    exact = model(model.sample)
    for name, make in makers.items():
        start = time.perf_counter()
        error = ((run := make(model, folder))(model.sample) - exact).norm() / exact.norm()
        ready = time.perf_counter() - start
        rounds = [(seconds(model, model.sample), seconds(run, model.sample)) for _ in range(12)]
        plain, own = map(min, zip(*rounds, strict=True))
        figures = f"{plain / own:.2f} times fp32 ({1000 * own:.0f} ms), states off by {error:.1%}"
        print(f"{type(model).__name__}, int8 in {name}: {figures}, ready after {ready:.0f} s", flush=True)


def compare_prefixes():
    size = BACKBONES["default"]["attention"].evidence_bytes
    read = [window for turn in conversation(200) for window in windows(exhibit_of(turn), size)[0]]
    shared = sum(len(os.path.commonprefix([a.evidence, b.evidence])) for a, b in pairwise(read))  # noqa: RUF071
    whole = sum(len(window.evidence) + len(window.answer) for window in read)
    print(f"{shared / whole:.0%} of what the attention pass reads is a prefix of the window before it")


if __name__ == "__main__":
    compare_prefixes()
    for kind in (Reader, SpanPass):
        with tempfile.TemporaryDirectory() as scratch:
            compare_runtimes(kind().eval(), Path(scratch))
