"""Name the values whose keys stand elsewhere: a table's cells, and the halves of `{"name": …, "value": …}`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from groundstream.evidence.normalize import Fact, Path

_HEADER_KEYS = frozenset("columns cols column_names columnnames headers header fields".split())
_NAME_KEYS = frozenset("name key label attribute field property".split())

_Members = dict[tuple[int, Path], dict[str | int, int]]


def is_cell(path: Path | None) -> bool:
    """A list inside a list is a row of a table."""
    return path is not None and len(path) > 1 and isinstance(path[-1], int) and isinstance(path[-2], int)


def borrowed_keys(facts: Sequence[Fact]) -> dict[int, str]:
    """The key that each such fact stands under, by its position."""
    members: _Members = defaultdict(dict)
    for i, (document, path, _) in enumerate(facts):
        if path:
            members[document, path[:-1]][path[-1]] = i
    return dict(_pairs(facts, members)) | dict(_cells(facts, members))


def parallel_items(facts: Sequence[Fact]) -> dict[int, list[range]]:
    """In `{"day": […], "high": […]}`, each day with the figures at its index in the lists of the same length."""
    lists: dict[tuple[int, Path], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for i, (document, path, _) in enumerate(facts):
        if path and len(path) > 1 and isinstance(path[-1], int) and isinstance(path[-2], str):
            lists[document, path[:-2]][path[-2]].append(i)
    found = {}
    for own in lists.values():
        figures = [items for items in own.values() if not isinstance(facts[items[0]].value, str)]
        names = next((items for items in own.values() if isinstance(facts[items[0]].value, str)), [])
        figures = [items for items in figures if len(items) == len(names) > 1]
        for name, *row in zip(names, *figures, strict=True) if figures else ():
            found[name] = [range(i, i + 1) for i in row]
    return found


def _pairs(facts: Sequence[Fact], members: _Members) -> Iterator[tuple[int, str]]:
    for (_, path), own in members.items():
        if len(own) == 2 and path and isinstance(path[-1], int):
            keys = {str(key).lower(): i for key, i in own.items()}
            name = next((facts[i].value for key, i in keys.items() if key in _NAME_KEYS), None)
            if "value" in keys and isinstance(name, str):
                yield from ((i, name) for i in own.values())


def _cells(facts: Sequence[Fact], members: _Members) -> Iterator[tuple[int, str]]:
    tables: dict[tuple[int, Path], list[list[int]]] = defaultdict(list)
    for (document, path), own in members.items():
        if is_cell((*path, next(iter(own)))):
            tables[document, path[:-1]].append(list(own.values()))
    headers = _declared_headers(facts) if tables else {}
    for (document, path), rows in tables.items():
        header = headers.get((document, path[:-1]))
        if header is None and len(rows) > 1 and not _has_figure(facts, rows[0]) and _has_figure(facts, rows[1]):
            header, rows = [str(facts[i].value) for i in rows[0]], rows[1:]
        for row in rows:
            yield from zip(row, header, strict=True) if header and len(row) == len(header) else ()


def _declared_headers(facts: Sequence[Fact]) -> dict[tuple[int, Path], list[str]]:
    """The column names that each object lists, as strings or as objects with a name."""
    headers = defaultdict(list)
    for document, path, value in facts:
        path = path[:-1] if path and path[-1] == "name" else path or ()
        if len(path) > 1 and isinstance(path[-1], int) and str(path[-2]).lower() in _HEADER_KEYS:
            headers[document, path[:-2]].append(str(value))
    return headers


def _has_figure(facts: Sequence[Fact], row: list[int]) -> bool:
    return any(not isinstance(value := facts[i].value, str) or value.lstrip("$€£-")[:1].isdigit() for i in row)
