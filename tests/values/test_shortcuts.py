"""Each quick way of reading text finds what the plain way does."""

import random

import pytest
from groundstream.text import words
from groundstream.values import identifiers, numbers

PARTS = (
    "1 12 2024 3.5 1,200 007 0 . , : ' ’ - + – $ US$ € % / ( ) _ * ~ > x e E10 a B ab Id openRate HTTPServer don't É ß "
    "two twenty one hundred Five ſix ½ 十 三 万 km million about roughly approx. over under least de environ exceeds "
    "555-123-4567 (555) AB-12"
).split()


@pytest.fixture(scope="module")
def texts():
    chance, parts = random.Random(0), [*PARTS, *[" "] * 25, "\n"]
    return ["".join(chance.choices(parts, k=chance.randrange(1, 12))) for _ in range(4000)]


def test_words_and_their_stems(texts):
    for text in texts:
        found = words.WORD.findall(text)
        assert words.word_pattern(text).findall(text) == found
        assert words.stems(text) == [words.stem(word) for word in found]
        is_camel = bool(words._CAMEL_JOINT.search(text))
        assert words.has_camel_joint(text) == is_camel
        found += words.split_identifier(text) if is_camel else []
        assert words.content_stems(text) == {words.stem(word) for word in found if words.is_content(word)}


def test_numbers_and_their_hedges(texts):
    for text in texts:
        quick, plain = numbers._matches(text), numbers._NUMBER.finditer(text)
        assert [own.span() for own in quick] == [own.span() for own in plain]
        assert numbers._hedge(text) == next((name for name, own in numbers._HEDGES.items() if own.search(text)), "")


def test_tokens_with_a_digit(texts):
    for text in texts:
        quick, plain = (
            [own.span() for own in found if any(map(str.isdigit, own[0]))]
            for found in (identifiers._tokens(text), identifiers._TOKEN.finditer(text))
        )
        assert quick == plain
        assert identifiers.compact(text) == identifiers._PUNCTUATION.sub("", text.lower())
