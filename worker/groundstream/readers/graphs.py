"""Build an encoder as an OpenVINO graph with int8 weights, from the torch layers that hold them.

Exporting from torch would do the same, but takes ten seconds at every start.
"""

import math
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

Node = Any

# Each run of this many of a token's inputs has its own scale, so a result does not depend on its batch.
_GROUP = 384


def _without_telemetry() -> Any:
    """On import, OpenVINO reports to Google Analytics, unless its telemetry package is missing."""
    modules: dict[str, Any] = sys.modules
    is_hidden = modules.setdefault("openvino_telemetry", None) is None
    try:
        return import_module("openvino")
    finally:
        if is_hidden:
            del modules["openvino_telemetry"]


openvino = _without_telemetry()
ops = openvino.opset14


def given(*shape: int, dtype: type = np.float32) -> Node:
    """An input. A size of -1 may vary from call to call."""
    return ops.parameter(shape, dtype)


def constant(values: Tensor | float) -> Node:
    return ops.constant(torch.as_tensor(values).detach().float().numpy())


def linear(states: Node, layer: Any) -> Node:
    weight = layer.weight.detach().float()
    low = weight.amin(1, keepdim=True).clamp_max(0)
    scales = (weight.amax(1, keepdim=True).clamp_min(0) - low).clamp_min(1e-9) / 255
    zeros = (-low / scales).round()
    narrow, zeros = (own.to(torch.uint8) for own in ((weight / scales + zeros).round().clamp(0, 255), zeros))
    # OpenVINO knows this pattern, keeps the weights narrow, and narrows the inputs to match.
    wide, offsets = (ops.convert(ops.constant(own.numpy()), np.float32) for own in (narrow, zeros))
    product = ops.matmul(states, (wide - offsets) * constant(scales), False, True)
    return product if layer.bias is None else product + constant(layer.bias)


def normed(states: Node, norm: Any) -> Node:
    if isinstance(norm, nn.Identity):
        return states
    scaled = ops.mvn(states, ops.constant([-1]), True, norm.eps, "inside_sqrt") * constant(norm.weight)
    return scaled if norm.bias is None else scaled + constant(norm.bias)


def reshaped(states: Node, *shape: int) -> Node:
    """A size of 0 stays as it is."""
    return ops.reshape(states, ops.constant(list(shape)), True)


def reordered(states: Node, *axes: int) -> Node:
    return ops.transpose(states, ops.constant(list(axes)))


def parts(states: Node, count: int) -> list[Node]:
    found: list[Node] = ops.split(states, ops.constant(-1), count).outputs()
    return found


def by_head(states: Node, heads: int, width: int) -> Node:
    return reordered(reshaped(states, 0, 0, heads, width // heads), 0, 2, 1, 3)


def attended(query: Node, key: Node, value: Node, bias: Node, width: int) -> Node:
    """The query is already scaled."""
    shares = ops.softmax(ops.add(ops.matmul(query, key, False, True), bias), -1)
    return reshaped(reordered(ops.matmul(shares, value, False, False), 0, 2, 1, 3), 0, 0, width)


class Graph:
    def __init__(self, inputs: Sequence[Node], output: Node) -> None:
        settings = {
            "INFERENCE_NUM_THREADS": torch.get_num_threads(),
            "INFERENCE_PRECISION_HINT": "f32",
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": _GROUP,
            # Workers on one machine would all take the same cores.
            "ENABLE_CPU_PINNING": False,
        }
        model = openvino.Model([output], list(inputs))
        # How many are in int8, from which the benchmark works out the share of the processor's peak.
        constants = (own for own in model.get_ops() if own.get_type_name() == "Constant")
        self.weights = sum(math.prod(own.shape) for own in constants if own.get_element_type() == openvino.Type.u8)
        self._request = openvino.Core().compile_model(model, "CPU", settings).create_infer_request()
        self._lock = threading.Lock()

    def __call__(self, *inputs: Tensor) -> Tensor:
        with self._lock:
            return torch.from_numpy(self._request.infer([own.contiguous().numpy() for own in inputs])[0])
