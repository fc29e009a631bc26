"""Words, and the stems by which they are compared."""

import re
import threading
import unicodedata

import Stemmer

from groundstream.text.memo import by_word

# Scripts written without spaces are compared one character at a time.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963])"
WORD = re.compile(rf"[{UNSPACED}]|{_LETTER}+(?:(?:(?<=\d)[.,:](?=\d)|(?<=[^\W\d])['’](?=[^\W\d])){_LETTER}+)*")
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
    return list(map(stem, WORD.findall(text)))


@by_word
def is_negation(word: str) -> bool:
    lowered = folded(word)
    return lowered in NEGATIONS or lowered.endswith("n't")


@by_word
def is_content(word: str) -> bool:
    lowered = folded(word).removesuffix("'s")
    return lowered not in FUNCTION_WORDS and not is_negation(lowered)


def has_camel_joint(name: str) -> bool:
    return bool(_CAMEL_JOINT.search(name))


def split_identifier(name: str) -> list[str]:
    """`openRate` and `open_rate` both give `open`, `rate`."""
    return list(map(folded, WORD.findall(name if name.islower() else _CAMEL_JOINT.sub(" ", name))))


def content_stems(text: str) -> set[str]:
    """The stems that carry meaning, with identifiers both whole and split."""
    words = WORD.findall(text)
    if _CAMEL_JOINT.search(text):
        words += split_identifier(text)
    return {stem(word) for word in set(words) if is_content(word)}


def stem_set(words: str) -> frozenset[str]:
    return frozenset(stem(word) for word in words.split())
