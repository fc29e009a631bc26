"""The lexical branch's features: each word's observation, beside those of its neighbours, clause and sentence.

There is no feature for a word's position or for the size of the evidence. Both predict the errors that were
injected into public data, and neither predicts real ones.
"""

from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

from groundstream.findings import FINDING_TYPES
from groundstream.readers.base import Floats
from groundstream.readers.observation import Indexes, Observation

_OBSERVED = (
    "content negation capital digit after_colon quoted label item lead_in in_results in_keys in_prompt in_call "
    "opposite_returned akin pair_before pair_after fills_gap stated loose derived wrong novel open_slot "
    "prose_evidence after_failure after_empty after_success evidence_denies in_tools reworded advice commentary "
    "label_kept label_lost label_borrowed passage_kept passage_lost"
).split()
_WEIGHED = [kind for kind, span_type in FINDING_TYPES.items() if span_type != "missing_tool"]
_SHARED = ("novel", "strange", "quoting", "paired")
_SUMMED = ("content", *_SHARED, "strange_name", "disputed", "wrong", "negation")
_SPEAKING = ("first_person", "second_person", "modal")


def describe(seen: Observation, connectives: Mapping[str, float]) -> dict[str, Floats]:
    """`connectives` rates, from 0 to 1, the words that correct answers use without evidence, such as `details`."""
    count = len(seen.stems)
    nothing = np.zeros(count, dtype=np.float32)
    table = np.array([seen.columns[name] for name in _OBSERVED], dtype=np.float32)
    own: dict[str, Floats] = dict(zip(_OBSERVED, table, strict=True))
    own |= dict.fromkeys(_WEIGHED, nothing)
    found = [kind for kind in _WEIGHED if kind in seen.columns]
    own |= {kind: seen.columns[kind].astype(np.float32) for kind in found}
    # A denial that a check confirmed is no cause for doubt.
    own["unconfirmed_negation"] = own["negation"] * (1 - own["derived"])
    own["connective"] = np.array([connectives.get(stem, 0.0) for stem in seen.stems], dtype=np.float32)
    own["strange"] = own["novel"] * (1 - own["connective"]) * (1 - 0.5 * np.maximum(own["akin"], own["in_call"]))
    own["disputed"] = reduce(
        np.maximum, (own[k] for k in found if FINDING_TYPES[k] == "tool_output_contradiction"), nothing
    )
    own["quoting"] = own["content"] * np.maximum(own["in_results"], own["stated"])
    own["strange_name"] = own["strange"] * np.maximum(own["capital"], own["digit"])
    own["paired"] = own["content"] * np.maximum(own["pair_before"], own["pair_after"])
    for name in ("strange", "quoting", "disputed"):
        padded = np.concatenate([nothing[:1], own[name], nothing[:1]])
        own[f"{name}_before"], own[f"{name}_after"] = padded[:-2], padded[2:]
    own["strange_near"] = np.convolve(own["strange"], np.ones(7, np.float32))[3:-3]
    counted = np.array([own[name] for name in _SUMMED] + [seen.columns[name] for name in _SPEAKING], dtype=np.float32)
    for level, groups in (("clause", seen.clauses), ("sentence", seen.sentences)):
        # One count serves all the rows, since each has groups of its own.
        places = (groups + (groups[-1] + 1) * np.arange(len(counted))[:, None]).ravel()
        sums = group_sums(counted.ravel(), places).reshape(counted.shape)
        own |= zip((f"{level}_{name}" for name in _SUMMED), sums, strict=False)
        own |= zip((f"{level}_{name}_share" for name in _SHARED), sums[1:] / np.maximum(sums[0], 1), strict=False)
    own |= zip((f"sentence_{name}" for name in _SPEAKING), np.minimum(sums[len(_SUMMED) :], 1), strict=True)
    own["denial_without_cause"] = own["clause_negation"] * (
        1 - np.maximum(own["evidence_denies"], own["after_failure"])
    )
    # The other sentences show how freely this answer paraphrases, and whether it is wrong elsewhere.
    others = np.maximum(own["content"].sum() - own["sentence_content"], 0) + 2
    for name in ("strange", "strange_name", "disputed"):
        own[f"elsewhere_{name}"] = ((own[name].sum() - own[f"sentence_{name}"]) / others).round(4)
    return own


def as_matrix(features: Mapping[str, Floats], names: Sequence[str]) -> Floats:
    """A profile names the features that it was fitted on, so later releases can add more."""
    return np.ascontiguousarray(np.array([features[name] for name in names], dtype=np.float32).T)


def group_sums(values: Floats, groups: Indexes) -> Floats:
    """For each word, the sum over its group."""
    return np.bincount(groups, values)[groups].astype(np.float32)
