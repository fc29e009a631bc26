"""DeBERTa-v3's encoder, as the claim reader runs it.

The one in transformers 5.17, which Faust's pin on click holds users to, does not import with torch 2.16. This one also
projects the position embeddings once and not on every call, which is a third of the work on a short input.
"""

import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, scaled_dot_product_attention

_LINEARS = {
    "query": "attention.self.query_proj",
    "key": "attention.self.key_proj",
    "value": "attention.self.value_proj",
    "mix": "attention.output.dense",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
}
MAX_TOKENS = 544
_NORMS = {"mixed_norm": "attention.output.LayerNorm", "final_norm": "output.LayerNorm"}


class Layer(nn.Module):
    position_keys: Tensor
    position_queries: Tensor

    def __init__(self, width: int, inner: int, heads: int, epsilon: float) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.mix = (nn.Linear(width, width) for _ in range(4))
        self.widen, self.narrow = nn.Linear(width, inner), nn.Linear(inner, width)
        self.mixed_norm, self.final_norm = nn.LayerNorm(width, epsilon), nn.LayerNorm(width, epsilon)

    def project(self, positions: Tensor, buckets: Tensor) -> None:
        """`buckets` gives the position embedding for each distance from `1 - MAX_TOKENS` to `MAX_TOKENS`."""
        keys, queries = (
            own(positions).unflatten(-1, (self.heads, -1)).permute(1, 2, 0) for own in (self.key, self.query)
        )
        self.register_buffer("position_keys", keys[..., buckets.flip(0).roll(-1)].contiguous())
        self.register_buffer("position_queries", queries[..., buckets].contiguous())

    def forward(self, states: Tensor, padding: Tensor, wanted: Tensor | None = None) -> Tensor:
        """Where `wanted` gives [row, token] places, only their states are worked out."""
        projected = (layer(states) for layer in (self.query, self.key, self.value))
        query, key, value = (own.unflatten(-1, (self.heads, -1)).transpose(1, 2) for own in projected)
        scale, near = (3 * query.shape[-1]) ** -0.5, slice(MAX_TOKENS - states.shape[1], MAX_TOKENS + states.shape[1])
        by_key = by_distance(key @ self.position_queries[..., near]).transpose(-1, -2)
        bias = by_distance(query @ self.position_keys[..., near]) + by_key
        bias = (bias * scale + padding).to(query.dtype)
        mixed = scaled_dot_product_attention(query, key, value, bias, scale=scale).transpose(1, 2).flatten(2)
        if wanted is not None:
            mixed, states = (own.take_along_dim(wanted[..., None], 1) for own in (mixed, states))
        states = self.mixed_norm(states + self.mix(mixed))
        result: Tensor = self.final_norm(states + self.narrow(gelu(self.widen(states))))
        return result


class Encoder(nn.Module):
    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.width, epsilon = config["hidden_size"], config["layer_norm_eps"]
        self._buckets, self._reach = config["position_buckets"], config["max_position_embeddings"]
        shape = (self.width, config["intermediate_size"], config["num_attention_heads"], epsilon)
        own = {name.removeprefix("deberta."): weight.float() for name, weight in weights.items()}
        self.words = nn.Embedding.from_pretrained(own["embeddings.word_embeddings.weight"])  # type: ignore[no-untyped-call]
        self.norm = _filled(nn.LayerNorm(self.width, epsilon), own, "embeddings.LayerNorm")
        self.layers = nn.ModuleList(Layer(*shape) for _ in range(config["num_hidden_layers"]))
        self.requires_grad_(False)
        position_norm = _filled(nn.LayerNorm(self.width, epsilon), own, "encoder.LayerNorm")
        positions = position_norm(own["encoder.rel_embeddings.weight"]).detach()
        for number, layer in enumerate(self.layers):
            assert isinstance(layer, Layer)
            for name, stored in (_LINEARS | _NORMS).items():
                _filled(layer.get_submodule(name), own, f"encoder.layer.{number}.{stored}")
            layer.project(positions, self._bucket(torch.arange(1 - MAX_TOKENS, MAX_TOKENS + 1)))

    def forward(
        self,
        tokens: Tensor,
        is_real: Tensor,
        hints: Tensor | None = None,
        hinted_layer: int = 0,
        wanted: Tensor | None = None,
    ) -> Tensor:
        """`hints` are added to the states that enter `hinted_layer`. `wanted` picks the places to give states for."""
        padding = padding_of(is_real)
        states: Tensor = self.norm(self.words(tokens))
        for number, layer in enumerate(self.layers):
            states = states + hints if hints is not None and number == hinted_layer else states
            states = layer(states, padding, wanted if number == len(self.layers) - 1 else None)
        return states

    def _bucket(self, distances: Tensor) -> Tensor:
        """Near distances have an embedding each, and far ones share them on a logarithmic scale."""
        middle, sizes = self._buckets // 2, distances.abs()
        far = (torch.log(sizes.clamp_min(1) / middle) / math.log((self._reach - 1) / middle) * (middle - 1)).ceil()
        signed = torch.where(sizes <= middle, distances, (far.long() + middle) * distances.sign())
        return torch.clamp(signed + self._buckets, 0, 2 * self._buckets - 1)


def padding_of(is_real: Tensor) -> Tensor:
    return torch.where(is_real, 0.0, -1e4)[:, None, None]


def by_distance(scores: Tensor) -> Tensor:
    """From [token, distance] to [token, other token], as a view: each row starts one column earlier than the last."""
    length = scores.shape[-2]
    rows = scores.flatten(-2)[..., length - 1 : length - 1 + length * (2 * length - 1)]
    by_token: Tensor = rows.unflatten(-1, (length, 2 * length - 1))[..., :length]  # type: ignore[no-untyped-call]
    return by_token


def _filled(module: nn.Module, weights: Mapping[str, Tensor], name: str) -> nn.Module:
    module.load_state_dict({part: weights[f"{name}.{part}"] for part in ("weight", "bias")})
    return module
