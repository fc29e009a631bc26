"""Whether the evidence supports a number, by how each of the two is written."""

import pytest
from groundstream.linking.turn import link

from tests.support.transcripts import exhibit_of


@pytest.mark.parametrize(
    ("context", "right", "wrong"),
    [
        ({"flux": 4.7e08}, "4.7 × 10⁸", "4.7 × 10⁶"),
        ({"flux": 470000000}, "4.7e8", "4.7e6"),
        ({"mass": 912345678.25}, "912345678.25", "5678"),
        ({"card": "4000123456785600"}, "5600", "5.6K"),
        ({"low": 15100, "high": 15500}, "15.1–15.5K", "14.1–15.5K"),
        ({"low": 740_000_000, "high": 760_000_000}, "$740-760 million", "$720-760 million"),
        ({"low": 740, "high": 760}, "740 to 760 million", "720 to 760 million"),
        ({"low": 900, "high": 1200}, "900–1.2K", "0.9 and 1.2K"),
        ("blocked by {3304,7718}", "3304 and 7718", "3304.7718"),
        ("BenchmarkParse 2871 ns/op", "2.87 µs", "2.87 ms"),
        ("took 840us", "0.84 ms", "0.84 s"),
        ({"latency_us": 2500}, "2.5 ms", "3.5 ms"),
        ("limit 2048Ki", "2 MiB", "3 MiB"),
        ("volume 2Ti", "2048 GiB", "2048 MiB"),
    ],
)
def test_only_the_right_spelling_is_supported(context, right, wrong):
    turns = (link(exhibit_of({"context": context, "answer": f"It is {own}."})) for own in (right, wrong))
    standings = [{standing for _, standing in turn.values.standings} for turn in turns]
    assert (standings[0] - {"loose"} <= {"stated"}, "wrong" in standings[1]) == (True, True)
