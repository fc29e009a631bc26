"""Bound what requests hold at once, so that overload is a quick 429 and never a full memory."""

from collections.abc import Iterator
from contextlib import contextmanager

from groundstream.serve.refusals import Refusal

# Bodies may take up this many times the largest record.
_BODIES = 32


class Admission:
    """Used only from the event loop."""

    def __init__(self, most_records: int, max_record_bytes: int) -> None:
        self.most_records, self.most_bytes = most_records, _BODIES * max_record_bytes
        self.records = self.bytes = 0

    @contextmanager
    def share(self) -> Iterator["Share"]:
        own = Share(self)
        # Even an empty body will hold one record, and a full queue need not read it to know.
        own.hold(records=1)
        try:
            yield own
        finally:
            own.hold(records=0, size=0)


class Share:
    """One request's part."""

    def __init__(self, whole: Admission) -> None:
        self._whole = whole
        self._records = self._bytes = 0

    def hold(self, records: int | None = None, size: int | None = None) -> None:
        whole = self._whole
        more_records = 0 if records is None else records - self._records
        more_bytes = 0 if size is None else size - self._bytes
        if whole.records + more_records > whole.most_records or whole.bytes + more_bytes > whole.most_bytes:
            raise Refusal(429, "queue_full", f"the queue is full, with {whole.records:,} records; try again shortly")
        whole.records, self._records = whole.records + more_records, self._records + more_records
        whole.bytes, self._bytes = whole.bytes + more_bytes, self._bytes + more_bytes
