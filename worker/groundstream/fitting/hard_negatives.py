"""Seeded rewrites that keep an answer true but make it look like a corrupted one."""

import calendar
import random
import re

from groundstream.fitting.examples import Example
from groundstream.fitting.material import Material, plain_statements
from groundstream.text.sentences import Range
from groundstream.values.types import Number

_ISO_DATE = re.compile(r"(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)")
_CLOCK = re.compile(r"([01]\d|2[0-3]):([0-5]\d)(?::00)?")
_PLAIN_NUMBER = re.compile(r"(\$?)([1-9][\d,]*(?:\.\d+)?)")


def reformat_values(material: Material, rng: random.Random) -> Example | None:
    text = material.answer.text
    changes: dict[Range, str] = {}
    done = 0
    for value, standing in sorted(material.review.values.standings, key=lambda entry: entry[0].start):
        stands_alone = not re.match(r"[\w-]|\s*[AaPp]\.?[Mm]", text[value.end : value.end + 4]) and value.start >= done
        if standing == "stated" and stands_alone and (new := _respelled(text[value.start : value.end], rng)):
            changes[value.start, value.end], done = new, value.end
    return material.example.rewritten(*material.edited(changes, None)) if changes else None


def add_derived_value(material: Material, rng: random.Random) -> Example | None:
    amounts = [
        value.size
        for value, standing in material.review.values.standings
        if isinstance(value, Number) and standing == "stated" and material.answer.text[value.start] == "$"
    ]
    if not 2 <= len(amounts) <= 6 or len(set(amounts)) < len(amounts):
        return None
    low, high = min(amounts), max(amounts)
    sentence = rng.choice(
        [
            f"Together these come to ${sum(amounts):,.2f}.",
            f"The total is ${sum(amounts):,.2f}.",
            f"The difference between ${high:,.2f} and ${low:,.2f} is ${high - low:,.2f}.",
        ]
    )
    return material.example.rewritten(f"{material.example.turn.answer.rstrip()}\n\n{sentence}", ())


def move_sentence_last(material: Material, rng: random.Random) -> Example | None:
    answer = material.answer
    movable = [s for s in plain_statements(answer, material.review.acts) if s != answer.sentences[-1]]
    if not movable:
        return None
    sentence = rng.choice(movable)
    rest, _ = material.edited({(sentence.start, sentence.end): ""}, None)
    return material.example.rewritten(f"{rest.strip()} {answer.text[sentence.start : sentence.end]}", ())


def _respelled(text: str, rng: random.Random) -> str | None:
    if date := _ISO_DATE.fullmatch(text):
        year, month, day = date[1], calendar.month_name[int(date[2])], int(date[3])
        return rng.choice([f"{month} {day}, {year}", f"{day} {month} {year}", f"{month[:3]} {day}"])
    if clock := _CLOCK.fullmatch(text):
        return f"{int(clock[1]) % 12 or 12}:{clock[2]} {'PM' if int(clock[1]) >= 12 else 'AM'}"
    if not (number := _PLAIN_NUMBER.fullmatch(text)):
        return None
    symbol, size = number[1], float(number[2].replace(",", ""))
    if size >= 1e6 and (symbol or "," in text):
        return f"about {symbol}{size / 1e6:,.1f} million"
    if size >= 10 and not size.is_integer():
        return f"roughly {symbol}{size:,.{rng.choice((0, 1))}f}"
    return rng.choice([f"${size:,.2f}", f"{number[2]} dollars"]) if symbol else None
