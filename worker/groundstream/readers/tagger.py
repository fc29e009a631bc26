"""An encoder's first layers, tuned to label the words of a claim."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from groundstream.readers.base import Floats
from groundstream.readers.hints import Claim
from groundstream.readers.probing import to_device

_TYPES = 2


@dataclass(frozen=True)
class Tokens:
    """`[CLS] claim [SEP]`, and the word that each token of the claim belongs to, or -1."""

    claim: Claim
    ids: list[int]
    words: np.ndarray


class Tagger(nn.Module):
    """The hints are added to each token's embedding, so the encoder knows which words the evidence holds."""

    def __init__(self, encoder: Any, tokenizer: Any, hints: int) -> None:
        super().__init__()
        width = encoder.config.hidden_size
        self.encoder, self._tokenizer = encoder, tokenizer
        self._reach = encoder.config.local_attention // 2
        self.hinting = nn.Linear(hints, width, bias=False)
        self.head = nn.Linear(width + hints, _TYPES)

    def tokenize(self, claims: Sequence[Claim]) -> list[Tokens]:
        if not claims:
            return []
        tokenizer = self._tokenizer
        said = tokenizer([claim.text for claim in claims], add_special_tokens=False, return_offsets_mapping=True)
        first, separator = tokenizer.cls_token_id, tokenizer.sep_token_id
        found = []
        for claim, ids, offsets in zip(claims, said.input_ids, said.offset_mapping, strict=True):
            starts, ends = np.array(offsets, dtype=np.intp).reshape(-1, 2).T
            words = np.minimum(np.searchsorted(claim.places[:, 1], starts, side="right"), len(claim.places) - 1)
            overlaps = (claim.places[words, 0] < ends) & (starts < claim.places[words, 1])
            found.append(Tokens(claim, [first, *ids, separator], np.where(overlaps, words, -1)))
        return found

    def layers(self) -> Iterator[tuple[str, nn.Linear]]:
        return ((name, layer) for name, layer in self.encoder.named_modules() if isinstance(layer, nn.Linear))

    def absorb(self, tuning: Mapping[str, Floats]) -> None:
        """Add each low-rank update to its layer, after which it costs nothing."""
        own = {name: torch.tensor(array, dtype=torch.float32) for name, array in tuning.items()}
        with torch.no_grad():
            for name, layer in self.layers():
                layer.weight += (own[f"{name}.up"] @ own[f"{name}.down"]).to(layer.weight.device)
            for name in ("hinting.weight", "head.weight", "head.bias"):
                self.get_parameter(name).copy_(own[name])

    def forward(self, batch: Sequence[Tokens], width: int) -> torch.Tensor:
        """[word, span type] logits for the words of every claim in turn."""
        word_hints = np.concatenate([item.claim.hints for item in batch])
        count = len(word_hints)
        # Tokens of no word belong to one spare row at the end.
        ids, owners, first = np.zeros((len(batch), width), np.int64), np.full((len(batch), width), count), 0
        for row, item in enumerate(batch):
            ids[row, : len(item.ids)] = item.ids
            owners[row, 1 : 1 + len(item.words)] = np.where(item.words < 0, count, item.words + first)
            first += len(item.claim.hints)
        is_real = np.arange(width) < np.array([[len(item.ids)] for item in batch])
        spare = np.vstack([word_hints, np.zeros_like(word_hints[:1])])
        sizes = np.maximum(np.bincount(owners.ravel(), minlength=count + 1), 1).astype(np.float32)
        device = self.head.weight.device
        tokens, words, mask, hints, divisors = (to_device(a, device) for a in (ids, owners, is_real, spare, sizes))
        embedded = self.encoder.get_input_embeddings()(tokens) + self.hinting(hints)[words]
        # Masks that the model made itself would wait for the GPU, to ask whether anything is padding.
        places = torch.arange(width, device=device)
        distances, keys = (places[:, None] - places).abs(), mask[:, None, None]
        whole = keys | (distances == 0)
        masks = {"full_attention": whole, "sliding_attention": whole & (distances <= self._reach)}
        states = self.encoder(inputs_embeds=embedded, attention_mask=masks).last_hidden_state.float()
        pooled = states.new_zeros(count + 1, states.shape[-1]).index_add(0, words.ravel(), states.flatten(0, 1))
        pooled = nn.functional.layer_norm(pooled / divisors[:, None], pooled.shape[-1:])
        with torch.autocast(device.type, enabled=False):
            logits: torch.Tensor = self.head(torch.cat([pooled, hints], 1))[:-1]
        return logits
