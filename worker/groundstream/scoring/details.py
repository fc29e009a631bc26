"""Features that tell an invented detail from an agent's own wording, for the words that the evidence lacks."""

from collections.abc import Mapping

import numpy as np

from groundstream.readers.base import Floats
from groundstream.readers.lexical import describe
from groundstream.readers.observation import Indexes, Observation
from groundstream.scoring.signs import SHAPES

_DESCRIBED = (
    "capital digit after_colon quoted label item lead_in in_call akin fills_gap open_slot prose_evidence after_failure "
    "after_empty after_success in_tools reworded advice commentary label_lost passage_kept passage_lost connective "
    "strange_before strange_after quoting_before quoting_after strange_near clause_content clause_strange "
    "clause_quoting_share clause_strange_share sentence_quoting_share sentence_strange_share sentence_paired_share "
    "sentence_first_person sentence_second_person sentence_modal elsewhere_strange clause_negation"
).split()
# Profiles of format 4 rely on this order.
DETAIL_FEATURES = (*_DESCRIBED, *SHAPES, "before_value", "displacing", "evidence_size", "rare_near", "rare_far")


def new_words(seen: Observation) -> Indexes:
    return np.flatnonzero(seen.is_novel & seen.is_checked)


def detail_features(seen: Observation, signs: Mapping[str, Floats], connectives: Mapping[str, float]) -> Floats:
    """[word, feature], for every word."""
    own, is_stated = describe(seen, connectives), np.append(seen.columns["stated"], [False, False])
    rare = own["strange"] * (1 - own["connective"])
    columns = (
        *(own[name] for name in _DESCRIBED),
        *(signs[name] for name in SHAPES),
        # `ID` and `due date` only say what the value after them is.
        is_stated[1:-1] | is_stated[2:],
        signs.get("displaced_word", np.zeros(len(rare))),
        seen.columns["evidence_size"],
        np.convolve(rare, np.ones(5))[2:-2] - rare,
        # An agent that words the rest of its answer freely is likely doing so here.
        rare.sum() - np.convolve(rare, np.ones(9))[4:-4],
    )
    return np.array(columns, dtype=np.float32).T
