"""Cut a result's keys short, as real APIs do. Public data spells them out, so its right answers have few new words."""

import random
import re
from dataclasses import replace

from groundstream.fitting.examples import Example
from groundstream.text.words import split_identifier

# A key that holds a number or a text. Flags, objects and lists keep theirs, since little else says what they are.
_KEY = re.compile(r"""(?<=[{,\s])(["'])([A-Za-z_]{4,40})\1(?=: ?(?:["'\d-]))""")
# These say how a call ended.
_KEPT = frozenset("error errors status message success result".split())
_CUT_SHARE = 0.8


def with_terse_keys(example: Example, seed: int) -> Example | None:
    rng, names = example.random("terse keys", seed), dict[str, str]()

    def renamed(key: re.Match[str]) -> str:
        if key[2] not in names:
            short = _shortened(key[2], rng)
            names[key[2]] = key[2] if short in names.values() else short
        return f"{key[1]}{names[key[2]]}{key[1]}"

    history = example.turn.history
    terse = tuple(replace(own, text=_KEY.sub(renamed, own.text)) if own.role == "tool" else own for own in history)
    return replace(example, turn=example.turn.after(terse)) if terse != history else None


def _shortened(key: str, rng: random.Random) -> str:
    words = split_identifier(key)
    if not words or words[-1] in _KEPT or rng.random() > _CUT_SHARE:
        return key
    return rng.choice(["".join(word[0] for word in words), words[-1][:2], f"{words[0][0]}_{words[-1][:2]}"])
