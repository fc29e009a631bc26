"""Lengths of time in ISO 8601's spelling, such as `PT4H47M`."""

import re
from collections.abc import Iterator

from groundstream.values.types import Amount, Number

_ISO = re.compile(r"\bP(?=T?\d)(?:(\d{1,6})D)?(?:T(?:(\d{1,6})H)?(?:(\d{1,6})M)?(?:(\d{1,9}(?:\.\d+)?)S)?)?\b")
_SECONDS = (86_400, 3600, 60, 1)


def find_durations(text: str) -> Iterator[Number]:
    for match in _ISO.finditer(text) if "PT" in text or "DT" in text else ():
        if any(match.groups()):
            seconds = sum(float(count or 0) * size for count, size in zip(match.groups(), _SECONDS, strict=True))
            yield Number(*match.span(), (Amount(seconds, 1.0),), unit="second")
