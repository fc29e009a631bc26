"""URLs, email addresses and ids."""

import re
from collections.abc import Iterator

from groundstream.values.numbers import is_measure
from groundstream.values.types import Identifier

_LINK = re.compile(
    r"(?:\b(?:https?|s?ftp|s3|wss?)://|\bwww\.)[!#-&(-;=?-Z\\^-_a-z~]+|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+",
    re.ASCII,
)
_LINK_PREFIX = re.compile(r"^(?:\w+://)?(?:www\.)?")
_PHONE = r"(?<![\w.,])(?:\+\d{1,3}[ -]?)?(?:\(\d{2,4}\) ?\d{3,4}[ -]\d{3,4}|\d{3}[-.]\d{3}[-.]\d{4})(?!\d)"
_TOKEN = re.compile(rf"{_PHONE}|(?<![A-Za-z\d])(?<!\d[.,])[A-Za-z\d]++(?:[-_.][A-Za-z\d]++)*+", re.ASCII)
_DOTTED_THOUSANDS = re.compile(r"\d{1,3}(?:\.\d{3})+")
# `24-hour`, `mid-2020s` and `1920x1080` are numbers with words attached.
_PROSE = re.compile(
    r"(?:[A-Za-z][a-z]+-(?!\d{3,}$))*\d[\d.]*s?(?:-(?:[A-Za-z][a-z]+|\d[\d.]*s?))?(?:-[A-Za-z][a-z]+)*|[\d.]+(?:x[\d.]*)+"
    r"|\d[\d.]*[eE]-?\d{1,2}|[A-Za-z]+\.\d+|\d+-(?:of|for|to|by)-\d+"
)


def find_links(text: str) -> Iterator[Identifier]:
    for match in _LINK.finditer(text) if "://" in text or "@" in text or "www." in text else ():
        link = match.group()
        if link.count(")") > link.count("("):
            link = link[: link.rindex(")")]
        link = link.rstrip(".,;:!?*_)")
        yield Identifier(match.start(), match.start() + len(link), _LINK_PREFIX.sub("", link.lower()).rstrip("/"), True)


def find_identifiers(text: str) -> Iterator[Identifier]:
    for match in _TOKEN.finditer(text):
        token = match.group()
        if not token.isalpha() and not token.isdigit() and _is_identifier(token):
            yield Identifier(*match.span(), compact(token))


def compact(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _is_identifier(token: str) -> bool:
    if not any(map(str.isdigit, token)) or _DOTTED_THOUSANDS.fullmatch(token):
        return False
    if token.count(".") > 1 and "-" not in token and "x" not in token:
        return True
    return not (_PROSE.fullmatch(token) or is_measure(token))
