"""Check proper names that the evidence lacks: does one stand in another's place, or lengthen a returned list?"""

import re
from collections.abc import Iterator
from itertools import pairwise
from operator import or_

import numpy as np

from groundstream.answer.structure import Word
from groundstream.evidence.dossier import cumulative
from groundstream.evidence.endings import latest_results
from groundstream.evidence.ledger import Ledger
from groundstream.evidence.sheet import Field, cue
from groundstream.findings import Confirmed, Finding, fault
from groundstream.linking.scope import Scopes
from groundstream.linking.turn import LinkedTurn
from groundstream.linking.values import ValueReport
from groundstream.text.abbreviations import spelled_out
from groundstream.text.sentences import Range
from groundstream.text.states import MONTHS, WEEKDAYS
from groundstream.text.words import WORD, is_content, stem, stem_set

_PLACE_KEYS = stem_set("city town location country region state headquarters origin destination address port")
_STATE_KEYS = frozenset("status state type category result message".split())
_PLACE_WORDS = frozenset("in to from at near".split())
_PASSED_PLACE_WORDS = _PLACE_WORDS | {"via", "through", "leaving", "and"}
_NOT_NAMES = frozenset(map(stem, [*WEEKDAYS, *MONTHS, "celsius", "fahrenheit"]))
_LIST_JOINT = re.compile(r",? (?:and|or) |, ")
_CODE = re.compile(r"[A-Z]{2,4}")
_CODE_AFTER = re.compile(r"(?:[ /][A-Z][\w'’]*){0,3} \(([A-Z]{2,4})\)")
_CODE_BEFORE = re.compile(r"\b([A-Z]{2,4}) \($")
_NAME_OPENING = re.compile(r"[A-Z][A-Za-z]{4}")
_MAX_NAMES = 24
_FEW_NAMES = 2


def names(turn: LinkedTurn) -> Iterator[Finding | Confirmed]:
    """A name that the evidence lacks, in the place of a returned one or added to a list.

    Result: {"city": "Porto"}
    Answer: It is in Braga.
    """
    scopes, report = turn.scopes, turn.values
    answer, ledger = scopes.answer, scopes.ledger
    known = ledger.known_words
    runs = _proper_runs(scopes)
    new = [run for run in runs if not any(word.stem in known for word in run)]
    # A table's headings are the agent's own.
    new = [run for run in new if not answer.is_table_header(answer.sentences[run[0].sentence])][:_MAX_NAMES]
    if not new:
        return
    codes, said = _codes(ledger), set(answer.stems)
    unsaid = [at for at in _titles(ledger) if said.isdisjoint(ledger.fields[at].stems)]
    for run in new:
        place = (run[0].start, run[-1].end)
        before = answer.words_in(scopes.sentence(place)[0], place[0])
        if _stands_beside_code(answer.text, place, codes):
            yield Confirmed(*place, is_loose=True)
            continue
        spelled = [word.text.lower() for word in run]
        shorts = (short for sheet in ledger.sheets_of("result") for short in sheet.short_forms - said)
        if any(_abbreviates(code, " ".join(spelled)) for code in codes) or spelled_out(shorts, spelled):
            continue
        position = _slot(scopes, run, before, unsaid)
        if position is None and before and answer.text[before[-1].end : place[0]] == " ":
            position = _same_wording(scopes, before, said)
        if position is not None:
            yield fault("other_name", *place, ledger.cite(position))
        elif _extends_list(scopes, runs, run, known):
            yield fault("extra_item", *place)
        elif _needs_no_field(scopes, place, before, codes):
            continue
        elif len(new) <= _FEW_NAMES and (position := _left_out(scopes, report, place)) is not None:
            yield fault("stray_name", *place, ledger.cite(position))
        elif len(new) <= _FEW_NAMES and (position := _nearest_unsaid(scopes, place, said)) is not None:
            yield fault("new_name", *place, ledger.cite(position))


@cumulative(or_)
def _codes(ledger: Ledger, first: int) -> set[str]:
    words = (own.fact.value for _, own in ledger.fields_from(first) if len(own.stems) == 1)
    return {word.lower() for word in words if _CODE.fullmatch(word)}


@cumulative()
def _titles(ledger: Ledger, first: int) -> list[int]:
    texts = ((at, own, str(own.fact.value)) for at, own in ledger.returned_from(first) if own.stems)
    titles = ((at, own) for at, own, text in texts if text.istitle() and not any(map(str.isdigit, text)))
    return [at for at, own in titles if not own.is_prose and own.is_single]


def _proper_runs(scopes: Scopes) -> list[list[Word]]:
    """Capitalized words inside a sentence, apart from labels such as `Wind Speed:` and the text of links."""
    text, runs = scopes.answer.text, list[list[Word]]()
    for before, word in zip(scopes.answer.words, scopes.answer.words[1:], strict=False):
        is_name = word.text[0].isupper() and word.text.isalpha() and not word.text.removesuffix("s").isupper()
        if is_name and is_content(word.text) and word.stem not in _NOT_NAMES and before.sentence == word.sentence:
            if runs and runs[-1][-1] is before and text[before.end : word.start] == " ":
                runs[-1].append(word)
            elif not (before.text[0].isupper() and text[before.end : word.start] == " " and is_content(before.text)):
                runs.append([word])
    return [run for run in runs if not text[run[-1].end : run[-1].end + 3].lstrip("*").startswith((":", "]"))]


def _stands_beside_code(text: str, place: Range, codes: set[str]) -> bool:
    """`Chicago (ORD)` and `ORD (Chicago)` spell out a returned code."""
    after, before = _CODE_AFTER.match(text, place[1]), _CODE_BEFORE.search(text, max(0, place[0] - 8), place[0])
    return any(found and found[1].lower() in codes for found in (after, before))


def _needs_no_field(scopes: Scopes, place: Range, before: list[Word], codes: set[str]) -> bool:
    """A column's heading, a time zone, or a place or size that a returned code may stand for."""
    answer, ledger = scopes.answer, scopes.ledger
    sentence = answer.sentences[scopes.word_at(place).sentence]
    is_heading = answer.is_table_header(sentence)
    is_place = bool(before) and before[-1].text.lower() in _PASSED_PLACE_WORDS and any(len(own) == 3 for own in codes)
    is_initial = any(field.fact.value == answer.text[place[0]] for field in ledger.fields)
    return is_heading or is_place or is_initial or answer.text.startswith((" time", " Time"), place[1])


def _abbreviates(code: str, name: str) -> bool:
    letters = iter(name)
    return code[0] == name[0] and all(letter in letters for letter in code)


def _slot(scopes: Scopes, run: list[Word], before: list[Word], unsaid: list[int]) -> int | None:
    """An unsaid name whose key stands next to this one, or an unsaid place after a word such as `in`."""
    ledger = scopes.ledger
    cues = {cue(word.text) for word in before[-3:] if is_content(word.text)}
    if before and before[-1].text.lower() == "the":
        # `The Vega room` puts its key last.
        after = scopes.answer.words_in(run[-1].end + 1, run[-1].end + 2)
        cues |= {cue(word.text) for word in after if word.text.islower() and is_content(word.text)}
    fitting = [at for at in unsaid if cues & set(map(cue, ledger.fields[at].key[-1:]))]
    if not fitting and before and before[-1].text.lower() in _PLACE_WORDS:
        latest = (at for at in unsaid if ledger.owners[at] == len(ledger.evidence) - 1)
        fitting = [at for at in latest if _PLACE_KEYS & set(map(stem, ledger.fields[at].key[-1:]))]
    return fitting[int(scopes.relevance((run[0].start, run[-1].end))[fitting].argmax())] if fitting else None


def _left_out(scopes: Scopes, report: ValueReport, place: Range) -> int | None:
    """The sentence gives a record's values with this name, and the answer never gives the record's own name."""
    ledger, answer = scopes.ledger, scopes.answer
    held = (report.holders.get(own.start, ()) for own in scopes.values_in(scopes.sentence(place)))
    records = {ledger.parents[at] for holders in held if len(holders) == 1 for at in holders} - {-1}
    said, size = {word.stem for word in answer.words}, len(answer.word_range(*place))
    names = [
        at
        for at in np.flatnonzero(np.isin(ledger.parents, list(records))).tolist()
        if _is_proper(field := ledger.fields[at]) and not any(map(str.isalpha, said.intersection(field.stems)))
    ]
    alike = [at for at in names if sum(map(str.isalpha, ledger.fields[at].stems)) == size]
    return alike[0] if len(alike) == 1 and len(names) <= _FEW_NAMES else None


def _nearest_unsaid(scopes: Scopes, place: Range, said: set[str]) -> int | None:
    """A name of the latest results that the answer never gives, in the record that the sentence points at."""
    ledger = scopes.ledger
    latest = range(ledger.starts[latest_results(ledger).start], len(ledger.fields))
    names = [at for at in latest if _is_proper(field := ledger.fields[at]) and said.isdisjoint(field.stems)]
    relevance = scopes.relevance(place)[names]
    return names[int(relevance.argmax())] if names and (relevance.max() > 0 or len(names) == 1) else None


def _is_proper(field: Field) -> bool:
    text = str(field.fact.value)
    # A short word in capitals is a code, which the answer may spell out in any way.
    is_spelled = text.istitle() or (bool(_NAME_OPENING.match(text)) and "_" not in text and len(field.stems) > 1)
    is_name = bool(field.stems) and not field.is_prose and is_spelled and field.stems[0].isalpha()
    return is_name and _STATE_KEYS.isdisjoint(field.key) and text not in ("Yes", "No", "True", "False", "None")


def _same_wording(scopes: Scopes, before: list[Word], said: set[str]) -> int | None:
    """Prose in which the same two words lead to another name, as `based in` does."""
    lead, ledger = tuple(word.stem for word in before[-2:]), scopes.ledger
    if len(lead) < 2 or not is_content(before[-2].text):
        return None
    for at in ledger.reach(f"word:{lead[0]}")[:50]:
        stems = ledger.fields[at].stems
        for i in range(len(stems) - 2) if ledger.is_retrieved[at] else ():
            is_rival = stems[i : i + 2] == lead and stems[i + 2] not in said
            if is_rival and WORD.findall(ledger.fields[at].fact.value)[i + 2].istitle():
                return int(at)
    return None


def _extends_list(scopes: Scopes, names: list[list[Word]], run: list[Word], known: set[str]) -> bool:
    """In `Oslo, Bergen and Graz`, two returned names stand beside this one."""
    is_joined = [
        bool(_LIST_JOINT.fullmatch(scopes.answer.text, one[-1].end, other[0].start)) for one, other in pairwise(names)
    ]
    lists = np.cumsum([0, *(not joined for joined in is_joined)])
    members = [other for other, own in zip(names, lists, strict=True) if own == lists[names.index(run)]]
    return sum(other[0].stem in known for other in members) >= 2
