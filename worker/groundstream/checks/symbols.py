"""Check the files and code names that the answer mentions. They are copied, and never paraphrased."""

import re
from collections.abc import Iterator
from operator import ne

from groundstream.answer.moods import MOODS
from groundstream.evidence.endings import latest_results
from groundstream.findings import Finding, fault
from groundstream.linking.scope import Scopes
from groundstream.linking.turn import LinkedTurn
from groundstream.text.states import IRREAL
from groundstream.text.words import is_negation, stem_set
from groundstream.values.types import Identifier

_ENDINGS = (
    "py|ts|tsx|jsx|js|go|rs|java|kt|rb|php|cpp|cs|sh|sql|md|txt|json|ya?ml|toml|ini|cfg|xml|html|css|csv|tsv|log|pdf"
    "|docx?|xlsx?|pptx?|png|jpe?g|zip|gz|ipynb"
)
_FILE = re.compile(rf"(?<![\w-])[\w-]{{1,80}}\.(?:{_ENDINGS})\b(?!\.\w)")
_SYMBOL = re.compile(r"`([A-Za-z_]\w{0,60}(?:[a-zA-Z][_/-][a-zA-Z]|[a-z][A-Z])\w{0,60})(?:\(\))?`")
_PROPOSING = (IRREAL - stem_set("to or be")) | stem_set(
    "add create try consider suggest recommend rename use using need e.g example such like instead "
    "typically usually probably likely"
)
_LACKING = stem_set("missing")
_JOINT = re.compile(r"[_-]")
_JOINED = re.compile(r"(?<![\w-])[a-z\d]++(?:[_-][a-z\d]++)++")
_MAX_MENTIONS = 100


def symbols(turn: LinkedTurn) -> Iterator[Finding]:
    """A file or a code name that no result holds.

    Result: cart.py order.py
    Answer: The bug is in basket.py.
    """
    scopes = turn.scopes
    text = scopes.answer.text
    # `Node.js` names no file.
    files = [own for own in _FILE.finditer(text) if not (own[0][0].isupper() and own[0].endswith(".js"))]
    mentions = [(own.span(), True) for own in files] + [(own.span(1), False) for own in _SYMBOL.finditer(text)]
    if not mentions:
        return
    written = _all_text(scopes)
    lists_files = bool(_FILE.search(written))
    for place, is_file in mentions[:_MAX_MENTIONS]:
        is_value = any(own.start < place[1] and own.end > place[0] for own in scopes.values if type(own) is Identifier)
        if is_value or text[slice(*place)].lower() in written or not scopes.answer.word_range(*place):
            continue
        # The month is no `may`.
        sentence = [word for word in scopes.answer.words_in(*scopes.sentence(place)) if word.text != "May"]
        is_advice = MOODS["advice"](text[slice(*scopes.sentence(place))])
        if is_advice or any(word.stem in _PROPOSING for word in sentence):
            continue
        if (rival := _left_out_variant(scopes, text[slice(*place)].lower())) is not None:
            yield fault("other_name", *place, scopes.ledger.cite(rival))
        elif not any(word.stem in _LACKING or is_negation(word.text) for word in sentence):
            yield fault("unknown_id" if is_file and lists_files else "unknown_term", *place)


def _left_out_variant(scopes: Scopes, name: str) -> int | None:
    """`utm_source`, where the latest results have `utm_medium` and the answer has not."""
    ledger, said, parts = scopes.ledger, scopes.answer.text.lower(), _JOINT.split(name)
    for at in range(ledger.starts[latest_results(ledger).start], len(ledger.fields)) if len(parts) > 1 else ():
        value = ledger.fields[at].fact.value
        for token in _JOINED.findall(value.lower()) if isinstance(value, str) else ():
            own = _JOINT.split(token)
            if len(own) == len(parts) and sum(map(ne, own, parts)) == 1 and token not in said:
                return at
    return None


def _all_text(scopes: Scopes) -> str:
    """A call's arguments count whole, since they hold the code that an agent wrote."""
    evidence = scopes.ledger.evidence
    passages = (passage for piece in evidence for passage in piece.content.passages)
    values = (field.fact.value for field in scopes.ledger.fields if isinstance(field.fact.value, str))
    calls = (f"{piece.call.name} {piece.call.arguments}" for piece in evidence if piece.call)
    return " ".join([*passages, *values, *calls]).lower()
