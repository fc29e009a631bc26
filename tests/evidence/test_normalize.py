import json
import re

import pytest
import yaml
from groundstream.evidence.normalize import json_path, normalize
from groundstream.linking.windows import ANSWER_BYTES, windows
from groundstream.transcripts import UNREAD_MEDIA
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.support.transcripts import answers, exhibit_of, json_values


def facts(text):
    return {fact.path and json_path(fact.path): fact.value for fact in normalize(text).facts}


@pytest.mark.parametrize(
    "text",
    [
        '{"a": {"b c": [1.5, true, null]}}',
        'Stock API: {"a": {"b c": [1.5, true, null]}}',
        json.dumps(json.dumps({"a": {"b c": [1.5, True, None]}})),
        json.dumps({"a": json.dumps({"b c": [1.5, True, None]})}),
        "{'a': {'b c': [1.5, True, None]}}",
    ],
)
def test_every_spelling_gives_the_same_facts(text):
    assert facts(text) == {"$.a['b c'][0]": 1.5, "$.a['b c'][1]": True, "$.a['b c'][2]": None}


def test_plain_text_gives_sentences_with_no_path():
    assert [(fact.path, fact.value) for fact in normalize("It rains. Take a coat.").facts] == [
        (None, "It rains."),
        (None, "Take a coat."),
    ]


def test_a_repeated_key_keeps_both_values():
    assert [fact.value for fact in normalize('{"a": 1, "a": 2}').facts] == [1, 2]


def leaves(value, path=()):
    if isinstance(value, dict | list) and value:
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, step))
    else:
        yield path, value


@given(st.dictionaries(st.text(max_size=6), json_values, min_size=1, max_size=4))
def test_each_leaf_is_a_fact_at_its_path(value):
    found = {fact.path: fact.value for fact in normalize(json.dumps(value)).facts}
    plain = [(path, leaf) for path, leaf in leaves(value) if not (isinstance(leaf, str) and re.search(r'[\[{"]', leaf))]
    assert [(path, found[path]) for path, _ in plain] == plain


words = st.from_regex(r"w[a-z]{2,12}", fullmatch=True)
wordy_values = st.recursive(
    st.lists(words, max_size=90).map(" ".join),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(words, inner, max_size=4),
    max_leaves=8,
)


@given(wordy_values, st.sampled_from(["{}", "Label: {}", "Before it. {} After it.", "{} and [unclosed"]))
def test_the_compact_text_drops_no_word(value, frame):
    text = frame.format(json.dumps(value))
    assert set(re.findall(r"\w+", text)) <= set(re.findall(r"\w+", " ".join(normalize(text).passages)))


@given(answers, st.integers(1, 60), st.integers(1, 200))
def test_windows_hold_every_word_of_the_answer_within_their_budgets(answer, repeats, records):
    exhibit = exhibit_of({"answer": answer * repeats, "context": [{"n": n, "name": "東京"} for n in range(records)]})
    found, _ = windows(exhibit, 800)
    covered = {at for window in found for at in range(window.offset, window.offset + len(window.answer))}
    assert all(set(range(word.start, word.end)) <= covered for word in exhibit.answer.words)
    for window in found:
        assert exhibit.answer.text[window.offset :].startswith(window.answer)
        assert len(window.answer.encode()) <= ANSWER_BYTES and len(window.evidence.encode()) <= 800


def test_the_record_that_a_claim_is_about_is_found_at_any_depth_and_coverage_is_true():
    stock = [{"sku": f"K{n}", "left": n % 97} for n in range(5000)]
    for wanted in (0, 2617, 4999):
        (window,), coverage = windows(exhibit_of({"context": stock, "answer": f"K{wanted} has 3 left."}), 2400)
        assert f"sku: K{wanted}," in window.evidence
        assert coverage == pytest.approx(window.evidence.count("sku:") / 5000, rel=0.15)
    assert windows(exhibit_of({"context": stock[:3], "answer": "Few."}), 2400)[1] == 1


@pytest.mark.parametrize("quotings", [0, 1, 2])
def test_a_terminals_codes_are_no_part_of_a_result(quotings):
    text = "\x1b]0;title\x07\x1b[1;32m12\x1b[0m\x1b[K up at \x1b]8;;https://a.example\x1b\\here\x1b]8;;\x1b\\\x1b(B"
    for _ in range(quotings):
        text = json.dumps({"out": text})
    assert list(facts(text).values()) == ["12 up at https://a.example here"]


PNG = "iVBORw0KGgoAAAANSUhEUgAA/7341/" + "QUJD" * 40 + "=="


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"visits": 5120, "chart": PNG}),
        json.dumps({"visits": 5120, "chart": f"data:image/png;base64,{PNG}"}).replace("/", "\\/"),
        json.dumps({"visits": 5120, "chart": f"{PNG[:76]}\n{PNG[76:152]}\n{PNG[152:]}"}),
        f"See ![chart](data:image/png;base64,{PNG}) for the 5120 visits.",
    ],
)
def test_an_inline_image_is_unread_media_and_no_text(text):
    content = normalize(text)
    said = " ".join(content.passages)
    assert "5120" in said and "7341" not in said and "QUJD" not in said
    assert UNREAD_MEDIA in [fact.value for fact in content.facts]


@given(
    st.lists(
        st.dictionaries(words, wordy_values | st.integers(0, 999) | st.booleans(), min_size=3, max_size=4),
        min_size=1,
        max_size=2,
    )
)
def test_yaml_gives_the_facts_of_the_same_json(records):
    # Too few values do not tell YAML from prose.
    assume(sum(leaf not in ([], {}) for _, leaf in leaves(records)) >= 3)
    assert facts(yaml.safe_dump(records, sort_keys=False)) == facts(json.dumps(records))


@pytest.mark.parametrize(
    "text",
    [
        "Error: not found\nCode: 404\nHints:\n- try again",
        "- title: Issue #12 is closed\n  owner: Ana\n  votes: 3",
        "name: Ana\npets:\n- cat\n\nname: Bo\npets:\n- dog",
        "a: &big [1, 2]\nb: *big\nc:\n- 3",
        "a: !!python/name:os.system x\nb: 2\nc:\n- 3",
        "Note: it rains\nWhat you should take along with you: a coat\nThen:\n- go",
        "a: 1\nb: 2\nc:\n" + "- " * 90_000,
    ],
    ids=lambda text: text[:12],
)
def test_what_only_parses_as_yaml_stays_text(text):
    assert {fact.path for fact in normalize(text).facts} == {None}
