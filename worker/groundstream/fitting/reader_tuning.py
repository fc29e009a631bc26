"""Tune the claim reader by low-rank updates (LoRA), and join such tunings."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from scipy.linalg import svd
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from groundstream.fitting.claim_lessons import ClaimLesson
from groundstream.fitting.tuning import Update
from groundstream.progress import Track
from groundstream.readers.base import Backbone, Floats
from groundstream.readers.runtime import Runtime
from groundstream.readers.verifier import HEADS, Encoded, Verifier

Weights = dict[str, Floats]

_BATCH = 12
# A batch is cut into parts of like length, so that little is padding and yet every kind of lesson is in it.
_PART = 3
_POOL = 16 * _BATCH
_RATES = {"updates": 9e-4, "hinting": 6e-3, "classes": 5e-4, "words": 3e-3}
_WORDS_IN_A_CLAIM = 6
_SMOOTHING = 0.03
_MAX_RANK = 48


def tune_reader(
    backbone: Backbone,
    start: Mapping[str, Floats],
    lessons: Sequence[ClaimLesson],
    runtime: Runtime,
    seed: int,
    track: Track,
) -> Weights:
    """One pass over the lessons, going on from the tuning `start`. The result is the whole change to the backbone."""
    model = Verifier(backbone)
    if start:
        model.absorb(start)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        updates = {name: Update(layer).to(runtime.device) for name, layer in model.layers()}
    model.to(runtime.device)
    parts = {"updates": nn.ModuleList(updates.values())} | {
        name: model.get_submodule(name) for name in list(_RATES)[1:]
    }
    groups = [{"params": part.requires_grad_().parameters(), "lr": _RATES[name]} for name, part in parts.items()]
    optimizer, steps = torch.optim.AdamW(groups, betas=(0.9, 0.98), foreach=True), max(1, len(lessons) // _BATCH)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda n: min((n + 1) / (0.05 * steps + 1), 1 - n / steps))
    trained = [parameter for part in parts.values() for parameter in part.parameters()]
    for batch in track(_batches(model, lessons, seed), "Tuning the claim reader", steps):
        optimizer.zero_grad()
        for part in batch:
            with torch.autocast(runtime.device.type, torch.bfloat16, runtime.dtype == torch.bfloat16):
                classes, words = model([own for own, _ in part], max(len(own.ids) for own, _ in part))
            (_loss(classes, words, part) / _BATCH).backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.step()
        schedule.step()
    tensors: dict[str, torch.Tensor] = {name: model.get_parameter(name) for name in HEADS}
    for name, update in updates.items():
        tensors |= {f"{name}.down": update.down.weight, f"{name}.up": update.up.weight}
    weights = {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
    return _joined([start, weights], 1.0) | {name: weights[name] for name in HEADS} if start else weights


def averaged(tunings: Sequence[Mapping[str, Floats]]) -> Weights:
    """Tunings that went on from one start lie close together, and their mean has what each has learned."""
    heads = {name: np.mean([own[name] for own in tunings], axis=0) for name in HEADS}
    return {name: array.astype(np.float16) for name, array in (_joined(tunings, 1 / len(tunings)) | heads).items()}


def _joined(tunings: Sequence[Mapping[str, Floats]], share: float) -> Weights:
    """The sum of the updates, times `share`. Past a rank, the weakest directions go, so a refit grows no larger."""
    joined = {}
    for name in (own.removesuffix(".up") for own in tunings[0] if own.endswith(".up")):
        up = np.hstack([own[f"{name}.up"] for own in tunings], dtype=np.float32) * share
        basis, down = np.linalg.qr(np.vstack([own[f"{name}.down"] for own in tunings], dtype=np.float32).T)
        # Tunings with one start repeat its directions, and on such a matrix the default driver can fail.
        left, sizes, right = svd(up @ down.T, full_matrices=False, lapack_driver="gesvd")
        roots = np.sqrt(sizes[:_MAX_RANK])
        joined[f"{name}.up"] = left[:, :_MAX_RANK] * roots
        joined[f"{name}.down"] = roots[:, None] * right[:_MAX_RANK] @ basis.T
    return joined


def _loss(classes: torch.Tensor, words: torch.Tensor, part: Sequence[tuple[Encoded, ClaimLesson]]) -> torch.Tensor:
    labels = torch.tensor([lesson.label for _, lesson in part], device=classes.device)
    total = cross_entropy(classes, labels, reduction="sum", label_smoothing=_SMOOTHING)
    for logits, (item, lesson) in zip(words, part, strict=True):
        if lesson.wrong_words is not None:
            wrong = torch.from_numpy(lesson.wrong_words).to(logits)
            losses = binary_cross_entropy_with_logits(logits[: len(item.firsts)], wrong, reduction="none")
            # A long wrong span counts no more than a short one.
            total = total + (losses / (1 + wrong * wrong.sum() / 4)).sum() / _WORDS_IN_A_CLAIM
    return total


def _batches(
    model: Verifier, lessons: Sequence[ClaimLesson], seed: int
) -> Iterator[list[list[tuple[Encoded, ClaimLesson]]]]:
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(lessons))[: max(_BATCH, len(lessons) // _BATCH * _BATCH)]
    for start in range(0, len(order), _POOL):
        pool = [(model.encode(lessons[i].pair), lessons[i]) for i in order[start : start + _POOL]]
        pool.sort(key=lambda own: len(own[0].ids))
        parts = [pool[_PART * n : _PART * (n + 1)] for n in rng.permutation(-(-len(pool) // _PART))]
        yield from (parts[n : n + _BATCH // _PART] for n in range(0, len(parts), _BATCH // _PART))
