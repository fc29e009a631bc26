"""Words, and the stems by which they are compared."""

import re
import threading
import unicodedata
from itertools import chain

import Stemmer

from groundstream.text.memo import by_word

# Scripts written without spaces are compared one character at a time.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963])"
WORD = re.compile(rf"[{UNSPACED}]|{_LETTER}+(?:(?:(?<=\d)[.,:](?=\d)|(?<=[^\W\d])['’](?=[^\W\d])){_LETTER}+)*")
# The same for ASCII, at a third of the cost.
_ASCII_WORD = re.compile(
    r"[A-Za-z0-9]++(?:[.,:'](?:(?<=[0-9][.,:])(?=[0-9])|(?<=[A-Za-z]')(?=[A-Za-z]))[A-Za-z0-9]++)*+"
)
_SPACED_LETTERS = bytes(ord(chr(code).lower()) if code < 128 and chr(code).isalpha() else 32 for code in range(256))
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

FUNCTION_WORDS = frozenset(
    """a about above across after again against all along already also although am among an and another any anything
    are around as at be because been before being below between both but by can could did do does doing down during
    each either else etc even ever every few following for from further had has have having he her here hers him his
    how however i if in including into is it its itself just let like many may me might more most much must my of off
    on once one ones only onto or other others our ours out over own per please quite s same shall she should since so
    some something still such than that the their theirs them then there therefore these they this those though
    through thus to too under until up upon us very via was we well were what whatever when where whether which while
    who whom whose why will with within would yet you your yours i'm i've i'll i'd you're you've you'll you'd we're
    we've we'll they're they've""".split()
)
NEGATIONS = frozenset("no not never none nor neither without cannot nothing nobody lack lacks lacking".split())

_OTHER_DIGIT = re.compile(r"[^\D0-9]")

_local = threading.local()


def word_pattern(text: str) -> re.Pattern[str]:
    """The quickest pattern that finds in this text what `WORD` does."""
    return _ASCII_WORD if text.isascii() else WORD


def letter_runs(text: str) -> list[bytes]:
    """Each run of ASCII letters, in lower case. It is a far quicker test for some words than a pattern is."""
    return text.encode(errors="replace").translate(_SPACED_LETTERS).split()


def with_ascii_digits(text: str) -> str:
    """A text of the same length, with the digits of every script as 0 to 9."""
    return _OTHER_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0])), text)


def folded(text: str) -> str:
    """Lower case, with accents, width variants and other scripts' digits made plain."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", with_ascii_digits(text).casefold().replace("’", "'"))
    return "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")


@by_word
def stem(word: str) -> str:
    if len(word) > 40:
        return folded(word)
    # A stemmer holds state, so each thread has its own.
    if not hasattr(_local, "stemmer"):
        _local.stemmer = Stemmer.Stemmer("english", 0)
    return str(_local.stemmer.stemWord(folded(word)))


def stems(text: str) -> list[str]:
    return list(chain.from_iterable(map(_token_stems, text.split())))


@by_word
def _token_stems(token: str) -> tuple[str, ...]:
    """No word holds a space, so each stretch between spaces is read once."""
    if token.isascii():
        return tuple([own if own.isdigit() else stem(own) for own in _ASCII_WORD.findall(token)])
    return tuple(map(stem, WORD.findall(token)))


@by_word
def is_negation(word: str) -> bool:
    lowered = folded(word)
    return lowered in NEGATIONS or lowered.endswith("n't")


@by_word
def is_content(word: str) -> bool:
    lowered = folded(word).removesuffix("'s")
    return lowered not in FUNCTION_WORDS and not is_negation(lowered)


def has_camel_joint(name: str) -> bool:
    return not (name.islower() or name.istitle() or name.isupper()) and bool(_CAMEL_JOINT.search(name))


def split_identifier(name: str) -> list[str]:
    """`openRate` and `open_rate` both give `open`, `rate`."""
    return list(_identifier_words(name))


@by_word
def _identifier_words(name: str) -> tuple[str, ...]:
    return tuple(map(folded, word_pattern(name).findall(name if name.islower() else _CAMEL_JOINT.sub(" ", name))))


def content_stems(text: str) -> set[str]:
    """The stems that carry meaning, with identifiers both whole and split."""
    return set(chain.from_iterable(map(_content_stems, text.split()) if text.isascii() else [_content_stems(text)]))


@by_word
def _content_stems(text: str) -> tuple[str, ...]:
    words = word_pattern(text).findall(text)
    if has_camel_joint(text):
        words += _identifier_words(text)
    return tuple(map(stem, filter(is_content, words)))


def stem_set(words: str) -> frozenset[str]:
    return frozenset(stem(word) for word in words.split())
