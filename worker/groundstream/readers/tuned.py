"""The span pass: a tuned encoder labels each claim's words."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModel

from groundstream.errors import SettingsError
from groundstream.evidence.pieces import Exhibit
from groundstream.readers.base import Backbone, Floats, Reading, Tuning
from groundstream.readers.hints import Claim, ClaimMaker, Observed, plain_reading
from groundstream.readers.observation import observe
from groundstream.readers.probing import to_host
from groundstream.readers.recall import Recall, key_of
from groundstream.readers.runtime import Runtime
from groundstream.readers.tagger import Tagger, Tokens
from groundstream.review import review


class TunedDetector:
    def __init__(self, backbone: Backbone, runtime: Runtime, tuning: Tuning) -> None:
        self._runtime, self._batcher = runtime.compiled(), runtime.batcher()
        self._recall = Recall[Floats]()
        self._maker = ClaimMaker(tuning.hints, tuning.connectives)
        self._tagger = load_tagger(backbone, runtime, len(tuning.hints))
        self._tagger.absorb(tuning.weights)
        if runtime.compiles and self._tagger.encoder.config.hidden_activation == "gelu":
            from groundstream.readers.compiled import CompiledModernBert

            self._tagger.encoder = CompiledModernBert(self._tagger.encoder)
            # It does no work on padding.
            self._batcher.max_padding = math.inf
        else:
            self._runtime.narrow(self._tagger.encoder)

    def read(self, exhibits: Sequence[Exhibit]) -> list[Reading]:
        observed = [_observed(exhibit) for exhibit in exhibits]
        plans = [self._maker.claims(own, own.seen, own.only_suspects) for own in observed]
        logits = iter(self.label([claim for claims in plans for claim in claims]))
        readings = []
        for own, claims in zip(observed, plans, strict=True):
            words = plain_reading(own.seen).blocks["tuned"]
            for claim in claims:
                words[claim.words] = np.maximum(words[claim.words], next(logits))
            readings.append(Reading({"tuned": words}, 0.0))
        return readings

    def label(self, claims: Sequence[Claim]) -> list[Floats]:
        keys = [key_of(repr(own.tenant), own.text, own.places, own.hints) for own in claims]
        return self._recall.run(claims, keys, self._label_anew)

    def _label_anew(self, claims: list[Claim]) -> list[Floats]:
        tokens = self._tagger.tokenize(claims)
        with self._runtime.inference():
            rows = to_host(self._batcher.run(tokens, [len(own.ids) for own in tokens], self._run_batch))
        return [own.astype(np.float32) for own in rows]

    def _run_batch(self, batch: list[Tokens], width: int) -> list[torch.Tensor]:
        return list(self._tagger(batch, width).split([len(own.claim.hints) for own in batch]))


def load_tagger(backbone: Backbone, runtime: Runtime, hints: int) -> Tagger:
    """In fp32, since updates are added to its weights before they are narrowed."""
    encoder, tokenizer = runtime.exact().load(backbone, AutoModel, "sdpa")
    if (found := encoder.config.model_type) != "modernbert":
        raise SettingsError(f"the tuned span pass reads ModernBERT models, and {backbone.name} is {found}")
    return Tagger(encoder, tokenizer, hints).to(runtime.device)


def _observed(exhibit: Exhibit) -> Observed:
    return exhibit if isinstance(exhibit, Observed) else Observed.of(exhibit, observe(exhibit, review(exhibit)), False)
