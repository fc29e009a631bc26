import pytest
from groundstream import Pipeline
from groundstream.values import find_values
from hypothesis import given
from hypothesis import strategies as st

from tests.support.transcripts import assistant, chat, exchange, user


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("2½", 2.5),
        ("2 ¾", 2.75),
        ("⅛", 0.125),
        ("1 1/2", 1.5),
        ("11⁄16", 0.6875),
        ("3.2 × 10⁻¹²", 3.2e-12),
        ("6,02·10²³", 6.02e23),
        ("1.10x10^-5", 1.1e-5),
        (r"4.5 \times 10^{8}", 4.5e8),
        ("2 * 10**10", 2e10),
        ("7×10<sup>−3</sup>", 7e-3),
        ("10⁻¹⁰", 1e-10),
        ("1.5e+10", 1.5e10),
        ("2.2e-308", 2.2e-308),
        ("1.234,56", 1234.56),
        ("12.345.678,9", 12_345_678.9),
        ("1\u202f234,56", 1234.56),
        ("١٬٢٣٤٫٥", 1234.5),
        ("۴۵۰", 450),
        ("१२,३४,५६७", 1_234_567),
        ("๒๕", 25),
        ("１，２００", 1200),
        ("3万5千", 35_000),
        ("1億2,500万", 125_000_000),
        ("1억 2천만", 120_000_000),
        ("135만", 1_350_000),
        ("2万4800", 24_800),
        ("1.5万亿", 1.5e12),
        ("三万五千", 35_000),
        ("一百零五", 105),
        ("十二万", 120_000),
    ],
)
def test_a_spelling_is_one_number(text, size):
    (number,) = find_values(f"is {text} now")
    assert (number.start, number.end, number.size) == (3, 3 + len(text), pytest.approx(size, rel=1e-12, abs=0))


@pytest.mark.parametrize(("text", "sizes"), [("万一 十分 千万", []), ("3/4 passed", [3, 4]), ("3/4 cup", [0.75])])
def test_words_and_scores_are_not_taken_for_such_numbers(text, sizes):
    assert [number.size for number in find_values(text)] == sizes


@given(st.integers(1, 9999), st.integers(0, 9999), st.integers(0, 9999))
def test_myriads_add_up(oku, man, rest):
    text = f"{oku}億" + f"{man}万" * bool(man) + str(rest) * bool(rest)
    assert [number.size for number in find_values(text)] == [oku * 10**8 + man * 10**4 + rest]


@given(st.lists(st.sampled_from([*"0159.,/⁄ ½×^e-+⁻²万千億만十三零٣٫", "10", "999"]), max_size=14).map("".join))
def test_values_lie_in_order_inside_any_text(text):
    edges = [0, *(edge for value in find_values(text) for edge in (value.start, value.end)), len(text)]
    assert edges == sorted(edges)


@pytest.fixture(scope="module")
def verdict_on():
    pipeline = Pipeline.load("lexical")
    return lambda record: pipeline.score([record])[0]


PICTURE = "iVBORw0KGgoAAAANSUhEUgAA/7341/" + "QUJD" * 30
CASES = [
    ({"id": 1790244318805647361}, "The id is {}.", "1790244318805647361", "1790244318805647400"),
    ({"id": 9007199254740993}, "The id is {}.", "9007199254740993", "9007199254740992"),
    ({"id": 123456789012345}, "The id is {}.", "123456789012345", "123456789012346"),
    ({"id": 10**24 + 77}, "The id is {}.", str(10**24 + 77), str(2 * 10**24 + 77)),
    ({"count": 9007199254740993}, "The count is {}.", "9,007,199,254,740,993", "9,007,199,254,740,992"),
    ("Created post 1790244318805647361 today", "The post is {}.", "1790244318805647361", "179024431880564736"),
    ({"ref": "post_1790244318805647361"}, "The ref is {}.", "1790244318805647361", "2790244318805647361"),
    ("disk usage: \x1b[1;31m91\x1b[0m%", "The disk usage is {}.", "91%", "31%"),
    ({"stdout": "\x1b[38;5;208mqueue\x1b[0m depth \x1b[32m417\x1b[m"}, "The queue depth is {}.", "417", "208"),
    ({"sugar_cups": 0.33}, "Use {} cups of sugar.", "⅓", "⅔"),
    ("Use 2¼ cups of milk.", "Use {} cups of milk.", "2.25", "2.75"),
    ({"rate": 4.71e-9}, "The rate is {}.", "4.7 × 10⁻⁹", "4.7 × 10⁻⁸"),
    ({"total_eur": 8765.4}, "The total is {} €.", "8.765,40", "8.756,40"),
    ({"price": 1250}, "السعر {} ريال.", "١٢٥٠", "١٥٢٠"),
    ("price: ۴۵۰", "The price is {}.", "450", "540"),
    ({"price_jpy": 35000}, "価格は{}円です。", "3万5千", "5万3千"),
    ({"started": 1772442900000}, "It started on {} at 09:15 UTC.", "2026-03-02", "2026-03-05"),
    ({"started": 1772442900000000}, "It started on {} at 09:15 UTC.", "2026-03-02", "2026-03-05"),
    ({"started": "1772442900123456789"}, "It started on March 2, 2026 at {} UTC.", "09:15", "09:51"),
    ("job started at 1772442900123456789 on node a", "The job started on {}.", "2026-03-02", "2026-03-05"),
    ({"balance": "7300000", "token": {"symbol": "USDT", "decimals": 6}}, "The balance is {} USDT.", "7.3", "7,300,000"),
    ({"balance_wei": 25 * 10**17}, "The balance is {} ETH.", "2.5", "2500000000000000000"),
    ({"fee_cents": 4825}, "The fee is {}.", "$48.25", "$4,825"),
    ({"orders": 7314, "chart": PICTURE}, "There were {} orders.", "7314", "7341"),
    ("year,units,returns\n2023,140,225\n2024,180,310", "There were {} units in 2024.", "180", "140"),
    ('name;price\n"Oak; oiled";120\nPine;80', "The price of Pine is {}.", "80", "120"),
]


@pytest.mark.parametrize(("result", "answer", "right", "wrong"), CASES)
@pytest.mark.parametrize("is_flat", [True, False])
def test_the_right_value_passes_and_a_changed_one_is_marked(verdict_on, result, answer, right, wrong, is_flat):
    def record(value):
        said = answer.format(value)
        messages = (user("Look it up."), *exchange("call_1", "look_up", result), assistant(said))
        return {"context": result, "answer": said} if is_flat else chat(*messages)

    assert verdict_on(record(right)).status == "grounded"
    changed = verdict_on(record(wrong))
    assert changed.status == "hallucinated"
    assert any(span.text in wrong or wrong in span.text for span in changed.spans)


def test_a_count_of_the_smallest_unit_may_be_quoted_as_one(verdict_on):
    record = {"context": {"balance_wei": 25 * 10**17}, "answer": "The balance is 2500000000000000000 wei."}
    assert verdict_on(record).status == "grounded"
