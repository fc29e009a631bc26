"""URLs, email addresses and ids."""

import re
from collections.abc import Iterator

from groundstream.text.memo import by_word
from groundstream.values.numbers import is_measure, ticker_at
from groundstream.values.types import Identifier, Value

_LINK = re.compile(
    r"(?:\b(?:https?|s?ftp|s3|wss?)://|\bwww\.)[!#-&(-;=?-Z\\^-_a-z~]+|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
    re.ASCII,
)
_LINK_PREFIX = re.compile(r"^(?:\w+://)?(?:www\.)?")
_PHONE = r"(?<![\w.,])(?:\+\d{1,3}[ -]?)?(?:\(\d{2,4}\) ?\d{3,4}[ -]\d{3,4}|\d{3}[-.]\d{3}[-.]\d{4})(?!\d)"
_TOKEN = re.compile(rf"{_PHONE}|(?<![A-Za-z\d])(?<!\d[.,])[A-Za-z\d]++(?:[-_.][A-Za-z\d]++)*+", re.ASCII)
# A float holds 15 digits exactly.
EXACT_DIGITS = 16
_LONG_INTEGER = re.compile(
    rf"(?<![\w.])(?<!\w-)(?:\d{{{EXACT_DIGITS},}}+"
    r"|(?<!\d,)\d{1,3}(?P<mark>[,.' \u202f])\d{3}(?:(?P=mark)\d{3}){4,}+)(?!\w|[-.]\w)",
    re.ASCII,
)
_MAY_BE_LONG = re.compile(rf"[0-9][0-9,.' \u202f]{{{EXACT_DIGITS - 1}}}")
_PUNCTUATION = re.compile(r"[\W_]+")
_ASCII_PUNCTUATION = bytes(code for code in range(128) if not chr(code).isalnum())
_DIGIT = re.compile("[0-9]")
_DOTTED_THOUSANDS = re.compile(r"\d{1,3}(?:\.\d{3})+")
_SIGNED_POWER = re.compile(r"\d+(?:\.\d+)?[eE]\+\d")
# `24-hour`, `mid-2020s` and `1920x1080` are numbers with words attached.
_PROSE = re.compile(
    r"(?:[A-Za-z][a-z]+-(?!\d{3,}$))*\d[\d.]*s?(?:-(?:[A-Za-z][a-z]+|\d[\d.]*s?))?(?:-[A-Za-z][a-z]+)*|[\d.]+(?:x[\d.]*)+"
    r"|\d[\d.]*[eE]-?\d{1,2}|\d(?:\.\d+[eE]-?|[eE]-)\d{3}|[A-Za-z]+\.\d+|\d+-(?:of|for|to|by)-\d+"
)


def find_links(text: str) -> Iterator[Identifier]:
    for match in _LINK.finditer(text) if "://" in text or "@" in text or "www." in text else ():
        link = match.group()
        if link.count(")") > link.count("("):
            link = link[: link.rindex(")")]
        link = link.rstrip(".,;:!?*_)")
        yield Identifier(match.start(), match.start() + len(link), _LINK_PREFIX.sub("", link.lower()).rstrip("/"), True)


def find_long_integers(text: str) -> Iterator[Identifier]:
    """An integer too long for a float is compared digit by digit, as an id is, unless it is a round amount."""
    for match in _LONG_INTEGER.finditer(text) if _MAY_BE_LONG.search(text) else ():
        digits = compact(match[0])
        is_amount = match["mark"] or ticker_at(text, match.end())
        if not is_amount or len(digits.rstrip("0")) >= EXACT_DIGITS:
            yield Identifier(*match.span(), digits)


def is_long_integer(value: Value) -> bool:
    return isinstance(value, Identifier) and len(value.key) >= EXACT_DIGITS and value.key.isdecimal()


def find_identifiers(text: str) -> Iterator[Identifier]:
    for match in _tokens(text):
        token = match.group()
        if token.isalpha() or token.isdigit() or _SIGNED_POWER.match(text, match.start()):
            continue
        if _is_identifier(token):
            yield Identifier(*match.span(), compact(token))


def _tokens(text: str) -> Iterator[re.Match[str]]:
    """A token without a digit is no id, so the search skips to the word that holds the next one."""
    position = 0
    while digit := _DIGIT.search(text, position):
        for match in _TOKEN.finditer(text, max(position, text.rfind(" ", position, digit.start()))):
            yield match
            if (position := match.end()) > digit.start():
                break
        else:
            return


def compact(text: str) -> str:
    if text.isascii():
        return text.encode().lower().translate(None, _ASCII_PUNCTUATION).decode()
    return _PUNCTUATION.sub("", text.lower())


@by_word
def _is_identifier(token: str) -> bool:
    if not any(map(str.isdigit, token)) or _DOTTED_THOUSANDS.fullmatch(token):
        return False
    if token.count(".") > 1 and "-" not in token and "x" not in token:
        return True
    return not (_PROSE.fullmatch(token) or is_measure(token))
