"""Fit each branch's heads, and the blends over them. Each stage learns from the last one's out-of-fold logits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from groundstream.findings import FINDING_TYPES
from groundstream.fitting.learners import as_trees, fit_linear, fit_trees, tree_logits
from groundstream.fitting.rows import Row
from groundstream.fitting.words import WordTable
from groundstream.profiles.heads import Adapter, Linear, Trees
from groundstream.progress import Track, untracked
from groundstream.readers.base import Floats, Reading
from groundstream.readers.lexical import as_matrix, describe
from groundstream.readers.observation import Flags
from groundstream.scoring.opinions import ADAPTED_BLOCKS, blended_logits
from groundstream.scoring.scores import blend_inputs, stacked_inputs

_WORD_PENALTY = 0.008
_TELLS_AGAINST = "strange strange_name disputed wrong open_slot opposite_returned label_lost label_borrowed".split()
_TELLS_FOR = ("stated", "loose", "derived", "connective", "in_prompt", "in_keys", "in_call", "in_tools", "akin")


@dataclass(frozen=True)
class LexicalFit:
    trees: tuple[Trees, ...]
    features: list[str]
    logits: list[Floats]


@dataclass(frozen=True)
class ModelFit:
    word: Linear
    blocks: list[str]
    adapter: Adapter | None
    logits: list[Floats]


def fit_lexical(rows: Sequence[Row], connectives: Mapping[str, float], seed: int, track: Track) -> LexicalFit:
    names = list(describe(rows[0].seen, connectives))
    table = WordTable(rows, [row.seen.is_checked for row in rows], seed)
    matrix = np.concatenate([as_matrix(describe(row.seen, connectives), names) for row in rows])
    directions = [_direction(name) for name in names]

    def fit(is_kept: Flags) -> tuple[Any, ...]:
        kept = is_kept & (table.sampled_weights > 0)
        return tuple(
            fit_trees(matrix[kept], labels, table.sampled_weights[kept], directions, seed)
            for labels in table.labels[kept].T
        )

    def predict(models: tuple[Any, ...], words: Flags) -> Floats:
        return np.stack([tree_logits(model, matrix[words]) for model in models], axis=1)

    models, logits = table.cross_fit(fit, predict, "Fitting the lexical head", track)
    return LexicalFit(tuple(as_trees(model, matrix[:2000]) for model in models), names, table.split(logits))


def fit_model(branch: str, rows: Sequence[Row], readings: Sequence[Reading], seed: int, track: Track) -> ModelFit:
    table = WordTable(rows, [row.seen.is_statement for row in rows], seed)
    blocks = sorted(readings[0].blocks.keys() - ADAPTED_BLOCKS)
    matrix, adapter = _stacked(readings, blocks), None
    if readings[0].blocks.keys() >= set(ADAPTED_BLOCKS):
        adapter, adapted = _fit_adapter(rows, table, _stacked(readings, ADAPTED_BLOCKS), seed, track)
        matrix = np.hstack([matrix, adapted.astype(matrix.dtype)])
    word, logits = _fit_word_head(table, matrix, _WORD_PENALTY, f"Fitting the {branch} head", track)
    return ModelFit(word, blocks, adapter, table.split(logits))


def fit_blend(rows: Sequence[Row], logits: Mapping[str, Sequence[Floats]], seed: int) -> tuple[Linear, list[Floats]]:
    table = WordTable(rows, [row.seen.is_statement for row in rows], seed)
    own = [{branch: logits[branch][i] for branch in sorted(logits)} for i in range(len(rows))]
    matrix = np.concatenate([blend_inputs(row.seen, list(each.values())) for row, each in zip(rows, own, strict=True)])
    word, blended = _fit_word_head(table, matrix, 0.01, "", untracked)
    parts = zip(rows, own, table.split(blended), strict=True)
    return word, [blended_logits(row.seen, each, blend) for row, each, blend in parts]


def fit_turn(
    rows: Sequence[Row],
    logits: Sequence[Floats],
    precisions: Mapping[str, float] | None,
    beside: Sequence[Sequence[Floats]] = (),
) -> Linear:
    inputs = [stacked_inputs(row.seen, own, precisions) for row, *own in zip(rows, logits, *beside, strict=True)]
    labels = np.array([[row.has_wrong_statement] for row in rows])
    return fit_linear(np.array(inputs), labels, np.array([row.weight for row in rows]), 0.05)


def _fit_word_head(table: WordTable, matrix: Floats, penalty: float, what: str, track: Track) -> tuple[Linear, Floats]:
    def fit(is_kept: Flags) -> Linear:
        kept = is_kept & (table.sampled_weights > 0)
        return fit_linear(matrix[kept].astype(np.float32), table.labels[kept], table.sampled_weights[kept], penalty)

    return table.cross_fit(fit, lambda head, words: head.logits(matrix[words].astype(np.float32)), what, track)


def _fit_adapter(
    rows: Sequence[Row], table: WordTable, states: Floats, seed: int, track: Track
) -> tuple[Adapter, Floats]:
    from groundstream.fitting.adapter import fit_adapter

    firsts = np.cumsum([0, *(row.seen.sentences[-1] + 1 for row in rows)])
    sentences = np.concatenate([row.seen.sentences + first for row, first in zip(rows, firsts, strict=False)])
    return table.cross_fit(
        lambda is_kept: fit_adapter(states, sentences, table.labels, table.weights * is_kept, seed),
        lambda head, words: head.logits(states[words].astype(np.float32), sentences[words]),
        "Training the adapter",
        track,
    )


def _stacked(readings: Sequence[Reading], names: Sequence[str]) -> Floats:
    return np.concatenate([np.hstack([reading.blocks[name] for name in names]) for reading in readings])


def _direction(feature: str) -> int:
    """Known directions keep the trees from learning a corruptor's habits where data is thin."""
    if feature in FINDING_TYPES or feature in _TELLS_AGAINST:
        return 1
    return -1 if feature in _TELLS_FOR else 0
