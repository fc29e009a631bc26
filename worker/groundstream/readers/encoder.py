"""Span passes that need no tuning: ModernBERT over `[CLS] evidence [SEP] answer [SEP]`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.functional import layer_norm, normalize
from transformers import AutoModel, AutoModelForTokenClassification

from groundstream.linking.windows import Window
from groundstream.readers.base import Backbone, Pooling, TokenFeatures
from groundstream.readers.probing import PROBED_ATTENTION, Encoded, all_features, attention_weights, pad
from groundstream.readers.runtime import Runtime

_COMPARED_LAYERS = 5
_ALIGNMENT_SHARPNESS = 30.0


class _PairPass:
    def __init__(self, backbone: Backbone, runtime: Runtime, auto_class: Any, attention: str) -> None:
        self.number_format = runtime.number_format
        self._runtime = runtime
        self._batcher = runtime.batcher()
        self._model, self._tokenizer = runtime.load(backbone, auto_class, attention)

    def run(self, windows: Sequence[Window]) -> list[TokenFeatures]:
        encoded = [self._encode(window) for window in windows]
        return self._batcher.run(encoded, [len(item.ids) for item in encoded], self._run_batch)

    def prompt(self, window: Window) -> str:
        return window.evidence or "none"

    def _encode(self, window: Window) -> Encoded:
        evidence = self._tokenizer(self.prompt(window), add_special_tokens=False).input_ids
        answer = self._tokenizer(window.answer, add_special_tokens=False, return_offsets_mapping=True)
        first, separator = self._tokenizer.cls_token_id, self._tokenizer.sep_token_id
        ids = [first, *evidence, separator, *answer.input_ids, separator]
        return Encoded(ids, len(evidence) + 1, len(evidence) + 2, answer.offset_mapping)

    def _run_batch(self, batch: list[Encoded], width: int) -> list[TokenFeatures]:
        raise NotImplementedError


class ClassifierPass(_PairPass):
    """A checkpoint that labels tokens itself, as LettuceDetect does: label 1 is unsupported."""

    def __init__(self, backbone: Backbone, runtime: Runtime) -> None:
        super().__init__(backbone, runtime, AutoModelForTokenClassification, "sdpa")
        self.pooling: dict[str, Pooling] = {"unsupported": "max"}

    def prompt(self, window: Window) -> str:
        """LettuceDetect was trained on RAGTruth's two prompts, so it is given them to the letter."""
        passages = window.evidence.splitlines() or ["none"]
        context = "\n".join(f"passage {number}: {text}" for number, text in enumerate(passages, 1))
        if not window.question:
            return f"Summarize the following text:\n{context}\noutput:"
        return (
            f"Briefly answer the following question:\n{window.question}\nBear in mind that your response should be "
            f"strictly based on the following {len(passages)} passages:\n{context}\nIn case the passages do not "
            'contain the necessary information to answer the question, please reply with: "Unable to answer based '
            'on given passages."\noutput:'
        )

    def _run_batch(self, batch: list[Encoded], width: int) -> list[TokenFeatures]:
        ids, mask = pad([item.ids for item in batch], width, self._runtime.device)
        with self._runtime.inference():
            logits = self._model(input_ids=ids, attention_mask=mask).logits.float()
        log_odds = logits[..., 1:2] - logits[..., :1]
        blocks = [{"unsupported": log_odds[row, item.answer_start : item.answer_end]} for row, item in enumerate(batch)]
        return all_features(batch, blocks)


class EncoderPass(_PairPass):
    """A plain encoder. Each answer token is described by how it relates to the evidence."""

    def __init__(self, backbone: Backbone, runtime: Runtime) -> None:
        super().__init__(backbone, runtime, AutoModel, PROBED_ATTENTION)
        self.pooling: dict[str, Pooling] = {"likeness": "min", "gaze": "mean", "state": "mean", "gap": "mean"}

    def _run_batch(self, batch: list[Encoded], width: int) -> list[TokenFeatures]:
        ids, mask = pad([item.ids for item in batch], width, self._runtime.device)
        same = [
            ids[row, item.answer_start : item.answer_end, None] == ids[row, 1 : item.evidence_end]
            for row, item in enumerate(batch)
        ]
        gazes: list[list[torch.Tensor]] = [[] for _ in batch]
        padding = torch.zeros(mask.shape, device=mask.device).masked_fill(~mask, -torch.inf)

        def probe(module: Any, query: torch.Tensor, key: torch.Tensor, scaling: float) -> None:
            if module.sliding_window:
                return
            for row, item in enumerate(batch):
                rows = query[row, :, item.answer_start : item.answer_end]
                on_evidence = attention_weights(rows, key[row], scaling, padding[row])[..., 1 : item.evidence_end]
                gazes[row] += [on_evidence.sum(-1), on_evidence.amax(-1), (on_evidence * same[row]).sum(-1)]

        with self._runtime.inference():
            states = self._model(input_ids=ids, attention_mask=mask, output_hidden_states=True, probe=probe)
        depth = len(states.hidden_states) - 1
        layers = [states.hidden_states[depth * i // (_COMPARED_LAYERS - 1)] for i in range(_COMPARED_LAYERS)]
        blocks = [
            {"gaze": torch.cat(gazes[row]).T.sqrt(), **_compare([layer[row] for layer in layers], item, same[row])}
            for row, item in enumerate(batch)
        ]
        return all_features(batch, blocks)


def _compare(layers: list[torch.Tensor], item: Encoded, same: torch.Tensor) -> dict[str, torch.Tensor]:
    """Align each answer token with the evidence by context, then ask whether the aligned token says the same."""
    cosines = []
    for layer in layers:
        # A few directions dominate every state. Centring on the window removes them.
        states = layer_norm(layer[: len(item.ids)].float(), layer.shape[-1:])
        states = normalize(states - states[1:].mean(0), dim=-1)
        answer, evidence = states[item.answer_start : item.answer_end], states[1 : item.evidence_end]
        cosines.append(answer @ evidence.T)
    likeness = [cosine.amax(-1) for cosine in cosines]
    for cosine in cosines[1:]:
        alignment = (cosine * _ALIGNMENT_SHARPNESS).softmax(-1)
        likeness += [(alignment * same).sum(-1), (alignment * cosines[0]).sum(-1)]
    scale = answer.shape[-1] ** 0.5
    return {
        "likeness": torch.stack(likeness, -1),
        "state": answer * scale,
        "gap": (answer - alignment @ evidence) * scale,
    }
