"""The attention pass: where each head of a causal model looks while it reads the answer, and what it expected."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from groundstream.errors import SettingsError
from groundstream.linking.windows import Window
from groundstream.readers.base import Backbone, Pooling, TokenFeatures
from groundstream.readers.probing import PROBED_ATTENTION, Encoded, all_features, attention_weights, pad, to_device
from groundstream.readers.runtime import Runtime

_ARCHITECTURES = ("llama", "qwen2")
_OPENING = "Conversation\n"
_ANSWER_CUE = "\n\nAssistant:\n"
_LOGIT_ROWS = 128
_PACKED_ANSWER_TOKENS = 700


class CausalPass:
    """Per head and answer token:

    - `lookback`: mean attention to the evidence, over that plus mean attention to the answer so far.
    - `peak`: the most attention on one evidence token, just before this token was read.
    - `copy`: how much of that attention lay on evidence tokens equal to this one.

    A high peak with no copy means that the model was looking at another value than the one stated.
    """

    def __init__(self, backbone: Backbone, runtime: Runtime) -> None:
        self.number_format = runtime.number_format
        self.pooling: dict[str, Pooling] = {"lookback": "mean", "peak": "mean", "copy": "min"}
        # A model that stops early predicts no tokens.
        if backbone.layers is None:
            self.pooling["surprise"] = "max"
        self._runtime = runtime
        self._batcher = runtime.batcher()
        self._model, self._tokenizer = runtime.load(backbone, AutoModelForCausalLM, PROBED_ATTENTION)
        if (found := self._model.config.model_type) not in _ARCHITECTURES:
            raise SettingsError(f"the attention pass reads Llama and Qwen2 models, and {backbone.name} is {found}")

    def run(self, windows: Sequence[Window]) -> list[TokenFeatures]:
        packs = _pack([self.encode(window) for window in windows])
        results = self._batcher.run(packs, [len(pack.ids) for pack in packs], self._run_batch)
        by_number = {number: features for result in results for number, features in result.items()}
        return [by_number[number] for number in range(len(windows))]

    def encode(self, window: Window) -> Encoded:
        # The opening takes position 0, where heads park the attention that they do not need.
        evidence = self._tokenizer(_OPENING + window.evidence, add_special_tokens=False).input_ids
        cue = self._tokenizer(_ANSWER_CUE, add_special_tokens=False).input_ids
        answer = self._tokenizer(window.answer, add_special_tokens=False, return_offsets_mapping=True)
        ids = [*evidence, *cue, *answer.input_ids]
        return Encoded(ids, len(evidence), len(evidence) + len(cue), answer.offset_mapping)

    def _run_batch(self, batch: list["_Pack"], width: int) -> list[dict[int, TokenFeatures]]:
        device = self._runtime.device
        ids, _ = pad([pack.ids for pack in batch], width, device)
        positions, _ = pad([pack.positions for pack in batch], width, device)
        branches, _ = pad([pack.branches for pack in batch], width, device)
        # A token sees the evidence and its own answer so far. Padding comes last, so no real token sees it.
        mask = ((branches[:, None] == 0) | (branches[:, None] == branches[..., None])).tril()[:, None]
        watchers = [
            {number: _Watcher(item, to_device(np.array(places), device)) for number, item, places in pack.members}
            for pack in batch
        ]

        def probe(_module: Any, query: torch.Tensor, key: torch.Tensor, scaling: float) -> None:
            for row, own in enumerate(watchers):
                for watcher in own.values():
                    watcher.watch(query[row], key[row], scaling)

        with self._runtime.inference():
            states = self._model.model(
                input_ids=ids, position_ids=positions, attention_mask=mask, use_cache=False, probe=probe
            ).last_hidden_state
            watched = [(watcher, states[row]) for row, own in enumerate(watchers) for watcher in own.values()]
            found = iter(all_features([own.item for own, _ in watched], [self._blocks(*own) for own in watched]))
        return [{number: next(found) for number in own} for own in watchers]

    def _blocks(self, watcher: "_Watcher", states: torch.Tensor) -> dict[str, torch.Tensor]:
        blocks = watcher.blocks()
        if "surprise" in self.pooling:
            blocks["surprise"] = self._surprise(states[watcher.places], watcher.ids, watcher.item)
        return blocks

    def _surprise(self, states: torch.Tensor, ids: torch.Tensor, item: Encoded) -> torch.Tensor:
        """Surprisal, its excess over the likeliest token's, and that excess weighted by the model's confidence."""
        rows = []
        for start in range(item.answer_start, item.answer_end, _LOGIT_ROWS):
            stop = min(start + _LOGIT_ROWS, item.answer_end)
            log_probabilities = self._model.lm_head(states[start - 1 : stop - 1]).float().log_softmax(-1)
            said, best = log_probabilities.gather(1, ids[start:stop, None])[:, 0], log_probabilities.amax(-1)
            rows.append(torch.stack([-said, best - said, (best - said) * best.exp()], -1).log1p())
        return torch.cat(rows)


@dataclass
class _Pack:
    """Answers to the same evidence in one sequence, so that the evidence is read once. Branch 0 is the evidence."""

    ids: list[int]
    positions: list[int]
    branches: list[int]
    # Each window's number in the input, its encoding, and where its tokens lie in the sequence.
    members: list[tuple[int, Encoded, list[int]]] = field(default_factory=list)


def _pack(items: list[Encoded]) -> list[_Pack]:
    packs: list[_Pack] = []
    open_packs: dict[tuple[int, ...], _Pack] = {}
    for number, item in enumerate(items):
        evidence, own = item.ids[: item.evidence_end], item.ids[item.evidence_end :]
        pack = open_packs.get(tuple(evidence))
        if pack is None or len(pack.ids) + len(own) > len(evidence) + _PACKED_ANSWER_TOKENS:
            pack = open_packs[tuple(evidence)] = _Pack(evidence, list(range(len(evidence))), [0] * len(evidence))
            packs.append(pack)
        pack.members.append(
            (number, item, [*range(item.evidence_end), *range(len(pack.ids), len(pack.ids) + len(own))])
        )
        pack.ids = pack.ids + own
        pack.positions += range(item.evidence_end, len(item.ids))
        pack.branches += [len(pack.members)] * len(own)
    return packs


class _Watcher:
    """Reduces each layer's attention for one window's answer rows, and the row before them."""

    def __init__(self, item: Encoded, places: torch.Tensor) -> None:
        self.item = item
        self.places = places
        self.ids = ids = to_device(np.array(item.ids), places.device)
        positions = torch.arange(len(ids), device=ids.device)
        rows = positions[item.answer_start - 1 : item.answer_end]
        self._future = torch.zeros(len(rows), len(ids), device=ids.device).masked_fill(
            positions > rows[:, None], -torch.inf
        )
        self._same = (ids[rows[1:], None] == ids[1 : item.evidence_end]).float()
        self._answer_lengths = rows[1:] - item.answer_start + 1
        self._layers: list[torch.Tensor] = []

    def watch(self, query: torch.Tensor, key: torch.Tensor, scaling: float) -> None:
        item = self.item
        rows = query.index_select(1, self.places[item.answer_start - 1 :])
        weights = attention_weights(rows, key.index_select(1, self.places), scaling, self._future)
        on_evidence = weights[..., 1 : item.evidence_end]
        evidence_mean = on_evidence[:, 1:].mean(-1)
        answer_mean = weights[:, 1:, item.answer_start :].sum(-1) / self._answer_lengths
        lookback = evidence_mean / (evidence_mean + answer_mean + 1e-12)
        before = on_evidence[:, :-1]
        self._layers.append(torch.stack([lookback, before.amax(-1).sqrt(), (before * self._same).sum(-1).sqrt()]))

    def blocks(self) -> dict[str, torch.Tensor]:
        lookback, peak, copy = torch.cat(self._layers, 1).transpose(1, 2)
        return {"lookback": lookback, "peak": peak, "copy": copy}
