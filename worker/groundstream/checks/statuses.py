"""Bind a state to the record that its clause names, so that one job's `failed` is not given to another."""

from collections.abc import Iterator

from groundstream.answer.structure import Word
from groundstream.evidence.dossier import cumulative
from groundstream.evidence.ledger import Ledger
from groundstream.evidence.sheet import labels_of
from groundstream.findings import Confirmed, Finding, fault
from groundstream.linking.scope import Scopes
from groundstream.linking.turn import LinkedTurn
from groundstream.text.states import IRREAL, PASSED_THROUGH, STATUS_SETS
from groundstream.text.words import is_content, is_negation, stem_set
from groundstream.values.types import Identifier, Name, Number

_STATUS_KEYS = frozenset("status state conclusion result outcome phase flag level severity priority".split())
_STATUS_WORDS = frozenset().union(*STATUS_SETS)
_CALL_ENDINGS = stem_set("success succeeded ok completed done error failed failure")
_NOT_YET = stem_set("pending awaiting waiting needs requires")
_EVERY = stem_set("all both every")
_RECORD_NOUNS = stem_set("job step stage task check test build run pod service order ticket request pipeline workflow")
_LINKS = frozenset("is are was were has have had been not yet still now already currently also all both".split())
_PAST = frozenset("was were has have had been".split())


def statuses(turn: LinkedTurn) -> Iterator[Finding | Confirmed]:
    """One record's status given to another, or to all.

    Result: [{"job": "Lint", "status": "failed"}, {"job": "Build", "status": "passed"}]
    Answer: The Lint job passed.
    """
    scopes = turn.scopes
    answer, ledger = scopes.answer, scopes.ledger
    said = [word for word in answer.words if word.stem in _STATUS_WORDS and not word.text.endswith("ly")]
    statuses = _statuses(ledger) if said else []
    for word in said if statuses else ():
        clause = scopes.clause((word.start, word.end))
        before = answer.words_in(clause[0], word.start)
        if any(other.stem in IRREAL for other in before):
            continue
        # `I cancelled the pending order` names it by the state that it was in.
        if word.stem in PASSED_THROUGH and before and before[-1].text.lower() in ("the", "your"):
            continue
        links = _trailing_links(before)
        subject = before[: len(before) - len(links)]
        if any(is_negation(other.text) for other in subject):
            continue
        is_denied = any(is_negation(other.text) for other in links)
        is_past = any(other.text.lower() in _PAST for other in links) if links else word.text.endswith("ed")
        if subject and subject[0].stem in _EVERY and not is_denied:
            wrong = _exception(scopes, statuses, subject, word, is_past)
            yield from [fault("false_all", subject[0].start, word.end, ledger.cite(at)) for at in wrong[:1]]
        elif meant := _meant(scopes, statuses, subject, word):
            agreements = {_agrees(ledger, statuses, at, word.stem, is_past and not is_denied) for at in meant}
            start = links[0].start if is_denied else word.start
            if agreements == {is_denied}:
                yield fault("wrong_status", start, word.end, ledger.cite(meant[-1]))
            elif agreements == {not is_denied}:
                yield Confirmed(start, word.end)


@cumulative()
def _statuses(ledger: Ledger, first: int) -> list[int]:
    return [at for at, field in ledger.returned_from(first) if 0 < len(field.stems) <= 2 and _is_status(ledger, at)]


def _is_status(ledger: Ledger, at: int) -> bool:
    field = ledger.fields[at]
    above = (field.fact.path or ())[-2:-1] if field.key == ("name",) else ()
    if _STATUS_KEYS.isdisjoint((*field.key[-1:], *above)):
        return False
    # An outer `"status": "success"` is about the call, and not about the thing that it acted on.
    is_outer = not any(isinstance(step, int) for step in field.fact.path or ())
    return not (is_outer and field.key in (("status",), ("result",)) and field.stems[0] in _CALL_ENDINGS)


def _trailing_links(words: list[Word]) -> list[Word]:
    start = len(words)
    while start and (words[start - 1].text.lower() in _LINKS or words[start - 1].text.lower().endswith(("n't", "n’t"))):
        start -= 1
    return words[start:]


def _meant(scopes: Scopes, statuses: list[int], subject: list[Word], word: Word) -> list[int]:
    """The status of the one record that the subject names: in `the lint job`, by its last word or the one before."""
    ledger = scopes.ledger
    if not subject or any(other.text.lower() in ("for", "of", "in", "on", "to", "from", "with") for other in subject):
        return []
    names = scopes.values_in((subject[0].start - 1, subject[-1].end))
    if not names and [other.stem for other in subject[:-1]] in (["your"], ["the"]) and len(statuses) == 1:
        # `Your order` is the record whose keys speak of an order.
        is_topic = subject[-1].stem in {*ledger.sheets[ledger.owners[statuses[0]]].key_prefixes}
        return statuses if is_topic and ledger.owners[statuses[0]] == len(ledger.evidence) - 1 else []
    if len(names) != 1 or not isinstance(name := names[0], Name | Identifier | Number):
        return []
    after = scopes.answer.words_in(name.end, word.start)
    is_count = isinstance(name, Number) and (name.size < 100 or name.start <= subject[0].start)
    if is_count or any(is_content(other.text) and other.stem not in _RECORD_NOUNS for other in after):
        return []
    reach = {int(at) for label in labels_of(name) for at in ledger.reach(label) if ledger.is_retrieved[at]}
    own = [at for at in statuses if at in reach]
    # A later result about the same record may have changed it.
    if not own or ledger.owners[max(reach)] != ledger.owners[own[-1]]:
        return []
    depths = {at: (ledger.owners[at], len(ledger.fields[at].fact.path or ())) for at in own}
    return [at for at in own if depths[at] == min(d for d in depths.values() if d[0] == depths[at][0])]


def _exception(scopes: Scopes, statuses: list[int], subject: list[Word], word: Word, is_past: bool) -> list[int]:
    """The items of the latest result that `all pods` leaves out. With more words, it may mean only some of them."""
    ledger = scopes.ledger
    nouns = [other for other in subject[1:] if is_content(other.text) and not other.text.isdigit()]
    latest = [at for at in statuses if ledger.owners[at] == len(ledger.evidence) - 1]
    is_whole = len(nouns) == 1 and not {"other", "these", "those"} & {other.stem for other in subject}
    if not is_whole or len({ledger.columns[at] for at in latest}) != 1 or (subject[0].stem == "both" and latest[2:]):
        return []
    if scopes.answer.words_in(word.end, scopes.sentence((word.start, word.end))[1]):
        return []
    agreements = [_agrees(ledger, statuses, at, word.stem, is_past) for at in latest]
    return [at for at, agrees in zip(latest, agreements, strict=True) if agrees is False and True in agreements]


def _agrees(ledger: Ledger, statuses: list[int], at: int, said: str, is_past: bool) -> bool | None:
    """None where the two are not states of one kind, or where the thing may have been in that state before."""
    held = ledger.fields[at].stems
    pairs = [(states[said], states[own]) for states in STATUS_SETS if said in states for own in held if own in states]
    # `pending_approval` has the stem of `approved`, and means the reverse.
    if any(is_negation(word) or (word in _NOT_YET and said in held and word != said) for word in held):
        return None
    if said in held or any(one == other for one, other in pairs):
        return True
    if is_past and said in PASSED_THROUGH:
        return None
    rivals = (other for other in statuses if ledger.columns[other] == ledger.columns[at])
    # A state of no known kind is told apart by standing in the same column as this one.
    is_rival = _STATUS_WORDS.isdisjoint(held) and any(ledger.fields[other].stems == (said,) for other in rivals)
    return False if pairs or is_rival else None
