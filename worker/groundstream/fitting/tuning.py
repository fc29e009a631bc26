"""Tune an encoder to label claims, by low-rank updates (LoRA) to each of its linear layers."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import binary_cross_entropy_with_logits

from groundstream.fitting.lessons import Lesson
from groundstream.progress import Track
from groundstream.readers.base import Floats
from groundstream.readers.tagger import Tagger

_RANK = 16
_BATCH = 16
# Batches are cut from this many claims sorted by length, so that little is padding.
_POOL = 24 * _BATCH
_RATES = {"updates": 1.2e-3, "hinting": 4e-3, "head": 1e-3}
_WORDS_IN_A_CLAIM = 20
# One wrong word makes a turn wrong, so a claim's worst word counts this many times more.
_WORST_WORD = 3


class Update(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.down = nn.Linear(layer.in_features, _RANK, bias=False)
        self.up = nn.Linear(_RANK, layer.out_features, bias=False)
        nn.init.zeros_(self.up.weight)
        self.hook = layer.register_forward_hook(lambda _layer, inputs, output: output + self.up(self.down(inputs[0])))


def tune(
    tagger: Tagger, lessons: Sequence[Lesson], claims: int, seed: int, track: Track, dtype: torch.dtype = torch.float32
) -> dict[str, Floats]:
    """Train on this many claims, drawn by weight. The encoder multiplies in `dtype`, and what is trained stays fp32."""
    device, steps = tagger.head.weight.device, max(1, claims // _BATCH)
    tagger.encoder.requires_grad_(False)
    for _, layer in tagger.layers():
        layer.to(dtype)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        updates = {name: Update(layer).to(device) for name, layer in tagger.layers()}
    for weight, value in ((tagger.hinting.weight, 0), (tagger.head.weight, 0), (tagger.head.bias, -2.5)):
        nn.init.constant_(weight, value)
    parts = {"updates": nn.ModuleList(updates.values()), "hinting": tagger.hinting, "head": tagger.head}
    optimizer = torch.optim.AdamW([{"params": part.parameters(), "lr": _RATES[name]} for name, part in parts.items()])
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda n: min((n + 1) / (0.05 * steps), 1 - n / steps))
    trained = [parameter for part in parts.values() for parameter in part.parameters()]
    for batch in track(_batches(tagger, lessons, steps, seed), "Tuning the encoder", steps):
        tokens = tagger.tokenize([lesson.claim for lesson in batch])
        # On short claims, the fused kernel's backward pass is the slower one.
        with torch.autocast(device.type, torch.bfloat16, dtype == torch.bfloat16), sdpa_kernel(SDPBackend.MATH):
            logits = tagger(tokens, max(len(own.ids) for own in tokens))
        optimizer.zero_grad()
        _loss(logits, batch).backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.step()
        schedule.step()
    weights: dict[str, torch.Tensor] = {
        name: tagger.get_parameter(name) for name in ("hinting.weight", "head.weight", "head.bias")
    }
    for name, update in updates.items():
        update.hook.remove()
        weights |= {f"{name}.down": update.down.weight, f"{name}.up": update.up.weight}
    return {name: weight.detach().cpu().numpy().astype(np.float16) for name, weight in weights.items()}


def _loss(logits: torch.Tensor, batch: Sequence[Lesson]) -> torch.Tensor:
    total = logits.new_zeros(())
    for own, lesson in zip(torch.split(logits, [len(lesson.labels) for lesson in batch]), batch, strict=True):
        taught = own[torch.from_numpy(lesson.is_taught).to(own.device)]
        labels = torch.from_numpy(lesson.labels[lesson.is_taught]).to(taught)
        total += binary_cross_entropy_with_logits(taught, labels, reduction="sum")
        total += _WORST_WORD * binary_cross_entropy_with_logits(taught.max(), labels.max())
    return total / (len(batch) * _WORDS_IN_A_CLAIM)


def _batches(tagger: Tagger, lessons: Sequence[Lesson], steps: int, seed: int) -> Iterator[list[Lesson]]:
    rng, count = np.random.default_rng(seed), steps * _BATCH
    # Evenly spaced draws give each lesson its share, and repeat none needlessly.
    order = rng.permutation(len(lessons))
    bounds = np.cumsum([lessons[i].weight for i in order])
    drawn = rng.permutation(order[np.searchsorted(bounds, (np.arange(count) + 0.5) * bounds[-1] / count)])
    for start in range(0, count, _POOL):
        pool = [lessons[i] for i in drawn[start : start + _POOL]]
        lengths = [len(own.ids) for own in tagger.tokenize([lesson.claim for lesson in pool])]
        pool = [pool[i] for i in np.argsort(lengths, kind="stable")]
        yield from (pool[_BATCH * n : _BATCH * (n + 1)] for n in rng.permutation(len(pool) // _BATCH))
