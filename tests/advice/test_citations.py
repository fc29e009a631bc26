import pytest
from groundstream.answer.citations import find_citations
from hypothesis import given

from tests.support.transcripts import answers

SOURCES = {
    "1": "The bridge opened in 1932 and carries eight lanes.",
    "2": "The ferry costs $7 and runs every hour.",
    "faq": "The bridge has a footpath for pedestrians.",
}


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("The ferry costs $7 [2].", [("2", "The ferry costs $7", "supported")]),
        ("The ferry costs $7 [1].", [("1", "The ferry costs $7", "unsupported")]),
        ("The ferry costs $9 [2].", [("2", "The ferry costs $9", "unsupported")]),
        ("The ferry costs $7.[9]", [("9", "The ferry costs $7", "missing_source")]),
        ("The bridge has a footpath[1].", [("1", "The bridge has a footpath", "unsupported")]),
        ("The bridge has a footpath. [faq] Enjoy!", [("faq", "The bridge has a footpath", "supported")]),
        ("According to [2], it runs every hour.", [("2", "According to [2], it runs every hour", "supported")]),
        (
            "It opened in 1932 [2] and the ferry runs every hour [2].",
            [("2", "It opened in 1932", "unsupported"), ("2", "and the ferry runs every hour", "supported")],
        ),
    ],
)
def test_each_citation_is_checked_against_its_own_claim(lexical, answer, expected):
    (verdict,) = lexical.score([{"sources": SOURCES, "answer": answer}])
    assert [(own.id, answer[own.start : own.end], own.result) for own in verdict.citations.checked] == expected
    assert verdict.citations.accuracy == sum(result == "supported" for *_, result in expected) / len(expected)


@pytest.mark.parametrize("marks", ["[1, 2]", "[1][2]", "[1] [2]"])
def test_sources_that_are_cited_together_must_each_hold_a_part(lexical, marks):
    claims = ("The bridge opened in 1932 and the ferry costs $7", "The ferry costs $7")
    both, one = lexical.score({"sources": SOURCES, "answer": f"{claim} {marks}."} for claim in claims)
    assert (both.status, both.citations.accuracy, one.citations.accuracy) == ("grounded", 1, 0.5)


@pytest.mark.parametrize(
    "text",
    [
        "See [1](https://x.example).",
        "Use items[1].",
        "Read row[2].name",
        "`a [1]`",
        "The list is [1, 2].",
        "- [x] done",
        "[1]: https://x.example",
    ],
)
def test_links_indexes_and_arrays_are_not_citations(text):
    assert list(find_citations(text, SOURCES)) == []


@given(answers, answers)
def test_citations_in_any_text_have_offsets_inside_it(lexical, before, after):
    answer = f"{before} [2]{after}"
    (verdict,) = lexical.score([{"sources": SOURCES, "answer": answer, "citations": ["faq"]}])
    assert all(0 <= own.start < own.end <= len(answer) for own in verdict.citations.checked)


def test_scope_and_the_combined_score(lexical):
    within = "The ferry costs $7."
    kept, strayed, unchecked = lexical.score(
        [
            {"sources": SOURCES, "answer": within},
            {"sources": SOURCES, "answer": f"{within} Dolphins escort 40 yachts."},
            {"answer": within},
        ]
    )
    assert (kept.scope_adherence, kept.out_of_scope, kept.citations.accuracy) == (1, False, None)
    assert (strayed.scope_adherence, strayed.out_of_scope) == (0.5, True)
    assert strayed.combined_score == pytest.approx((0.5 + strayed.groundedness) / 2, abs=1e-4)
    assert (unchecked.scope_adherence, unchecked.combined_score, unchecked.citations) == (None, None, None)


@pytest.mark.parametrize(
    "evidence",
    [
        {"context": "Acme was founded in 2024 and is based in San Francisco. It offers Python and JavaScript SDKs."},
        {
            "context": {
                "company": "Acme",
                "founded": 2024,
                "headquarters": "San Francisco",
                "sdks": ["Python", "JavaScript"],
            }
        },
        {
            "sources": {
                "a": "Acme was founded in 2024. It has its headquarters in San Francisco.",
                "b": "SDKs: Python, JavaScript",
            }
        },
    ],
)
def test_five_errors_about_a_company_are_found_with_no_judge(pipeline, evidence):
    answer = (
        "Acme was founded in 2023 and is based in New York. It offers Python, JavaScript and Go SDKs. "
        "It has 10,000 users and was recently acquired by Globex."
    )
    (verdict,) = pipeline.score([evidence | {"answer": answer}])
    marked = " ".join(span.text for span in verdict.spans)
    assert sum(error in marked for error in ("2023", "New York", "Go", "10,000", "acquired")) >= 4
    assert verdict.recommendation == "block"
