"""Take out of a tool result what is not its text: a terminal's control codes, and files written in base64."""

import re

from groundstream.transcripts import UNREAD_MEDIA

# The escape character itself, or as JSON and Python spell it at any depth of quoting.
_ESCAPE = r"(?:\x1b|\\{1,8}(?:u001[bB]|x1[bB]|033))"
_CONTROL = re.compile(
    rf"{_ESCAPE}(?:\[[0-9;:?]{{0,60}}[A-Za-z]|\([AB0]"
    rf"|\](?:8;[^;\s]{{0,60}};(?P<link>[^\s\x07\x1b\\]{{0,2000}})|\d[^\n\x07\x1b\\\"]{{0,200}})"
    rf"(?:\x07|\\{{1,8}}u0007|\x1b\\|(?P<quoting>\\{{1,4}})u001[bB](?P=quoting){{2}}))"
)
_CONTROL_MARKS = ("\x1b", "\\u001", "\\x1", "\\033")

# How PNG, JPEG, GIF, WebP and WAV, PDF, and MP3 files begin.
_SIGNATURES = ("iVBORw0KGgo", "/9j/", "R0lGOD", "UklGR", "JVBERi0", "SUQz")
_CODE = "[A-Za-z0-9+/]"
_WRAPPED_LINE = rf"(?<={_CODE}{{60}})(?:\r?\n|\\{{1,8}}n)(?={_CODE}{{20}}|{_CODE}+=)"
_MEDIA = re.compile(
    rf"(?:data:[\w.+-]{{1,40}}\\*/[\w.+;=-]{{1,100}};base64,|(?<!{_CODE})(?:{'|'.join(_SIGNATURES)})(?={_CODE}{{40}}))"
    rf"(?:{_CODE}++|\\{{1,8}}/|{_WRAPPED_LINE})*+=*"
)


def without_control_codes(text: str) -> str:
    """A hyperlink leaves its address, which the agent could read."""
    if not any(mark in text for mark in _CONTROL_MARKS):
        return text
    return _CONTROL.sub(lambda code: f"{code['link']} " if code["link"] else "", text)


def without_media(text: str) -> tuple[str, bool]:
    """The text, and whether it held any. Left in, base64 would hold almost any short number or code by chance."""
    if not any(mark in text for mark in (";base64,", *_SIGNATURES)):
        return text, False
    text, count = _MEDIA.subn(UNREAD_MEDIA, text)
    return text, count > 0
