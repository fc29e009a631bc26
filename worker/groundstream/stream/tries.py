"""How often records were begun and not finished. It is kept beside the committed offset, where a restart sees it."""

import re
from dataclasses import dataclass

_NOTE = re.compile(r"groundstream tries=(\d{1,9}) until=(\d{1,19})")


@dataclass(frozen=True)
class Tries:
    """The record at `offset` was begun `count` times, and each later one before `until` once."""

    offset: int = 0
    count: int = 0
    until: int = 0

    @classmethod
    def read(cls, offset: int, note: str | None) -> "Tries":
        """Another program's note counts as none."""
        found = _NOTE.fullmatch(note or "")
        return cls(offset, int(found[1]), int(found[2])) if found else cls()

    @property
    def note(self) -> str:
        return f"groundstream tries={self.count} until={self.until}" if self.offset < self.until else ""

    def of(self, offset: int) -> int:
        return 0 if not self.offset <= offset < self.until else self.count if offset == self.offset else 1
