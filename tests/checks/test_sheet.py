from groundstream.evidence.sheet import sheet_of

from tests.support.transcripts import exhibit_of


def test_small_results_fill_the_cache_of_sheets_early():
    for number in range(2500):
        sheet_of(exhibit_of({"context": {"n": number}, "answer": "It is."}).evidence[0])
    assert 1000 < len(sheet_of.cache) <= 2000
