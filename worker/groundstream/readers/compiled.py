"""The claim reader's and the span pass's encoders on OpenVINO. Each is called as the torch module that it replaces."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutput

from groundstream.readers.batching import padded_width
from groundstream.readers.deberta import MAX_TOKENS, Encoder, by_distance, padding_of
from groundstream.readers.graphs import (
    Graph,
    Node,
    attended,
    by_head,
    constant,
    given,
    linear,
    normed,
    ops,
    parts,
    reshaped,
)

# Attention grows with the square of this.
_PACKED_TOKENS = 192


class CompiledDeberta(nn.Module):
    def __init__(self, encoder: Encoder, hinted_layer: int) -> None:
        super().__init__()
        self.words, self.norm, self.width = encoder.words, encoder.norm, encoder.width
        embedded, hints, padding = given(-1, -1, self.width), given(-1, -1, self.width), given(-1, 1, 1, -1)
        wanted, *places = (given(*shape, dtype=np.int32) for shape in ((-1, -1), (-1,), (-1, -1), (-1, -1)))
        states = embedded
        for number, layer in enumerate(encoder.layers):
            states = states + hints if number == hinted_layer else states
            mixed = self._attention(layer, states, padding, *places)
            if number == len(encoder.layers) - 1:
                mixed, states = (ops.gather(own, wanted, ops.constant(1), 1) for own in (mixed, states))
            states = normed(states + linear(mixed, layer.mix), layer.mixed_norm)
            inner = ops.gelu(linear(states, layer.widen), "erf")
            states = normed(states + linear(inner, layer.narrow), layer.final_norm)
        self._graph = Graph([embedded, hints, padding, wanted, *places], states)

    def forward(self, tokens: Tensor, is_real: Tensor, hints: Tensor, _hinted_layer: int, wanted: Tensor) -> Tensor:
        length = tokens.shape[1]
        near = torch.arange(MAX_TOKENS - length, MAX_TOKENS + length, dtype=torch.int32)
        cells = by_distance(torch.arange(2 * length**2, dtype=torch.int32).view(length, -1))
        embedded = self.norm(self.words(tokens))
        return self._graph(embedded, hints, padding_of(is_real), wanted.int(), near, cells, cells.T)

    def _attention(self, layer: Any, states: Node, padding: Node, near: Node, *cells: Node) -> Node:
        """`near` are the distances that can occur, and `cells` lead from [token, distance] to [query, key]."""
        query, key, value = (
            by_head(linear(states, own), layer.heads, self.width) for own in (layer.query, layer.key, layer.value)
        )
        scale = (3 * self.width // layer.heads) ** -0.5
        query, bias = query * constant(scale), padding
        for own, table, cell in zip(
            (query, key), (layer.position_keys, layer.position_queries * scale), cells, strict=True
        ):
            positions = ops.gather(constant(table.mT[None].contiguous()), near, ops.constant(2))
            bias = bias + ops.gather(reshaped(ops.matmul(own, positions, False, True), 0, 0, -1), cell, ops.constant(2))
        return attended(query, key, value, bias, self.width)


class CompiledModernBert(nn.Module):
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.config, self._words, self._rotary = encoder.config, encoder.get_input_embeddings(), encoder.rotary_emb
        width, heads = self.config.hidden_size, self.config.num_attention_heads
        embedded, kinds = given(1, -1, width), dict.fromkeys(self.config.layer_types)
        # For each kind of layer: its mask, and the cosines and sines of the positions.
        placed = {kind: [given(1, 1, -1, -1), *(given(1, -1, width // heads) for _ in "cs")] for kind in kinds}
        states = normed(embedded, encoder.embeddings.norm)
        for layer in encoder.layers:
            mask, *angles = placed[layer.attention_type]
            projected = parts(linear(normed(states, layer.attn_norm), layer.attn.Wqkv), 3)
            query, key, value = (by_head(own, heads, width) for own in projected)
            query, key = _rotated(query, *angles) * constant((width // heads) ** -0.5), _rotated(key, *angles)
            states = states + linear(attended(query, key, value, mask, width), layer.attn.Wo)
            inner, gate = parts(linear(normed(states, layer.mlp_norm), layer.mlp.Wi), 2)
            states = states + linear(ops.multiply(ops.gelu(inner, "erf"), gate), layer.mlp.Wo)
        inputs = [embedded, *(own for three in placed.values() for own in three)]
        self._kinds, self._graph = list(kinds), Graph(inputs, normed(states, encoder.final_norm))

    def get_input_embeddings(self) -> Any:
        return self._words

    def forward(self, inputs_embeds: Tensor, attention_mask: Mapping[str, Tensor]) -> BaseModelOutput:
        """Claims are short, and each call reads all of the weights, so several claims share one row."""
        is_real = attention_mask["full_attention"][:, 0, 0]
        rows, places = is_real.nonzero(as_tuple=True)
        tokens, lengths = inputs_embeds[is_real], is_real.sum(1)
        packs = ((lengths.cumsum(0) - 1) // _PACKED_TOKENS)[rows]
        each = (packs == pack for pack in sorted(set(packs.tolist())))
        states: Any = torch.zeros_like(inputs_embeds)
        states[is_real] = torch.cat([self._packed(tokens[own], rows[own], places[own], attention_mask) for own in each])
        return BaseModelOutput(states)

    def _packed(self, tokens: Tensor, rows: Tensor, places: Tensor, masks: Mapping[str, Tensor]) -> Tensor:
        # The last token fills the row up, as a claim of its own.
        filled = torch.arange(padded_width(len(tokens)))
        kept = filled.clamp_max(len(tokens) - 1)
        owners, rows, places = torch.where(filled == kept, rows[kept], -1), rows[kept], places[kept]
        inputs = [tokens[kept][None]]
        for kind in self._kinds:
            is_seen = masks[kind][rows[:, None], 0, places[:, None], places] & (owners[:, None] == owners)
            inputs += [torch.where(is_seen, 0.0, -1e4)[None, None], *self._rotary(tokens, places[None], kind)]
        return self._graph(*inputs)[0, : len(tokens)]


def _rotated(states: Node, cosines: Node, sines: Node) -> Node:
    first, second = parts(states, 2)
    return states * cosines + ops.concat([ops.negative(second), first], -1) * sines
