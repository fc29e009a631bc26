import pytest
from groundstream.evidence.normalize import normalize


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ('```json\n"Creator:\\nGuido\\t1804"\n```', ["```json", '"Creator:', 'Guido\t1804"', "```"]),
        (r"TextContent(text='one\r\ntwo\nthree')", ["TextContent(text='one", "two", "three')"]),
        (r"Plan A:\nRest\n\nnothing else", ["Plan A:", "Rest", "nothing else"]),
        (r'Out: "Saved to C:\\new\\table\nDone"', [r'Out: "Saved to C:\\new\\table', 'Done"']),
        (r"Saved to C:\new\table and left\nDone", [r"Saved to C:\new\table and left", "Done"]),
    ],
)
def test_spelled_line_breaks_and_tabs_part_words(text, lines):
    assert [fact.value for fact in normalize(text).facts] == lines


@pytest.mark.parametrize(
    "text",
    [
        r'Saved to "C:\new\table"',
        r'Saved to "D:\Program Files\tools\node"',
        r'Saved to "build\test_42.log"',
        r"The owner is 'CORP\nancy'",
        r"Changed src\tests\new.py",
        r'It is "\frac{a}{b} \times \nabla c"',
    ],
)
def test_paths_and_formulas_stay_whole(text):
    assert [fact.value for fact in normalize(text).facts] == [text]
