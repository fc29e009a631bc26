"""Read the line breaks and tabs of text that a tool quoted as a JSON string or a repr."""

import re

_WINDOWS_PATH = r"""(?<![\w\\])(?:[A-Za-z]:|%\w+%)\\(?![\\"']|n[^a-z])(?:[^\s"']| (?=[A-Z(][^\s"'\\]*+\\))*+"""
_ESCAPE = re.compile(
    rf"{_WINDOWS_PATH}|\\(?:(?P<space>[nrt])|[\\\"'/]|u[0-9a-fA-F]{{4}}|x[0-9a-f]{{2}}|U00|(?P<other>.))"
)
_OPENS_STRING = re.compile(r"""(?<!\w)["']""")
_QUOTED_PATH = re.compile(r"""["'](?:[\w-]++\\){1,2}[\w.-]++["']""")
_SPACES = {"n": "\n", "r": "\r", "t": "\t"}


def with_line_breaks(text: str) -> str:
    r"""`a\nB` holds two words, but `C:\new\table`, `src\tests` and `\frac{a}{b} \times c` are as they stand."""
    escapes = list(_ESCAPE.finditer(text)) if "\\n" in text or "\\t" in text else []
    spaces = [own for own in escapes if own["space"]]
    if not spaces or any(own["other"] for own in escapes):
        return text
    is_quoted = _OPENS_STRING.search(text, 0, spaces[0].start()) and "\\" in _QUOTED_PATH.sub("", text)
    if not is_quoted and all(text[own.end() : own.end() + 1].islower() for own in spaces):
        return text
    return _ESCAPE.sub(lambda own: _SPACES[own["space"]] if own["space"] else own[0], text)
