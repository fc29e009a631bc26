import json
from itertools import pairwise
from string import ascii_lowercase

import pytest
from groundstream.evidence.normalize import normalize
from groundstream.fitting.datasets import read_examples
from groundstream.fitting.examples import draw
from groundstream.fitting.placement import with_claim_moved
from groundstream.fitting.plan import Plan
from groundstream.fitting.rewrites import CORRUPTORS, HARD_NEGATIVES, REWRITES, rewrites_of
from groundstream.settings import Limits
from hypothesis import given
from hypothesis import strategies as st

from tests.support.transcripts import STOCK, answers, assistant, chat, exchange, shop_traffic, user


def examples_of(rows):
    return [example for row in rows for example in read_examples(json.dumps(row).encode(), "1", "file", Limits())]


CLEAN = examples_of(shop_traffic(30))
# These keep the answer, and `test_claims.py` tries them.
EVIDENCE_EDITS = ("fact_removed", "fact_changed", "fact_moved", "call_failed", "call_dropped")
HANDOVERS = examples_of(
    chat(
        user("Who has it?"),
        *exchange(
            "c", "get_handovers", [{"giver": one, "taker": other, "item": item}, {"giver": "Zed", "taker": "Yul"}]
        ),
        assistant(f"{one} handed {other} the {item} yesterday."),
        group=f"{one}-{item}",
    )
    for (one, other), item in zip(
        pairwise(f"Ann{letter}o" for letter in ascii_lowercase),
        (f"crate{own}" for own in ascii_lowercase),
        strict=False,
    )
)


@pytest.mark.parametrize("kind", [kind for kind in CORRUPTORS if kind not in EVIDENCE_EDITS])
def test_a_corruptor_changes_only_its_spans_and_repeats_with_its_seed(kind):
    clean = HANDOVERS if kind in ("deed", "other_name", "roles", "word") else CLEAN
    made = list(rewrites_of(clean, {kind: 1}, 7))
    originals = {example.group: example.turn.answer for example in clean}
    assert len(made) >= 20
    assert made == list(rewrites_of(clean, {kind: 1}, 7))
    for example in made:
        answer, original = example.turn.answer, originals[example.group]
        assert example.hallucinated and answer != original
        assert original.startswith(answer[: example.spans[0].start].rstrip(", ."))
        assert original.endswith(answer[example.spans[-1].end :].lstrip())


def test_terse_keys_change_no_value_and_come_with_their_own_errors():
    examples = examples_of(shop_traffic(12))
    made = list(rewrites_of(examples, {"digit": 1}, 1, terse_share=1))
    assert [own.made_by for own in made] == ["terse_keys", "digit"] * 12
    for original, terse, wrong in zip(examples, made[::2], made[1::2], strict=True):
        before, after = (normalize(own.turn.history[-1].text).facts for own in (original, terse))
        assert [fact.value for fact in after] == [fact.value for fact in before]
        assert [fact.path for fact in after] != [fact.path for fact in before]
        assert (terse.hallucinated, terse.turn.answer) == (False, original.turn.answer)
        assert wrong.turn.history == terse.turn.history


def test_unsupported_sentences_land_anywhere():
    made = list(rewrites_of(CLEAN, {"unsupported": 1}, 7))
    assert {example.spans[0].end == len(example.turn.answer) for example in made} == {True, False}


@pytest.mark.parametrize("kind", HARD_NEGATIVES)
def test_a_hard_negative_is_clean_and_passes(lexical, kind):
    made = list(rewrites_of(CLEAN, {kind: 1}, 7))
    assert len(made) >= 20 and not any(example.hallucinated for example in made)
    assert {verdict.status for verdict in lexical.score_turns(example.turn for example in made)} == {"grounded"}


@given(st.lists(answers, min_size=2, max_size=3))
def test_rewrites_of_any_text_keep_their_spans_inside_it(texts):
    rows = [{"context": STOCK, "answer": text, "group": n, "tools": ["get_price"]} for n, text in enumerate(texts)]
    for example in rewrites_of(examples_of(rows), dict.fromkeys(REWRITES, 1), 1):
        assert all(0 <= span.start < span.end <= len(example.turn.answer) for span in example.spans)


def test_a_moved_claim_keeps_its_label():
    claim = "It is a fine buy."
    rows = [{"answer": f"One is {n}. Two is here. {claim}"} for n in range(10, 30)]
    rows = [row | {"spans": [{"start": row["answer"].index(claim), "end": len(row["answer"])}]} for row in rows]
    moved = [with_claim_moved(example, 1) for example in examples_of(rows)]
    assert {example.turn.answer[example.spans[0].start : example.spans[0].end] for example in moved} == {claim}
    assert {example.turn.answer.endswith(claim) for example in moved} == {True, False}


def test_nothing_of_a_held_out_group_reaches_the_fit():
    rows = [
        row | {"answer": f"{row['answer']} Courier Zed{'abcdefghij'[n % 10]}{'xyz'[n // 10]} brings boxes daily."}
        for n, row in enumerate(shop_traffic(30))
    ]
    hidden = [row["answer"].split("Courier ")[1].split()[0] for row in rows if draw(row["group"], 1241) < 0.2]
    text = " ".join(example.turn.answer for example in Plan().training_examples(examples_of(rows)))
    assert hidden and "Zed" in text
    assert not [name for name in hidden if name in text]
