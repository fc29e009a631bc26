import gzip
import io
import json

import pytest
from groundstream.errors import RecordError
from groundstream.formats.files import read_rows
from groundstream.settings import Limits
from hypothesis import given
from hypothesis import strategies as st

from tests.support.transcripts import json_values

LAYOUTS = {
    "lines": lambda rows: "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows),
    "blank lines": lambda rows: "\n\n" + "\n \n".join(map(json.dumps, rows)),
    "crlf": lambda rows: "\r\n".join(map(json.dumps, rows)),
    "cr": lambda rows: "\r".join(map(json.dumps, rows)),
    "indented, cr": lambda rows: json.dumps(rows, indent=2).replace("\n", "\r"),
    "array": json.dumps,
    "indented array": lambda rows: json.dumps(rows, indent=2, ensure_ascii=False),
    "indented objects": lambda rows: "\n".join(json.dumps(row, indent=2) for row in rows),
    "objects with no indent": lambda rows: "\n".join(json.dumps(row, indent=0) for row in rows),
}


def rows_of(content, **limits):
    return list(read_rows(io.BytesIO(content), Limits(**limits)))


@given(
    st.lists(st.dictionaries(st.text(max_size=5), json_values, min_size=1, max_size=3), min_size=1, max_size=4),
    st.sampled_from(sorted(LAYOUTS)),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.sampled_from([bytes, gzip.compress]),
)
def test_every_way_of_saving_gives_the_same_records(rows, layout, encoding, pack):
    assert [json.loads(row.read()) for row in rows_of(pack(LAYOUTS[layout](rows).encode(encoding)))] == rows


@pytest.mark.parametrize("first", [b'{"answer": "cut sho', b"[1, 2]", b"[broken", b"nonsense"])
def test_a_bad_first_line_leaves_the_others_whole(first):
    rows = rows_of(first + b'\n\n{"a": 1}\n{"b": 2}\n')
    assert [(row.line, row.payload) for row in rows] == [(1, first), (3, b'{"a": 1}'), (4, b'{"b": 2}')]


def test_items_of_an_array_know_their_lines():
    assert [(row.number, row.line) for row in rows_of(b'\n[\n {"a": "],"},\n\n {"b": [1,\n2]}, 3\n]')] == [
        (1, 3),
        (2, 5),
        (3, 6),
    ]


def test_a_line_past_the_limit_is_refused_alone():
    long, short = rows_of(b'{"a": "' + b"x" * 200_000 + b'"}\n{"b": 1}', max_record_bytes=100)
    assert (long.payload.code, short.line, short.payload) == ("too_large", 2, b'{"b": 1}')


@pytest.mark.parametrize("content", [gzip.compress(b'{"a": 1}\n' * 9999)[:-12], b'[{"a": 1}, {"b": 2}'])
def test_a_file_that_is_cut_short_says_so(content):
    rows = rows_of(content)
    assert rows[0].payload == b'{"a": 1}'
    assert isinstance(rows[-1].payload, RecordError)


@pytest.mark.parametrize(("opening", "row"), [(b"", b'{"a": 1}\n'), (b"[", b'{"a": 1},'), (b"", b'{\n "a": 1\n}\n')])
def test_no_layout_is_read_far_ahead(opening, row):
    stream = io.BytesIO(opening + row * 1_000_000)
    assert json.loads(next(read_rows(stream, Limits())).read()) == {"a": 1}
    assert stream.tell() < 1_000_000


class Trickle(io.BytesIO):
    def read1(self, _size):
        return super().read1(self.step)


@given(st.lists(st.text('"\\[]{},a\n', max_size=8), min_size=1, max_size=4), st.integers(1, 7))
def test_items_are_the_same_wherever_a_pipe_cuts_them(texts, step):
    rows = [{text: [text]} for text in texts]
    stream = Trickle(("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]").encode())
    stream.step = step
    assert [(row.line, json.loads(row.read())) for row in read_rows(stream, Limits())] == list(enumerate(rows, 2))


def test_an_item_past_the_limit_is_refused_alone():
    long, short = rows_of(b'[\n{"a": "' + b"x" * 200_000 + b'"}  ,\n{"b": 1}]', max_record_bytes=100)
    assert (long.payload.code, short.line, short.payload) == ("too_large", 3, b'{"b": 1}')
