"""One record of a file."""

from dataclasses import dataclass

from groundstream.errors import RecordError


@dataclass(frozen=True, slots=True)
class Row:
    """One record's bytes, or why they could not be had. `number` is its line, or its place in an array."""

    number: int
    line: int
    payload: bytes | RecordError
    # Which of the file's arrays it is an item of.
    array: int = 0

    def read(self) -> bytes:
        if isinstance(self.payload, RecordError):
            raise self.payload
        return self.payload
