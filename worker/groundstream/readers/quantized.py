"""Linear layers in int8, on oneDNN's x86 kernels."""

import platform
from typing import Any

import torch
from torch import nn

_ZERO = 128


class Int8Linear(nn.Module):
    """Each token and each output has its own scale, so a result does not depend on the rest of its batch."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.in_features, self.out_features = layer.in_features, layer.out_features
        weight = layer.weight.detach().float()
        # Without VNNI, two products are summed in 16 bits, which 8-bit weights would overflow.
        top = 127 if has_vnni() else 63
        self._scales = weight.abs().amax(1).clamp_min(1e-12) / top
        self._zeros = torch.zeros(self.out_features, dtype=torch.int64)
        self._packed = torch.ops.onednn.qlinear_prepack((weight / self._scales[:, None]).round().to(torch.int8), None)
        self._bias = None if layer.bias is None else layer.bias.detach().float()

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        rows = states.reshape(-1, self.in_features)
        scales = rows.abs().amax(1, keepdim=True).clamp_min_(1e-12).div_(127)
        # The cast cuts the fraction off, so the half makes it round.
        narrow = (rows / scales).add_(_ZERO + 0.5).to(torch.uint8)
        products: torch.Tensor = torch.ops.onednn.qlinear_pointwise(
            narrow, 1.0, _ZERO, self._packed, self._scales, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
        ).mul_(scales)
        return (products if self._bias is None else products.add_(self._bias)).view(*states.shape[:-1], -1)


def quantize(model: nn.Module) -> None:
    for parent in list(model.modules()):
        for name, child in list(parent.named_children()):
            if isinstance(child, nn.Linear):
                setattr(parent, name, Int8Linear(child))


def is_fast_at_int8(device: torch.device) -> bool:
    """The kernels are not in torch's stable interface, so one small product has to come out right."""
    if device.type != "cpu" or platform.machine().lower() not in ("x86_64", "amd64") or not _supports("avx2"):
        return False
    layer, rows = nn.Linear(64, 16, bias=False), torch.linspace(0.5, 1, 128).view(2, 64)
    try:
        with torch.no_grad():
            layer.weight.fill_(1)
            return torch.allclose(Int8Linear(layer)(rows), layer(rows), rtol=0.02)
    except (AttributeError, RuntimeError):
        return False


def has_vnni() -> bool:
    return _supports("vnni")


def _supports(feature: str) -> bool:
    check: Any = getattr(torch.cpu, f"_is_{feature}_supported", bool)
    return bool(check())
