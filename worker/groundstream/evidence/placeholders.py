"""Tell a value from what a logger left in its place."""

import re

_MASK = r"(?:redacted|filtered|masked|omitted|scrubbed|withheld|hidden|removed)"
_PLACEHOLDER = re.compile(
    rf"[\[<(*_]+[^\[\]<>]{{0,40}}{_MASK}[^\[\]<>]{{0,60}}[\]>)*_]+|redacted(?:[-_ ]by[-_ ]\w+)?|\*{{3,}}|█+",
    re.IGNORECASE,
)


def is_placeholder(value: object) -> bool:
    """Whether a logger put this in place of the real text."""
    return (
        isinstance(value, str)
        and len(value) < 120
        and value.lstrip()[:1] in "[<(*_█rR"
        and bool(_PLACEHOLDER.fullmatch(value.strip()))
    )
