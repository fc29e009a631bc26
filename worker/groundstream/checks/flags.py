"""Check what the answer says about true, false and null fields."""

import re
from collections import defaultdict
from collections.abc import Iterator
from operator import add, or_

import numpy as np

from groundstream.answer.acts import YES_OR_NO, Act
from groundstream.answer.negation import OFF_WORDS, denial_of
from groundstream.answer.structure import Answer
from groundstream.evidence.dossier import cumulative, join_each
from groundstream.evidence.ledger import Ledger
from groundstream.evidence.sheet import Field, key_words
from groundstream.findings import Confirmed, Finding, fault
from groundstream.linking.bind import REPLACED_BY
from groundstream.linking.scope import Scopes
from groundstream.linking.turn import LinkedTurn
from groundstream.text.memo import by_word
from groundstream.text.sentences import Range
from groundstream.text.words import is_content, is_negation, split_identifier, stem, stem_set, stems
from groundstream.values.types import Name

_TRUTHS = {"yes": True, "true": True, "no": False, "false": False, "none": False}
_EMPTY_KEY_WORDS = stem_set(
    "enabled active allowed available flag status supported included offered accepts ok success successful result "
    "value data error errors message info details next previous good now currently applied"
)
_NOT_KNOWN = re.compile(
    r"\b(?:information|data|details?|unknown|unclear|specif\w+|mention\w*|listed|stated|whether|if|unless|null|n/a"
    r"|provided|recorded|on file|on record|only|may|might|would|unable|an issue|a problem)\b",
    re.IGNORECASE,
)
_YET_TO_DO = re.compile(
    r"\b(?:to|can|could|should|must|please) (?:set up|enable|add|turn (?:on|off)|activate|disable|verify|purchase)\b",
    re.IGNORECASE,
)
# A condition, or a step for the reader to take.
_SUPPOSED = re.compile(
    r"[\W\d]*(?:once|as soon as|until|(?:when|after) \w+(?: \w+)? (?:is|are)"
    r"|(?:then |try )?(?:(?:toggl|enabl|disabl|activat)(?:e|ing)|turn(?:ing)?))\b",
    re.IGNORECASE,
)
# `Roaming charges` and `Roaming: $5` do not say that roaming is on.
_ABOUT_IT = re.compile(r" (?:charges?|fees?|rates?|polic(?:y|ies))\b|\**:\** [$€£]\d")
_ABLE = re.compile(r"\b(?:can|could|may|be)")
_BREAK = re.compile(r";|, (?:but|while|whereas|although)\b|\b(?:according to|based on) [^,]{1,60},", re.IGNORECASE)
_EVERY = re.compile(r"(all|both|every) (?:the |\d+ )?\w+ (?:is|are|were) ", re.IGNORECASE)
_QUESTION_KEYS = frozenset("is has can allows allowed accepts offers enabled included supported friendly".split())
_PREFIXED = re.compile(r"(?:un|non)(\w{4,})", re.IGNORECASE)
_SWITCHES = (("enabled",), ("active",), ("allowed",), ("is", "enabled"))
_IN_STOCK = (("available",), ("in", "stock"))
# Words that deny a key, though they do not spell it.
_CONTRARIES = {stem(one): stem(other) for one, other in (("closed", "open"), ("offline", "online"))}
_MAX_UPDATES = 4
_MOSTLY = 0.6
_PLAIN_QUESTION = re.compile(r"(?:is|are|was|were|has|have|does|do) (?!.*\b(?:or|and)\b)[^.,?]+\?", re.IGNORECASE)


def flags(turn: LinkedTurn) -> Iterator[Finding | Confirmed]:
    """A true, false or null field reported the other way round.

    Result: {"pets_allowed": false}
    Answer: Pets are allowed.
    """
    # A field is spoken of where its key's words stand close together in one clause.
    scopes, acts = turn.scopes, turn.acts
    ledger, answer = scopes.ledger, scopes.answer
    by_phrase, checklists = _by_phrase(ledger), _checklists(ledger)
    places = _word_places(answer, {word[:2] for phrase in by_phrase for word in phrase}) if by_phrase else {}
    for phrase, positions in by_phrase.items():
        is_met = phrase[-1] in places or "".join(phrase) in places
        for first, last, is_prefixed in _mentions(answer, phrase, places) if is_met else ():
            if acts[first] != Act.STATEMENT or _is_in_name(scopes, first, last):
                continue
            found = _judge(scopes, positions, (first, last, is_prefixed), checklists)
            yield from [found] if found else ()
    yield from _wrong_yes_or_no(scopes, by_phrase, turn.question)


def _wrong_yes_or_no(
    scopes: Scopes, by_phrase: dict[tuple[str, ...], list[int]], question: str
) -> Iterator[Finding | Confirmed]:
    """An answer that opens with yes or no, to a plain question about one field."""
    answer = scopes.answer
    reply = YES_OR_NO.fullmatch(answer.text, *answer.clauses[0]) if by_phrase and len(question) < 200 else None
    if not reply or not _PLAIN_QUESTION.fullmatch(question) or any(map(is_negation, question.split())):
        return
    asked = stems(question)
    meant = [at for phrase, own in by_phrase.items() if tuple(asked[-len(phrase) :]) == phrase for at in own]
    if {_truth(scopes.ledger.fields[at]) for at in meant} == {reply[1].lower() == "no"}:
        yield fault("wrong_reply", *reply.span(1), scopes.ledger.cite(meant[-1]))
    elif meant:
        yield Confirmed(*reply.span(1))


@cumulative(join_each(add))
def _by_phrase(ledger: Ledger, first: int) -> dict[tuple[str, ...], list[int]]:
    found, phrases = defaultdict(list), dict[object, tuple[str, ...]]()
    checklists, parents = _checklists(ledger), ledger.parents
    for position, field in ledger.returned_from(first):
        is_listed = bool(checklists) and len(field.stems) == 1 and parents.item(position) in checklists
        if (path := field.fact.path) and (is_listed or _is_flag(field)):
            above = field.key in _SWITCHES and len(path) > 1 and isinstance(path[-2], str) and path[-2]
            key = (ledger.owners[position], field.key, field.fact.value is None, above)
            if phrase := phrases[key] if key in phrases else phrases.setdefault(key, _phrase(ledger, position)):
                found[phrase].append(position)
    return found


@cumulative(or_)
def _checklists(ledger: Ledger, first: int) -> set[int]:
    """Objects that are mostly flags. There null means unknown, and a word such as `free` means yes."""
    flagged = (at for at, field in ledger.returned_from(first) if len(field.stems) < 2 and _is_flag(field))
    if not len(places := np.fromiter(flagged, np.intp)):
        return set()
    # Plain text has the parent -1.
    sizes = np.bincount(ledger.parents[ledger.starts[first] :] + 1)
    flags = np.bincount(ledger.parents[places] + 1, minlength=len(sizes))
    return set((flags > _MOSTLY * sizes)[1:].nonzero()[0].tolist())


def _is_in_name(scopes: Scopes, first: int, last: int) -> bool:
    """`Garage Door Services` and `Music Club` say nothing of a garage or of music."""
    words = scopes.answer.words
    pairs = [words[at : at + 2] for at in (first - 1, last) if 0 <= at < len(words) - 1]
    return any(
        one.text.istitle()
        and other.text.istitle()
        and scopes.answer.text[one.end : other.start] == " "
        and any((one.stem, other.stem) in sheet.pairs for sheet in scopes.ledger.sheets)
        for one, other in pairs
    )


def _is_flag(field: Field) -> bool:
    value = field.fact.value
    return value is None or isinstance(value, bool) or (isinstance(value, str) and value.lower() in _TRUTHS)


def _truth(field: Field) -> bool | None:
    value = field.fact.value
    if not isinstance(value, str):
        return None if value is None else bool(value)
    return _TRUTHS.get(value.lower(), field.stems[0] not in OFF_WORDS)


def _phrase(ledger: Ledger, position: int) -> tuple[str, ...]:
    field = ledger.fields[position]
    if any(map(is_negation, field.key)):
        return ()
    if field.key[-2:] in _IN_STOCK and field.fact.value is not None:
        return ("stock",)
    # In `{"autopay": {"enabled": false}}`, the key above says what is switched.
    above = (field.fact.path or ())[-2:-1] if field.key in _SWITCHES else ()
    key = key_words(above[0]) if above and isinstance(above[0], str) else field.key
    words = [word for word in key if stem(word) not in _EMPTY_KEY_WORDS]
    # A first word that other keys of the object share, as in `userName` and `userActive`, is a namespace.
    if len(words) > 1 and ledger.sheets[ledger.owners[position]].key_prefixes[words[0]] > 1:
        words = words[1:]
    content = [word for word in words if is_content(word)]
    if (len(content) == 1 and (words[-1] != content[0] or words[0] == "all")) or (
        len(content) > 1 and max(map(len, content)) <= 2
    ):
        return (stem("".join(words)),)
    return tuple(stem(word) for word in content if len(word) > 2)


def _word_places(answer: Answer, openings: set[str]) -> dict[str, list[tuple[int, int, bool]]]:
    """Where each stem stands: alone, hyphenated over two words, or behind `un` or `non`.

    Two words are joined only where they may begin with one of the `openings`.
    """
    places = defaultdict(list)
    for i, word in enumerate(answer.words):
        places[word.stem].append((i, i, False))
        if word.text[0] in "uUnN" and (prefixed := _PREFIXED.fullmatch(word.text)):
            places[stem(prefixed.group(1))].append((i, i, True))
        if word.stem in _CONTRARIES and not word.text.endswith(("s", "ing", "se")):
            places[_CONTRARIES[word.stem]].append((i, i, True))
        if word.stem == "out" and i and answer.words[i - 1].stem == "sold":
            places["stock"].append((i - 1, i, True))
        may_join = i and (len(last := answer.stems[i - 1]) < 4 or last[:2] in openings)
        joint = answer.text[answer.words[i - 1].end : word.start] if may_join else ""
        if joint == "-" or (joint == " " and is_content(answer.words[i - 1].text)):
            places[_joined_stem(answer.words[i - 1].text + word.text.lower())].append((i - 1, i, False))
    return places


@by_word
def _joined_stem(words: str) -> str:
    """Pairs of words are many, so they are kept out of the cache of keys."""
    return stem("".join(split_identifier(words[:200])))


def _mentions(
    answer: Answer, phrase: tuple[str, ...], places: dict[str, list[tuple[int, int, bool]]]
) -> Iterator[tuple[int, int, bool]]:
    yield from places.get("".join(phrase), ()) if len(phrase) > 1 else ()
    for first, last, is_prefixed in places.get(phrase[-1], ()):
        near = range(max(0, first - 3), min(len(answer.words), last + 4))
        nearest_last = sorted(near, key=lambda i: -abs(i - first + 0.5))
        close = {answer.words[i].stem: i for i in nearest_last if answer.words[i].clause == answer.words[first].clause}
        # `Wi-Fi` spells `wifi`.
        close |= {word: at for word in phrase[:-1] for at, end, _ in places.get(word, ()) if at < end == first - 1}
        if all(word in close for word in phrase[:-1]):
            own = [first, last, *(close[word] for word in phrase[:-1])]
            yield min(own), max(own), is_prefixed


def _judge(
    scopes: Scopes, positions: list[int], mention: tuple[int, int, bool], checklists: set[int]
) -> Finding | Confirmed | None:
    """A finding where the words are wrong, and their place where they are right."""
    answer, (first, last, is_prefixed) = scopes.answer, mention
    place = (answer.words[first].start, answer.words[last].end)
    clause = answer.text[slice(*scopes.clause(place))]
    sentence = answer.sentences[answer.words[first].sentence]
    is_in_table = sentence.table_header or answer.is_table_header(sentence)
    is_heading = clause.rstrip("* ").endswith(":")
    # `Last edited` says nothing of `can_edit`.
    is_past = scopes.ledger.fields[positions[0]].key[:1] == ("can",) and not _ABLE.search(clause)
    if (
        is_heading
        or is_in_table
        or (is_past and answer.words[last].text.endswith("ed"))
        or _NOT_KNOWN.search(answer.text, *_statement(scopes, place))
    ):
        return None
    if _YET_TO_DO.search(answer.text, scopes.clause(place)[0], place[1] + 1):
        return None
    if _SUPPOSED.match(clause) or _ABOUT_IT.match(answer.text, place[1]):
        return None
    relevance = scopes.relevance(place) + _named_record(scopes, place)
    least = relevance[positions].max() - 0.2
    # What a thing is exchanged for is not the thing that the sentence names.
    if REPLACED_BY.search(answer.text, scopes.sentence(place)[0], place[0]):
        least = 0.0
    meant = [position for position in positions if relevance[position] >= least]
    # A field that is null or `none` in one record may hold a date or a name in the record that is meant.
    peers = np.flatnonzero((scopes.ledger.columns == scopes.ledger.columns[meant[-1]]) & (relevance >= least))
    is_blank = str(scopes.ledger.fields[meant[-1]].fact.value).lower() == "none"
    if is_blank and not set(positions).issuperset(peers.tolist()):
        return None
    meant += _updates(scopes.ledger, meant[-1], positions)
    denial = denial_of(answer, first, last)
    says = (denial is None) != is_prefixed
    truths = [_truth(scopes.ledger.fields[position]) for position in meant]
    is_near = denial and abs(denial.start - place[0]) < 40
    start, end = (min(place[0], denial.start), max(place[1], denial.end)) if denial and is_near else place
    if says and False in truths and (every := _EVERY.match(answer.text, scopes.clause(place)[0], place[0])):
        is_whole = len({scopes.ledger.owners[at] for at in meant}) == 1 and (
            every[1].lower() != "both" or len(meant) == 2
        )
        if is_whole and every.end() == place[0] and place[1] + 1 >= scopes.sentence(place)[1]:
            return fault("false_all", every.start(), end, scopes.ledger.cite(meant[truths.index(False)]))
    if says in truths:
        return Confirmed(start, end)
    # Outside a checklist, `assignee: null` means that there is none.
    if not says and any(_means_none(scopes.ledger, at, checklists) for at in meant):
        return None
    kind = "flipped_flag" if truths[-1] is not None else "null_affirmed" if says else "null_denied"
    # Prose in the evidence that uses the same word, such as a policy or a review, may be what the answer follows.
    prose = scopes.ledger.reach(f"word:{answer.words[last].stem}")
    kind = (
        "disputed_flag"
        if any(scopes.ledger.evidence[scopes.ledger.owners[at]].kind != "user" for at in prose)
        else kind
    )
    return fault(kind, start, end, scopes.ledger.cite(meant[-1]))


def _named_record(scopes: Scopes, place: Range) -> np.ndarray:
    """The sentence's one name outweighs a key that only another record has."""
    names = [own for own in scopes.values_in((scopes.sentence(place)[0], place[0])) if isinstance(own, Name)]
    weights = np.zeros(len(scopes.ledger.fields))
    if len(names) == 1 and scopes.answer.text[names[0].start].isupper():
        weights[scopes.ledger.reach(names[0].key)] = 1
    return weights


def _updates(ledger: Ledger, position: int, alike: list[int]) -> list[int]:
    """The same flag of the same record in a later result, as after a call that switched it."""
    later = [at for at in alike[-_MAX_UPDATES:] if ledger.owners[at] > ledger.owners[position]]
    own = _record_id(ledger, position) if later else None
    return [at for at in later if own is not None and _record_id(ledger, at) == own]


def _record_id(ledger: Ledger, position: int) -> str | None:
    siblings = (ledger.fields[at] for at in np.flatnonzero(ledger.parents == ledger.parents[position]))
    return next((str(field.fact.value) for field in siblings if field.key[-1:] == ("id",)), None)


def _means_none(ledger: Ledger, position: int, checklists: set[int]) -> bool:
    field = ledger.fields[position]
    is_question = bool(_QUESTION_KEYS.intersection(field.key)) or "".join(field.key).endswith("able")
    is_unknown = is_question or (ledger.parents[position] in checklists and field.key[-1] != "id")
    return field.fact.value is None and not is_unknown


def _statement(scopes: Scopes, place: Range) -> Range:
    """The part of the sentence that a word such as `unknown` could govern."""
    start, end = scopes.sentence(place)
    breaks = list(_BREAK.finditer(scopes.answer.text, start, end))
    start = max((found.end() for found in breaks if found.end() <= place[0]), default=start)
    return start, min((found.start() for found in breaks if found.start() >= place[1]), default=end)
