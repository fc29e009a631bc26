"""Join the rows of a file that are parts of one conversation: the lines of a session's log, or bare messages."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from groundstream.errors import RecordError
from groundstream.formats.claude_code import claude_event
from groundstream.formats.codex import codex_event
from groundstream.formats.decoding import decode, encode, too_large
from groundstream.formats.log_lines import GAP, Event, is_event
from groundstream.formats.mixed import is_message
from groundstream.formats.rows import Row
from groundstream.settings import Limits

_MAX_OPEN_THREADS = 32
_WHOLE_RECORD = re.compile(rb'\{\s*"(?:query|context|answer|messages|request|resourceSpans)"')


@dataclass
class _Thread:
    lines: list[bytes] = field(default_factory=list)
    size: int = 1
    # The row that the next record is named after, while there is something new to score.
    due: Row | None = None
    # Its first row, for as long as it has had no reply.
    unanswered: Row | None = None

    def add(self, line: bytes, limits: Limits) -> None:
        self.size += len(line) + 1
        if self.size <= limits.max_record_bytes:
            self.lines.append(line)

    def record(self, limits: Limits) -> Iterator[Row]:
        if self.due:
            fits = self.size <= limits.max_record_bytes
            yield replace(self.due, payload=b"[%b]" % b",".join(self.lines) if fits else too_large(self.size, limits))
        self.due = None


def gathered(rows: Iterable[Row], limits: Limits) -> Iterator[Row]:
    """A log gives a record for each prompt that was answered, with all that came before it."""
    messages, threads = _Thread(), dict[str, _Thread]()
    for row in rows:
        value = _value(row, limits)
        if value is None:
            # What it held may have been evidence.
            for thread in (messages, *threads.values()) if messages.due else threads.values():
                thread.add(encode(GAP), limits)
            yield row
            continue
        is_part = is_message(value)
        if messages.due and not (is_part and messages.due.array == row.array):
            yield from messages.record(limits)
            messages = _Thread()
        if is_part:
            messages.due = messages.due or row
            messages.add(row.read(), limits)
        elif event := claude_event(value) or codex_event(value):
            yield from _follow(threads, event, row, limits)
        elif not (threads and is_event(value)):
            yield from _close(threads, 0, limits)
            yield row
    yield from messages.record(limits)
    yield from _close(threads, 0, limits)


def _follow(threads: dict[str, _Thread], event: Event, row: Row, limits: Limits) -> Iterator[Row]:
    if event.thread and event.thread not in threads:
        # Another session begins, and verdicts keep the order of the file.
        session = event.thread.partition("/")[0]
        for other in _in_order(own for name, own in threads.items() if name.partition("/")[0] != session):
            yield from other.record(limits)
    thread = threads.pop(event.thread, None) or _Thread(unanswered=row)
    if event.part in ("prompt", "restart"):
        yield from thread.record(limits)
    threads[event.thread] = thread = _Thread(unanswered=thread.unanswered) if event.part == "restart" else thread
    if event.kept:
        thread.add(encode(event.kept), limits)
    if event.part == "reply":
        thread.due, thread.unanswered = row, None
    yield from _close(threads, _MAX_OPEN_THREADS, limits)


def _in_order(threads: Iterable[_Thread]) -> list[_Thread]:
    return sorted(threads, key=lambda thread: thread.due.number if thread.due else 0)


def _close(threads: dict[str, _Thread], keeping: int, limits: Limits) -> Iterator[Row]:
    for thread in _in_order(threads.values()) if not keeping else ():
        yield from thread.record(limits)
    while len(threads) > keeping:
        thread = threads.pop(name := next(iter(threads)))
        yield from thread.record(limits)
        if name and thread.unanswered:
            yield replace(thread.unanswered, payload=RecordError("no_assistant_turn", "the log holds no reply"))


def _value(row: Row, limits: Limits) -> dict[str, Any] | None:
    """None where the row is damaged. Whatever is no object has no members."""
    try:
        value = {} if _WHOLE_RECORD.match(row.read()) else decode(row.read(), limits)
    except RecordError:
        return None
    # A record of its own is not kept in memory while it is scored.
    return value if isinstance(value, dict) and (is_event(value) or is_message(value)) else {}
