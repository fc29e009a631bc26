import pytest
from groundstream.answer.claims import find_claims
from groundstream.answer.structure import Answer
from hypothesis import given
from hypothesis import strategies as st

PARTS = [
    "<p>",
    "</p>",
    "<b>",
    "</b>",
    "<br/>",
    "<thinking>",
    "</thinking>",
    "&amp;",
    "<!--",
    "-->",
    "<![x",
    "`",
    "```py\n",
]
PARTS += [
    "| a | b |\n",
    "|--|--|\n",
    "- ",
    "# ",
    "\r",
    "\n",
    "word ",
    "12.5 ",
    "It is. ",
    "長",
    "x" * 400,
    "<a href='//x'>",
]


@given(st.lists(st.sampled_from(PARTS) | st.text(max_size=5), max_size=30).map("".join))
def test_no_offset_moves_and_every_word_lies_in_one_claim(text):
    answer = Answer(text)
    claims = list(find_claims(answer))
    assert len(answer.text) == len(text)
    assert [word for claim in claims for word in answer.words_in(claim.start, claim.end)] == answer.words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<div style="margin:12px"><h3>Desk</h3><p>Left:&nbsp;<b>17</b></p></div>', "Desk Left 17"),
        ("<style>p { top: 3px }</style><!-- 9 -->Fine", "Fine"),
        ("<thinking>Maybe 40.</thinking>It is 35.", "It is 35"),
        ("<thinking>I have it.\n\nIt is 35.", "I have it It is 35"),
        ("See ![chart](data:image/png;base64,AB12cd34+/==) above", "See above"),
        (
            "It takes a List<String> and `<b>x</b>` from <ana@x.example>",
            "It takes a List String and b x b from ana x example",
        ),
    ],
)
def test_only_what_a_person_sees_has_words(text, words):
    assert " ".join(word.text for word in Answer(text).words) == words


@pytest.mark.parametrize(
    "table",
    [
        "| Item | Price |\n|---|---|\n| Tent | 120 |",
        "Item | Price\n--- | ---\nTent | 120",
        "<table><tr><th>Item</th><th>Price</th></tr><tr><td>Tent</td><td>120</td></tr></table>",
    ],
)
def test_a_row_is_about_its_columns(table):
    row = list(find_claims(Answer(table)))[-1]
    assert [part.replace("|", " ").split() for part in (row.subject, row.text)] == [["Item", "Price"], ["Tent", "120"]]
