"""Find arguments whose values nothing before the call supplies or implies."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from groundstream.calls.given import Given, squeezed
from groundstream.text.states import MONTHS
from groundstream.text.words import content_stems, split_identifier, stem, stem_set
from groundstream.values import find_values
from groundstream.values.types import Date, Time

# The agent writes these itself.
_FREE_TEXT = stem_set(
    "query q search keyword term text message body content summary description note comment thought reasoning prompt "
    "question expression code sql command script pattern regex subject title reason topic instruction formula function "
    "equation filter selector answer"
)
# The agent may choose these freely.
_CHOICES = stem_set(
    "limit max min top page offset size precision decimal round timeout retry format unit sort order "
    "language lang locale timezone mode method level detail verbose depth count"
)
_IDENTIFYING = stem_set("id identifier uuid key token password email phone account username zip ssn")
# A city implies these.
_WIDER_PLACES = stem_set("state country region province continent")
_RELATIVE_TIME = re.compile(
    r"\b(?:today|tonight|tomorrow|yesterday|now|next|last|this|past|ago|current\w*|recent\w*|latest|upcoming|coming"
    r"|later|earlier|after|before|\w+day|week\w*|months?|years?|days|nights?|hours?|minutes?|quarter|q[1-4]|morning"
    r"|noon|afternoon|evening|midnight|christmas|easter|summer|winter|spring|fall)\b",
    re.IGNORECASE,
)
_PERIOD = re.compile(rf"\b(?:{'|'.join(MONTHS)}|(?:19|20)\d\d|\d\d?(?:st|nd|rd|th))\b", re.IGNORECASE)
_DEFAULT = re.compile(r"(?:default|if not|unless)[^\n]{0,80}|[^\n]{0,40}(?:by|as|is the) default", re.IGNORECASE)
_CODE = re.compile(r"[A-Z]{2,5}(?:[-/._][A-Z]{1,4})?|[a-z]{2}(?:[-_][A-Za-z]{2})?|[A-Z][a-z]+/[A-Z]\w+")
_ADDRESS = re.compile(r"(?:https?://|[\w.+-]+@)?[\w-]+(?:\.[\w-]+)*\.[a-z]{2,12}(?:[/:]\S*)?")
_ADDRESS_PARTS = frozenset("http https www com org net io".split())
_NO_PREFERENCE = frozenset("any all none null default auto dontcare na unknown unspecified".split())
_MAX_LEAVES = 200
_FREE_TEXT_WORDS = 8
_SCALES = np.array([1, 60, 1 / 60, 12, 1 / 12, 24, 7, 3600, *(10.0**power for power in (-9, -6, -3, -2, 2, 3, 6, 9))])


def invented_arguments(arguments: dict[str, Any], schema: dict[str, Any], given: Given) -> Iterator[tuple[str, Any]]:
    """Each such argument's name, with its first value that has no source."""
    leaves = {
        name: list(_leaves(name, value, _member(schema, name), 0))[:_MAX_LEAVES] for name, value in arguments.items()
    }
    used = squeezed(" ".join(str(value) for own in leaves.values() for _, value, _ in own))
    required = schema.get("required")
    for name, own in list(leaves.items())[:_MAX_LEAVES]:
        is_required = isinstance(required, list) and name in required
        for key, value, rules in own:
            if not _is_offered(value, rules) and _is_invented(key, value, is_required, used, given):
                yield name, value
                break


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
    defaults = [str(rules.get("default", "")), *_DEFAULT.findall(str(rules.get("description", ""))[:2000])]
    return any(squeezed(str(value).removesuffix(".0")) in squeezed(text) for text in defaults)


def _is_invented(key: str, value: Any, is_required: bool, used: str, given: Given) -> bool:
    words = [stem(word) for word in split_identifier(key[:100])] or [""]
    identifies = words[-1] in _IDENTIFYING or (
        len(words) > 1 and words[-1] in ("number", "no", "code") and isinstance(value, str)
    )
    if not identifies and (words[-1] in _FREE_TEXT or _CHOICES.intersection(words)):
        return False
    if isinstance(value, str):
        return _is_invented_text(words[-1], value[:2000], identifies, is_required, used, given)
    if np.isclose(given.sizes[:, None] * (1 if identifies else _SCALES), abs(value), rtol=1e-9, atol=0).any():
        return False
    if identifies:
        return True
    # A number may be worked out from results, from a time in words, or from another that the user gave.
    has_spare = any(squeezed(f"{number.size:g}") not in used for number in given.asked_numbers)
    is_plain = value in (0, 1) or not given.is_english
    return not (
        is_plain or has_spare or given.has_results or len(given.asked_numbers) > 1 or _is_dated(words, value, given)
    )


def _is_dated(words: list[str], value: float, given: Given) -> bool:
    is_temporal = 1900 <= value <= 2100 or value > 1e8 or {"day", "month", "year", "hour", "durat"}.intersection(words)
    return bool(is_temporal and (_RELATIVE_TIME.search(given.asked) or (value > 31 and _PERIOD.search(given.asked))))


def _is_invented_text(key: str, value: str, identifies: bool, is_required: bool, used: str, given: Given) -> bool:
    if squeezed(value) in given.text or squeezed(value) in _NO_PREFERENCE:
        return False
    if moments := [found for found in find_values(value) if isinstance(found, Date | Time)]:
        return not _is_implied_moment(moments[0], given)
    if _CODE.fullmatch(value):
        # A code stands for something that the user named, as `CDG` does for Paris.
        return not (given.asked_names or given.has_results or not is_required or _abbreviates(value, given))
    pieces = content_stems(value)
    if _ADDRESS.fullmatch(value):
        # `github.com` follows from `GitHub`, but every telling part must come from somewhere.
        return not all(part in given.text for part in set(re.findall(r"[a-z0-9]+", value.lower())) - _ADDRESS_PARTS)
    coded = [piece for piece in pieces if any(map(str.isdigit, piece))]
    if identifies or (coded and " " not in value.strip()):
        return not all(squeezed(piece) in given.text for piece in coded or pieces)
    if len(value.split()) > _FREE_TEXT_WORDS or not pieces or not given.is_english:
        return False
    if any(piece in given.words or piece[:4] in given.words for piece in pieces if len(piece) > 2):
        return False
    # A plain word may be the agent's own name for something that the user described at length.
    if not value[0].isupper():
        return is_required and not given.has_results and len(content_stems(given.asked)) <= _FREE_TEXT_WORDS
    initials = "".join(word[0] for word in value.split(",")[0].split())
    has_spare_name = any(squeezed(name) not in used for name in given.asked_names)
    is_derived = initials in given.asked_names or (has_spare_name and not is_required)
    return not (is_derived or (key in _WIDER_PLACES and given.asked_names))


def _abbreviates(code: str, given: Given) -> bool:
    return any(word.startswith(code[:2].lower()) for word in given.words) or bool(
        re.search(r"[$€£¥]|dollar|pound|yen", given.asked)
    )


def _is_implied_moment(moment: Date | Time, given: Given) -> bool:
    if _RELATIVE_TIME.search(given.asked) or not given.is_english:
        return True
    if isinstance(moment, Time):
        return any(isinstance(other, Time) for other in given.values) or bool(given.asked_numbers)
    days = [day for other in given.values if isinstance(other, Date) for day in other.days]
    # A month or a year implies its first and last days. One exact day does not imply another.
    is_vague = bool(_PERIOD.search(given.asked)) and not any(day.day for day in days)
    return is_vague or any(
        day.agrees(own) or (not own.day and own.year == day.year) for day in days for own in moment.days
    )
