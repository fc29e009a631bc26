from groundstream.text.memo import by_word


def test_short_words_are_remembered_up_to_a_limit_and_long_texts_never():
    asked = []
    length = by_word(lambda word: asked.append(word) or len(word))
    long = "x" * 500
    assert [length(word) for word in ("tent", "tent", long, long)] == [4, 4, 500, 500]
    assert asked == ["tent", long, long]
    for number in range(20_000):
        length(str(number))
    assert (length("tent"), asked[-1]) == (4, "tent")
