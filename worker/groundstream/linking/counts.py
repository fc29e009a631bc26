"""The things in a turn that can be counted."""

import re
from collections import Counter, defaultdict

from groundstream.evidence.ledger import Ledger
from groundstream.linking.scope import Scopes
from groundstream.values.types import Number

_ENUMERATION = re.compile(
    r"\**(?: [a-z-]+){1,3}\**(?:[:,]| \(| [—–-]) ?((?:[^,.;:()]{1,40}, ){0,12}[^,.;:()]{1,40}?,? and )"
)


def counts_of(scopes: Scopes) -> set[int]:
    """Lengths of lists, sizes of the groups inside them and of what each leaves, and lengths of the answer's lists."""
    ledger, answer = scopes.ledger, scopes.answer
    retrieved = [(i, field.fact) for i, field in enumerate(ledger.fields) if ledger.is_retrieved[i] and field.fact.path]
    owners, columns = ledger.owners, ledger.columns.tolist()
    alike = Counter((owners[i], columns[i], str(fact.value)) for i, fact in retrieved)
    whole = Counter((owners[i], columns[i]) for i, _ in retrieved)
    rest = (whole[owner, column] - size for (owner, column, _), size in alike.items() if size > 1)
    items = Counter(outline for outline, _ in {(s.outline, s.line) for s in answer.sentences if s.is_item})
    calls = Counter(piece.call.name if piece.call else "" for piece in ledger.evidence if piece.is_retrieved)
    # An object of records under their ids is a list too.
    by_id = Counter(
        (owners[i], columns[i])
        for i, fact in retrieved
        if len(path := fact.path or ()) > 1 and isinstance(path[-2], str) and path[-2][-1:].isdigit()
    )
    tallies = (*alike.values(), *filter(None, rest), *items.values(), *calls.values(), *by_id.values())
    # The items of several orders, each from its own call.
    across = Counter[tuple[str, ...]]()
    for _, path, length in ledger.lists:
        across[tuple(step for step in path if isinstance(step, str))] += length
    return {*(length for _, _, length in ledger.lists), *across.values(), *_uniform_sizes(ledger), *tallies}


def counts_what_follows(text: str, number: Number) -> bool:
    """`Two matches, Ada and Bo` is right by its own words."""
    listed = _ENUMERATION.match(text, number.end)
    return listed is not None and number.size == listed[1].replace(", and ", " and ").count(", ") + 2


def _uniform_sizes(ledger: Ledger) -> list[int]:
    """An object whose values are all of one type, such as opening hours by day, is a list with named items."""
    types = defaultdict(list)
    for at, (parent, field) in enumerate(zip(ledger.parents.tolist(), ledger.fields, strict=True)):
        if ledger.is_retrieved[at] and len(field.fact.path or ()) > 1:
            types[parent].append(type(field.fact.value))
    return [len(own) for own in types.values() if len(set(own)) == 1]
