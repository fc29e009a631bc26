"""What other runtimes and a prefix cache could gain. ONNX Runtime needs `pip install onnx onnxruntime`."""

import copy
import importlib.util
import io
import os
import time
from itertools import pairwise

import torch
import transformers
from groundstream.linking.windows import windows
from groundstream.profiles.profile import BACKBONES
from groundstream.readers.quantized import is_fast_at_int8, quantize
from groundstream.readers.runtime import Runtime
from groundstream.settings import ScoringSettings

from tests.benchmarks.speed.workloads import conversation
from tests.support.transcripts import exhibit_of

# Claims and their padded width, as the span pass meets them.
SHAPES = [(4, 32), (16, 16), (2, 48), (24, 32), (3, 64)]


class States(torch.nn.Module):
    def __init__(self, encoder):
        super().__init__()
        self.encoder = encoder

    def forward(self, embedded, mask):
        masks = {"full_attention": mask, "sliding_attention": mask}
        return self.encoder(inputs_embeds=embedded, attention_mask=masks).last_hidden_state


def in_int8(model, _sample):
    quantize(model := copy.deepcopy(model))
    return model


def in_onnx_runtime(model, sample):
    import onnxruntime

    axes, file = {"embedded": {0: "rows", 1: "width"}, "mask": {0: "rows", 3: "width"}}, io.BytesIO()
    torch.onnx.export(model, sample, file, input_names=list(axes), dynamic_axes=axes, dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(file.getvalue(), options)
    return lambda embedded, mask: session.run(None, {"embedded": embedded.numpy(), "mask": mask.numpy()})


@torch.no_grad()
def compare_runtimes():
    runtime = Runtime.choose(ScoringSettings(device="cpu", precision="fp32"))
    model = States(runtime.load(BACKBONES["default"]["spans"], transformers.AutoModel, "sdpa")[0]).eval()
    batches = [(torch.randn(rows, width, 768), torch.ones(rows, 1, 1, width, dtype=bool)) for rows, width in SHAPES]
    makers = {"fp32": lambda model, _: model, "torch.compile": lambda model, _: torch.compile(model, dynamic=True)}
    makers |= {"int8": in_int8} if is_fast_at_int8(runtime.device) else {}
    makers |= {"ONNX Runtime": in_onnx_runtime} if importlib.util.find_spec("onnxruntime") else {}

    def seconds(run):
        start = time.perf_counter()
        for batch in batches:
            run(*batch)
        return time.perf_counter() - start

    for name, make in makers.items():
        start = time.perf_counter()
        seconds(run := make(model, batches[0]))
        ready = time.perf_counter() - start
        plain, own = map(min, zip(*((seconds(model), seconds(run)) for _ in range(3)), strict=True))
        print(f"{name}: {plain / own:.2f} times fp32, ready after {ready:.0f} s", flush=True)


def compare_prefixes():
    size = BACKBONES["default"]["attention"].evidence_bytes
    read = [window for turn in conversation(200) for window in windows(exhibit_of(turn), size)[0]]
    shared = sum(len(os.path.commonprefix([a.evidence, b.evidence])) for a, b in pairwise(read))  # noqa: RUF071
    whole = sum(len(window.evidence) + len(window.answer) for window in read)
    print(f"{shared / whole:.0%} of what the attention pass reads is a prefix of the window before it")


compare_prefixes()
compare_runtimes()
