"""Run a detector over the rows of a fit."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from groundstream.evidence.cache import ContextCache
from groundstream.evidence.pieces import gather
from groundstream.fitting.rows import Row
from groundstream.progress import Track
from groundstream.readers.base import Detector, Reading
from groundstream.readers.hints import Observed

_READ_TURNS = 32


def read_features(branch: str, detector: Detector, rows: Sequence[Row], track: Track) -> list[Reading]:
    """Rows of one group go through together, since they often share their evidence."""
    order = sorted(range(len(rows)), key=lambda i: rows[i].example.group)
    cache = ContextCache()

    def readings() -> Iterator[Reading]:
        for _, members in groupby(order, key=lambda i: rows[i].example.group):
            group = [rows[i] for i in members]
            for start in range(0, len(group), _READ_TURNS):
                own = group[start : start + _READ_TURNS]
                exhibits = zip(gather([row.example.turn for row in own], cache), own, strict=True)
                yield from detector.read([Observed.of(exhibit, row.seen, True) for exhibit, row in exhibits])

    found = dict(zip(order, track(readings(), f"Running the {branch} pass", len(rows)), strict=True))
    return [found[i] for i in range(len(rows))]
