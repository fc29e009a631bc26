"""Look at the attention of a few rows while the model runs fused attention, so no full matrix is ever made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from groundstream.readers.base import Floats, TokenFeatures

PROBED_ATTENTION = "groundstream_probed"
_BLOCK_ROWS = 64

# Called in each layer with its attention module, and its scaled queries and keys as [batch, head, token, size].
Probe = Callable[[Any, torch.Tensor, torch.Tensor, float], None]


@dataclass(frozen=True)
class Encoded:
    """One window as token ids. The evidence is `ids[1:evidence_end]`, the answer `ids[answer_start:answer_end]`."""

    ids: list[int]
    evidence_end: int
    answer_start: int
    offsets: list[tuple[int, int]]

    @property
    def answer_end(self) -> int:
        return self.answer_start + len(self.offsets)

    def features(self, blocks: dict[str, torch.Tensor]) -> TokenFeatures:
        return all_features([self], [blocks])[0]


def all_features(items: Sequence[Encoded], blocks: Sequence[dict[str, torch.Tensor]]) -> list[TokenFeatures]:
    arrays = iter(to_host([block for own in blocks for block in own.values()]))
    return [
        TokenFeatures(np.array(item.offsets, dtype=np.int64).reshape(-1, 2), {name: next(arrays) for name in own})
        for item, own in zip(items, blocks, strict=True)
    ]


def to_host(tensors: Sequence[torch.Tensor]) -> list[Floats]:
    """All of a batch's results in one copy, which is the only time that the host waits for a GPU."""
    flat = torch.cat([tensor.float().flatten() for tensor in tensors]).half().cpu().numpy()
    if not np.isfinite(flat).all():
        raise FloatingPointError("the model gave values that are not finite")
    parts = np.split(flat, np.cumsum([tensor.numel() for tensor in tensors])[:-1])
    return [part.reshape(tensor.shape) for part, tensor in zip(parts, tensors, strict=True)]


def to_device(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """From pinned memory, a copy to a GPU does not wait for the work that is queued there."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor.to(device)


def pad(batch: list[list[int]], width: int, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """Rows padded on the right, and the mask of the real places."""
    ids = np.array([row + [0] * (width - len(row)) for row in batch], dtype=np.int64)
    mask = np.arange(width) < np.array([[len(row)] for row in batch])
    return to_device(ids, device), to_device(mask, device)


def attention_weights(query: torch.Tensor, key: torch.Tensor, scaling: float, bias: torch.Tensor) -> torch.Tensor:
    """[head, row, key] weights for one sequence. Grouped heads share their keys."""
    heads, rows, size = query.shape
    scores = torch.bmm(query.reshape(len(key), -1, size), key.transpose(1, 2)).view(heads, rows, -1)
    return torch.add(bias, scores, alpha=scaling).softmax(-1)


def _probed_attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: torch.Tensor | None,
    *,
    probe: Probe,
    scaling: float,
    **options: Any,
) -> Any:
    probe(module, query, key, scaling)
    if query.device.type == "cpu" and mask is not None:
        if module.is_causal:
            return _banded_attention(query, key, value, mask, scaling, query.shape[2], 0), None
        if reach := options.get("sliding_window"):
            return _banded_attention(query, key, value, mask, scaling, reach, reach), None
    return sdpa_attention_forward(module, query, key, value, mask, scaling=scaling, **options)


def _banded_attention(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: torch.Tensor, scale: float, back: int, ahead: int
) -> torch.Tensor:
    """The CPU kernel computes masked scores too, so give each block of rows only the keys that it can reach."""
    blocks = []
    for start in range(0, query.shape[2], _BLOCK_ROWS):
        rows, keys = slice(start, start + _BLOCK_ROWS), slice(max(0, start - back), start + _BLOCK_ROWS + ahead)
        block = scaled_dot_product_attention(
            query[:, :, rows], key[:, :, keys], value[:, :, keys], mask[:, :, rows, keys], scale=scale, enable_gqa=True
        )
        blocks.append(block.transpose(1, 2))
    return torch.cat(blocks, 1)


AttentionInterface.register(PROBED_ATTENTION, _probed_attention)
AttentionMaskInterface.register(PROBED_ATTENTION, sdpa_mask)
