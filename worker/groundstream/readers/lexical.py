"""The lexical branch's features: each word's observation, beside those of its neighbours, clause and sentence.

There is no feature for a word's position or for the size of the evidence. Both predict the errors that were
injected into public data, and neither predicts real ones.
"""

from collections.abc import Mapping, Sequence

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


def describe(seen: Observation, connectives: Mapping[str, float]) -> dict[str, Floats]:
    """`connectives` rates, from 0 to 1, the words that correct answers use without evidence, such as `details`."""
    count = len(seen.stems)
    nothing = np.zeros(count, dtype=np.float32)
    own: dict[str, Floats] = {name: seen.columns[name].astype(np.float32) for name in _OBSERVED}
    for kind, span_type in FINDING_TYPES.items():
        if span_type != "missing_tool":
            own[kind] = seen.columns[kind].astype(np.float32) if kind in seen.columns else nothing
    # A denial that a check confirmed is no cause for doubt.
    own["unconfirmed_negation"] = own["negation"] * (1 - own["derived"])
    own["connective"] = np.array([connectives.get(stem, 0.0) for stem in seen.stems], dtype=np.float32)
    own["strange"] = own["novel"] * (1 - own["connective"]) * (1 - 0.5 * np.maximum(own["akin"], own["in_call"]))
    own["disputed"] = np.max([own[k] for k, t in FINDING_TYPES.items() if t == "tool_output_contradiction"], 0)
    own["quoting"] = own["content"] * np.maximum(own["in_results"], own["stated"])
    own["strange_name"] = own["strange"] * np.maximum(own["capital"], own["digit"])
    own["paired"] = own["content"] * np.maximum(own["pair_before"], own["pair_after"])
    for name in ("strange", "quoting", "disputed"):
        own[f"{name}_before"] = np.append(np.float32(0), own[name][:-1])
        own[f"{name}_after"] = np.append(own[name][1:], np.float32(0))
    own["strange_near"] = np.convolve(own["strange"], np.ones(7, np.float32))[3:-3]
    for level, groups in (("clause", seen.clauses), ("sentence", seen.sentences)):
        content = own[f"{level}_content"] = group_sums(own["content"], groups)
        for name in ("novel", "strange", "quoting", "strange_name", "paired", "disputed", "wrong", "negation"):
            own[f"{level}_{name}"] = group_sums(own[name], groups)
        for name in ("novel", "strange", "quoting", "paired"):
            own[f"{level}_{name}_share"] = own[f"{level}_{name}"] / np.maximum(content, 1)
    for name in ("first_person", "second_person", "modal"):
        own[f"sentence_{name}"] = np.minimum(group_sums(seen.columns[name], seen.sentences), 1)
    own["denial_without_cause"] = own["clause_negation"] * (
        1 - np.maximum(own["evidence_denies"], own["after_failure"])
    )
    # The other sentences show how freely this answer paraphrases, and whether it is wrong elsewhere.
    others = np.maximum(own["content"].sum() - own["sentence_content"], 0) + 2
    for name in ("strange", "strange_name", "disputed"):
        own[f"elsewhere_{name}"] = np.round((own[name].sum() - own[f"sentence_{name}"]) / others, 4)
    return own


def as_matrix(features: Mapping[str, Floats], names: Sequence[str]) -> Floats:
    """A profile names the features that it was fitted on, so later releases can add more."""
    return np.ascontiguousarray(np.array([features[name] for name in names], dtype=np.float32).T)


def group_sums(values: Floats, groups: Indexes) -> Floats:
    """For each word, the sum over its group."""
    return np.bincount(groups, values)[groups].astype(np.float32)
