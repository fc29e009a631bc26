"""The claim reader: an entailment model, tuned to judge one claim against a brief of its facts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson
import safetensors.torch
import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError
from tokenizers import Tokenizer
from torch import nn

from groundstream.errors import SettingsError
from groundstream.readers.base import Backbone, Floats
from groundstream.readers.deberta import Encoder
from groundstream.readers.pairs import CLASSES, WORD_HINTS, Pair, PairReading
from groundstream.readers.probing import to_device, to_host
from groundstream.readers.recall import Recall, key_of
from groundstream.readers.runtime import Runtime, unavailable

_BRIEF_TOKENS, _CLAIM_TOKENS = 176, 336
# The lower layers stay as they are, so tuning need not pass gradients through them.
_TUNED_SHARE = 2 / 3
# Beside the word hints: the token is one of the claim's, and it occurs on the other side too.
_HINTS = len(WORD_HINTS) + 2
_ENTAILMENT_LABELS = ["contradiction", "entailment", "neutral"]
_SPECIAL = re.compile(r"\[(CLS|SEP|PAD|UNK|MASK)\]")
HEADS = ("hinting.weight", "classes.weight", "classes.bias", "words.weight", "words.bias")


@dataclass(frozen=True)
class Encoded:
    """`[CLS] brief [SEP] claim [SEP]`."""

    ids: list[int]
    # [token, hint]
    hints: Floats
    # The first token of each of the claim's words.
    firsts: np.ndarray


class Verifier(nn.Module):
    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        try:
            config = orjson.loads(_fetch(backbone, "config.json").read_bytes())
            weights = safetensors.torch.load_file(_fetch(backbone, "model.safetensors"))
            self._tokenizer = Tokenizer.from_file(str(_fetch(backbone, "tokenizer.json")))
        except Exception as error:
            raise unavailable(backbone, error) from error
        if config.get("model_type") != "deberta-v2" or list(config.get("label2id", ())) != _ENTAILMENT_LABELS:
            raise SettingsError(f"the claim reader starts from a DeBERTa-v3 entailment model; {backbone.name} is none")
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self.encoder = Encoder(config, weights)
        width = self.encoder.width
        self._first_tuned = round(len(self.encoder.layers) * (1 - _TUNED_SHARE))
        self.hinting, self.words = nn.Linear(_HINTS, width, bias=False), nn.Linear(width + _HINTS, 1)
        self.pooler, self.classes = nn.Linear(width, width), nn.Linear(width, len(CLASSES))
        self.pooler.load_state_dict({part: weights[f"pooler.dense.{part}"] for part in ("weight", "bias")})
        self.requires_grad_(False)
        for name in HEADS:
            self.get_parameter(name).zero_()
        self.classes.weight[:3], self.classes.bias[:3] = weights["classifier.weight"], weights["classifier.bias"]
        self.words.bias.fill_(-3)

    def layers(self) -> Iterator[tuple[str, nn.Linear]]:
        """Those that tuning changes."""
        for number in range(self._first_tuned, len(self.encoder.layers)):
            named = self.encoder.layers[number].named_children()
            yield from ((f"{number}.{name}", layer) for name, layer in named if isinstance(layer, nn.Linear))
        yield "pooler", self.pooler

    def absorb(self, tuning: Mapping[str, Floats]) -> None:
        """Add each low-rank update to its layer, after which it costs nothing."""
        own = {name: torch.tensor(array, dtype=torch.float32) for name, array in tuning.items()}
        with torch.no_grad():
            for name, layer in self.layers():
                layer.weight += (own[f"{name}.up"] @ own[f"{name}.down"]).to(layer.weight.device)
            for name in HEADS:
                self.get_parameter(name).copy_(own[name])

    def compile_encoder(self) -> None:
        from groundstream.readers.compiled import CompiledDeberta

        self.add_module("encoder", CompiledDeberta(self.encoder, self._first_tuned))

    def encode(self, pair: Pair) -> Encoded:
        brief = self._tokenizer.encode(_plain(pair.brief), add_special_tokens=False).ids[:_BRIEF_TOKENS]
        said = self._tokenizer.encode(_plain(pair.text), add_special_tokens=False)
        claim, (starts, ends) = said.ids[:_CLAIM_TOKENS], np.array(said.offsets[:_CLAIM_TOKENS] or [(0, 0)]).T
        first, separator = (self._tokenizer.token_to_id(name) or 0 for name in ("[CLS]", "[SEP]"))
        words = np.minimum(np.searchsorted(pair.places[:, 1], starts, side="right"), len(pair.places) - 1)
        in_word = ((pair.places[words, 0] < ends) & (starts < pair.places[words, 1]))[: len(claim)]
        hints, opening = np.zeros((len(brief) + len(claim) + 3, _HINTS), np.float32), len(brief) + 2
        hints[opening:-1, :-1] = np.c_[pair.hints[words[: len(claim)]], np.ones(len(claim))] * in_word[:, None]
        hints[1 : opening - 1, -1], hints[opening:-1, -1] = np.isin(brief, claim), np.isin(claim, brief)
        firsts = np.minimum(np.searchsorted(ends, pair.places[:, 0], side="right"), len(claim))
        return Encoded([first, *brief, separator, *claim, separator], hints, opening + firsts)

    def forward(self, batch: Sequence[Encoded], width: int) -> tuple[torch.Tensor, torch.Tensor]:
        """[pair, class] and [pair, word] logits."""
        ids, hints = np.zeros((len(batch), width), np.int64), np.zeros((len(batch), width, _HINTS), np.float32)
        places = np.zeros((len(batch), 1 + max(len(item.firsts) for item in batch)), np.int64)
        for row, item in enumerate(batch):
            places[row, 1 : 1 + len(item.firsts)] = item.firsts
            ids[row, : len(item.ids)], hints[row, : len(item.ids)] = item.ids, item.hints
        is_real = np.arange(width) < np.array([[len(item.ids)] for item in batch])
        arrays = (ids, is_real, hints, places)
        tokens, mask, told, wanted = (to_device(own, self.classes.weight.device) for own in arrays)
        states = self.encoder(tokens, mask, self.hinting(told), self._first_tuned, wanted).float()
        with torch.autocast(states.device.type, enabled=False):
            classes = self.classes(nn.functional.gelu(self.pooler(states[:, 0])))
            return classes, self.words(torch.cat([states, told.take_along_dim(wanted[..., None], 1)], -1))[:, 1:, 0]


class ClaimReader:
    def __init__(self, backbone: Backbone, runtime: Runtime, tuning: Mapping[str, Floats]) -> None:
        self._runtime, self._batcher, self._model = runtime.compiled(), runtime.batcher(), Verifier(backbone)
        self._recall = Recall[PairReading]()
        if tuning:
            self._model.absorb(tuning)
        if runtime.compiles:
            self._model.compile_encoder()
            # More padding changes the order of sums, and int8's rounding would magnify that.
            self._batcher.max_padding = 1
        else:
            runtime.narrow(self._model.encoder)
        self._model.to(runtime.device)

    def read(self, pairs: Sequence[Pair]) -> list[PairReading]:
        keys = [key_of(repr(own.tenant), own.brief, own.text, own.places, own.hints) for own in pairs]
        return self._recall.run(pairs, keys, self._read_anew)

    def _read_anew(self, pairs: list[Pair]) -> list[PairReading]:
        encoded = [self._model.encode(pair) for pair in pairs]
        with self._runtime.inference():
            # The results stay on the device until every batch is queued, so a GPU never waits for the host.
            rows = to_host(self._batcher.run(encoded, [len(own.ids) for own in encoded], self._run_batch))
        return [PairReading(*np.split(own.astype(np.float32), [len(CLASSES)])) for own in rows]

    def _run_batch(self, batch: list[Encoded], width: int) -> list[torch.Tensor]:
        classes, words = self._model(batch, width)
        rows = torch.cat([classes.log_softmax(-1), words], 1)
        return [own[: len(CLASSES) + len(item.firsts)] for own, item in zip(rows, batch, strict=True)]


def _plain(text: str) -> str:
    """Special tokens are pieces of this vocabulary, so text that spells one is respelled, at the same length."""
    return _SPECIAL.sub(r"(\1)", text)


def _fetch(backbone: Backbone, name: str) -> Path:
    if Path(backbone.name).is_dir():
        return Path(backbone.name, name)
    try:
        return Path(hf_hub_download(backbone.name, name, revision=backbone.revision, local_files_only=True))
    except LocalEntryNotFoundError:
        return Path(hf_hub_download(backbone.name, name, revision=backbone.revision))
