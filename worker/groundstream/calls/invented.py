"""Find arguments whose values nothing before the call supplies or implies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from groundstream.calls.given import Given, squeezed
from groundstream.calls.moments import is_implied_count, is_implied_moment, speaks_of_time
from groundstream.text.actions import COMMAND_KEYS, DOES_ANYTHING, looks_anywhere
from groundstream.text.words import content_stems, split_identifier, stem, stem_set
from groundstream.values import find_values
from groundstream.values.types import Date, Time

# The agent writes these itself.
_FREE_TEXT = stem_set(
    "query q search keyword term text message body content summary description note comment thought reasoning prompt "
    "question expression expr code sql statement command script pattern regex reason topic instruction "
    "formula function equation filter selector answer"
)
# It writes these too, but from the request's words.
_HEADINGS = stem_set("subject title")
# The agent may choose these freely.
_CHOICES = stem_set(
    "limit max min top page pagesize offset size precision decimal round timeout retry format unit sort order "
    "language lang locale timezone mode method level detail verbose depth count radius lookback window"
)
_IDENTIFYING = stem_set("id identifier uuid key token password email phone account username zip ssn")
# A city implies these.
_WIDER_PLACES = stem_set("state country region province continent")
_COORDINATES = stem_set("latitude longitude lat lon lng long coordinate")
_ALSO_THINGS = frozenset(("code", "terminal", "computer"))
_RUNNING = frozenset("run runner execute executor execution eval evaluate use".split())
_COMMAND = re.compile(r"(?:sub)?(?:cmd|command(?!er))")
_DEFAULT = re.compile(r"(?:default|if not|unless)[^\n]{0,80}|[^\n]{0,40}(?:by|as|is the) default", re.IGNORECASE)
_CODE = re.compile(r"[A-Z]{2,5}(?:[-/._][A-Z]{1,4})?|[a-z]{2}(?:[-_][A-Za-z]{2})?|[A-Z][a-z]+/[A-Z]\w+")
_ADDRESS = re.compile(r"(?:https?://|[\w.+-]+@)?[\w-]+(?:\.[\w-]+)*\.[a-z]{2,12}(?:[/:]\S*)?")
_PATH = re.compile(r"(?:~|\.{1,2}|[A-Za-z]:)?(?:[/\\][\w.-]+){2,}/?")
_BARE_FILE = re.compile(r"(?:\./)?[A-Za-z_.-]{1,40}")
_PAGE = re.compile(r"https?://(?:www\.)?(?P<host>[\w.-]+)/[A-Za-z_./-]{0,60}")
_PLACEHOLDER = re.compile(r"<[\w -]+>|\{+[\w -]+\}+|(?:your|example|sample|dummy|placeholder)[_-][\w-]+", re.IGNORECASE)
_LENGTH_OF_TIME = re.compile(r"\d{1,3} ?(?:[dhmwy]|mo|min|hr|wk|yr)|P(?:T?\d+[DHMSWY])+", re.IGNORECASE)
_STREET = re.compile(r"\d+ [A-Z]\w+ [A-Z]")
_AMOUNT_IN_WORDS = re.compile(
    r"\b(?:twice|thrice|double|triple|half|pair|couple|both|dozen|few|several|my (?:wife|husband|partner))\b",
    re.IGNORECASE,
)
_DIGITS = re.compile(r"\d{1,18}(?:\.\d+)?(?:e-\d+)?")
_ADDRESS_PARTS = frozenset("http https www com org net io".split())
_NO_PREFERENCE = frozenset("any all none null default auto dontcare na unknown unspecified".split())
_MAX_LEAVES = 200
_FREE_TEXT_WORDS = 8
_SCALES = np.array([1, 60, 1 / 60, 12, 1 / 12, 24, 7, 3600, *(10.0**power for power in (-9, -6, -3, -2, 2, 3, 6, 9))])
_MAX_OPERANDS = 20


@dataclass(frozen=True)
class _Leftovers:
    """What the user gave and no argument repeats. A value with no other source may stand for one of those."""

    values: list[Any]
    given: Given

    @cached_property
    def _used(self) -> str:
        return squeezed(" ".join(map(str, self.values)))

    @cached_property
    def has_name(self) -> bool:
        return any(squeezed(name) not in self._used for name in self.given.asked_names)

    @cached_property
    def has_number(self) -> bool:
        written = np.array([float(own) for own in _DIGITS.findall(str(self.values))[:_MAX_LEAVES]])[:, None] / _SCALES
        return not all(_is_among(number.size, written) for number in self.given.asked_numbers)


def invented_arguments(
    arguments: dict[str, Any], schema: dict[str, Any], given: Given, tool: str = ""
) -> Iterator[tuple[str, Any]]:
    """Each such argument's name, with its first value that has no source."""
    is_general = _runs_anything(set(split_identifier(tool[:200])))
    # To look for `README.md` is a guess, and its result shows whether it was right.
    is_guess = looks_anywhere(tool)
    leaves = {
        name: list(_leaves(name, value, _member(schema, name), 0))[:_MAX_LEAVES] for name, value in arguments.items()
    }
    spare = _Leftovers([value for own in leaves.values() for _, value, _ in own][: 5 * _MAX_LEAVES], given)
    required = schema.get("required")
    for name, own in list(leaves.items())[:_MAX_LEAVES]:
        is_required = isinstance(required, list) and name in required
        for key, value, rules in own:
            if is_guess and isinstance(value, str) and _is_a_try(value, given):
                continue
            if not _is_offered(value, rules) and _is_invented(key, value, is_required, is_general, spare, given):
                yield name, value
                break


def _is_a_try(value: str, given: Given) -> bool:
    """A file's bare name, or a page with no id in it on a site that was named."""
    page = _PAGE.fullmatch(value[:300])
    return bool(_BARE_FILE.fullmatch(value) or (page and given.holds(page["host"])))


def _runs_anything(name: set[str]) -> bool:
    """`run_code` does, and `get_zip_code` does not."""
    telling = name & DOES_ANYTHING
    return bool(telling - _ALSO_THINGS or (telling and (name == telling or name & _RUNNING)))


def _member(schema: Any, name: str) -> Any:
    properties = schema.get("properties") if isinstance(schema, dict) else None
    return properties.get(name) if isinstance(properties, dict) else None


def _leaves(key: str, value: Any, schema: Any, depth: int) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(value, dict) and depth < 8:
        for name, item in value.items():
            yield from _leaves(name, item, _member(schema, name), depth + 1)
    elif isinstance(value, list) and depth < 8:
        items = schema.get("items") if isinstance(schema, dict) else None
        for item in value:
            yield from _leaves(key, item, schema | items if isinstance(items, dict) else schema, depth + 1)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield key, value, schema


def _is_offered(value: Any, rules: Any) -> bool:
    """A default or a choice that the schema gives. An example is neither: models copy those."""
    if not isinstance(rules, dict):
        return False
    if rules.keys() & {"enum", "const", "$ref"} or "'enum'" in str(rules.get("anyOf", ""))[:5000]:
        return True
    defaults = (squeezed(str(rules.get("default", ""))), *_defaults_in(str(rules.get("description", ""))[:2000]))
    return any(squeezed(str(value).removesuffix(".0")) in text for text in defaults)


@lru_cache(maxsize=1024)
def _defaults_in(description: str) -> tuple[str, ...]:
    return tuple(map(squeezed, _DEFAULT.findall(description)))


def _is_invented(key: str, value: Any, is_required: bool, is_general: bool, spare: _Leftovers, given: Given) -> bool:
    words = [stem(word) for word in split_identifier(key[:100])] or [""]
    identifies = words[-1] in _IDENTIFYING or (
        len(words) > 1 and words[-1] in ("number", "no", "code") and isinstance(value, str)
    )
    # `order_date` and `page_name` are facts about an order and a page.
    is_chosen = _CHOICES.intersection(words) and words[-1] not in ("date", "name", "url")
    is_written = words[-1] in _FREE_TEXT or (words[-1] in _HEADINGS and (given.has_results or not is_required))
    # The agent writes whatever a shell or a code runner is given.
    is_code = isinstance(value, str) and (is_general or key in COMMAND_KEYS or any(map(_COMMAND.match, words)))
    if not identifies and (is_written or is_chosen or is_code):
        return False
    if isinstance(value, str):
        return _is_invented_text(words, value[:2000], identifies, is_required, spare, given)
    if _is_among(abs(value), given.sizes[:, None] * (1 if identifies else _SCALES)):
        return False
    return identifies or not _is_implied_number(words, value, is_required, spare, given)


def _is_among(size: float, sizes: np.ndarray) -> bool:
    return bool(np.isclose(sizes, size, rtol=1e-9, atol=0).any())


def _is_implied_number(words: list[str], value: float, is_required: bool, spare: _Leftovers, given: Given) -> bool:
    """It may be worked out from results, from a time or a place in words, or from numbers that the user gave."""
    if value in (0, 1) or not given.is_english or given.has_results or is_implied_count(words, value, given):
        return True
    if spare.has_number or (spare.has_name and _COORDINATES.intersection(words)):
        return True
    if value <= 24 and _AMOUNT_IN_WORDS.search(given.asked):
        return True
    sizes = np.array([number.size for number in given.asked_numbers[:_MAX_OPERANDS]])
    if len(sizes) < 2 or not is_required:
        return len(sizes) > 1
    left, right = sizes[:, None], sizes[None, :]
    with np.errstate(all="ignore"):
        pairs = np.stack([left + right, abs(left - right), left * right, left / right, left * right / 100])
    # No number is combined with itself. A small value may count the members of a list.
    results = [*pairs[:, ~np.eye(len(sizes), dtype=bool)].ravel(), sizes.sum(), sizes.mean()]
    return bool(np.isclose(results, abs(value), rtol=0.005, atol=0).any()) or (len(sizes) > 3 and value <= len(sizes))


def _is_invented_text(
    words: list[str], value: str, identifies: bool, is_required: bool, spare: _Leftovers, given: Given
) -> bool:
    if given.holds(value) or squeezed(value) in _NO_PREFERENCE:
        return False
    if _PLACEHOLDER.fullmatch(value):
        return True
    if moments := [found for found in find_values(value) if isinstance(found, Date | Time)]:
        return not is_implied_moment(moments[0], spare.has_number, given)
    if not identifies and _is_implied_period(words, value, given):
        return False
    if _CODE.fullmatch(value):
        # A code stands for something that the user named, as `CDG` does for Paris.
        return not (given.asked_names or given.has_results or not is_required or _abbreviates(value, given))
    if _ADDRESS.fullmatch(value) or (_PATH.fullmatch(value) and is_required and not given.has_results):
        # `github.com` follows from `GitHub`, but every telling part must come from somewhere.
        return not all(map(given.holds, set(re.findall(r"[a-z0-9]+", value.lower())) - _ADDRESS_PARTS))
    pieces = content_stems(value)
    coded = [piece for piece in pieces if any(map(str.isdigit, piece))]
    if identifies or (coded and " " not in value.strip()):
        # A list of ids is traced one by one.
        members = [member for piece in coded or pieces for member in piece.split(",")]
        return not all(squeezed(member) in given.text for member in members)
    if len(value.split()) > _FREE_TEXT_WORDS or not pieces or not given.is_english:
        return False
    return _is_invented_name(words, value, is_required, spare, given)


def _is_implied_period(words: list[str], value: str, given: Given) -> bool:
    """`7d` for the past week, or `2026/2027` for this season."""
    if re.fullmatch(r"\d{4}(?:[-/]\d{2,4})?", value):
        return is_implied_count(words, int(value[:4]), given)
    return bool(_LENGTH_OF_TIME.fullmatch(value)) and speaks_of_time(given)


def _is_invented_name(words: list[str], value: str, is_required: bool, spare: _Leftovers, given: Given) -> bool:
    head, pieces = value.split(",")[0], content_stems(value)
    if is_required and not (given.has_results or spare.has_name or re.search(r"\bcapital\b", given.asked)):
        # `Colorado` does not supply `Denver, Colorado`, nor does `a hotel` supply `Plaza Hotel` as `hotel_name`.
        pieces = content_stems(head).difference(words) or pieces
    if any(piece in given.words or piece[:4] in given.words for piece in pieces if len(piece) > 2):
        return False
    # A plain word may be the agent's own for what the user described at length, or named, as `NBA` names a sport.
    if not (value[0].isupper() or _STREET.match(value)):
        is_terse = len(content_stems(given.asked)) <= _FREE_TEXT_WORDS
        return is_required and is_terse and not (given.has_results or spare.has_name)
    initials = "".join(word[0] for word in head.split())
    is_derived = given.holds(head) or initials in given.asked_names or (spare.has_name and not is_required)
    return not (is_derived or (words[-1] in _WIDER_PLACES and given.asked_names))


def _abbreviates(code: str, given: Given) -> bool:
    return any(word.startswith(code[:2].lower()) for word in given.words) or bool(
        re.search(r"[$€£¥]|dollar|pound|yen", given.asked)
    )
