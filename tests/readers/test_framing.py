import pytest
from groundstream.readers.observation import observe
from groundstream.review import review

from tests.support.transcripts import exhibit_of


def words_where(pick, context, answer):
    exhibit = exhibit_of({"context": context, "answer": answer})
    flags = pick(observe(exhibit, review(exhibit)))
    return " ".join(word.text for word, flag in zip(exhibit.answer.words, flags, strict=True) if flag)


@pytest.mark.parametrize(
    ("context", "answer", "judged"),
    [
        ({"id": 7}, "Done. Its id is 7.", "Its id is 7"),
        ({"id": 7}, "Not entirely. Sold out.", "Sold out"),
        ({"error": "timeout"}, "Done.", "Done"),
        ({"a": 7}, "| Account | Sum |\n|---|---|\n| a | 7 |", "a 7"),
    ],
)
def test_bare_replies_and_table_headers_are_no_claims(context, answer, judged):
    assert words_where(lambda seen: seen.is_checked, context, answer) == judged


@pytest.mark.parametrize(("context", "novel"), [({"backup": False}, ""), ({"backup": "daily"}, "switched")])
def test_the_usual_wording_of_a_flag_is_not_new(context, novel):
    assert words_where(lambda seen: seen.is_novel, context, "The backup is switched off.").removesuffix(" off") == novel
