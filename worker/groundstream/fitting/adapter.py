"""Train the adapter over an encoder's frozen states. This is the only part of fitting that imports torch."""

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, dropout

from groundstream.profiles.heads import Adapter
from groundstream.readers.base import Floats
from groundstream.readers.observation import Flags, Indexes

_WIDTH = 48
_EPOCHS = 10
_BATCH_SENTENCES = 48
_MIN_STEPS = 100


def fit_adapter(states: Floats, sentences: Indexes, labels: Flags, weights: Floats, seed: int) -> Adapter:
    """`sentences` numbers each word's sentence across all rows. Words of weight 0 are not learned from."""
    starts = np.flatnonzero(np.diff(sentences, prepend=-1))
    members = np.split(np.arange(len(sentences)), starts[1:])
    members = [words for words, weight in zip(members, np.add.reduceat(weights, starts), strict=True) if weight]
    steps = max(_MIN_STEPS, _EPOCHS * len(members) // _BATCH_SENTENCES)
    rng = np.random.default_rng(seed)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        down, up = torch.nn.Linear(states.shape[1], _WIDTH), torch.nn.Linear(2 * _WIDTH, labels.shape[1])
        torch.nn.init.constant_(up.bias, -3.0)
        optimizer = torch.optim.AdamW([*down.parameters(), *up.parameters()], weight_decay=0.5)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1.5e-3, total_steps=steps, pct_start=0.1)
        for _ in range(steps):
            batch = [members[i] for i in rng.integers(len(members), size=_BATCH_SENTENCES)]
            words, sizes = np.concatenate(batch), torch.tensor([len(own) for own in batch])
            kept = torch.from_numpy(rng.random(states.shape[1]) > 0.25) / 0.75
            hidden = dropout(down(torch.from_numpy(states[words]).float() * kept).relu(), 0.2)
            owners = torch.repeat_interleave(sizes)
            means = torch.zeros(len(batch), _WIDTH).index_add(0, owners, hidden) / sizes[:, None]
            logits = up(torch.cat([hidden, means[owners]], 1))
            loss = binary_cross_entropy_with_logits(
                logits, torch.from_numpy(labels[words]).float(), torch.from_numpy(weights[words, None])
            )
            optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimizer.step()
            schedule.step()
    return Adapter(*(part.detach().numpy() for part in (down.weight.T, down.bias, up.weight.T, up.bias)))
